package graph_test

import (
	"hash/crc32"
	"maps"
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// scatter makes random changes to a transaction and its model.
func (m model) scatter(t *testing.T, g generator, txn *graph.Txn, pool []rdf.Quad) {
	t.Helper()
	for range 150 {
		q, insert := pool[g.IntN(len(pool))], g.IntN(2) == 0
		change := txn.DeleteTerms
		if insert {
			change = txn.InsertTerms
		}
		if effective := change(q); effective != (m[q] != insert) {
			t.Fatalf("inserting (%t) %v: effective is %t, and the model has it: %t", insert, q, effective, m[q])
		}
		if m[q] = true; !insert {
			delete(m, q)
		}
	}
}

func TestFilteredSnapshotReadsAndChangesLikeACopy(t *testing.T) {
	for seed := range uint64(30) {
		g := newGenerator(seed, 12)
		pool, whole := make([]rdf.Quad, 600), model{}
		for i := range pool {
			if pool[i] = g.quad(); i < 400 {
				whole[pool[i]] = true
			}
		}
		txn := graph.FromQuads(pool[:400]).Begin()
		whole.scatter(t, g, txn, pool)
		full := txn.Snapshot()

		shown := func(q rdf.Quad) bool {
			return q.G != iri("graph", int(seed%4)) && crc32.ChecksumIEEE(q.Append(nil))%8 > uint32(seed%7)
		}
		visible := maps.Clone(whole)
		maps.DeleteFunc(visible, func(q rdf.Quad, _ bool) bool { return !shown(q) })
		filtered := full.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return shown(full.Decode(q)) }))
		visible.check(t, g, filtered)

		copied := graph.FromQuads(slices.Collect(maps.Keys(visible)))
		for _, p := range []rdf.Term{{}, iri("p", 0)} {
			here, _ := filtered.Lookup(p)
			there, used := copied.Lookup(p)
			if got, want := filtered.Predicate(here), copied.Predicate(there); got != want && (used || p.IsZero()) {
				t.Fatalf("seed %d: statistics of %v are %v, and the copy's %v", seed, p, got, want)
			}
		}

		changed := maps.Clone(visible)
		txn = filtered.Begin()
		changed.scatter(t, g, txn, pool)
		checkChanges(t, txn.Snapshot(), txn.Changes(), visible, changed)
		txn = txn.Snapshot().Begin()
		changed.scatter(t, g, txn, pool)
		changed.check(t, g, txn.Snapshot())
		visible.check(t, g, filtered)
		whole.check(t, g, filtered.Unfiltered())
	}
}
