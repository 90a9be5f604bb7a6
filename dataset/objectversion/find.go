package objectversion

import (
	"iter"
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A finder works out what a transaction affects, from its changes.
type finder struct {
	Affected
	tx    *writer.Tx
	after *graph.Snapshot
}

// findChanged notes the objects whose triples the transaction changes.
func (f *finder) findChanged() {
	rdfType, known := f.tx.Before.Lookup(vocab.RDFType)
	if !known {
		return
	}
	typed := graph.Quad{P: rdfType, G: graph.UnionGraph}
	wasObject := func(node graph.ID) bool { return f.tx.Before.Has(graph.Quad{S: node, P: rdfType, G: graph.UnionGraph}) }
	changes := f.tx.Data.Changes()
	f.noteSubjects(changes.Removed(), wasObject)
	f.noteSubjects(changes.Added(), wasObject)
	if f.tx.Loaded != nil {
		f.findLoaded(typed)
	}
}

func (f *finder) findLoaded(typed graph.Quad) {
	// A load's subjects come in order, so one seek passes over all the new ones up to the next object.
	objects := f.tx.Before.Cursor(graph.PSO)
	var from, next graph.ID
	wasObject := func(node graph.ID) bool {
		if node < from || node > next {
			objects.SeekRange(typed, node, math.MaxUint64)
			from, next = node, math.MaxUint64
			if q, found := objects.Next(); found {
				next = q.S
			}
		}
		return node == next
	}
	f.noteSubjects(f.tx.Loaded.Removed(), wasObject)
	// Asking about one object costs as much as passing over some loaded quads.
	const quadsPerObject = 8
	if f.tx.Before.Count(typed)*quadsPerObject > f.tx.Commit.Added {
		f.noteSubjects(f.tx.Loaded.Added(), wasObject)
		return
	}
	for q := range f.tx.Before.Match(typed) {
		// An object that lost no quad was added to exactly if it has more of them.
		about := graph.Quad{S: q.S, G: graph.UnionGraph}
		if f.after.Count(about) != f.tx.Before.Count(about) && !f.note(q.S) {
			return
		}
	}
}

func (f *finder) noteSubjects(quads iter.Seq[graph.Quad], wasObject func(graph.ID) bool) {
	last := graph.None
	for q := range quads {
		if q.S != last && wasObject(q.S) && !f.note(q.S) {
			return
		}
		last = q.S
	}
}

// note reports whether it can matter to note more.
func (f *finder) note(object graph.ID) bool {
	if f.changed == nil {
		f.changed = map[string]struct{}{}
	}
	f.changed[objectKey(f.after.Term(object))] = struct{}{}
	return !f.all()
}

func (f *finder) findDeleted(removed iter.Seq[graph.Quad]) {
	last := graph.None
	for q := range removed {
		if q.S != last && isDeleted(f.tx.Before, f.after, q.S) {
			if f.deleted == nil {
				f.deleted = nodeSet{}
			}
			f.deleted.add(hashNode(f.after.Term(q.S)))
		}
		last = q.S
	}
}
