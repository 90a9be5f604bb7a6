package cayleystore

import (
	"context"

	"github.com/cayleygraph/cayley/graph/iterator"
	"github.com/cayleygraph/cayley/graph/refs"

	"github.com/onticdb/ontic/internal/schedule"
)

// stepsPerCheck is how often a scan looks at its context. Cayley's own iterators mostly do not, so
// they stop only because these do.
const stepsPerCheck = 256

// leaf is the part of Cayley's iterators that is the same for all that read the indexes.
type leaf struct {
	result refs.Ref
	err    error
	steps  int
}

func (l *leaf) String() string                 { return "Ontic" }
func (l *leaf) TagResults(map[string]refs.Ref) {}
func (l *leaf) Result() refs.Ref               { return l.result }
func (l *leaf) NextPath(context.Context) bool  { return false }
func (l *leaf) Err() error                     { return l.err }
func (l *leaf) Close() error                   { return nil }

// proceed forgets the last result, and reports whether there is time for another.
func (l *leaf) proceed(ctx context.Context) bool {
	if l.steps%stepsPerCheck == 0 && l.err == nil {
		l.err = schedule.Yield(ctx)
	}
	l.result = nil
	l.steps++
	return l.err == nil
}

// An index answers whether a reference belongs to a set.
type index struct {
	leaf
	holds func(refs.Ref) bool
}

func (i *index) Contains(ctx context.Context, ref refs.Ref) bool {
	if i.proceed(ctx) && i.holds(ref) {
		i.result = ref
	}
	return i.result != nil
}

func leafCosts(size refs.Size) iterator.Costs {
	return iterator.Costs{ContainsCost: 1, NextCost: 1, Size: size}
}
