package sparql_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
)

// comparand draws from few values in many spellings, so that bounds are often met exactly.
func comparand(r *rand.Rand, moment bool) rdf.Term {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	typed := func(datatype string, parts ...any) rdf.Term {
		return rdf.Typed(fmt.Sprint(parts...), rdf.IRI("http://www.w3.org/2001/XMLSchema#"+datatype))
	}
	day, zone := fmt.Sprintf("%s-%02d", pick("1969-12", "2020-01"), 1+r.IntN(6)), pick("", "Z", "+14:00", "-05:30")
	switch n, kind := r.IntN(21)-10, r.IntN(100); {
	case moment && kind < 30:
		return typed("date", day, zone)
	case moment && kind < 34: // more ways of writing than are told apart
		return typed("dateTime", day, "T10:00:00.", 100+r.IntN(900), "+14:00")
	case moment:
		return typed("dateTime", day, pick("T00:00:00", "T10:00:00", "T23:59:59"), pick("", "", ".0", ".1", ".999", ".001"), zone)
	case kind < 40:
		return typed("integer", n)
	case kind < 85:
		return typed("decimal", n, pick("", ".0", ".1", ".10", ".3", ".000000000000001"))
	case kind < 95:
		return typed("integer", pick("", "-"), pick("16777216", "16777217", "9007199254740992", "9007199254740993", "576460752303423487"))
	default:
		return typed(pick("double", "float", "int"), pick(fmt.Sprint(n), "0.1", "16777216", "9007199254740992", "1e30", "NaN", "INF"))
	}
}

// Adding a test that changes nothing keeps a filter out of the index, which gives the model.
func TestRangesReadFromTheIndexEqualFilters(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var quads []rdf.Quad
	for i := range 4000 {
		q := rdf.Quad{S: iri(fmt.Sprint("n", r.IntN(2000))), P: iri("v"), O: comparand(r, i%2 == 0)}
		if i%5 == 0 {
			q.G = iri("g")
		}
		quads = append(quads, q, rdf.Quad{S: q.S, P: iri("v"), O: rdf.String(fmt.Sprint(i))}, rdf.Quad{S: q.S, P: iri("w"), O: iri("x")})
	}
	txn := graph.FromQuads(quads[300:]).Begin()
	for _, q := range quads[:600] {
		_ = txn.InsertTerms(q) || txn.DeleteTerms(q)
	}
	data, found := txn.Snapshot(), 0
	for i := range 300 {
		var tests []string
		for range 1 + r.IntN(2) {
			operands := []string{"?v", []string{"<", "<=", "=", ">=", ">"}[r.IntN(5)], comparand(r, i%2 == 0).String()}
			if i%10 == 1 {
				operands[2] = []string{`"16777216"^^xsd:float`, `"0.1"^^xsd:float`, "9007199254740992e0", "1e30", "-1e300", `"NaN"^^xsd:double`}[r.IntN(6)]
			}
			if r.IntN(3) == 0 {
				slices.Reverse(operands)
			}
			tests = append(tests, strings.Join(operands, " "))
		}
		pattern := []string{"?s :v ?v", "GRAPH ?g { ?s :v ?v }", "?s :w ?x ; :v ?v", "GRAPH :g { ?s :v ?v FILTER(%s) }"}[r.IntN(4)]
		if !strings.Contains(pattern, "FILTER") {
			pattern += " FILTER(%s)"
		}
		rows := func(filter string) []string {
			got := rowsOf(t, answer(t, data, fmt.Sprintf("PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> SELECT ?s ?v { "+pattern+" }", filter), sparql.Options{UnionDefaultGraph: i%3 == 0}))
			return slices.Sorted(slices.Values(got))
		}
		filter := strings.Join(tests, " && ")
		got, want := rows(filter), rows("("+filter+") || isBlank(?s)")
		found += len(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s in %s: %d rows, want %d", filter, pattern, len(got), len(want))
		}
	}
	if found < 10_000 {
		t.Errorf("the filters passed only %d rows", found)
	}
}

func TestANarrowRangeReadsLittle(t *testing.T) {
	var quads []rdf.Quad
	for i := range 5000 {
		quads = append(quads, rdf.Quad{S: iri(fmt.Sprint("n", i)), P: iri("v"), O: rdf.Typed(fmt.Sprint(i), vocab.XSDInteger)})
	}
	read := 0
	data := graph.FromQuads(quads).Filtered(graph.FilterFunc(func(graph.Quad) bool { read++; return true }))
	rows := rowsOf(t, answer(t, data, `SELECT ?v { ?s :v ?v FILTER(?v > 70 && 73 >= ?v) } ORDER BY ?v`, sparql.Options{}))
	if !slices.Equal(rows, []string{"71", "72", "73"}) || read > 10 {
		t.Errorf("got %v from %d quads", rows, read)
	}
}

// Hidden quads can turn a merge into a hash join, so both must count the same rows.
func TestThePlanOfARangeShowsNothingOfHiddenQuads(t *testing.T) {
	var shown, hidden []rdf.Quad
	for i := range 3000 {
		node := rdf.Blank(fmt.Sprint("n", i))
		shown = append(shown, rdf.Quad{S: node, P: iri("w"), O: iri("x")}, rdf.Quad{S: node, P: iri("v"), O: rdf.Typed(fmt.Sprint(i), vocab.XSDInteger)})
		for j := range 20 {
			hidden = append(hidden, rdf.Quad{S: []rdf.Term{node, iri("far")}[j/19], P: iri("v"), O: rdf.String(fmt.Sprint(j))})
		}
	}
	view := graph.FromQuads(slices.Concat(shown, hidden)).Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.O.Kind() != rdf.KindString }))
	var plans [2]string
	for i, data := range []*graph.Snapshot{view, graph.FromQuads(shown)} {
		plan, err := answer(t, data, `SELECT * { ?s :w ?x OPTIONAL { ?s :v ?v FILTER(?v < 300) } }`, sparql.Options{}).Explain()
		if err != nil {
			t.Fatal(err)
		}
		plans[i] = plan.String()
	}
	if plans[0] != plans[1] {
		t.Errorf("the view gives\n%s\nand the copy\n%s", plans[0], plans[1])
	}
}
