package api_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/ontology"
)

// With their customers these are a million objects. A stride that is even keeps to the token's region.
const (
	benchmarkOrders = 800_000
	orderStride     = 2 * 7919
)

// BenchmarkObjects reads a million objects under a read policy, beside a request that does nothing.
func BenchmarkObjects(b *testing.B) {
	s, lead := shop(b, benchmarkOrders)
	search := func(filter string) func(int) request {
		return func(n int) request {
			return request{path: d + "/objects/Order?filter=" + url.QueryEscape(fmt.Sprintf(filter, n, n/ordersPerCustomer))}
		}
	}
	tool := func(name, arguments string) func(int) request {
		return func(n int) request { return toolCall(name, fmt.Sprintf(arguments, n)) }
	}
	for _, c := range []struct {
		name string
		ask  func(n int) request
	}{
		{"empty", func(int) request { return request{path: "/healthz"} }},
		{"get", func(n int) request { return request{path: fmt.Sprint(d, "/objects/Order/o", n)} }},
		{"search-text", search(`{"reference": "R-%[1]d"}`)},
		{"search-number", search(`{"number": %[1]d}`)},
		{"search-link", search(`{"customer": "c%[2]d", "total": {"gte": 0}}`)},
		{"get_object", tool("get_object", `{"object_type": "Order", "object_id": "o%d"}`)},
		{"search_objects", tool("search_objects", `{"object_type": "Order", "filter": {"number": %d}}`)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for n := 0; b.Loop(); n = (n + orderStride) % benchmarkOrders {
				answer, err := s.http.Do(s.in(b).build(b.Context(), c.ask(n).as(lead)))
				check(b, err)
				size := must(io.Copy(io.Discard, answer.Body))(b)
				check(b, answer.Body.Close())
				if answer.StatusCode != http.StatusOK || c.name != "empty" && size < 100 {
					b.Fatalf("%s: status %d, %d bytes", c.ask(n).path, answer.StatusCode, size)
				}
			}
		})
	}
}

const (
	renameContract = `
name: rename
version: 1
targets: [Order]
input: {type: object, required: [reference, priority], properties: {reference: {type: string}, priority: {type: integer}}}
reads: [":region", ":reference", ":total"]
modifies: {Order: [reference]}
preconditions: [{name: priced, ask: 'ASK { $this :total ?total }'}]
effects: DELETE { $this :reference ?old } INSERT { $this :reference $reference } WHERE { $this :reference ?old }`
	renamePolicy = `package ontic.action
allow if input.object.properties.region == input.actor.attributes.region
needs_approval contains "URGENT" if input.params.priority < 0`
)

// BenchmarkActions changes one of a million objects by an action, with its read view, precondition,
// policy and audit event, and by the validated update that does the same without them. Where the
// priority never repeats, no decision of the policy can be reused.
func BenchmarkActions(b *testing.B) {
	s, lead := shop(b, benchmarkOrders)
	files := shopFiles()
	files["actions/rename.yaml"], files["policies/action.rego"] = &fstest.MapFile{Data: []byte(renameContract)}, &fstest.MapFile{Data: []byte(renamePolicy)}
	must(s.catalog.Apply(b.Context(), "d", dataset.Apply{Package: must(ontology.ReadFS(files))(b)}))(b)
	s.http = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16}}

	rename := func(order, n, priority int) request {
		return toolCall("propose_action", fmt.Sprintf(`{"action_type": "rename", "object_id": "o%d", "idempotency_key": "k%d",
			"params": {"reference": "N-%[2]d", "priority": %d}}`, order, n, priority)).as(lead)
	}
	var serial atomic.Int64
	for _, clients := range []int{1, 16} {
		for _, c := range []struct {
			name, want string
			write      func(order, n int) request
		}{
			{"update", `"changed":true`, func(order, n int) request {
				return update(fmt.Sprintf(`PREFIX : <urn:shop:> DELETE { <urn:id:o%d> :reference ?old } INSERT { <urn:id:o%[1]d> :reference "N-%d" }
					WHERE { <urn:id:o%[1]d> :reference ?old }`, order, n))
			}},
			{"action", `"state":"succeeded"`, func(order, n int) request { return rename(order, n, 1) }},
			{"action-new-priority", `"state":"succeeded"`, func(order, n int) request { return rename(order, n, n) }},
		} {
			b.Run(fmt.Sprintf("clients=%d/%s", clients, c.name), func(b *testing.B) {
				rafttest.CommitConcurrently(b, clients, &serial, func(n int64) error {
					return s.in(b).wantAnswer(c.write(int(n*orderStride%benchmarkOrders), int(n)), c.want)
				})
			})
		}
	}
}

// wantAnswer does less than the tests' helpers, which also check each exchange against its schema.
func (s *server) wantAnswer(r request, want string) error {
	answer, err := s.http.Do(s.build(s.t.Context(), r))
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err == nil && !strings.Contains(string(body), want) {
		return fmt.Errorf("status %d: %s", answer.StatusCode, body)
	}
	return err
}
