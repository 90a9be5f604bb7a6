package policy

import (
	"slices"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A verdict says whether a filter shows the quads that have one predicate and graph, and whose subjects and
// objects have certain visibilities. Nothing else about such a quad counts.
type verdict struct {
	verdictKey
	shown int // 1 or 0, so that sifting takes no branch on it
}

type verdictKey struct {
	predicate, graph graph.ID
	codes            uint32 // of the subject and the object
}

// A verdictCache is read without a lock. A slot keeps the first verdict that it is given.
type verdictCache [1 << verdictBits]atomic.Pointer[verdict]

const verdictBits = 10

func (c *verdictCache) slot(key verdictKey) *atomic.Pointer[verdict] {
	const spread = 0x9e3779b97f4a7c15
	return &c[(uint64(key.predicate)^uint64(key.graph)<<16^uint64(key.codes)<<32)*spread>>(64-verdictBits)]
}

// Sift implements graph.Filter. Rows whose verdicts are known need no lock, so several cores can scan one view.
func (f *quadFilter) Sift(shown []int32, rows graph.Columns) []int32 {
	shown = slices.Grow(shown, len(rows.S))
	shown, row := f.siftKnown(shown, rows, 0)
	if row == len(rows.S) {
		return shown
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for row < len(rows.S) {
		q := graph.Quad{S: rows.S[row], P: rows.P[row], O: rows.O[row], G: rows.G[row]}
		f.anticipate(rows.S[row:])
		f.anticipate(rows.O[row:])
		isShown := f.showsLocked(q)
		if isShown {
			shown = append(shown, int32(row))
		}
		f.keepVerdict(q, isShown)
		shown, row = f.siftKnown(shown, rows, row+1)
	}
	return shown
}

// siftKnown sifts from a row on, and returns the first for which there is no verdict. shown has room for them all.
func (f *quadFilter) siftKnown(shown []int32, rows graph.Columns, row int) ([]int32, int) {
	t := f.blocks.table.Load()
	if t == nil {
		return shown, row
	}
	n, shown := len(shown), shown[:cap(shown)]
	subjects, predicates, objects, graphs := rows.S, rows.P[:len(rows.S)], rows.O[:len(rows.S)], rows.G[:len(rows.S)]
	for ; row < len(subjects); row++ {
		object := uint16(plainCode)
		if !f.isPlain(predicates[row], objects[row]) {
			object = t.codeOf(objects[row])
		}
		key := verdictKey{predicates[row], graphs[row], uint32(t.codeOf(subjects[row]))<<16 | uint32(object)}
		known := t.verdicts.slot(key).Load()
		if known == nil || known.verdictKey != key {
			break
		}
		shown[n] = int32(row)
		n += known.shown
	}
	return shown[:n], row
}

// isPlain reports whether an object is a literal or a class, which are shown wherever their property is.
func (f *quadFilter) isPlain(predicate, object graph.ID) bool {
	return object >= graph.LiteralSpan().Lo || predicate == f.rdfType && object.Kind() == rdf.KindIRI
}

// keepVerdict keeps that on a quad, if it holds for all with the same key.
func (f *quadFilter) keepVerdict(q graph.Quad, isShown bool) {
	t := f.blocks.table.Load()
	if t == nil || q.G == f.inferredGraph {
		return
	}
	subject, object := t.codeOf(q.S), uint16(plainCode)
	if !f.isPlain(q.P, q.O) {
		object = t.codeOf(q.O)
	}
	// Whether an untyped object looks like a hidden one depends on its own triples.
	dependsOnObject := object == undecidedCode || object == untypedCode && !f.rules.showsUntyped()
	if subject == undecidedCode || dependsOnObject && f.blocks.visibilities[subject].asSubject {
		return
	}
	kept := verdict{verdictKey: verdictKey{q.P, q.G, uint32(subject)<<16 | uint32(object)}}
	if slot := t.verdicts.slot(kept.verdictKey); slot.Load() == nil {
		if isShown {
			kept.shown = 1
		}
		slot.Store(new(kept))
	}
}
