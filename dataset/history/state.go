package history

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
)

const defaultMemoryLimit = 1 << 30

// A State is all the data as one commit left it.
type State struct {
	Data *graph.Snapshot

	commit  uint64
	view    *raftstore.View // which Data derives from
	bytes   int64           // what Data holds beside that
	expires time.Time

	// A follower's state has the steps of the commits that lead up to it, which hold stepBytes more. Batches
	// counts those that have been applied since the state was made afresh.
	steps     []graph.Step
	stepBytes int64
	batches   int
}

func (s State) size() int64 { return s.bytes + s.stepBytes }

// origin returns the commit before the state's steps.
func (s State) origin() uint64 { return s.commit - uint64(len(s.steps)) }

// Release ends the use of the state's data.
func (s State) Release() { s.view.Release() }

// StateAt returns the data as a commit left it. The caller releases it.
func (r Reader) StateAt(ctx context.Context, commit uint64) (State, error) {
	state, err := r.Cache.share(ctx, r.View, commit, func() (State, error) { return r.makeState(ctx, commit) })
	if err != nil {
		return State{}, err
	}
	if err := r.hold(state.bytes); err != nil {
		state.Release()
		return State{}, err
	}
	return state, nil
}

// makeState is StateAt without the cache.
func (r Reader) makeState(ctx context.Context, commit uint64) (State, error) {
	view, err := r.Shard.Indexed(ctx, r.View, commit, r.View.Head.Number)
	if err != nil {
		return State{}, err
	}
	defer view.Release()
	state, err := r.rewind(ctx, view, commit)
	if err == nil {
		view.Retain()
	}
	return state, err
}

// rewind undoes the commits of a view after one. The state does not retain the view.
func (r Reader) rewind(ctx context.Context, view *raftstore.View, commit uint64) (State, error) {
	latest := State{Data: view.Graph, commit: view.Head.Number, view: view, expires: time.Now().Add(cacheLifetime)}
	net, state, err := r.sum(ctx, latest, commit, latest.commit)
	if err == nil {
		state.Data, state.commit = state.Data.Without(net), commit
	}
	return state, err
}

// sum returns the net change of the commits after from, up to to, and the state with the terms of that.
func (r Reader) sum(ctx context.Context, state State, from, to uint64) (net *graph.Changes, _ State, err error) {
	sum := state.Data.Sum()
	err = state.view.Changes(from, to, func(retained *graph.Changes, patch []byte) error {
		progress := func() error {
			if err := r.hold(state.bytes + sum.Bytes() + int64(len(patch))); err != nil {
				return err
			}
			return schedule.Yield(ctx)
		}
		if retained != nil {
			sum.Add(retained)
		}
		if err := sum.AddPatch(patch, progress); err != nil {
			return err
		}
		// A few quads can be large, and AddPatch goes by their number.
		return progress()
	})
	if err == nil {
		net, state.Data, err = sum.Finish()
		state.bytes += sum.Bytes()
	}
	return net, state, err
}

func (r Reader) limit() int64 { return r.Memory.OrDefault(defaultMemoryLimit).Limit }

// hold charges the budget with all that the reader holds.
func (r Reader) hold(bytes int64) error {
	if bytes > r.limit() {
		return fault.New(fault.LimitExceeded, "reading this far back needs more than %s of memory: ask for a later commit", humanize.IBytes(uint64(r.limit())))
	}
	return r.Memory.Report(bytes)
}
