package graph_test

import (
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// checkDistinct holds CountDistinct against a scan, and reports whether it gave a count.
func checkDistinct(t *testing.T, s *graph.Snapshot, order graph.Order, pattern graph.Quad) bool {
	t.Helper()
	if order == graph.SPO || order == graph.OSP {
		pattern.P = graph.None
	}
	values := map[graph.ID]bool{}
	for q := range s.Match(pattern) {
		values[map[bool]graph.ID{true: q.S, false: q.O}[order == graph.SPO || order == graph.PSO]] = true
	}
	count, ok := s.CountDistinct(pattern, order)
	if ok && count != len(values) {
		t.Fatalf("%x in order %d: counted %d of %d values", pattern, order, count, len(values))
	}
	return ok
}

func TestDistinctValuesAreCountedThroughSmallChanges(t *testing.T) {
	g := newGenerator(1, 0)
	draw := func(name rdf.Term) rdf.Quad {
		return rdf.Quad{S: iri("node", g.IntN(2000)), P: iri("p", g.IntN(2)), O: iri("node", g.IntN(2000)), G: name}
	}
	for _, name := range []rdf.Term{{}, iri("graph", 0)} {
		quads := make([]rdf.Quad, 4000)
		for i := range quads {
			quads[i] = draw(name)
		}
		txn, counted := graph.FromQuads(quads).Begin(), 0
		for step := range 40 {
			txn.DeleteTerms(quads[step])
			txn.InsertTerms(draw(g.graphName()))
			s := txn.Snapshot()
			p, _ := s.Lookup(iri("p", 0))
			named, _ := s.Lookup(iri("graph", 0))
			for order := graph.SPO; order <= graph.PSO; order++ {
				for _, in := range []graph.ID{graph.DefaultGraph, graph.UnionGraph, graph.AnyNamedGraph, named} {
					if checkDistinct(t, s, order, graph.Quad{P: p, G: in}) {
						counted++
					}
				}
			}
		}
		if counted < 200 {
			t.Errorf("only %d counts came from the statistics", counted)
		}
	}
}
