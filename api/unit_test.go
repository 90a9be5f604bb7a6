package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/internal/fault"
)

func TestFormAgreesWithNetURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		encoded := rapid.StringMatching(`([a-gA-G0-9@/:é+=&]|%[0-9a-fA-F]{2}|%[0-9a-gG]?){0,12}`).Draw(t, "encoded")
		want, wantErr := url.ParseQuery(encoded)
		fields, err := form(nil).decode([]byte(encoded))
		if (err != nil) != (wantErr != nil) {
			t.Fatalf("error %v, want %v", err, wantErr)
		}
		got := url.Values{}
		for _, f := range fields {
			got.Add(f.name, f.value)
		}
		if err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestNegotiation(t *testing.T) {
	for _, c := range []struct {
		name, accept string
		offers       []offer
		want         string
	}{
		{"no header", "", solutionOffers, "json"},
		{"curl", "*/*", graphOffers, "turtle"},
		{"Java's default", "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2", solutionOffers, "json"},
		{"a browser", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", solutionOffers, "xml"},
		{"one header for every form", "application/sparql-results+xml, application/rdf+xml", graphOffers, "rdfxml"},
		{"quality", "text/csv;q=0.5, text/tab-separated-values;q=0.7", solutionOffers, "tsv"},
		{"the client's order breaks ties", "text/csv, application/sparql-results+json", solutionOffers, "csv"},
		{"a name beats a wildcard", "*/*, text/csv", solutionOffers, "csv"},
		{"a refusal beats a wildcard", "application/sparql-results+json;q=0, */*", solutionOffers, "xml"},
		{"case and parameters", "Text/Turtle ; charset=UTF-8; Q=0.4, application/n-triples;q=0.3", graphOffers, "turtle"},
		{"a subtype wildcard", "text/*", solutionOffers, "tsv"},
		{"an alias", "application/json", solutionOffers, "json"},
		{"the old name of N-Triples", "text/plain", graphOffers, "ntriples"},
		{"nothing acceptable", "image/png, text/csv;q=0", solutionOffers, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := ""
			if chosen, err := negotiate(http.Header{"Accept": {c.accept}}, c.offers); err == nil {
				got = chosen.format
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAcceptsGzip(t *testing.T) {
	for header, want := range map[string]bool{"": false, "br, GZIP": true, "gzip;q=0": false, "gzip; q=0.1": true, "identity": false} {
		if got := acceptsGzip(http.Header{"Accept-Encoding": {header}}); got != want {
			t.Errorf("%q: got %t", header, got)
		}
	}
}

// slowTools loses its client during a call, which then waits for its context to end.
type slowTools struct {
	tools.Provider
	disconnect func()
}

func (s slowTools) CallTool(ctx context.Context, _ string, _ json.RawMessage) (json.RawMessage, error) {
	s.disconnect()
	select {
	case <-ctx.Done():
	case <-time.After(time.Minute):
	}
	return nil, ctx.Err()
}

func TestAnMCPCallEndsWithItsRequest(t *testing.T) {
	connected, disconnect := context.WithCancel(t.Context())
	defer disconnect()
	provider := &publicTools{
		caller:  slowTools{disconnect: disconnect},
		server:  &Server{log: slog.New(slog.DiscardHandler)},
		request: httptest.NewRequestWithContext(connected, http.MethodPost, "/", nil),
	}
	if _, err := provider.CallTool(t.Context(), "describe_ontology", json.RawMessage("{}")); !fault.Is(err, fault.Unavailable) {
		t.Errorf("got %v", err)
	}
}
