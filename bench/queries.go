package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A query is SPARQL in which $part stands for a part that differs at each repetition.
type query struct{ name, text string }

// rangeFilter finds one part in a hundred, so on small data it may rightly find none.
const rangeFilter = "range filter"

func queries() []query {
	return []query{
		{"point", `SELECT * { $part ?p ?o }`},
		{"star join", `SELECT * { $part :name ?name ; :supplier/:name ?maker OPTIONAL { $part :fits ?other . ?other :stock ?n } }`},
		{"describe", `DESCRIBE $part`},
		{"count", `SELECT (COUNT(*) AS ?n) { ?part a :Part }`},
		{rangeFilter, `SELECT ?part { ?part :stock ?n FILTER(?n < 50) }`},
		{"group", `SELECT ?region (SUM(?n) AS ?units) { ?part :region ?region ; :stock ?n } GROUP BY ?region`},
		{"many groups", `SELECT ?s (AVG(?n) AS ?mean) { ?part :supplier ?s ; :stock ?n } GROUP BY ?s ORDER BY DESC(?mean) LIMIT 10`},
		{"string functions", `SELECT (SUM(STRLEN(UCASE(?name))) AS ?n) { ?part :name ?name FILTER CONTAINS(?name, "ka") }`},
		{"regex", `SELECT (COUNT(*) AS ?n) { ?part :description ?text FILTER REGEX(?text, "ka[a-z]*mo ", "i") }`},
		{"path", `SELECT (COUNT(*) AS ?n) { ?part :supplier/:parent* id:supplier-0 }`},
		{"minus", `SELECT (COUNT(*) AS ?n) { ?part :region "KR" MINUS { ?part :retired ?day } }`},
		{"not exists", `SELECT (COUNT(*) AS ?n) { ?part :retired ?day FILTER NOT EXISTS { ?part :fits/:retired [] } }`},
		{"optional chain", `SELECT (COUNT(?then) AS ?n) { ?a :region "KR" OPTIONAL { ?a :retired ?day } OPTIONAL { ?a :fits ?b OPTIONAL { ?b :retired ?then } } }`},
		{"triangles", `SELECT (COUNT(*) AS ?n) { ?a :fits ?b . ?b :fits ?c . ?a :fits ?c }`},
		{"top ten", `SELECT ?part ?name { ?part :name ?name } ORDER BY ?name LIMIT 10`},
		{"sort", `SELECT ?part ?name { ?part :region "KR" ; :name ?name } ORDER BY ?name`},
	}
}

// pointPath is a dataset's route for a point query.
func pointPath() string {
	return "/sparql?query=" + url.QueryEscape(prologue+"SELECT * { id:part-0 ?p ?o }")
}

// A prefixWriter keeps the start of an answer, as far as its capacity goes.
type prefixWriter []byte

func (o *prefixWriter) Write(data []byte) (int, error) {
	*o = append(*o, data[:min(len(data), cap(*o)-len(*o))]...)
	return len(data), nil
}

// hasRow looks for a value in JSON, and for an object's IRI in the other formats.
func (o *prefixWriter) hasRow() bool {
	return bytes.Contains(*o, []byte(`"value"`)) || bytes.Contains(*o, []byte("/catalog/id/"))
}

func (r *benchmark) queryJob(endpoint caller, q query, accept string) job {
	return job{q.name, func(repetition int) error {
		text := prologue + strings.ReplaceAll(q.text, "$part", fmt.Sprint("id:part-", r.somePart(repetition)))
		answer := make(prefixWriter, 0, 1<<10)
		form := url.Values{"query": {text}}.Encode()
		err := endpoint.do(&answer, http.MethodPost, "", "application/x-www-form-urlencoded", accept, form)
		if err == nil && !answer.hasRow() && q.name != rangeFilter {
			err = fmt.Errorf("the answer to %s is empty", text)
		}
		return err
	}}
}

// queryJobs works with any SPARQL endpoint.
func (r *benchmark) queryJobs(endpoint caller) (jobs []job) {
	for _, q := range queries() {
		jobs = append(jobs, r.queryJob(endpoint, q, "application/sparql-results+json, application/n-triples;q=0.9"))
	}
	for _, format := range [][2]string{
		{"json", "application/sparql-results+json"}, {"xml", "application/sparql-results+xml"},
		{"csv", "text/csv"}, {"tsv", "text/tab-separated-values"},
	} {
		jobs = append(jobs, r.queryJob(endpoint, query{"all names as " + format[0], `SELECT * { ?part :name ?name }`}, format[1]))
	}
	return jobs
}
