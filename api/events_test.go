package api_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/webhooktest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/webhooks"
	"github.com/onticdb/ontic/wire"
)

// A parcelShop is a server whose readers see the parcels of their own region, and the audit events that they caused.
type parcelShop struct {
	*server
	folder string
}

func startParcelShop(t *testing.T, endpoints ...webhooks.Endpoint) parcelShop {
	s := parcelShop{start(t, service.Config{Webhooks: endpoints}), t.TempDir()}
	check(t, os.CopyFS(s.folder, os.DirFS("../actions/testdata/shop")))
	s.install()
	s.commit(`PREFIX : <https://example.org/shop#> PREFIX id: <https://example.org/shop/id/> INSERT DATA {
		id:KR a :Parcel; :region "KR"; :service "standard"; :held false . id:US a :Parcel; :region "US"; :service "standard"; :held false }`)
	return s
}

func (s parcelShop) install() {
	must(s.catalog.Apply(s.t.Context(), "d", dataset.Apply{Package: must(ontology.Read(s.folder))(s.t)}))(s.t)
}

func (s parcelShop) person(role, region string) wire.NewToken {
	grant := dataset.Grant{Actor: role + region, Roles: []string{role}, Attributes: map[string]json.RawMessage{"region": fmt.Appendf(nil, "%q", region)}}
	return must(s.client().CreateToken(s.t.Context(), grant))(s.t)
}

// relabel makes a request, for the parcel of a region, that waits for approval.
func (s parcelShop) relabel(region, label string) string {
	body := fmt.Sprintf(`{"action_type": "relabel", "object_id": %q, "idempotency_key": %q, "params": {"label": %[2]q, "urgency": 9}}`, region, label)
	return decode[wire.ActionRequest](s.t, s.expect(http.StatusOK, toolCall(wire.ProposeAction, body).as(s.person("clerk", region).Secret)).body).ID
}

func (s parcelShop) follow(path, token string) *bufio.Reader {
	return bufio.NewReader(s.open(request{path: d + path, token: token}.header("Accept", "text/event-stream")).Body)
}

func TestAStreamOfRequestsFollowsThePolicyAndTheToken(t *testing.T) {
	s := startParcelShop(t)
	s.relabel("KR", "before")
	watcher := s.person("approver", "KR")
	events := s.follow("/requests/events?after=now", watcher.Secret)
	next := func() wire.RequestEvent { return decode[wire.RequestEvent](t, nextEvent(t, events)["data"]) }

	s.relabel("US", "hidden")
	id := s.relabel("KR", "shown")
	equal(t, "the first that is visible", next().Request.ID, id)
	s.expect(http.StatusOK, request{method: "POST", path: d + "/requests/" + id + "/approve", token: watcher.Secret})
	approved := next()
	equal(t, "its end", fmt.Sprint(approved.Kind, " ", approved.State), "review succeeded")

	check(t, os.WriteFile(s.folder+"/policies/read.rego", []byte(`package ontic.read
		allow contains {"type": "Parcel", "filter": {"region": "US"}}
		allow contains {"type": "Parcel"} if "clerk" in input.actor.roles`), 0o600))
	s.install()
	s.relabel("KR", "hidden now")
	id = s.relabel("US", "shown now")
	equal(t, "under the new policy", next().Request.ID, id)

	check(t, s.client().RevokeToken(t.Context(), watcher.ID))
	s.relabel("US", "too late")
	last := nextEvent(t, events)
	equal(t, "after revocation", last["event"], "error\n")
	equal(t, "code", decode[fault.Error](t, last["data"]).Code, fault.Unauthenticated)
}

func TestAStreamOfAuditEventsResumesAndShowsWhatTheListDoes(t *testing.T) {
	s := startParcelShop(t)
	clerk := s.person("clerk", "KR").Secret
	events := s.follow("/audit/events", clerk)
	for i, region := range []string{"KR", "US", "KR"} {
		s.relabel(region, fmt.Sprint(i))
	}
	listed := decode[struct{ Entries []json.RawMessage }](t, s.do(request{path: d + "/audit", token: clerk}).body).Entries
	equal(t, "listed", len(listed), 2)
	first := nextEvent(t, events)
	equal(t, "first", first["data"], string(listed[0])+"\n")
	equal(t, "second", nextEvent(t, events)["data"], string(listed[1])+"\n")

	resumed := s.open(request{path: d + "/audit/events?after=now", token: clerk, headers: headers{
		"Accept": "text/event-stream", "Last-Event-ID": strings.TrimSpace(first["id"]),
	}})
	equal(t, "resumed", nextEvent(t, bufio.NewReader(resumed.Body))["data"], string(listed[1])+"\n")
}

func TestFollowingInGoEndsWithTheToken(t *testing.T) {
	s := startParcelShop(t)
	watcher := s.person("approver", "KR")
	want := []string{s.relabel("KR", "first")}
	var got []string
	var failures []error
	for event, err := range must(client.New(s.url, watcher.Secret))(t).Dataset("d").FollowRequests(t.Context(), "", wire.RequestFilter{}) {
		if err != nil {
			failures = append(failures, err)
		} else if got = append(got, event.Data.Request.ID); len(got) == 1 {
			s.relabel("US", "hidden")
			want = append(want, s.relabel("KR", "second"))
		} else {
			check(t, s.client().RevokeToken(t.Context(), watcher.ID))
		}
	}
	equal(t, "requests", fmt.Sprint(got), fmt.Sprint(want))
	equal(t, "one last error", len(failures) == 1 && fault.Is(failures[0], fault.Unauthenticated), true)
}

func TestAnOperatorSeesAWebhookFailAndDiscardsItsEvents(t *testing.T) {
	receiver := webhooktest.Start(t)
	receiver.Status.Store(http.StatusGone)
	t.Setenv("SECRET", webhooktest.Secret)
	s := startParcelShop(t, webhooks.Endpoint{Name: "ops", URL: receiver.URL, SecretEnv: "SECRET"})
	const pending = `ontic_webhook_pending_events{dataset="d",webhook="ops"}`
	s.relabel("KR", "refused")
	shop := s.client().Dataset("d")
	rafttest.Eventually(t, "it fails", func() bool { return must(shop.Webhooks(t.Context()))(t)[0].State == wire.WebhookFailing })
	equal(t, "pending", s.metric(pending), 1.0)
	equal(t, "failed tries are counted", s.metric(`ontic_webhook_tries_total{result="failed",webhook="ops"}`) > 0, true)

	s.fails(http.StatusNotFound, fault.NotFound, request{method: "POST", path: d + "/webhooks/other/discard"})
	equal(t, "problem", must(shop.DiscardWebhook(t.Context(), "ops"))(t).Failures[0].Problem, "the receiver answered 410")
	equal(t, "pending afterwards", s.metric(pending), 0.0)
}

func TestPolledEvents(t *testing.T) {
	s := startParcelShop(t)
	first := s.relabel("KR", "first")
	s.relabel("US", "second")
	s.expect(http.StatusOK, request{method: "POST", path: d + "/requests/" + first + "/reject"})
	for params, want := range map[string]int{
		"": 3, "limit=2": 2, "after=1": 2, "after=now": 0, "after=3&wait=10ms": 0, "object=KR": 2, "actor=clerkUS": 1, "state=needs_approval": 2,
	} {
		for _, path := range []string{"/requests/events?", "/audit/events?"} {
			equal(t, path+params, len(decode[wire.EventPage[json.RawMessage]](t, s.expect(http.StatusOK, request{path: d + path + params}).body).Events), want)
		}
	}
	for _, path := range []string{"/requests/events?", "/audit/events?"} {
		for _, params := range []string{"after=4", "after=1-000000000000", "after=now&action=misspelt", "action=misspelt"} {
			equal(t, path+params, s.do(request{path: d + path + params}.header("Accept", "text/event-stream")).StatusCode,
				map[bool]int{true: http.StatusBadRequest, false: http.StatusNotFound}[strings.Contains(params, "action")])
		}
		for _, params := range []string{"after=soon", "state=lost", "limit=1001", "cursor=1"} {
			s.fails(http.StatusBadRequest, fault.InvalidArguments, request{path: d + path + params})
		}
		s.fails(http.StatusUnauthorized, fault.Unauthenticated, request{path: d + path, token: anonymous})
	}
	s.fails(http.StatusForbidden, fault.Forbidden, request{path: d + "/webhooks", token: s.person("approver", "KR").Secret})

	shop := s.client().Dataset("d")
	now := must(shop.RequestEvents(t.Context(), client.Poll{After: wire.Now}, wire.RequestFilter{}))(t).Next
	waited := make(chan wire.EventPage[wire.RequestEvent])
	go func() {
		page, _ := shop.RequestEvents(t.Context(), client.Poll{After: now, Wait: time.Minute}, wire.RequestFilter{Object: "US"})
		waited <- page
	}()
	s.relabel("KR", "not asked for")
	id := s.relabel("US", "asked for")
	equal(t, "after the wait", (<-waited).Events[0].Data.Request.ID, id)
}
