package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// A Reader reads the history in one view of a shard, as one actor may see it.
//
// Under a restricted view, a change is the difference between what the view shows before and after
// it, so an object that enters the view arrives whole.
type Reader struct {
	Timeline
	Shard *raftstore.View
	// ViewAt returns what the actor may see of the state that a commit left, and the number of the first
	// commit for which that holds. It is nil for an actor whom no policy restricts.
	ViewAt func(context.Context, raftstore.Commit) (view *policy.View, since uint64, err error)
}

// Commits returns the commits after one, oldest first, up to limit if that is positive. With no
// commit named, it begins with the oldest that can be read.
func (r Reader) Commits(ctx context.Context, after string, limit int) (_ []wire.Commit, err error) {
	first := r.Shard.Oldest
	if after != "" {
		if first, err = r.NumberAfter(r.Shard, after); err != nil {
			return nil, err
		}
	}
	commits := []wire.Commit{}
	err = r.Visit(ctx, first, limit, func(commit wire.Commit, _ Changes) error {
		commits = append(commits, commit)
		return nil
	})
	return commits, err
}

// Diff visits the net difference that leads from one commit to another. An empty to is the latest.
func (r Reader) Diff(ctx context.Context, from, to string, visit func(added bool, q rdf.Quad) error) error {
	origin, err := r.FindByID(r.Shard, from)
	target := r.Shard.Head
	if err == nil && to != "" {
		target, err = r.FindByID(r.Shard, to)
	}
	if err != nil {
		return err
	}
	start, end := origin.Number, target.Number
	first, last := min(start, end), max(start, end)
	views, err := r.viewsOver(ctx, first, last)
	if err != nil {
		return err
	}
	if !views.restrict() {
		return diff(ctx, r.Shard, start, end, visit)
	}
	states, err := r.states(ctx, first, last)
	if err != nil {
		return err
	}
	d, err := r.compare(ctx, views, first, states)
	if err != nil {
		return err
	}
	if start > end {
		d.Added, d.Removed = d.Removed, d.Added
	}
	return changesFrom(states[0], d)(visit)
}

// Visit visits the commits from a number on with their changes, up to limit if that is positive.
func (r Reader) Visit(ctx context.Context, first uint64, limit int, visit func(wire.Commit, Changes) error) error {
	last := r.Shard.Head.Number
	if limit > 0 {
		last = min(last, first+uint64(limit)-1)
	}
	if first > last {
		return nil
	}
	// The state before the oldest commit is gone, so a restricted view shows that one as changing nothing.
	base := max(first, r.Shard.Oldest+1) - 1
	views, err := r.viewsOver(ctx, base, last)
	states := []*graph.Snapshot{r.Shard.Graph}
	if err == nil && views.restrict() && last > base {
		states, err = r.states(ctx, base, last)
	}
	if err != nil {
		return err
	}
	for number := first; number <= last; number++ {
		stored, err := r.Shard.Commit(number)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return fault.Interrupted(err)
		}
		commit, changes := r.Describe(stored), changesOf(r.Shard, number)
		if views.restrict() {
			var d policy.Difference
			if number > base {
				if d, err = r.compare(ctx, views, number-1, states[number-1-base:][:2]); err != nil {
					return err
				}
			}
			commit, changes = Counting(commit, len(d.Added), len(d.Removed)), changesFrom(states[0], d)
		}
		if err := visit(commit, changes); err != nil {
			return err
		}
	}
	return nil
}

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
		commit, err := r.Shard.Commit(last)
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

// states returns all the data as each commit from first to last left it. Each state derives from
// the next, so the first has the terms of them all.
func (r Reader) states(ctx context.Context, first, last uint64) ([]*graph.Snapshot, error) {
	states := make([]*graph.Snapshot, last-first+1)
	state, err := Rewind(ctx, r.Shard, last)
	for number := last; err == nil; number-- {
		if states[number-first] = state; number == first {
			return states, nil
		}
		state, err = rewindFrom(ctx, r.Shard, state, number, number-1)
	}
	return nil, fault.Interrupted(err)
}

// compare returns how the view differs between the ends of consecutive states, from commit first on.
func (r Reader) compare(ctx context.Context, views viewSpans, first uint64, states []*graph.Snapshot) (policy.Difference, error) {
	before, after := states[0], states[len(states)-1]
	was, is := views.at(first), views.at(first+uint64(len(states)-1))
	if was != is {
		d, err := policy.CompareWhole(ctx, was.Apply(before), is.Apply(after))
		return d, fault.Interrupted(err)
	}
	net := &netChange{terms: states[0].Begin(), added: map[graph.Quad]bool{}}
	for i := range states[1:] {
		if err := net.include(r.Shard, first+1+uint64(i)); err != nil {
			return policy.Difference{}, err
		}
	}
	d, err := is.Compare(ctx, before, after, maps.Keys(net.added))
	return d, fault.Interrupted(err)
}

func changesFrom(terms *graph.Snapshot, d policy.Difference) Changes {
	return func(visit func(bool, rdf.Quad) error) error {
		if err := visitQuads(terms, slices.Values(d.Removed), false, visit); err != nil {
			return err
		}
		return visitQuads(terms, slices.Values(d.Added), true, visit)
	}
}
