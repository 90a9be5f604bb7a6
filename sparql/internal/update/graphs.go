package update

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// find returns the ID of a graph, and whether it exists. The zero Term is the default graph.
func find(snapshot *graph.Snapshot, name rdf.Term) (graph.ID, bool) {
	if name.IsZero() {
		return graph.DefaultGraph, true
	}
	id, known := snapshot.Lookup(name)
	return id, known && snapshot.Has(graph.Quad{G: id})
}

// create succeeds for a graph that exists: clients such as rdflib send it whenever they open one.
func (w *Writer) create(name rdf.Term) error {
	err := w.checkWritable(name)
	if err == nil {
		w.note(name, true)
	}
	return err
}

func (w *Writer) note(name rdf.Term, exists bool) {
	if w.exists == nil {
		w.exists = map[rdf.Term]bool{}
	}
	w.exists[name] = exists
}

func (w *Writer) noteDropped(target algebra.Target) {
	if target.Scope == algebra.OneGraph {
		w.note(target.Graph, false)
	} else if target.Scope != algebra.DefaultGraph {
		w.exists, w.Created = nil, nil
	}
}

// isEmptyGraph reports whether a graph that has no triple exists all the same.
func (w *Writer) isEmptyGraph(name rdf.Term) (bool, error) {
	if exists, noted := w.exists[name]; noted || w.Created == nil {
		return exists, nil
	}
	return w.Created(name)
}

func (w *Writer) clear(ctx context.Context, target algebra.Target, silent bool) error {
	if target.Scope == algebra.OneGraph {
		if err := w.checkWritable(target.Graph); err != nil {
			return unlessSilent(silent, err)
		}
		return w.clearGraph(ctx, target.Graph)
	}
	if target.Scope != algebra.NamedGraphs {
		if err := w.clearGraph(ctx, rdf.Term{}); err != nil || target.Scope == algebra.DefaultGraph {
			return err
		}
	}
	before := w.Txn.Snapshot()
	for id := range before.Graphs() {
		if w.isProtected(before.Term(id)) {
			continue
		}
		if err := w.eachIn(ctx, before, id, w.Txn.Delete); err != nil {
			return err
		}
	}
	return nil
}

// clearGraph succeeds for a graph that does not exist, since that is the same as an empty one
// (SPARQL Update, section 3.1.5).
func (w *Writer) clearGraph(ctx context.Context, name rdf.Term) error {
	before := w.Txn.Snapshot()
	if id, exists := find(before, name); exists {
		w.note(name, true)
		return w.eachIn(ctx, before, id, w.Txn.Delete)
	}
	return nil
}

func (w *Writer) eachIn(ctx context.Context, snapshot *graph.Snapshot, id graph.ID, write func(graph.Quad) bool) error {
	for quad := range snapshot.Match(graph.Quad{G: id}) {
		write(quad)
		if err := w.wrote(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) transfer(ctx context.Context, operation *algebra.Transfer) error {
	if operation.From == operation.To {
		return nil
	}
	before := w.Txn.Snapshot()
	from, hasTriples := find(before, operation.From)
	if err := w.checkTransfer(operation, hasTriples); err != nil {
		return unlessSilent(operation.Silent, err)
	}
	if operation.Mode != algebra.Add {
		if err := w.clearGraph(ctx, operation.To); err != nil {
			return err
		}
	}
	w.note(operation.To, true)
	w.note(operation.From, operation.Mode != algebra.Move)
	if !hasTriples {
		return nil
	}
	to := graph.DefaultGraph
	if !operation.To.IsZero() {
		to = w.Txn.Intern(operation.To)
	}
	return w.eachIn(ctx, before, from, func(quad graph.Quad) bool {
		if operation.Mode == algebra.Move {
			w.Txn.Delete(quad)
		}
		quad.G = to
		return w.Txn.Insert(quad)
	})
}

// checkTransfer refuses a source that does not exist, or else a misspelt name would empty the destination.
func (w *Writer) checkTransfer(operation *algebra.Transfer, hasTriples bool) error {
	if err := w.checkWritable(operation.To); err != nil {
		return err
	}
	if !hasTriples {
		if exists, err := w.isEmptyGraph(operation.From); err != nil {
			return err
		} else if !exists {
			return fault.New(fault.NotFound, "graph %s does not exist", operation.From)
		}
	}
	if operation.Mode == algebra.Move {
		return w.checkWritable(operation.From)
	}
	return nil
}
