package cayleystore

import (
	"context"
	"fmt"

	"github.com/cayleygraph/cayley/graph/iterator"
	"github.com/cayleygraph/cayley/graph/refs"

	"github.com/onticdb/ontic/graph"
)

// quads is the set of quads that match a pattern. Unlike in package graph, a zero G is a wildcard.
type quads struct {
	snapshot *graph.Snapshot
	pattern  graph.Quad
	union    bool // a zero G stands for the union of the graphs
}

func (s *Store) matching(pattern graph.Quad) *quads {
	return &quads{snapshot: s.Snapshot(), pattern: pattern, union: s.union}
}

// ranges returns the patterns in package graph's terms that together make up the set.
func (q *quads) ranges() []graph.Quad {
	other := q.pattern
	switch {
	case q.pattern.G != graph.None:
		return []graph.Quad{q.pattern}
	case q.union:
		other.G = graph.UnionGraph
		return []graph.Quad{other}
	default:
		other.G = graph.AnyNamedGraph
		return []graph.Quad{q.pattern, other}
	}
}

func (q *quads) String() string                                  { return fmt.Sprintf("OnticQuads(%v)", q.pattern) }
func (q *quads) SubIterators() []iterator.Shape                  { return nil }
func (q *quads) Optimize(context.Context) (iterator.Shape, bool) { return q, false }

func (q *quads) Stats(context.Context) (iterator.Costs, error) {
	size := refs.Size{Exact: !q.union}
	for _, pattern := range q.ranges() {
		size.Value += int64(q.snapshot.Count(pattern))
	}
	return leafCosts(size), nil
}

// Lookup trusts that a reference comes from this store, and so only compares it with the pattern.
func (q *quads) Lookup() iterator.Index {
	fits := func(want, id graph.ID) bool { return want == graph.None || want == id }
	return &index{holds: func(ref refs.Ref) bool {
		r, ok := ref.(quadRef)
		return ok && fits(q.pattern.S, r.S) && fits(q.pattern.P, r.P) && fits(q.pattern.O, r.O) && fits(q.pattern.G, r.G)
	}}
}

func (q *quads) Iterate() iterator.Scanner {
	pending := q.ranges()
	cursor := q.snapshot.Cursor(graph.OrderFor(q.pattern.S != graph.None, q.pattern.P != graph.None, q.pattern.O != graph.None))
	cursor.Seek(pending[0])
	return &quadScanner{cursor: cursor, pending: pending[1:]}
}

type quadScanner struct {
	leaf
	cursor  *graph.Cursor
	pending []graph.Quad
}

func (s *quadScanner) Next(ctx context.Context) bool {
	for s.proceed(ctx) {
		if q, ok := s.cursor.Next(); ok {
			s.result = quadRef(q)
			return true
		}
		if len(s.pending) == 0 {
			break
		}
		s.cursor.Seek(s.pending[0])
		s.pending = s.pending[1:]
	}
	return false
}
