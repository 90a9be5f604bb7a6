package cayleystore

import (
	"context"

	cayley "github.com/cayleygraph/cayley/graph"
	"github.com/cayleygraph/cayley/graph/iterator"
	"github.com/cayleygraph/cayley/graph/refs"
	"github.com/cayleygraph/cayley/query/shape"
)

// Asked for a node that it has not reached yet, Cayley's recursive iterator finds it but keeps the
// tags of an earlier answer, so results would depend on the order of the indexes. Asked again, it
// gives the node's own tags. The types here make it be asked twice.

// A member is a shape that may be asked whether it holds a node. Only its iterator shows whether it
// is recursive.
type member struct{ shape shape.Shape }

func (m member) BuildIterator(store cayley.QuadStore) iterator.Shape {
	built := m.shape.BuildIterator(store)
	if _, ok := built.(*iterator.Recursive); ok {
		return recursion{built}
	}
	return built
}

func (m member) Optimize(context.Context, shape.Optimizer) (shape.Shape, bool) { return m, false }

func members(intersection shape.Intersect) shape.Intersect {
	wrapped := make(shape.Intersect, len(intersection))
	for i, part := range intersection {
		wrapped[i] = member{part}
	}
	return wrapped
}

type recursion struct{ iterator.Shape }

func (r recursion) Lookup() iterator.Index { return recursionIndex{r.Shape.Lookup()} }

func (r recursion) Optimize(ctx context.Context) (iterator.Shape, bool) {
	optimized, changed := r.Shape.Optimize(ctx)
	return recursion{optimized}, changed
}

type recursionIndex struct{ iterator.Index }

func (i recursionIndex) Contains(ctx context.Context, node refs.Ref) bool {
	if !i.Index.Contains(ctx, node) {
		return false
	}
	return i.Index.Contains(ctx, node)
}
