package sparql_test

import (
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql"
)

const library = `
:a :title "Winter Tales" ; :by :x . :b :title "Wínter"@es ; :by :y . [] :note "written in winter" ; :by :x .
:g { :c :title "Winter Light" } :h { :d :title "Wintre" }`

func searching(before, triples, after string) string {
	return "PREFIX search: <urn:ontic:search#> " + before + " SERVICE <urn:ontic:search> { " + triples + " } " + after
}

func TestTextSearch(t *testing.T) {
	const winter = `?s search:text "winter"`
	data := readTriG(t, library)
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"scores", searching("SELECT * {", winter+"; search:score ?score", "}"), "_ 0.900000; a 0.925000; b 1.000000"},
		{"property", searching("SELECT * {", winter+"; search:property :note, :absent", "}"), "_"},
		{"limit", searching("SELECT * {", winter+"; search:limit 2", "}"), "a; b"},
		{"join on a blank node", searching("SELECT ?s { ?s :by :x", winter, "}"), "_; a"},
		{"not exists", searching("SELECT ?s { ?s :title [] FILTER NOT EXISTS {", `?s search:text "tales"`, "} }"), "b"},
		{"graph", searching("SELECT * { GRAPH :h {", winter, "} }"), "d"},
		{"from", searching("SELECT * FROM :g FROM :h {", winter, "}"), "c; d"},
		{"from nothing", searching("SELECT * FROM NAMED :g {", winter, "}"), ""},
		{"no words", searching("SELECT * {", `?s search:text " "`, "}"), ""},
	})
	checkRows(t, data, sparql.Options{UnionDefaultGraph: true}, []rowsCase{{"union", searching("SELECT * {", winter, "}"), "_; a; b; c; d"}})
}

func TestAnUpdateSearchesItsOwnChanges(t *testing.T) {
	update := searching(`INSERT DATA { :e :title "Spring" } ; INSERT { ?s :found true } WHERE {`, `?s search:text "sprign"`, "}")
	data, err := applyUpdate(t, readTriG(t, library), update, sparql.Options{})
	if err != nil {
		t.Fatal(err)
	}
	checkRows(t, data, sparql.Options{}, []rowsCase{{"found", "SELECT ?s { ?s :found true }", "e"}})
}

func TestBadTextSearches(t *testing.T) {
	queries := []string{searching("SELECT * { GRAPH ?g {", `?s search:text "a"`, "} }")}
	for _, triples := range []string{
		``, `?s search:score ?score`, `?s search:text ?text`, `?s search:text "a", "b"`, `:a search:text "a"`, `?s :text "a"`, `?s ?p "a"`,
		`?s search:text "a" . ?t search:limit 1`, `?s search:text "a" ; search:limit 0`, `?s search:text "a" ; search:score ?s`,
		`?s search:text "a" ; search:property "title"`, `?s search:text "a" FILTER (true)`,
	} {
		queries = append(queries, searching("SELECT * {", triples, "}"))
	}
	for _, query := range queries {
		_, err := readRows(answer(t, readTriG(t, library), query, sparql.Options{}))
		wantCode(t, err, fault.InvalidArguments)
	}
}
