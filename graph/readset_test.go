package graph_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// randomRead returns a read, whose answer holds no ID.
func (g generator) randomRead() func(*graph.Snapshot) string {
	wanted, bound, scope, kind := g.quad(), g.IntN(8), g.IntN(3), g.IntN(12)
	isBound := func(position int) bool {
		switch {
		case kind == 0:
			return false
		case position == 3:
			return scope == 2
		case kind == 3, kind == 4:
			return kind == 4 && position == 2
		default:
			return bound>>position&1 == 1
		}
	}
	return func(s *graph.Snapshot) string {
		pattern := graph.Quad{G: []graph.ID{graph.UnionGraph, graph.AnyNamedGraph, graph.DefaultGraph}[scope]}
		ids := [...]*graph.ID{&pattern.S, &pattern.P, &pattern.O, &pattern.G}
		for i, term := range [...]rdf.Term{wanted.S, wanted.P, wanted.O, wanted.G} {
			if isBound(i) && !term.IsZero() {
				id, known := s.Lookup(term)
				if !known {
					return "" // Nothing matches.
				}
				*ids[i] = id
			}
		}
		var found []string
		switch kind {
		case 0:
			for id := range s.Graphs() {
				found = append(found, s.Term(id).String())
			}
		case 1:
			found = slices.Repeat([]string{"counted"}, s.Count(pattern))
		case 2:
			if s.Has(pattern) {
				return "there"
			}
		case 3, 4:
			cursor := s.Cursor(graph.OSP)
			lo, hi := graph.KindRange(rdf.KindTriple)
			if kind == 4 {
				lo, hi = pattern.O, pattern.O
			}
			cursor.SeekRange(graph.Quad{G: pattern.G}, lo, hi)
			for q, more := cursor.Next(); more; q, more = cursor.Next() {
				found = append(found, fmt.Sprint(s.Term(q.S), s.Term(q.P), s.Term(q.O)))
			}
		default:
			for q := range s.Match(pattern) {
				found = append(found, fmt.Sprint(s.Term(q.S), s.Term(q.P), s.Term(q.O)))
			}
		}
		if slices.Sort(found); len(found) == 0 {
			return ""
		}
		return fmt.Sprint(found)
	}
}

func TestAReadSetCoversEveryQuadThatChangesAnAnswer(t *testing.T) {
	disturbing, passed := 0, 0
	for seed := range uint64(300) {
		g := newGenerator(seed, []int{3, 10, 40}[seed%3])
		quads := make([]rdf.Quad, 40)
		for i := range quads {
			quads[i] = g.quad()
		}
		base, tracker, reads := graph.FromQuads(quads), new(graph.Tracker), new(graph.ReadSet)
		if seed%10 == 0 { // This set is soon full.
			reads = graph.NewTracker(base, 8<<10).NewReadSet()
		}
		tracker.Into(reads)
		reads.UseTermsOf(base)
		read := g.randomRead()
		tracked := base.Tracked(tracker).Begin()
		for range g.IntN(2) * 20 { // Some terms have IDs that only this transaction knows.
			q := g.quad()
			tracked.Intern(q.S)
			tracked.Intern(q.O)
		}
		answer := read(tracked.Snapshot())
		for i := range 200 {
			q, txn := quads[i%len(quads)], base.Begin()
			if i >= len(quads) {
				q = g.quad()
			}
			if !txn.DeleteTerms(q) {
				txn.InsertTerms(q)
			}
			switch later := read(txn.Snapshot()); {
			case later != answer:
				require.True(t, reads.Covers(q), "seed %d: %v changes %s to %s", seed, q, answer, later)
				disturbing++
			case !reads.Covers(q):
				passed++
			}
		}
	}
	require.Greater(t, disturbing, 1000)
	require.Greater(t, passed, 15_000, "most quads have nothing to do with a read")
}

// A transaction on a tracked snapshot packs its changes and terms once they are many.
func TestALargeTrackedTransactionAgreesWithMap(t *testing.T) {
	for _, filtered := range []bool{false, true} {
		t.Run(fmt.Sprint("filtered ", filtered), func(t *testing.T) {
			t.Parallel()
			g := newGenerator(5, 12)
			pool, before := make([]rdf.Quad, 600), model{}
			for i := range pool {
				if pool[i] = g.quad(); i < 300 {
					before[pool[i]] = true
				}
			}
			earlier := graph.FromQuads(pool[:300]).Begin()
			before.scatter(t, g, earlier, pool)
			tracker := graph.NewTracker(graph.Empty(), 2<<20) // It packs 257 quads at a time, and soon into files.
			defer tracker.Close()
			whole := earlier.Snapshot().Tracked(tracker)
			base := whole
			if filtered {
				shown := func(q rdf.Quad) bool { return crc32.ChecksumIEEE(q.Append(nil))%3 > 0 }
				base = whole.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return shown(whole.Decode(q)) }))
				maps.DeleteFunc(before, func(q rdf.Quad, _ bool) bool { return !shown(q) })
			}
			txn, after := base.Begin(), maps.Clone(before)
			const many = 14_000
			bulk := func(n int) rdf.Quad { return rdf.Quad{S: iri("bulk", n), P: iri("p", 0), O: iri("value", n)} }
			for _, change := range []func(rdf.Quad) bool{txn.InsertTerms, txn.DeleteTerms} {
				for n := range many {
					require.True(t, change(bulk(n)))
					if n%(many/7) == 0 {
						after.scatter(t, g, txn, pool)
					}
				}
				added, removed := txn.Changes().Counts()
				require.Equal(t, txn.Snapshot().Len()-len(before), added-removed)
			}
			after.check(t, g, txn.Snapshot())
			checkChanges(t, txn.Snapshot(), txn.Changes(), before, after)
			before.check(t, g, base)
		})
	}
}
