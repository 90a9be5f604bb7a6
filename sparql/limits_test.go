package sparql_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/sparql"
)

// None of these ends within a test's lifetime, and none gives a row on the way.
func TestEndlessQueriesStop(t *testing.T) {
	data := readTriG(t, repeat(20000, ":n%[1]d :next :n%[2]d ."))
	const product = `?a :next ?b . ?c :next ?d . ?e :next ?f .`
	for name, query := range map[string]string{
		"product":   `SELECT (COUNT(*) AS ?n) {` + product + `}`,
		"filter":    `SELECT * {` + product + ` FILTER(STRLEN(CONCAT(STR(?a), STR(?c), STR(?e))) = 0) }`,
		"exists":    `SELECT * { FILTER EXISTS {` + product + ` FILTER(?a = 1 || ?c = 1 || ?e = 1) } }`,
		"cycles":    `SELECT * { ?a :next ?b . ?c :next+ ?c . ?a :next* ?c }`,
		"top-k":     `SELECT * {` + product + `} ORDER BY ?a ?c ?e LIMIT 1`,
		"constant":  `SELECT * { FILTER REGEX("` + strings.Repeat("a", 900_000) + `", "` + strings.Repeat("[ab]{1,1000}", 200) + `c") }`,
		"selective": `SELECT (COUNT(*) AS ?n) {` + product + ` MINUS { { ?a ?p ?a } UNION { ?x :next ?y } } }`,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			_, err := readRows(sparql.Query(ctx, data, parse(t, query), sparql.Options{}))
			wantCode(t, err, fault.Timeout)
		})
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range sparql.Query(ctx, data, parse(t, `SELECT * {`+product+`}`), sparql.Options{}).Rows() {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled query ended with %v", last)
	}
}

func TestMemoryBudgetWithoutSpilling(t *testing.T) {
	data, options := readTriG(t, repeat(600, ":n%[1]d :next :n%[2]d .")), sparql.Options{Memory: memory.Budget{Limit: 2 << 20, SpillAbove: memory.NeverSpill}}
	const product = `{ ?a :next ?b . ?c :next ?d }`
	for name, query := range map[string]string{
		"sort":     `SELECT * ` + product + ` ORDER BY ?d`,
		"distinct": `SELECT DISTINCT * {` + product + ` UNION {} }`,
		"group":    `SELECT ?a {` + product + ` UNION {} } GROUP BY ?a ?c`,
		"values":   `SELECT (COUNT(DISTINCT *) AS ?n) ` + product,
		"table":    `SELECT * { { SELECT * ` + product + ` OFFSET 1 } { SELECT * ` + product + ` OFFSET 2 } }`,
		"steps":    `SELECT * {` + repeat(2000, "{ :n%[1]d :next :n0 } UNION") + `{} }`,
		"terms":    `SELECT (CONCAT(STR(?a), STR(?c)) AS ?x) ` + product,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readRows(answer(t, data, query, options))
			wantCode(t, err, fault.LimitExceeded)
		})
	}
	checkRows(t, data, options, []rowsCase{
		{"streaming needs none", `SELECT (COUNT(?d) AS ?n) ` + product, "360000"},
		{"nor do groups with one key in order", `SELECT (COUNT(*) AS ?n) { SELECT (COUNT(DISTINCT ?d) AS ?m) ` + product + ` GROUP BY ?a ?b ?c ?d }`, "360000"},
		{"nor such distinct rows", `SELECT (COUNT(*) AS ?n) { SELECT DISTINCT * ` + product + ` }`, "360000"},
		{"nor does top-k", `SELECT ?a ?d ` + product + ` ORDER BY ?d DESC(?a) LIMIT 1`, "n99 n1"},
	})
}

func TestQueriesPastTheSizeLimitsAreRefused(t *testing.T) {
	data := readTriG(t, ":a :p :a .")
	for _, pattern := range []string{repeat(2049, ":a :p :a ."), repeat(4097, "{ :a :p ?v%[1]d } UNION") + "{}"} {
		_, err := readRows(answer(t, data, "SELECT (1 AS ?n) {"+pattern+"}", sparql.Options{}))
		wantCode(t, err, fault.LimitExceeded)
	}
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"a long chain", "SELECT ?v300 {" + repeat(300, "?v%[1]d :p ?v%[2]d .") + "}", "a"},
		{"many optionals", "SELECT ?v300 { ?v0 :p :a " + repeat(300, "OPTIONAL { ?v%[1]d :p ?v%[2]d }") + "}", "a"},
	})
}
