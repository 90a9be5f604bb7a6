package sparql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

const shelves = `
:a :holds :x, :y, :z . :b :holds :w . :c :most 2 . :a :most 2 .
:x :kg 2 . :y :kg 2 . :z :kg 8 . :w :kg 5 .
:x :name "colour"@en-GB . :y :name "color"@en-US . :z :name "Farbe"@de .`

func TestLateral(t *testing.T) {
	data := readTriG(t, shelves)
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"the best of each", `SELECT ?s ?i { VALUES ?s {:a :b :c} LATERAL { SELECT ?s ?i { ?s :holds ?i . ?i :kg ?k } ORDER BY DESC(?k) LIMIT 1 } }`, "a z; b w"},
		{"what is not selected is not fixed", `SELECT ?s ?i { VALUES ?s {:a :b} LATERAL { SELECT ?i { ?s :holds ?i . ?i :kg ?k } ORDER BY DESC(?k) LIMIT 1 } }`, "a z; b z"},
		{"SELECT * keeps what a filter reads", `SELECT ?s ?k { ?s :most ?m LATERAL { SELECT * { ?i :kg ?k FILTER(?k > ?m) } ORDER BY ?k LIMIT 1 } }`, "a 5; c 5"},
		{"an empty group", `SELECT ?s ?n { ?s :most ?m LATERAL { { SELECT (COUNT(*) AS ?n) { ?i :kg 0 } } FILTER(?n < ?m) } }`, "a 0; c 0"},
		{"optional", `SELECT ?s ?i { ?s :most ?m LATERAL { OPTIONAL { SELECT * { ?s :holds ?i } ORDER BY ?i LIMIT 1 } } }`, "a x; c -"},
		{"once for each row", `SELECT (COUNT(DISTINCT ?u) AS ?n) { ?i :kg ?k LATERAL { BIND(UUID() AS ?u) } }`, "4"},
	})
	_, err := readRows(answer(t, data, `SELECT * { ?s :most ?m LATERAL { SERVICE :e { SELECT * { ?s :holds ?i } LIMIT 1 } } }`, sparql.Options{}))
	wantCode(t, err, fault.InvalidArguments)
}

func TestStatisticalAggregates(t *testing.T) {
	checkRows(t, readTriG(t, shelves), sparql.Options{}, []rowsCase{
		{"spread", `SELECT ?s (VARIANCE(?k) AS ?v) (VAR_POP(?k) AS ?p) { ?s :holds/:kg ?k } GROUP BY ?s`, "a 1.2E1 8.0E0; b - 0.0E0"},
		{"by IRI", `SELECT (<http://jena.apache.org/ARQ/function/aggregate#stdev>(DISTINCT ?k) AS ?d) { ?i :kg ?k }`, "3.0E0"},
		{"large values", `SELECT (STDEV_POP(?k) AS ?d) { VALUES ?k {1000000000001 1000000000003} }`, "1.0E0"},
		{"middle", `SELECT (MEDIAN(?k) AS ?m) (MODE(?k) AS ?o) (MEDIAN(DISTINCT ?k) AS ?d) { ?i :kg ?k }`, "3.5 2 5.0"},
		{"rows that stand for many", `SELECT (MEDIAN(?k) AS ?m) (VAR_POP(?k) AS ?v) { ?i :kg ?k . ?j :kg ?k FILTER(?k < 8) }`, "2.0 1.44E0"},
		{"no numbers", `SELECT (MEDIAN(?n) AS ?m) (STDEV(?n) AS ?d) (MODE(?n) AS ?o) { ?i :name ?n }`, "- - Farbe"},
		{"no rows", `SELECT (MEDIAN(?n) AS ?m) (STDEV(?n) AS ?d) (MODE(?n) AS ?o) { ?i :none ?n }`, "- - -"},
	})
}

func TestLanguageTagsCompareInAnyCase(t *testing.T) {
	checkRows(t, readTriG(t, shelves), sparql.Options{}, []rowsCase{
		{"as written", `SELECT ?i { ?i :name ?n FILTER(LANG(?n) = "en-GB") }`, "x"},
		{"in lower case", `SELECT ?i { ?i :name ?n FILTER("en-gb" = LANG(?n)) }`, "x"},
		{"not", `SELECT ?i { ?i :name ?n FILTER(LANG(?n) != "en-GB" && LANG(?n) != 1) }`, "y; z"},
		{"a list", `SELECT ?i { ?i :name ?n FILTER(STR(LANG(?n)) IN ("en-US", "DE")) }`, "y; z"},
		{"a variable", `SELECT ?i { VALUES ?l {"en-US"} ?i :name ?n FILTER(LANG(?n) = ?l) }`, "y"},
		{"a bound tag", `SELECT ?i { FILTER(?l = "en-GB") ?i :name ?n BIND(LANG(?n) AS ?l) }`, "x"},
		{"not only a tag", `SELECT ?l { { ?i :name ?n BIND(LANG(?n) AS ?l) } UNION { VALUES ?l {"A" "a"} } FILTER(?l = "A") }`, "A"},
	})
}

func TestHavingSeesAliases(t *testing.T) {
	const text = `SELECT ?s (SUM(?k) AS ?sum) (?sum * 2 AS ?twice) { ?s :holds/:kg ?k } GROUP BY ?s HAVING (?twice > 10 && COUNT(*) > 1)`
	checkRows(t, readTriG(t, shelves), sparql.Options{}, []rowsCase{
		{"as written", text, "a 12 24"},
		{"as sent to an endpoint", syntax.FormatQuery(parse(t, text)), "a 12 24"},
	})
}

func TestSynonymWithWrongArguments(t *testing.T) {
	_, err := readRows(answer(t, readTriG(t, ""), `SELECT (<http://www.w3.org/2005/xpath-functions#contains>("a") AS ?x) {}`, sparql.Options{}))
	require.ErrorContains(t, err, "takes 2 arguments, not 1")
}
