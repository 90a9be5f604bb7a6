package cayleystore

import (
	"context"
	"slices"

	cayley "github.com/cayleygraph/cayley/graph"
	"github.com/cayleygraph/cayley/graph/iterator"
	"github.com/cayleygraph/cayley/query/shape"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
)

// OptimizeShape turns the fixed nodes of a quad filter into one index range. Cayley would scan the
// quads of one of them and test the others.
func (s *Store) OptimizeShape(_ context.Context, original shape.Shape) (shape.Shape, bool) {
	switch original := original.(type) {
	case shape.Intersect:
		return members(original), true
	case shape.Quads:
		return s.optimizeQuads(original)
	case shape.QuadsAction:
		var pattern graph.Quad
		for direction, node := range original.Filter {
			if !s.bind(&pattern, direction, node) {
				return shape.Null{}, true
			}
		}
		return original.SimplifyFrom(indexRange{s, pattern}), true
	default:
		return original, false
	}
}

func (s *Store) optimizeQuads(filters shape.Quads) (shape.Shape, bool) {
	var pattern graph.Quad
	var rest shape.Quads
	for _, filter := range filters {
		if node, fixed := shape.One(filter.Values); !fixed {
			rest = append(rest, shape.QuadFilter{Dir: filter.Dir, Values: member{filter.Values}})
		} else if !s.bind(&pattern, filter.Dir, node) {
			return shape.Null{}, true
		}
	}
	fixed := indexRange{s, pattern}
	switch leader := slices.IndexFunc(rest, narrowsNodes); {
	case len(rest) == len(filters):
		return rest, true
	case len(rest) == 0:
		return fixed, true
	case leader >= 0 && pattern.S == graph.None && pattern.O == graph.None:
		// The first of an intersection is scanned: follow the path's nodes, not a whole predicate.
		rest[0], rest[leader] = rest[leader], rest[0]
		return shape.Intersect{rest, fixed}, true
	default:
		return shape.Intersect{fixed, rest}, true
	}
}

// narrowsNodes reports whether a filter names subjects or objects other than by ruling some out.
func narrowsNodes(filter shape.QuadFilter) bool {
	for values := filter.Values; ; {
		switch inner := values.(type) {
		case member:
			values = inner.shape
		case shape.Save:
			values = inner.From
		case shape.Filter:
			values = inner.From
		case shape.AllNodes, shape.Except:
			return false
		default:
			return filter.Dir == quad.Subject || filter.Dir == quad.Object
		}
	}
}

type indexRange struct {
	store   *Store
	pattern graph.Quad
}

func (r indexRange) BuildIterator(cayley.QuadStore) iterator.Shape {
	return r.store.matching(r.pattern)
}

func (r indexRange) Optimize(context.Context, shape.Optimizer) (shape.Shape, bool) { return r, false }
