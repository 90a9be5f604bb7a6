package sparql_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/federation"
	"github.com/onticdb/ontic/sparql/syntax"
)

// startEndpoint serves some data. The hook may answer in its place, and respell changes the text of each answer.
func startEndpoint(t *testing.T, trig string, respell *strings.Replacer, hook func(http.ResponseWriter, *http.Request) bool) (string, sparql.Options) {
	t.Helper()
	data := readTriG(t, trig)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, err := syntax.ParseQuery(r.FormValue("query"), syntax.Options{})
		if err != nil || hook != nil && hook(w, r) {
			return
		}
		var text strings.Builder
		if err := sparql.Query(r.Context(), data, query, sparql.Options{}).Write(&text, "json"); err != nil {
			t.Error(err)
		}
		w.Header().Set("Content-Type", "application/sparql-results+json")
		fmt.Fprint(w, respell.Replace(text.String()))
	}))
	t.Cleanup(server.Close)
	client, err := federation.NewClient(federation.Config{AllowedHosts: []string{server.Listener.Addr().String()}, Contact: "ops@example.org"})
	require.NoError(t, err)
	return "<" + server.URL + ">", sparql.Options{Services: client}
}

func TestServiceJoinsRespelledValues(t *testing.T) {
	const values = `:t :v true . :one :v 1 . :long :v 1.50 . :short :v 1.5 . :pi :v 3.14159265e0 . :day :v "2024-01-01"^^<http://www.w3.org/2001/XMLSchema#date> .`
	virtuoso := strings.NewReplacer(`"true"`, `"1"`, "#boolean", "#integer", `"1.50"`, `"1.5"`, "3.14159265e0", "3.14159", `"2024-01-01"`, `"2024-01-01Z"`)
	for name, respell := range map[string]*strings.Replacer{"respelled": virtuoso, "exact": strings.NewReplacer()} {
		endpoint, options := startEndpoint(t, values, respell, nil)
		checkRows(t, readTriG(t, values), options, []rowsCase{{
			name, `SELECT ?here ?there ?v { ?here :v ?v SERVICE ` + endpoint + ` { ?there :v ?v } }`,
			"day day 2024-01-01; long long 1.50; one one 1; pi pi 3.14159265e0; short short 1.5; t t true",
		}})
	}
}

func TestServiceObeysRetryAfter(t *testing.T) {
	var requests atomic.Int64
	var pause atomic.Value
	endpoint, options := startEndpoint(t, `:a :p 1 .`, strings.NewReplacer(), func(w http.ResponseWriter, r *http.Request) bool {
		if agent := r.UserAgent(); agent != "Ontic (ops@example.org)" {
			t.Errorf("the User-Agent is %q", agent)
		}
		if requests.Add(1)%2 == 0 {
			return false
		}
		w.Header().Set("Retry-After", fmt.Sprint(pause.Load()))
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	data, long := readTriG(t, ""), " FILTER(?o != '"+strings.Repeat("x", 3000)+"')"
	pause.Store("0")
	checkRows(t, data, options, []rowsCase{
		{"GET", `SELECT ?o { SERVICE SILENT ` + endpoint + ` { ?s :p ?o } }`, "1"},
		{"POST", `SELECT ?o { SERVICE ` + endpoint + ` { ?s :p ?o` + long + ` } }`, "1"},
	})
	pause.Store("3600")
	requests.Store(0)
	checkRows(t, data, options, []rowsCase{{"a long pause", `SELECT ?o { SERVICE SILENT ` + endpoint + ` { ?s :p ?o } }`, "-"}})
	_, err := readRows(answer(t, data, `SELECT ?o { SERVICE `+endpoint+` { ?s :p ?o } }`, options))
	wantCode(t, err, fault.Unavailable)
	require.EqualValues(t, 1, requests.Load(), "the host was asked again during its pause")
}

func TestServiceAtTheRowCap(t *testing.T) {
	endpoint, options := startEndpoint(t, `:a :p 1 . :b :p 2 .`, strings.NewReplacer(), func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("X-SPARQL-MaxRows", "2")
		return false
	})
	data := readTriG(t, `:a :q 1 . :b :q 1 .`)
	checkRows(t, data, options, []rowsCase{
		{"alone", `SELECT ?o { SERVICE ` + endpoint + ` { SELECT * { ?s :p ?o } LIMIT 2 } }`, "1; 2"},
		{"joined", `SELECT ?o { ?s :q 1 SERVICE ` + endpoint + ` { SELECT * { ?s :p ?o } LIMIT 2 } }`, "1; 2"},
	})
	for _, pattern := range []string{`?s :p ?o`, `SELECT * { ?s :p ?o } LIMIT 3`, `VALUES ?x {1 2} { SELECT * { ?s :p ?o } LIMIT 2 }`} {
		_, err := readRows(answer(t, data, `SELECT ?o { SERVICE `+endpoint+` { `+pattern+` } }`, options))
		wantCode(t, err, fault.LimitExceeded)
	}
}
