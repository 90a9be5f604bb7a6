package cayleystore

import (
	"context"
	"math"
	"slices"

	"github.com/cayleygraph/cayley/graph/iterator"
	"github.com/cayleygraph/cayley/graph/refs"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
)

// nodes is the set of terms that some quad uses. It is read from the indexes, since the dictionary
// lacks inline values and may keep terms whose quads are gone.
type nodes struct{ snapshot *graph.Snapshot }

func isUsed(snapshot *graph.Snapshot, id graph.ID, directions []quad.Direction) bool {
	return slices.ContainsFunc(directions, func(direction quad.Direction) bool {
		pattern := graph.Quad{G: graph.UnionGraph}
		*field(&pattern, direction) = id
		return snapshot.Has(pattern)
	})
}

func (n *nodes) String() string                                  { return "OnticNodes" }
func (n *nodes) SubIterators() []iterator.Shape                  { return nil }
func (n *nodes) Optimize(context.Context) (iterator.Shape, bool) { return n, false }
func (n *nodes) Stats(context.Context) (iterator.Costs, error)   { return leafCosts(n.estimate()), nil }
func (n *nodes) Iterate() iterator.Scanner                       { return &nodeScanner{snapshot: n.snapshot} }

func (n *nodes) estimate() refs.Size {
	totals := n.snapshot.Predicate(graph.None)
	return refs.Size{Value: int64(totals.Subjects + totals.Objects)}
}

func (n *nodes) Lookup() iterator.Index {
	return &index{holds: func(ref refs.Ref) bool {
		node, ok := ref.(Node)
		return ok && isUsed(n.snapshot, graph.ID(node), quad.Directions)
	}}
}

// A nodeScanner visits the distinct subjects, predicates, objects and labels in turn, and passes
// over those that an earlier direction has given.
type nodeScanner struct {
	leaf
	snapshot *graph.Snapshot
	turn     int // an index into quad.Directions
	last     graph.ID
	cursor   graph.Cursor
	labels   []graph.ID
}

func (s *nodeScanner) Next(ctx context.Context) bool {
	for s.proceed(ctx) && s.turn < len(quad.Directions) {
		if s.last = s.successor(quad.Directions[s.turn]); s.last == graph.None {
			s.turn++
		} else if !isUsed(s.snapshot, s.last, quad.Directions[:s.turn]) {
			s.result = Node(s.last)
			return true
		}
	}
	return false
}

// successor returns the node after last in a direction, or graph.None.
func (s *nodeScanner) successor(direction quad.Direction) graph.ID {
	if direction == quad.Label {
		return s.nextLabel()
	}
	if s.last == graph.None {
		s.cursor.Reset(s.snapshot, graph.OrderFor(direction == quad.Subject, direction == quad.Predicate, direction == quad.Object))
	}
	s.cursor.SeekRange(graph.Quad{G: graph.UnionGraph}, s.last+1, math.MaxUint64)
	if q, ok := s.cursor.Next(); ok {
		return *field(&q, direction)
	}
	return graph.None
}

func (s *nodeScanner) nextLabel() (label graph.ID) {
	if s.last == graph.None {
		s.labels = slices.Collect(s.snapshot.Graphs())
	}
	if len(s.labels) > 0 {
		label, s.labels = s.labels[0], s.labels[1:]
	}
	return label
}
