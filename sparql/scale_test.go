package sparql_test

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
)

// events returns so many of them in a chain, each with a number, a name, a time and an interval of three times.
func events(t testing.TB, n int) *graph.Snapshot {
	t.Helper()
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `:e%[1]d :next :e%[2]d ; :number %[1]d ; :price %[1]d.0 ; :name "N%[1]d" ; :about "%[4]se%[1]d" ; :from %[1]d ; :to %[3]d .`, i, i+1, i+2, namespace)
	}
	return readTriG(t, text.String())
}

// A cliff is a pattern that is quadratic if it is evaluated as it is written, with its count on n events.
type cliff struct {
	name, pattern string
	size          int
	count         func(n int) int
}

func cliffs() []cliff {
	same := func(n int) int { return n }
	list := make([]string, 10_000)
	for i := range list {
		list[i] = strconv.Itoa(2 * i)
	}
	return []cliff{
		{"equal numbers", `?a :number ?x . ?b :price ?y FILTER(?x = ?y)`, 60_000, same},
		{"equal expressions", `?a :next ?x . ?b :about ?y FILTER(STR(?a) = ?y)`, 20_000, same},
		{"equal in an optional", `?a :name ?x OPTIONAL { ?b :name ?y FILTER(LCASE(?x) = LCASE(?y)) }`, 20_000, same},
		{"a long list", `?a :price ?x FILTER(?x IN (` + strings.Join(list, ",") + `))`, 100_000, func(n int) int { return min(n/2, len(list)) }},
		{"intervals", `?a :number ?t . ?b :from ?from ; :to ?to FILTER(?from <= ?t && ?t <= ?to)`, 20_000, func(n int) int { return 3*n - 3 }},
		{"cycles", `?a :next+ ?a`, 30_000, func(int) int { return 0 }},
	}
}

func TestNoCliffMakesMoreRowsThanItsInput(t *testing.T) {
	const n = 2000
	data := events(t, n)
	for _, c := range cliffs() {
		a := answer(t, data, "SELECT (COUNT(*) AS ?n) {"+c.pattern+"}", sparql.Options{})
		if got, want := sorted(rowsOf(t, a)), strconv.Itoa(c.count(n)); got != want {
			t.Errorf("%s: got %s, want %s", c.name, got, want)
		}
		if plan, err := a.Explain(); err != nil || work(plan) > 15*n {
			t.Errorf("%s: %v\n%v", c.name, err, plan)
		}
	}
}

func BenchmarkCliffs(b *testing.B) {
	for _, c := range cliffs() {
		b.Run(c.name, func(b *testing.B) {
			data := events(b, c.size)
			for b.Loop() {
				if err := answer(b, data, "SELECT (COUNT(*) AS ?n) {"+c.pattern+"}", sparql.Options{}).Write(io.Discard, "json"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("uniqueness as SHACL asks it", func(b *testing.B) {
		const n = 20_000
		data := events(b, n)
		for b.Loop() {
			unique := sparql.Prepare(parse(b, `SELECT $this { $this :name ?x . ?b :name ?y FILTER(?b != $this && LCASE(?x) = LCASE(?y)) }`), "this")
			for i := range n {
				rowsOf(b, unique.Query(b.Context(), data, []rdf.Term{iri("e" + strconv.Itoa(i))}, sparql.Options{}))
			}
		}
	})
}

func TestHelpersChangeNeitherRowsNorTheirOrder(t *testing.T) {
	data := events(t, 9000)
	for _, query := range []string{
		`SELECT * { ?a :number ?x OPTIONAL { ?a :next/:name ?n FILTER(STRENDS(?n, "7")) } { ?a :from ?y } UNION { ?a :to ?y } }`,
		`SELECT ?k (SAMPLE(?a) AS ?s) (GROUP_CONCAT(?x) AS ?all) (SUM(?x / 7e0) AS ?sum) { ?a :name ?n ; :number ?x BIND(SUBSTR(?n, 1, 3) AS ?k) } GROUP BY ?k`,
		`SELECT ?a { ?a :next ?b . ?b :next? ?c . ?c :name ?n } OFFSET 7000 LIMIT 3000`,
		`SELECT ?a ?b { ?a :number ?x . ?b :price ?y FILTER(?x = ?y) }`,
	} {
		want := rowsOf(t, answer(t, data, query, sparql.Options{Parallelism: sparql.Serial}))
		for range 3 {
			if got := rowsOf(t, answer(t, data, query, sparql.Options{})); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %d rows differ from the %d of one goroutine", query, len(got), len(want))
			}
		}
	}
}

func TestAJoinIsCountedWithoutBeingMade(t *testing.T) {
	data := readTriG(t, repeat(1000, `:hub :p :n%[1]d .`))
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"a trillion rows", `SELECT (COUNT(*) AS ?n) { ?s :p ?a, ?b, ?c OPTIONAL { ?s :p ?d } }`, "1000000000000"},
	})
	_, err := readRows(answer(t, data, `SELECT (COUNT(*) AS ?n) { ?s :p ?a, ?b, ?c, ?d, ?e, ?f, ?g }`, sparql.Options{}))
	wantCode(t, err, fault.LimitExceeded)
}
