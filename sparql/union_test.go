package sparql_test

import (
	"context"
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
)

const spread = `:a :p 1 . :g { :b :p 2 . :c :p 3 } :h { :c :p 3 ; :q 4 } :fixed { :d :p 5 . :b :r 6 }`

// changes lists the quads that an update removes and adds.
func changes(before, after *graph.Snapshot) string {
	var lines []string
	missing := func(sign string, from, in *graph.Snapshot) {
		for quad := range from.All() {
			terms := from.Decode(quad)
			if !in.Has(quad) {
				lines = append(lines, sign+brief(terms.S, terms.P, terms.O, terms.G))
			}
		}
	}
	missing("-", before, after)
	missing("+", after, before)
	return sorted(lines)
}

func checkUpdates(t *testing.T, options sparql.Options, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		before := readTriG(t, spread)
		after, err := applyUpdate(t, before, text, options)
		if got := changes(before, after); err != nil || got != want {
			t.Errorf("%s\n got: %s, %v\nwant: %s", text, got, err, want)
		}
	}
}

type oneDocument []rdf.Quad

func (d oneDocument) Load(_ context.Context, _ string, visit func(rdf.Quad) error) error {
	return visit(d[0])
}

func TestUpdatesOfTheUnion(t *testing.T) {
	options := protectingFixed()
	options.UnionDefaultGraph, options.Loader = true, oneDocument{{S: iri("b"), P: iri("p"), O: iri("x")}}
	checkUpdates(t, options, map[string]string{
		// A delete reaches every writable graph.
		`DELETE WHERE { ?s :p ?o }`:                     "-a p 1 -; -b p 2 g; -c p 3 g; -c p 3 h",
		`DELETE DATA { :c :p 3 . :d :p 5 . :no :p 1 }`:  "-c p 3 g; -c p 3 h",
		`DELETE DATA { GRAPH :g { :c :p 3 } }`:          "-c p 3 g",
		`DELETE { :b :p ?o } WHERE { BIND(1+1 AS ?o) }`: "-b p 2 g",

		// What replaces a triple lies where that did.
		`DELETE { ?s :p ?o } INSERT { ?s :n ?o } WHERE { ?s :p ?o }`:                                  "+a n 1 -; +b n 2 g; +c n 3 g; +c n 3 h; -a p 1 -; -b p 2 g; -c p 3 g; -c p 3 h",
		`DELETE { ?s :p ?o } INSERT { ?s :p ?o } WHERE { ?s :p ?o }`:                                  "",
		`DELETE { :b :p ?x . :c :q ?y } INSERT { :b :m ?x . :c :n ?y } WHERE { :b :p ?x . :c :q ?y }`: "+b m 2 g; +c n 4 h; -b p 2 g; -c q 4 h",
		`DELETE { :a :p ?x . :c :q ?y } INSERT { :a :m ?x . :c :n ?y } WHERE { :a :p ?x . :c :q ?y }`: "+a m 1 -; +c n 4 h; -a p 1 -; -c q 4 h",
		`DELETE { :b :p ?o } INSERT { :b :n [ :value ?o ] } WHERE { :b :p ?o }`:                       "+_ value 2 g; +b n _ g; -b p 2 g",
		`DELETE { :b :n ?o } INSERT { :b :n 9 } WHERE { OPTIONAL { :b :n ?o } }`:                      "+b n 9 -",
		`INSERT { :b :n ?o } WHERE { :b :p ?o }`:                                                      "+b n 2 -",

		// Nothing replaces a triple that cannot be deleted, but a value can be set beside it.
		`DELETE { :d ?p ?o } INSERT { :e ?p ?o } WHERE { :d ?p ?o }`:                                       "",
		`DELETE { ?s :p 5 } INSERT { ?s :p 9 } WHERE { ?s ?p ?o FILTER(?o = 5) }`:                          "",
		`DELETE { :b ?p ?o } INSERT { GRAPH :h { :b ?p ?o } } WHERE { :b ?p ?o }`:                          "+b p 2 h; -b p 2 g",
		`DELETE { :b :p ?x ; :r ?y } INSERT { :b :m ?x ; :n ?y } WHERE { :b :p ?x OPTIONAL { :b :r ?y } }`: "+b m 2 g; -b p 2 g",
		`DELETE { ?s :p ?x ; :r 6 } INSERT { ?s :m ?x ; :n 7 } WHERE { ?s :p ?x ; :r 6 }`:                  "+b m 2 g; +b n 7 g; -b p 2 g",
		`DELETE { :d :p ?o } INSERT { :d :p 9 } WHERE { OPTIONAL { :d :p ?o } }`:                           "+d p 9 -",
		`DELETE { :d :p 5 } INSERT { :d :p 9 } WHERE { :a :p 1 }`:                                          "+d p 9 -",

		// A request that names its graphs means what the specification says.
		`WITH :g DELETE { :c :p ?o } INSERT { :c :n ?o } WHERE { :c :p ?o }`:                   "+c n 3 g; -c p 3 g",
		`DELETE { ?s :p ?o } USING :g WHERE { ?s :p ?o }`:                                      "",
		`DELETE { GRAPH :g { :b :p ?o } } INSERT { :b :p ?o } WHERE { GRAPH :g { :b :p ?o } }`: "+b p 2 -; -b p 2 g",
		`DELETE DATA { GRAPH :g { :b :p 2 } } ; INSERT DATA { :b :p 2 }`:                       "+b p 2 -; -b p 2 g",
		`CLEAR DEFAULT`:     "-a p 1 -",
		`ADD DEFAULT TO :h`: "+a p 1 h",

		// INSERT DATA follows the deletes that come straight before it.
		`DELETE DATA { :b :p 2 } ; INSERT DATA { :b :p 9 ; :n 2 . :e :p 2 . :x :y :z }`:           "+b n 2 g; +b p 9 g; +e p 2 g; +x y z -; -b p 2 g",
		`DELETE WHERE { :b :p ?o } ; DELETE DATA { :c :q 4 } ; INSERT DATA { :b :p 8 . :c :q 9 }`: "+b p 8 g; +c q 9 h; -b p 2 g; -c q 4 h",
		`DELETE DATA { :b :p 2 } ; INSERT DATA { :x :y :z } ; INSERT DATA { :b :p 9 }`:            "+b p 9 -; +x y z -; -b p 2 g",
		`DELETE DATA { :b :p 2 } ; LOAD :document`:                                                "+b p x -; -b p 2 g",
	})
	options.DefaultGraphs = []rdf.Term{iri("g")}
	checkUpdates(t, options, map[string]string{`DELETE WHERE { ?s ?p ?o } ; DELETE DATA { :c :q 4 }`: ""})
}

func TestUnnamedAndInferredGraphs(t *testing.T) {
	options := protectingFixed()
	options.InferredGraph = iri("fixed")
	checkUpdates(t, options, map[string]string{
		`DELETE { ?s :p ?o } INSERT { ?s :n ?o } WHERE { ?s :p ?o }`: "+a n 1 -; -a p 1 -",
		`DELETE DATA { :b :p 2 . :d :p 5 }`:                          "",
		`INSERT { ?s :n ?o } WHERE { ?s :r ?o }`:                     "+b n 6 -",
	})
	checkRows(t, readTriG(t, spread+`:fixed { :a :p 1 }`), options, []rowsCase{
		{"rows", `SELECT * { ?s :p ?o }`, "a 1; d 5"},
		{"count", `SELECT (COUNT(*) AS ?n) { ?s ?p ?o }`, "3"},
		{"from", `SELECT * FROM :g { ?s :p ?o }`, "b 2; c 3"},
	})
}

func TestAUnionIsCountedFromTheIndex(t *testing.T) {
	data := readTriG(t, repeat(2000, `:n%[1]d a :A ; :p 1 .`)+`:g { :n0 a :A . :x a :A } :h { :x a :A }`)
	for query, want := range map[string]string{
		`SELECT (COUNT(*) AS ?n) { ?s a :A }`:                 "2001",
		`SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p`: "p 2000; type 2001",
	} {
		a := answer(t, data, query, sparql.Options{UnionDefaultGraph: true})
		if got := sorted(rowsOf(t, a)); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
		if plan, err := a.Explain(); err != nil || slices.ContainsFunc(plan.Children, func(step *sparql.Plan) bool { return step.Actual > 2 }) {
			t.Errorf("%s reads its matches: %v\n%v", query, err, plan)
		}
	}
}
