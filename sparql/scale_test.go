package sparql_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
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
		{"an optional that no index serves", `?a :number ?x OPTIONAL { ?b :from ?y ; :name ?m FILTER REGEX(?m, "^N7$") FILTER(?x + ?y > 5) }`, 20_000, same},
		{"one bound and a late filter", `?a :number ?x . ?b :from ?y ; :name ?m BIND(STRLEN(?m) AS ?l) FILTER(?l = 2 && ?y < 1 + 0 * ?l && ?x >= ?y)`, 20_000, same},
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

func TestAJoinByValueFindsTheSameTermAsNaN(t *testing.T) {
	const xsd = "^^<http://www.w3.org/2001/XMLSchema#"
	data := readTriG(t, repeat(20, `:a%[1]d :p "%[1]d"`+xsd+`float> . :b%[1]d :q "-1%[1]d"`+xsd+`float> .`)+
		`:a :p "NaN"`+xsd+`double> . :b :q "NaN"`+xsd+`double> .`)
	checkRows(t, data, sparql.Options{}, []rowsCase{
		{"same term", `SELECT ?a ?b { ?a :p ?x . ?b :q ?y FILTER sameTerm(COALESCE(?x), ?y) }`, "a b"},
		{"equal", `SELECT ?a ?b { ?a :p ?x . ?b :q ?y FILTER(?x = ?y) }`, ""},
	})
}

func TestAComparisonWithFewRowsIsStreamed(t *testing.T) {
	data := events(t, 5000)
	for _, few := range []string{`:e7 :number ?x`, `:e7 :next/:number ?x`, `{ SELECT (MIN(?n) AS ?x) { :e7 :number ?n } }`} {
		plan, err := answer(t, data, `SELECT ?b { `+few+` . ?b :price ?y FILTER(?y > ?x) } LIMIT 1`, sparql.Options{}).Explain()
		if err != nil || work(plan) > 200 {
			t.Errorf("%s: %v\n%v", few, err, plan)
		}
	}
}

// None of these needs to hold more than a little of its input.
func TestWhatOnlySavesTimeFitsTheBudget(t *testing.T) {
	data := readTriG(t, repeat(30_000, `:a%[1]d :number %[1]d ; :next :b%[1]d . :b%[1]d :next :a%[1]d .`)+
		repeat(3000, `:a%[1]d :way :b%[1]d, :c%[1]d . :b%[1]d :way :c%[1]d .`)+repeat(10, `:x%[1]d :low %[1]d .`))
	checkRows(t, data, sparql.Options{Memory: memory.Budget{Limit: 1 << 20}}, []rowsCase{
		{"a join by value", `SELECT (COUNT(?a) AS ?n) { ?x :low ?l OPTIONAL { ?a :number ?v FILTER(?v = ?l) } }`, "10"},
		{"small cycles", `SELECT (COUNT(*) AS ?n) { ?a :number ?v FILTER EXISTS { ?a :next+ ?a } }`, "30000"},
		{"a chain of unions", `SELECT (1 AS ?one) {` + repeat(12, `{ {} UNION {} UNION { ?a :number ?v%[1]d } }`) + `} LIMIT 1`, "1"},
	})
}

func TestAShortCycleIsFoundWithoutSearchingAll(t *testing.T) {
	read := 0
	data := readTriG(t, repeat(5000, `:n%[1]d :knows :n%[2]d . :n%[2]d :knows :n%[1]d .`)).
		Filtered(graph.FilterFunc(func(graph.Quad) bool { read++; return true }))
	rows := rowsOf(t, answer(t, data, `SELECT ?a { VALUES ?a { :n10 :n2000 :n4000 } ?a :knows+ ?a }`, sparql.Options{}))
	if len(rows) != 3 || read > 100 {
		t.Errorf("got %v from %d quads", rows, read)
	}
}

func TestHelpersBuildATableOnce(t *testing.T) {
	// The first pieces give no row, so the helpers are running by the time that any needs the table.
	data, read := events(t, 9000), new(atomic.Int64)
	price, _ := data.Lookup(iri("price"))
	data = data.Filtered(graph.FilterFunc(func(q graph.Quad) bool {
		if q.P == price {
			read.Add(1)
			runtime.Gosched()
		}
		return true
	}))
	const query = `SELECT (COUNT(?b) AS ?n) { ?a :number ?x FILTER(?x + 0 >= 4500) OPTIONAL { ?b :price ?y FILTER(?x = ?y) } }`
	checkRows(t, data, sparql.Options{Parallelism: sparql.Always}, []rowsCase{{"count", query, "4500"}})
	if read.Load() != 9000 {
		t.Errorf("%d prices were read", read.Load())
	}
}

func TestThePlanOfALimitShowsNothingOfHiddenQuads(t *testing.T) {
	shown := repeat(9000, `:n%[1]d :v %[1]d .`)
	view := readTriG(t, shown+repeat(700, `:n0 :v "%[1]d" .`)).Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.O.Kind() != rdf.KindString }))
	var plans [2]string
	for i, data := range []*graph.Snapshot{view, readTriG(t, shown)} {
		plan, err := answer(t, data, `SELECT * { ?s :v ?v FILTER isNumeric(?v) } LIMIT 3000`, sparql.Options{}).Explain()
		if err != nil {
			t.Fatal(err)
		}
		plans[i] = plan.String()
	}
	if plans[0] != plans[1] {
		t.Errorf("the view gives\n%s\nand the copy\n%s", plans[0], plans[1])
	}
}

func TestTextsThatCannotBeSparedAreNotKept(t *testing.T) {
	data := readTriG(t, repeat(3000, `:n%[1]d :name "`+strings.Repeat("X", 900)+`%[1]d" .`))
	query := `SELECT ?s { ?s :name ?n FILTER(` + repeat(30, `STRENDS(LCASE(?n), "y%[1]d") ||`) + `STRENDS(LCASE(?n), "x2999")) }`
	const budget = 16 << 20
	held := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, rows := held(), 0
	for _, err := range answer(t, data, query, sparql.Options{Memory: memory.Budget{Limit: budget}}).Rows() {
		if grown := held() - before; err != nil || grown > budget/2 {
			t.Errorf("%d bytes are held: %v", grown, err)
		}
		rows++
	}
	if rows != 1 {
		t.Errorf("got %d rows", rows)
	}
}
