package policy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/policytest"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

// manyWorlds draws quads about many sets of nodes, which a few links tie together.
func manyWorlds(r *rand.Rand, worlds int) (quads []rdf.Quad) {
	within := func(world int, t rdf.Term) rdf.Term {
		switch name := strings.TrimPrefix(t.Key(), policytest.IRI("").Key()); {
		case t.IsBlank():
			return rdf.Blank(fmt.Sprint(t.Value(), "w", world))
		case len(name) == len("n0"):
			return policytest.IRI(fmt.Sprint(name, "w", world))
		default:
			return t
		}
	}
	for range 50 * worlds {
		q, world := policytest.RandomQuad(r), r.IntN(worlds)
		q.S, q.O = within(world, q.S), within((world+r.IntN(8)/7)%worlds, q.O)
		quads = append(quads, q)
	}
	// The ontology declares a node that its type hides.
	return append(quads, rdf.Quad{S: policytest.IRI("gold"), P: vocab.RDFType, O: policytest.IRI("Order")})
}

func sortedRows(t testing.TB, data *graph.Snapshot, text string, union bool) (rows []string) {
	t.Helper()
	query, err := syntax.ParseQuery("PREFIX : <"+policytest.Namespace+"> "+text, syntax.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for row, err := range sparql.Query(t.Context(), data, query, sparql.Options{UnionDefaultGraph: union}).Rows() {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, fmt.Sprint(row))
	}
	slices.Sort(rows)
	return rows
}

// The copy is made by evaluating every node singly, which another test holds to the model.
func TestScansUnderAViewEqualThoseOfACopy(t *testing.T) {
	const moreGrants = `allow contains {"type": "Order", "filter": {"not": {"customer": {"exists": true}}, "region": {"ne": "US"}}}`
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 3))
		quads := manyWorlds(r, 80)
		txn := withOntology(t, quads).Begin()
		for _, q := range append(manyWorlds(r, 3), quads[:100]...) {
			_ = txn.InsertTerms(q) || txn.DeleteTerms(q)
		}
		data := txn.Snapshot()
		view := viewOf(t, policytest.Rego+strings.Repeat(moreGrants, int(seed/2)), korean([]string{"narrow", "wide"}[seed%2]))
		var shown []rdf.Quad
		for q := range view.WithBlockPlan(0, 0).Apply(data).All() {
			shown = append(shown, data.Decode(q))
		}
		copied := graph.FromQuads(shown)
		for i, text := range []string{
			`SELECT * { ?s ?p ?o }`, `SELECT * { ?s ?p ?o }`, `SELECT * { GRAPH ?g { ?s ?p ?o } }`, `SELECT * { GRAPH :n0 { ?s ?p ?o } }`,
			`SELECT (COUNT(*) AS ?n) { ?s :about ?o }`, `SELECT ?c (COUNT(*) AS ?n) { ?s a ?c } GROUP BY ?c`,
			`SELECT * { ?s a ?c ; :note ?o OPTIONAL { ?o :region ?r } }`, `SELECT * { ?s :about+ ?o MINUS { ?o :risk [] } }`,
		} {
			want := sortedRows(t, copied, text, i%2 == 1)
			for _, v := range []*graph.Snapshot{view.Apply(data), view.WithBlockPlan(2, 6).Apply(data)} {
				if got := sortedRows(t, v, text, i%2 == 1); len(want) == 0 || !slices.Equal(got, want) {
					t.Errorf("seed %d, %s: %d rows, and the copy has %d", seed, text, len(got), len(want))
				}
			}
		}
	}
}

func BenchmarkScanUnderAView(b *testing.B) {
	var quads []rdf.Quad
	for i := range 100_000 {
		order := policytest.IRI(fmt.Sprint("o", i))
		quads = append(quads,
			rdf.Quad{S: order, P: vocab.RDFType, O: policytest.IRI("Order")},
			rdf.Quad{S: order, P: policytest.IRI("region"), O: rdf.String([]string{"KR", "US"}[i%2])},
			rdf.Quad{S: order, P: policytest.IRI("note"), O: rdf.String(fmt.Sprint(i))})
	}
	data, view := withOntology(b, quads), viewOf(b, policytest.Rego, korean("narrow"))
	for b.Loop() {
		sortedRows(b, view.Apply(data), `SELECT ?r (COUNT(?n) AS ?c) { ?s :region ?r ; :note ?n } GROUP BY ?r`, false)
	}
}
