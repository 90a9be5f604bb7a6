// Package cayleystore presents a snapshot as a Cayley quad store, so that Cayley's path API and
// iterators run on the same indexes as SPARQL.
package cayleystore

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	cayley "github.com/cayleygraph/cayley/graph"
	"github.com/cayleygraph/cayley/graph/iterator"
	"github.com/cayleygraph/cayley/graph/refs"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
)

// A Store is a Cayley quad store, safe for concurrent use. Its labels are graph names, and its
// iterators see the state in which they were made.
//
// Writes make private successors of the first snapshot. They never reach a dataset, whose only way
// in is its validating commit path.
type Store struct {
	current atomic.Pointer[graph.Snapshot]
	writing sync.Mutex
	union   bool
}

// New returns a store that starts as snapshot, which must stay valid while the store is in use.
func New(snapshot *graph.Snapshot) *Store {
	s := new(Store)
	s.current.Store(snapshot)
	return s
}

// NewUnion is New for a store whose iterators, unless they are for a label, give each distinct triple
// of all graphs once and without a label.
func NewUnion(snapshot *graph.Snapshot) *Store {
	s := New(snapshot)
	s.union = true
	return s
}

// Snapshot returns the current state.
func (s *Store) Snapshot() *graph.Snapshot { return s.current.Load() }

// A Node is Cayley's reference to a term.
type Node graph.ID

// Key returns n.
func (n Node) Key() any { return n }

type quadRef graph.Quad

func (q quadRef) Key() any { return q }

// field returns the part of q that lies in a direction, or nil for quad.Any.
func field(q *graph.Quad, direction quad.Direction) *graph.ID {
	switch direction {
	case quad.Subject:
		return &q.S
	case quad.Predicate:
		return &q.P
	case quad.Object:
		return &q.O
	case quad.Label:
		return &q.G
	default:
		return nil
	}
}

// ValueOf returns the reference to a value, or nil if no quad uses it.
func (s *Store) ValueOf(value quad.Value) (refs.Ref, error) {
	term, err := ToTerm(value)
	if err != nil || term.IsZero() {
		return nil, err
	}
	snapshot := s.Snapshot()
	if id, ok := snapshot.Lookup(term); ok && isUsed(snapshot, id, quad.Directions) {
		return Node(id), nil
	}
	return nil, nil // how Cayley says "not found"
}

// NameOf returns the value behind a reference to a node, and nil for any other reference.
func (s *Store) NameOf(ref refs.Ref) (value quad.Value, _ error) {
	switch ref := ref.(type) {
	case Node:
		value = ToValue(s.Snapshot().Term(graph.ID(ref)))
	case refs.PreFetchedValue:
		value = ref.NameOf()
	}
	return value, nil
}

// idOf returns graph.None unless ref refers to a known term.
func (s *Store) idOf(ref refs.Ref) graph.ID {
	if fetched, ok := ref.(refs.PreFetchedValue); ok {
		ref, _ = s.ValueOf(fetched.NameOf()) // what is not a term is not in the store
	}
	node, _ := ref.(Node)
	return graph.ID(node)
}

// Quad returns the quad behind a reference.
func (s *Store) Quad(ref refs.Ref) (quad.Quad, error) {
	ids, ok := ref.(quadRef)
	if !ok {
		return quad.Quad{}, fmt.Errorf("a %T does not refer to a quad", ref)
	}
	q := s.Snapshot().Decode(graph.Quad(ids))
	return quad.Quad{Subject: ToValue(q.S), Predicate: ToValue(q.P), Object: ToValue(q.O), Label: ToValue(q.G)}, nil
}

// QuadDirection returns one node of a quad. The label of a quad in the default graph is nil.
func (s *Store) QuadDirection(ref refs.Ref, direction quad.Direction) (node refs.Ref, _ error) {
	q, _ := ref.(quadRef)
	if id := field((*graph.Quad)(&q), direction); id != nil && *id != graph.None {
		node = Node(*id)
	}
	return node, nil
}

// QuadIterator returns the quads that have a node in a direction.
func (s *Store) QuadIterator(direction quad.Direction, node refs.Ref) iterator.Shape {
	var pattern graph.Quad
	if !s.bind(&pattern, direction, node) {
		return iterator.NewNull()
	}
	return s.matching(pattern)
}

// bind narrows a pattern, and reports false if nothing can then match.
func (s *Store) bind(pattern *graph.Quad, direction quad.Direction, node refs.Ref) bool {
	place, id := field(pattern, direction), s.idOf(node)
	if place == nil || id == graph.None || *place != graph.None && *place != id {
		return false
	}
	*place = id
	return true
}

// QuadIteratorSize returns the exact size of QuadIterator.
func (s *Store) QuadIteratorSize(ctx context.Context, direction quad.Direction, node refs.Ref) (refs.Size, error) {
	costs, err := s.QuadIterator(direction, node).Stats(ctx)
	return refs.Size{Value: costs.Size.Value, Exact: true}, err
}

// QuadsAllIterator returns every quad.
func (s *Store) QuadsAllIterator() iterator.Shape { return s.matching(graph.Quad{}) }

// NodesAllIterator returns every term that some quad uses, once.
func (s *Store) NodesAllIterator() iterator.Shape { return &nodes{snapshot: s.Snapshot()} }

// Stats counts the quads, and estimates the nodes unless exact is set, which visits them all.
func (s *Store) Stats(ctx context.Context, exact bool) (cayley.Stats, error) {
	all := &nodes{snapshot: s.Snapshot()}
	stats := cayley.Stats{Nodes: all.estimate(), Quads: refs.Size{Value: int64(all.snapshot.Len()), Exact: true}}
	if !exact {
		return stats, nil
	}
	stats.Nodes = refs.Size{Exact: true}
	scanner := all.Iterate()
	for scanner.Next(ctx) {
		stats.Nodes.Value++
	}
	return stats, scanner.Err()
}

// Close does nothing: the snapshot belongs to the caller.
func (s *Store) Close() error { return nil }
