package cayleystore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/cayleygraph/cayley/query/path"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/cayleystore"
	"github.com/onticdb/ontic/rdf"
)

// A walk is a Cayley path beside the set of nodes that a scan of the quads says it reaches.
type walk struct {
	path  *path.Path
	nodes map[rdf.Term]bool
}

func (w walk) step(quads []rdf.Quad, kind int, via, other rdf.Term) walk {
	reached := map[rdf.Term]bool{}
	for _, q := range quads {
		switch {
		case q.P != via:
		case kind == 0 && w.nodes[q.S]:
			reached[q.O] = true
		case kind == 1 && w.nodes[q.O], kind == 2 && w.nodes[q.S] && q.O == other:
			reached[q.S] = true
		}
	}
	p, value := w.path, cayleystore.ToValue(via)
	return walk{[]*path.Path{p.Clone().Out(value), p.Clone().In(value), p.Clone().Has(value, cayleystore.ToValue(other))}[kind], reached}
}

func TestPathsAgreeWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	term := func(choices int) rdf.Term { return rdf.IRI(fmt.Sprint("urn:", random.IntN(choices))) }
	for round := range 500 {
		var quads []rdf.Quad
		for range 20 {
			quads = append(quads, rdf.Quad{S: term(6), P: term(2), O: term(7), G: []rdf.Term{{}, term(8)}[random.IntN(2)]})
		}
		store, a, b := cayleystore.New(graph.FromQuads(quads)), term(6), term(6)
		w := walk{path.StartPath(store, cayleystore.ToValue(a), cayleystore.ToValue(b)), map[rdf.Term]bool{a: true, b: true}}
		for range 1 + random.IntN(3) {
			w = w.step(quads, random.IntN(3), term(2), term(7))
		}
		got := map[rdf.Term]bool{}
		err := w.path.Iterate(t.Context()).EachValue(store, func(value quad.Value) error {
			node, err := cayleystore.ToTerm(value)
			got[node] = true
			return err
		})
		if err != nil || !maps.Equal(got, w.nodes) {
			t.Fatalf("round %d: got %v, %v; want %v", round, got, err, w.nodes)
		}
	}
}
