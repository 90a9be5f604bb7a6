package update

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/blanks"
)

func (w *Writer) insertData(ctx context.Context, quads []rdf.Quad) error {
	var scope blanks.Scope
	return w.eachQuad(ctx, quads, func(quad rdf.Quad) {
		quad = scope.Quad(quad)
		if w.replaced == nil || !quad.G.IsZero() {
			w.Txn.InsertTerms(quad)
			return
		}
		ids := graph.Quad{S: w.Txn.Intern(quad.S), P: w.Txn.Intern(quad.P), O: w.Txn.Intern(quad.O)}
		for _, ids.G = range w.replaced.graphsFor(ids) {
			w.Txn.Insert(ids)
		}
	})
}

func (w *Writer) deleteData(ctx context.Context, quads []rdf.Quad) error {
	var union *holders
	if w.Union {
		union = w.newHolders(w.Txn.Snapshot(), graph.UnionGraph)
	}
	return w.eachQuad(ctx, quads, func(quad rdf.Quad) {
		if union == nil || !quad.G.IsZero() {
			w.Txn.DeleteTerms(quad)
			return
		}
		triple := lookUp(union.before, quad)
		if triple.S != graph.None && triple.P != graph.None && triple.O != graph.None {
			union.delete(triple, nil)
		}
	})
}

func (w *Writer) eachQuad(ctx context.Context, quads []rdf.Quad, write func(rdf.Quad)) error {
	for _, quad := range quads {
		if err := w.checkWritable(quad.G); err != nil {
			return err
		}
		write(quad)
		if err := w.wrote(ctx); err != nil {
			return err
		}
	}
	return nil
}

// lookUp returns the IDs of a triple, with graph.None for a term that the snapshot lacks.
func lookUp(snapshot *graph.Snapshot, triple rdf.Quad) graph.Quad {
	id := func(term rdf.Term) graph.ID {
		if id, known := snapshot.Lookup(term); known {
			return id
		}
		return graph.None
	}
	return graph.Quad{S: id(triple.S), P: id(triple.P), O: id(triple.O)}
}

// LookAhead takes the operations that are left, before the first of them is applied. Clients write an
// edit as some deletes and then an INSERT DATA, which in a union must not move it to another graph.
func (w *Writer) LookAhead(operations []algebra.Operation) {
	continues := w.deleting
	w.deleting = w.Union && onlyDeletes(operations[0])
	_, insertsData := operations[0].(*algebra.InsertData)
	if continues && (w.deleting || insertsData) {
		return
	}
	w.replaced = nil
	if !w.deleting {
		return
	}
	next := slices.IndexFunc(operations, func(operation algebra.Operation) bool { return !onlyDeletes(operation) })
	if next < 0 {
		return
	}
	if insert, ok := operations[next].(*algebra.InsertData); ok && !insert.Loaded {
		w.replaced = newReplacedTriples(w.Txn.Snapshot(), insert.Quads)
	}
}

func onlyDeletes(operation algebra.Operation) bool {
	switch operation := operation.(type) {
	case *algebra.DeleteData:
		return true
	case *algebra.Modify:
		return len(operation.Insert) == 0
	default:
		return false
	}
}

// replacedTriples has the keys of the triples that are about to be inserted, each with the graphs from
// which a triple with the same key has been deleted.
type replacedTriples map[graph.Quad][]graph.ID

// keysOf returns a triple and each two of its terms, in order of how surely they tell what it replaces.
func keysOf(t graph.Quad) [4]graph.Quad {
	return [...]graph.Quad{{S: t.S, P: t.P, O: t.O}, {S: t.S, P: t.P}, {S: t.S, O: t.O}, {P: t.P, O: t.O}}
}

func newReplacedTriples(before *graph.Snapshot, inserted []rdf.Quad) replacedTriples {
	r := replacedTriples{}
	for _, quad := range inserted {
		if quad.G.IsZero() {
			for _, key := range keysOf(lookUp(before, quad)) {
				r[key] = nil
			}
		}
	}
	return r
}

func (r replacedTriples) note(deleted graph.Quad) {
	if r == nil {
		return
	}
	for _, key := range keysOf(deleted) {
		if graphs, wanted := r[key]; wanted {
			r[key] = withGraph(graphs, deleted.G)
		}
	}
}

// withGraph adds a graph to a sorted set.
func withGraph(graphs []graph.ID, g graph.ID) []graph.ID {
	at, found := slices.BinarySearch(graphs, g)
	if found {
		return graphs
	}
	return slices.Insert(graphs, at, g)
}

func (r replacedTriples) graphsFor(triple graph.Quad) []graph.ID {
	for _, key := range keysOf(triple) {
		if graphs := r[key]; len(graphs) > 0 {
			return graphs
		}
	}
	return []graph.ID{graph.DefaultGraph}
}
