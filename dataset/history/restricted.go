package history

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
)

const (
	quadBytes = 32
	// A scan of both states costs as much for this many quads as a comparison does for one that changed.
	scannedPerChanged = 32
	// maxHeldQuads is the largest difference that a scan keeps. A larger one takes a scan for each side.
	maxHeldQuads = 1 << 18
)

// A viewSpan is the view of the states from one commit on, up to the next change of ontology.
type viewSpan struct {
	first uint64
	view  *policy.View
}

// viewSpans are in order, the latest first.
type viewSpans []viewSpan

// viewsOver returns what the reader's actor may see of each state from one commit to another.
func (r Reader) viewsOver(ctx context.Context, first, last uint64) (spans viewSpans, _ error) {
	if r.ViewAt == nil {
		return nil, nil
	}
	for {
		commit, err := r.View.Commit(last)
		if err != nil {
			return nil, err
		}
		view, since, err := r.ViewAt(ctx, commit)
		if err != nil {
			return nil, err
		}
		spans = append(spans, viewSpan{since, view})
		if since <= first {
			return spans, nil
		}
		last = since - 1
	}
}

func (s viewSpans) restrict() bool {
	return slices.ContainsFunc(s, func(span viewSpan) bool { return span.view != nil })
}

func (s viewSpans) at(commit uint64) *policy.View {
	return s[slices.IndexFunc(s, func(span viewSpan) bool { return span.first <= commit })].view
}

// compare passes on the visible difference between two commits, of which first is the earlier.
func (r Reader) compare(ctx context.Context, views viewSpans, first, last uint64, use func(difference) error) error {
	view, err := r.Shard.Indexed(ctx, r.View, first, r.View.Head.Number)
	if err != nil {
		return err
	}
	defer view.Release()
	state, err := r.rewind(ctx, view, last)
	if err != nil {
		return err
	}
	net, state, err := r.sum(ctx, state, first, last)
	if err != nil {
		return err
	}
	before, after, was, is := state.Data.Without(net), state.Data, views.at(first), views.at(last)
	added, removed := net.Counts()
	bytes := int64(added+removed) * quadBytes
	var d difference
	if was != is || (added+removed)*scannedPerChanged > after.Len() || bytes > r.limit()/8 {
		d, err = r.scan(ctx, was.Apply(before), is.Apply(after), state.bytes)
	} else {
		change := policy.Difference{Added: slices.Collect(net.Added()), Removed: slices.Collect(net.Removed())}
		d, err = r.newComparer(is, state.bytes+bytes).compare(ctx, before, after, change)
	}
	if err != nil {
		return err
	}
	return use(d)
}

// A comparer is a [policy.Comparer] that keeps to the reader's budget.
type comparer struct {
	policy.Comparer
	reader  Reader
	held    int64 // beside the comparison
	refusal error
}

func (r Reader) newComparer(view *policy.View, held int64) *comparer {
	c := &comparer{reader: r, held: held}
	c.Comparer = policy.Comparer{View: view, Admit: func(bytes int64) bool {
		if c.held+bytes > r.limit()/2 {
			return false
		}
		c.refusal = r.hold(c.held + bytes)
		return c.refusal == nil
	}}
	return c
}

func (c *comparer) compare(ctx context.Context, before, after *graph.Snapshot, change policy.Difference) (difference, error) {
	d, found, err := c.Compare(ctx, before, after, change)
	switch {
	case c.refusal != nil:
		return difference{}, c.refusal
	case found || err != nil:
		return listed(after, d), err
	default:
		return c.reader.scan(ctx, c.View.Apply(before), c.View.Apply(after), c.held)
	}
}

// scan compares two filtered states by reading all of both, so its memory does not follow their difference.
func (r Reader) scan(ctx context.Context, before, after *graph.Snapshot, held int64) (difference, error) {
	var kept policy.Difference
	var added, removed int
	most := int(min(maxHeldQuads, r.limit()/4/quadBytes))
	err := policy.CompareWhole(ctx, before, after, func(isAdded bool, q graph.Quad) error {
		if isAdded {
			added++
		} else {
			removed++
		}
		if kept.Len() == most {
			return nil
		}
		kept.Append(isAdded, q)
		if kept.Len()%1024 != 0 {
			return nil
		}
		return r.hold(held + int64(kept.Len())*quadBytes)
	})
	if added+removed <= most {
		return listed(after, kept), err
	}
	return difference{added, removed, after, func(side bool, visit func(graph.Quad) error) error {
		return policy.CompareWhole(ctx, before, after, func(isAdded bool, q graph.Quad) error {
			if isAdded != side {
				return nil
			}
			return visit(q)
		})
	}}, err
}
