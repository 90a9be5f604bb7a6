package sparql_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/federation"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/sparql/syntax"
)

// A partner is a server with an endpoint at /sparql and a document at /data.ttl.
type partner struct {
	url            string
	options        sparql.Options // that allow it
	requests, rows atomic.Int64
}

func startPartner(t *testing.T, trig string) *partner {
	t.Helper()
	p, data, mux := &partner{}, readTriG(t, trig), http.NewServeMux()
	mux.HandleFunc("/sparql", func(w http.ResponseWriter, r *http.Request) {
		query, err := syntax.ParseQuery(r.FormValue("query"), syntax.Options{})
		if err != nil {
			t.Errorf("the endpoint was sent %q: %v", r.FormValue("query"), err)
			return
		}
		result := sparql.Query(r.Context(), data, query, sparql.Options{})
		rows, _ := readRows(result)
		p.requests.Add(1)
		p.rows.Add(int64(len(rows)))
		w.Header().Set("Content-Type", "application/sparql-results+json")
		if err := result.Write(w, "json"); err != nil {
			t.Error(err)
		}
	})
	mux.HandleFunc("/data.ttl", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, prologue, trig) })
	mux.HandleFunc("/broken.ttl", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, prologue, trig, " oops") })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	client, err := federation.NewClient(federation.Config{AllowedHosts: []string{server.Listener.Addr().String()}})
	if err != nil {
		t.Fatal(err)
	}
	p.url, p.options = server.URL, sparql.Options{Services: client, Loader: client}
	return p
}

const (
	ourPeople   = `:ann :age 30 . :bob :age 40 ; :nick "B" . _:x :age 50 .`
	theirPeople = `:ann :city "Oslo", "Lima" . :cy :city "Rome" . _:x :city "Kyiv" ; :pet :cat .`
)

// serviceCases name the endpoint <there>, and one that fails <nowhere>.
func serviceCases(there, nowhere string) []rowsCase {
	cases := []rowsCase{
		{"join", `SELECT ?p ?c { ?p :age ?a SERVICE <there> { ?p :city ?c } }`, "ann Lima; ann Oslo"},
		{"optional", `SELECT ?p ?c { ?p :age ?a OPTIONAL { SERVICE <there> { ?p :city ?c } } }`, "_ -; ann Lima; ann Oslo; bob -"},
		{"not exists", `SELECT ?a { ?p :age ?a FILTER NOT EXISTS { SERVICE <there> { ?p :city ?c } } }`, "40; 50"},
		{"repeated bindings", `SELECT ?c { VALUES ?p { :cy :cy } SERVICE <there> { ?p :city ?c } }`, "Rome; Rome"},
		{"unbound here", `SELECT ?c { VALUES ?p { :cy UNDEF } SERVICE <there> { ?p :city ?c } }`, "Kyiv; Lima; Oslo; Rome; Rome"},
		{"values that cannot be sent", `SELECT ?c { VALUES ?c { "Rome" "Rome"@en--ltr <<( :a :b :c )>> } SERVICE <there> { ?p :city ?c } }`, "Rome"},
		{"a remote limit", `SELECT ?c { VALUES ?p { :cy } SERVICE <there> { SELECT * { ?p :city ?c } ORDER BY ?c LIMIT 1 } }`, ""},
		{"remote blank nodes", `SELECT ?c { SERVICE <there> { [] :city ?c ; :pet :cat } }`, "Kyiv"},
		{"no variables", `SELECT ?n { ?p :nick ?n SERVICE <there> { :cy :city "Rome" } }`, "B"},
		{"silent", `SELECT ?n ?c { ?p :nick ?n SERVICE SILENT <nowhere> { ?p :city ?c } }`, "B -"},
		{"endpoint from bind", `SELECT ?c { BIND(<there> AS ?e) SERVICE ?e { :cy :city ?c } }`, "Rome"},
		{"endpoint also in the remote pattern", `SELECT ?c { ?p :age 30 VALUES ?e { <there> <there> } SERVICE ?e { ?p :city ?c VALUES ?e { <there> } } }`, "Lima; Lima; Oslo; Oslo"},
		{"endpoint bound at first in some rows", `SELECT DISTINCT ?c { ?p :age 30 { ?p :age ?a } UNION { ?p :nick ?e } VALUES ?e { <there> <there> } SERVICE ?e { ?p :city ?c } }`, "Lima; Oslo"},
		{"endpoint for a union", `SELECT ?c { VALUES ?e { <there> } { SERVICE ?e { :cy :city ?c VALUES ?e { <there> } } } UNION { :bob :nick ?c } }`, "B; Rome"},
		{"endpoint for a group evaluated apart", `SELECT ?c { ?p :age 30 VALUES ?e { <there> } { SERVICE ?e { :cy :city ?c } FILTER(!BOUND(?p)) } }`, "Rome"},
		{"endpoint for a subquery", `SELECT ?c { { SELECT DISTINCT ?e ?c { SERVICE ?e { :cy :city ?c } } } VALUES ?e { <there> } }`, "Rome"},
		{"endpoint from later values", `SELECT ?c { SERVICE SILENT ?e { :cy :city ?c } VALUES ?e { <there> <nowhere> <there> } }`, "-; Rome; Rome"},
	}
	for i := range cases {
		cases[i].query = strings.NewReplacer("<there>", "<"+there+">", "<nowhere>", "<"+nowhere+">").Replace(cases[i].query)
	}
	return cases
}

func TestServiceOverHTTP(t *testing.T) {
	p, data := startPartner(t, theirPeople), readTriG(t, ourPeople)
	checkRows(t, data, p.options, serviceCases(p.url+"/sparql", p.url+"/missing"))

	_, err := readRows(answer(t, data, `SELECT * { SERVICE <`+p.url+`/sparql> { ?s ?p ?o } }`, sparql.Options{}))
	wantCode(t, err, fault.Forbidden)
	for _, endpoint := range []string{"?unbound", "<" + p.url + "/missing>"} {
		_, err = readRows(answer(t, data, `SELECT * { SERVICE `+endpoint+` { ?s ?p ?o } }`, p.options))
		wantCode(t, err, fault.InvalidArguments)
	}
}

func TestServiceOnLocalDatasets(t *testing.T) {
	theirs, open := readTriG(t, theirPeople), 0
	options := sparql.Options{Datasets: func(_ context.Context, endpoint string) (*sparql.Local, error) {
		if endpoint != "urn:theirs" {
			return nil, fault.New(fault.Forbidden, "not yours")
		}
		open++
		return &sparql.Local{Snapshot: theirs, Close: func() { open-- }}, nil
	}}
	checkRows(t, readTriG(t, ourPeople), options, serviceCases("urn:theirs", "urn:secret"))
	if open != 0 {
		t.Errorf("%d datasets were left open", open)
	}
}

func TestServiceSendsBindingsInBatches(t *testing.T) {
	p := startPartner(t, repeat(5000, ":n%[1]d :far %[1]d ."))
	data := readTriG(t, repeat(1500, ":n%[1]d :near %[1]d ."))
	checkRows(t, data, p.options, []rowsCase{
		{"join", `SELECT (COUNT(*) AS ?c) { SERVICE <` + p.url + `/sparql> { ?n :far ?v } ?n :near ?v }`, "1500"},
	})
	if requests, rows := p.requests.Load(), p.rows.Load(); requests > 8 || rows != 1500 {
		t.Errorf("%d requests fetched %d rows; want a few that fetch 1500", requests, rows)
	}
}

func TestLoad(t *testing.T) {
	p := startPartner(t, `_:x :n 2 . :a :n 1 .`)
	text := strings.ReplaceAll(`LOAD <@/data.ttl> ; LOAD <@/data.ttl> ; LOAD <@/data.ttl> INTO GRAPH :g ; LOAD SILENT <@/broken.ttl> INTO GRAPH :h`, "@", p.url)
	after, err := applyUpdate(t, graph.Empty(), text, p.options)
	if got, want := contents(after), "_ 2 -; _ 2 -; _ 2 g; a 1 -; a 1 g"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	_, err = applyUpdate(t, graph.Empty(), `LOAD <`+p.url+`/broken.ttl>`, p.options)
	wantCode(t, err, fault.SyntaxError)

	p.options.Memory.Limit = 200
	_, err = applyUpdate(t, graph.Empty(), `LOAD <`+p.url+`/data.ttl>`, p.options)
	wantCode(t, err, fault.LimitExceeded)
}

// canned is an endpoint whose answer is one term.
type canned struct{ term rdf.Term }

func (c canned) Select(context.Context, string, string) (*results.Document, error) {
	return &results.Document{Variables: []string{"o"}, Rows: [][]rdf.Term{{c.term}}}, nil
}

func TestWhatAnEndpointSendsIsStoredOnlyIfItIsRDF(t *testing.T) {
	const copying = `INSERT { :a :n ?o } WHERE { SERVICE <urn:there> { ?s ?p ?o } }`
	for _, term := range []rdf.Term{
		rdf.IRI("https://example.org/two words"), rdf.IRI("relative"), rdf.Typed("1", rdf.IRI("integer")), rdf.Typed("a", vocab.RDFLangString),
		rdf.TripleTerm(iri("a"), iri("n"), rdf.TripleTerm(rdf.IRI("a|b"), iri("n"), iri("c"))),
	} {
		_, err := applyUpdate(t, graph.Empty(), copying, sparql.Options{Services: canned{term}})
		wantCode(t, err, fault.InvalidArguments)
	}
	after, err := applyUpdate(t, graph.Empty(), copying, sparql.Options{Services: canned{rdf.TripleTerm(rdf.Blank("x y"), iri("n"), rdf.String("a b"))}})
	if err != nil || after.Len() != 1 {
		t.Errorf("a well-formed term was not stored: %v", err)
	}
}

func TestNestedServicesShareOneBudgetAndOneSnapshot(t *testing.T) {
	data, opened := readTriG(t, repeat(20_000, ":n%[1]d :next :n%[2]d .")), 0
	options := sparql.Options{Memory: memory.Budget{Limit: 12 << 20}, Datasets: func(context.Context, string) (*sparql.Local, error) {
		opened++
		return &sparql.Local{Snapshot: data}, nil
	}}
	// Each level holds its sorted rows while it asks the next.
	nested := func(levels int) string {
		const level = `{ { SELECT ?b { ?a :next ?b } ORDER BY DESC(?a) LIMIT 19999 } FILTER EXISTS { SERVICE <urn:self> { SELECT (1 AS ?one) `
		return "SELECT (1 AS ?top) " + strings.Repeat(level, levels) + "{}" + strings.Repeat(" LIMIT 1 } } }", levels) + " LIMIT 1"
	}
	if rows, err := readRows(answer(t, data, nested(2), options)); err != nil || len(rows) != 1 || opened != 1 {
		t.Errorf("two levels gave %v, %v, and opened the dataset %d times", rows, err, opened)
	}
	space := &spill.Space{Dir: t.TempDir()}
	options.Memory.Spill = space
	if rows, err := readRows(answer(t, data, nested(20), options)); err != nil || len(rows) != 1 || space.Written() == 0 {
		t.Errorf("twenty levels gave %v, %v, and spilled %d bytes", rows, err, space.Written())
	}
	options.Memory.SpillAbove = memory.NeverSpill
	_, err := readRows(answer(t, data, nested(20), options))
	wantCode(t, err, fault.LimitExceeded)
}
