package sparql_test

import (
	"strings"
	"testing"

	"github.com/onticdb/ontic/sparql"
)

// work returns the rows that all the steps of a plan gave.
func work(p *sparql.Plan) (rows int64) {
	for _, child := range p.Children {
		rows += child.Actual + work(child)
	}
	return rows
}

// Each query touches a few of 5,000 orders. Without the mechanism named it would read them all.
func TestPlansReadLittle(t *testing.T) {
	data := readTriG(t, repeat(5000, `:o%[1]d a :Order ; :code "c%[1]d" ; :alias "c%[2]d" ; :total %[1]d ; :line :l%[1]d, :l%[2]d .`))
	for mechanism, query := range map[string]string{
		"join order":                `SELECT * { ?o a :Order ; :total ?t ; :line :l7 }`,
		"values":                    `SELECT * { ?o :total ?t } VALUES ?o { :o1 :o2 }`,
		"union":                     `SELECT * { ?o :total ?t { ?o :code "c1" } UNION { ?o :code "c2" } }`,
		"path":                      `SELECT * { ?o :total ?t ; (:line/^:line)? :o9 }`,
		"join past an optional":     `SELECT * { ?o a :Order OPTIONAL { ?o :total ?t } ?o :code "c5" }`,
		"join on a bind":            `SELECT * { BIND(:o1 AS ?o) ?o :total ?t }`,
		"equality with a constant":  `SELECT * { ?o :code ?c FILTER(?c = "c5") }`,
		"equality of variables":     `SELECT * { :o1 :alias ?a . ?o :code ?c FILTER(?a = ?c) }`,
		"equality in an optional":   `SELECT * { :o1 :alias ?a OPTIONAL { ?o :code ?c FILTER(?a = ?c) } }`,
		"equality in an exists":     `SELECT * { :o1 :alias ?a FILTER NOT EXISTS { ?o :code ?c FILTER(?a = ?c) FILTER(?o != :o2) } }`,
		"minus":                     `SELECT * { ?o :line :l7 MINUS { ?o :total ?t } }`,
		"binding into a subquery":   `SELECT * { ?o :line :l7 { SELECT ?o (COUNT(*) AS ?n) { ?o :line ?l } GROUP BY ?o } }`,
		"limit":                     `SELECT * { ?o a :Order ; :total ?t } LIMIT 3`,
		"ask":                       `ASK { ?o a :Order ; :total ?t }`,
		"exists stops at one match": `SELECT * { :o1 :total ?t FILTER EXISTS { ?o :line ?l } }`,
		"count":                     `SELECT (COUNT(*) AS ?n) { ?o a :Order }`,
		"count by value":            `SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p`,
		"count of distinct values":  `SELECT (COUNT(DISTINCT ?p) AS ?n) { ?s ?p ?o }`,
		"distinct values":           `SELECT DISTINCT ?class { ?s a ?class } ORDER BY ?class`,
	} {
		plan, err := answer(t, data, query, sparql.Options{}).Explain()
		if err != nil {
			t.Fatal(err)
		}
		if work(plan) > 200 {
			t.Errorf("%s: %s gave %d rows on the way:\n%s", mechanism, query, work(plan), plan)
		}
	}
}

func TestExplainShowsEstimatedAndActualRows(t *testing.T) {
	plan, err := answer(t, readTriG(t, people), `SELECT * { ?p :age ?a OPTIONAL { ?p :nick ?n } FILTER(?a > 10) }`, sparql.Options{}).Explain()
	if err != nil {
		t.Fatal(err)
	}
	want := `estimated actual step|2 2 Query|3 3 Scan ?p :age ?a|2 2 Filter ?a > "10"^^<http://www.w3.org/2001/XMLSchema#integer>|2 2 Optional|1 1 Scan ?p :nick ?n|`
	var got strings.Builder
	for line := range strings.Lines(plan.String()) {
		got.WriteString(strings.Join(strings.Fields(line), " ") + "|")
	}
	if got.String() != want {
		t.Errorf("got  %s\nwant %s", &got, want)
	}
}
