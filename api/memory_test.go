package api_test

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
)

func TestQueriesShareTheirMemory(t *testing.T) {
	s := startLimited(t, service.Limits{QueryMemory: 64 << 20, TotalQueryMemory: 64 << 20})
	get := func(query string) request { return request{path: d + "/sparql?query=" + url.QueryEscape(query)} }
	const long = "SELECT * { { SELECT (GROUP_CONCAT(?a) AS ?text) { ?a ?p ?b . ?c ?q ?d } } ?e ?r ?f }"

	// An answer that is not read keeps its long text, which cannot be spilled, and a few of those fill the total.
	var held []io.Closer
	for refused := false; !refused; {
		answer, err := s.http.Do(s.build(t.Context(), get(long))) //nolint:bodyclose // closed below, with the others
		check(t, err)
		held = append(held, answer.Body)
		if refused = answer.StatusCode != http.StatusOK; refused {
			equal(t, "status", answer.StatusCode, http.StatusServiceUnavailable)
			equal(t, "Retry-After", answer.Header.Get("Retry-After"), "1")
		} else if len(held) > 8 {
			t.Fatal("the queries hold more than the total")
		}
	}
	equal(t, "one query fits", len(held) > 1, true)
	s.expect(http.StatusOK, get("ASK { ?s ?p ?o }"))
	for _, body := range held {
		check(t, body.Close())
	}
	s.eventually(http.StatusOK, get(long+" OFFSET 1000"))
}

func TestALoadLargerThanItsMemoryGoesThroughTheDisk(t *testing.T) {
	s := start(t, service.Config{Limits: service.Limits{LoadMemory: 4 << 20}})
	s.expect(http.StatusOK, turtle("POST", "/load", numbers(50_000)))
	equal(t, "size", s.size(), 50_000)
	s.expect(http.StatusOK, turtle("PUT", "/data?default", numbers(80_000)))
	equal(t, "size", s.size(), 80_000)
	s.expect(http.StatusOK, update("CLEAR DEFAULT"))
	equal(t, "size", s.size(), 0)

	// One statement is still held whole.
	refusal := s.fails(http.StatusRequestEntityTooLarge, fault.LimitExceeded, turtle("POST", "/load", `<urn:s> <urn:p> "`+strings.Repeat("x", 2<<20)+`" .`))
	contains(t, refusal.Message, "limits.loadMemory")
}

func TestLoadsShareTheirMemory(t *testing.T) {
	s := start(t, service.Config{Limits: service.Limits{LoadMemory: 32 << 20}})
	document := numbers(100_000)
	unfinished := s.dialUpload(len(document) + 1)
	answers := bufio.NewReader(unfinished)
	equal(t, "status", statusFrom(t, answers), http.StatusContinue)
	must(io.WriteString(unfinished, document))(t)
	// Whichever of the two finds the memory taken gives way, and the other then fits.
	second := s.do(turtle("POST", "/load", document)).StatusCode
	_, _ = io.WriteString(unfinished, "\n") // the server may have closed
	first := statusFrom(t, answers)
	equal(t, "the better status", min(first, second), http.StatusOK)
	equal(t, "the worse status", max(first, second), http.StatusServiceUnavailable)
	s.expect(http.StatusOK, turtle("POST", "/load", document))
}

func TestAValidationIsStoppedBeforeMemoryRunsOut(t *testing.T) {
	var heap runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&heap)
	// The server reads the limit as it starts.
	unlimited := debug.SetMemoryLimit(2*int64(heap.HeapAlloc) + 96<<20)
	s := startLimited(t, service.Limits{})
	debug.SetMemoryLimit(unlimited)

	shapes := "@prefix sh: <http://www.w3.org/ns/shacl#> ." + strings.Repeat("[] sh:targetSubjectsOf <urn:p> ; sh:class <urn:C> .", 900)
	refusal := s.fails(http.StatusUnprocessableEntity, fault.LimitExceeded, turtle("POST", "/validate", shapes))
	contains(t, refusal.Message, "of memory")
	s.commit("INSERT DATA { <urn:s> <urn:p> 1 }")
}

func TestWhatIsSmallToSendAndLargeToHoldIsRefused(t *testing.T) {
	s := start(t, service.Config{Limits: service.Limits{QueryMemory: 4 << 20, LoadMemory: 16 << 20}})
	values := strings.Repeat("{},", 50_000) + "{}"
	for _, r := range []request{
		{method: "POST", path: d + "/objects", body: `{"edits": [` + values + "]}"},
		{method: "POST", path: d + "/tools/search_objects", body: `{"filter": {"or": [` + values + "]}}"},
		{method: "POST", path: d + "/graphql", contentType: "application/json", body: `{"variables": {"v": [` + values + "]}}"},
		{method: "POST", path: d + "/mcp", contentType: "application/json", body: `"` + strings.Repeat("x", 4<<20) + `"`},
		{method: "POST", path: d + "/load", contentType: "application/ld+json", body: "[" + values + "," + values + "]"},
		mcpMessage("[" + strings.Repeat(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"},`, 32) + "{}]"),
		turtle("POST", "/load", `<urn:s> <urn:p> "`+strings.Repeat("x", 3<<20)),
	} {
		s.fails(http.StatusRequestEntityTooLarge, fault.LimitExceeded, r)
	}
}
