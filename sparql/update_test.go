package sparql_test

import (
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

const stock = `:a :n 1 . :g { :b :n 2 } :fixed { :c :n 3 }`

func applyUpdate(t testing.TB, data *graph.Snapshot, text string, options sparql.Options) (*graph.Snapshot, error) {
	t.Helper()
	request, err := syntax.ParseUpdate(prologue+text, syntax.Options{})
	if err != nil {
		t.Fatal(err)
	}
	txn := data.Begin()
	err = sparql.Update(t.Context(), txn, request, options)
	return txn.Snapshot(), err
}

func contents(data *graph.Snapshot) string {
	var quads []string
	for quad := range data.All() {
		terms := data.Decode(quad)
		quads = append(quads, brief(terms.S, terms.O, terms.G))
	}
	return sorted(quads)
}

func protectingFixed() sparql.Options {
	return sparql.Options{Protected: func(g rdf.Term) bool { return g == iri("fixed") }}
}

func TestUpdate(t *testing.T) {
	for text, want := range map[string]string{
		`INSERT DATA { _:x :n 4 } ; INSERT DATA { _:y :n 4 } ; DELETE DATA { :a :n 1 . :no :n 1 }`:    "_ 4 -; _ 4 -; b 2 g; c 3 fixed",
		`DELETE { ?s :n ?n } INSERT { ?s :n ?m } WHERE { ?s :n ?n BIND(CONCAT("v", STR(?n)) AS ?m) }`: "a v1 -; b 2 g; c 3 fixed",
		`DELETE { :a :n ?n } INSERT { :a :n 1 } WHERE { VALUES ?n { 2 1 } }`:                          "a 1 -; b 2 g; c 3 fixed",
		`WITH :g INSERT { ?s :n 9 } WHERE { ?s :n ?n }`:                                               "a 1 -; b 2 g; b 9 g; c 3 fixed",
		`WITH :g INSERT { ?s :n 9 } USING :fixed WHERE { ?s :n ?n }`:                                  "a 1 -; b 2 g; c 3 fixed; c 9 g",
		`INSERT { GRAPH ?g { :x :n 0 } ?g :n 0 } WHERE { VALUES ?g { UNDEF "text" } }`:                "a 1 -; b 2 g; c 3 fixed",
		`INSERT DATA { :d :n 1 } ; DELETE WHERE { ?s :n 1 }`:                                          "b 2 g; c 3 fixed",
		`CLEAR ALL`:  "c 3 fixed",
		`DROP NAMED`: "a 1 -; c 3 fixed",
		`CREATE GRAPH :g ; CREATE GRAPH :new ; DROP GRAPH :new`: "a 1 -; b 2 g; c 3 fixed",
		`ADD :fixed TO :g`:                                 "a 1 -; b 2 g; c 3 fixed; c 3 g",
		`COPY DEFAULT TO :g`:                               "a 1 -; a 1 g; c 3 fixed",
		`MOVE :g TO DEFAULT`:                               "b 2 -; c 3 fixed",
		`MOVE :g TO :g ; COPY SILENT :no TO :g`:            "a 1 -; b 2 g; c 3 fixed",
		`DROP SILENT GRAPH :fixed ; LOAD SILENT :document`: "a 1 -; b 2 g; c 3 fixed",
	} {
		after, err := applyUpdate(t, readTriG(t, stock), text, protectingFixed())
		if got := contents(after); err != nil || got != want {
			t.Errorf("%s\n got: %s, %v\nwant: %s", text, got, err, want)
		}
	}
}

func TestUpdateRefusals(t *testing.T) {
	for text, code := range map[string]fault.Code{
		`INSERT DATA { GRAPH :fixed { :x :n 0 } }`:                     fault.Forbidden,
		`DELETE DATA { GRAPH :fixed { :c :n 3 } }`:                     fault.Forbidden,
		`DELETE WHERE { GRAPH ?g { ?s ?p ?o } }`:                       fault.Forbidden,
		`INSERT { GRAPH ?g { :x :n 0 } } WHERE { BIND(:fixed AS ?g) }`: fault.Forbidden,
		`CLEAR GRAPH :fixed`:                                           fault.Forbidden,
		`MOVE :fixed TO :g`:                                            fault.Forbidden,
		`ADD :g TO :fixed`:                                             fault.Forbidden,
		`LOAD :document`:                                               fault.Forbidden,
		`COPY :misspelt TO :g`:                                         fault.NotFound,
		`CREATE GRAPH :fixed`:                                          fault.Forbidden,
	} {
		t.Run(text, func(t *testing.T) {
			_, err := applyUpdate(t, readTriG(t, stock), text, protectingFixed())
			wantCode(t, err, code)
		})
	}
	_, err := applyUpdate(t, graph.Empty(), `WITH :g DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }`, sparql.Options{DefaultGraphs: []rdf.Term{iri("g")}})
	wantCode(t, err, fault.InvalidArguments)
}
