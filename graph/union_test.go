package graph_test

import (
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// Unions are counted and read in other ways when one graph has most of the quads, which the evenly
// spread data of the other tests never gives.
func TestLopsidedUnionsReadLikeTheModel(t *testing.T) {
	for seed := range uint64(40) {
		g := newGenerator(seed, 12)
		graphs := []rdf.Term{{}, iri("graph", 0), iri("graph", 1)}
		large, others := graphs[seed%2], graphs[:2+seed/2%2]
		pool, held := make([]rdf.Quad, 900), model{}
		for i := range pool {
			pool[i] = g.quad()
			pool[i].G = large
			if i > 0 && g.IntN(30) == 0 {
				pool[i] = pool[g.IntN(i)]
				pool[i].O, pool[i].G = []rdf.Term{pool[i].O, g.object()}[g.IntN(2)], others[g.IntN(len(others))]
			}
			if i < 800 {
				held[pool[i]] = true
			}
		}
		txn := graph.FromQuads(pool[:800]).Begin()
		for range 3 {
			for range 4 {
				held.check(t, g, txn.Snapshot())
			}
			held.scatter(t, g, txn, pool)
		}
	}
}

func TestAUnionOfManyGraphsCountsEachTripleOnce(t *testing.T) {
	for _, unnamed := range []int{0, 1000} {
		var quads []rdf.Quad
		for i := range unnamed {
			quads = append(quads, rdf.Quad{S: iri("node", i), P: iri("p", 0), O: iri("node", 0)})
		}
		for i := range 140 {
			quads = append(quads, rdf.Quad{S: iri("node", 995+i%10), P: iri("p", 0), O: iri("node", 0), G: iri("graph", i/7)})
		}
		want := max(10, unnamed+5)
		if got := graph.FromQuads(quads).CountRows(graph.Quad{G: graph.UnionGraph}); got != want {
			t.Errorf("with %d triples in the unnamed graph: %d rows, want %d", unnamed, got, want)
		}
	}
}
