package history

import (
	"context"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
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
	Shard  *raftstore.Shard
	View   *raftstore.View
	Cache  *Cache
	Memory memory.Budget
	// ViewAt returns what the actor may see of the state that a commit left, and the number of the first
	// commit for which that holds. It is nil for an actor whom no policy restricts.
	ViewAt func(context.Context, raftstore.Commit) (view *policy.View, since uint64, err error)
}

// Commits returns the commits after one, oldest first, up to limit if that is positive. With no
// commit named, it begins with the oldest that can be read.
func (r Reader) Commits(ctx context.Context, after string, limit int) (_ []wire.Commit, err error) {
	first := r.View.Oldest
	if after != "" {
		if first, err = r.NumberAfter(r.View, after); err != nil {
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
	origin, err := r.FindByID(r.View, from)
	target := r.View.Head
	if err == nil && to != "" {
		target, err = r.FindByID(r.View, to)
	}
	if err != nil {
		return err
	}
	first, last := min(origin.Number, target.Number), max(origin.Number, target.Number)
	use := func(d difference) error { return d.visit(origin.Number > target.Number, visit) }
	views, err := r.viewsOver(ctx, first, last)
	switch {
	case err != nil || first == last:
	case views.restrict():
		err = r.compare(ctx, views, first, last, use)
	default:
		err = r.net(ctx, first, last, use)
	}
	return fault.Interrupted(err)
}

// net passes on the difference between two commits in all the data.
func (r Reader) net(ctx context.Context, first, last uint64, use func(difference) error) error {
	view, err := r.Shard.Indexed(ctx, r.View, first, last)
	if err != nil {
		return err
	}
	defer view.Release()
	net, state, err := r.sum(ctx, State{Data: view.Graph, view: view}, first, last)
	if err != nil {
		return err
	}
	return use(summed(state.Data, net))
}

// Visit visits the commits from a number on with their changes, up to limit if that is positive.
func (r Reader) Visit(ctx context.Context, first uint64, limit int, visit func(wire.Commit, Changes) error) error {
	last := r.View.Head.Number
	if limit > 0 {
		last = min(last, first+uint64(limit)-1)
	}
	if first > last {
		return nil
	}
	describe := func(number uint64) (wire.Commit, error) {
		stored, err := r.View.Commit(number)
		if err == nil {
			err = schedule.Yield(ctx)
		}
		return r.Describe(stored), err
	}
	restricted := func(number uint64, d difference) error {
		commit, err := describe(number)
		if err != nil {
			return err
		}
		return visit(Counting(commit, d.added, d.removed), d.forward)
	}
	// The state before the oldest commit is gone, so a restricted view shows that one as changing nothing.
	base := max(first, r.View.Oldest+1) - 1
	views, err := r.viewsOver(ctx, base, last)
	if err == nil && views.restrict() {
		if first == base {
			err = restricted(base, difference{})
		}
		if err == nil {
			err = follower{r, views, restricted}.follow(ctx, base, last)
		}
		return fault.Interrupted(err)
	}
	for number := first; number <= last && err == nil; number++ {
		var commit wire.Commit
		if commit, err = describe(number); err == nil {
			err = visit(commit, r.changesOf(ctx, number))
		}
	}
	return fault.Interrupted(err)
}
