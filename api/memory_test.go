package api_test

import (
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/onticdb/ontic/api"
)

func TestQueriesShareTheirMemory(t *testing.T) {
	s := startLimited(t, api.Limits{QueryMemory: 64 << 20, TotalQueryMemory: 64 << 20})
	get := func(query string) request { return request{path: d + "/sparql?query=" + url.QueryEscape(query)} }
	const sorted = "SELECT * { ?a ?p ?b . ?c ?q ?d FILTER (?d < 300) } ORDER BY ?b ?d"

	// An answer that is not read keeps its sorted rows, and a few of those fill the total.
	var held []io.Closer
	for refused := false; !refused; {
		answer, err := s.http.Do(s.build(t.Context(), get(sorted))) //nolint:bodyclose // closed below, with the others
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
	s.eventually(http.StatusOK, get(sorted+" OFFSET 299000"))
}
