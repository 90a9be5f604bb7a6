package history

import (
	"context"

	"github.com/onticdb/ontic/policy"
)

const (
	// A batch has up to this many bytes of patches, each of which counts as at least minPatchBytes.
	maxBatchBytes, minPatchBytes = 256 << 10, 64
	// A patch can take this many times its size once it is applied.
	patchExpansion = 64
	// Each batch adds layers to a state, which slow its reads. After this many the follower starts afresh.
	maxBatches = 8
)

// A follower finds what each of some consecutive commits changes in a view. It goes back once, to the state
// before the first, and from there applies one batch of patches after another. A batch runs on past the end
// of a page and waits in the cache for the next, so small pages cost no more than large ones.
type follower struct {
	Reader
	views viewSpans
	visit func(commit uint64, d difference) error
}

// follow visits the commits after one, up to last.
func (f follower) follow(ctx context.Context, at, last uint64) error {
	for at < last {
		reached, err := f.followBatch(ctx, at, last)
		if err == nil && reached == at {
			reached++
			err = f.compare(ctx, f.views, at, reached, func(d difference) error { return f.visit(reached, d) })
		}
		if err != nil {
			return err
		}
		at = reached
	}
	return nil
}

// followBatch visits the small commits that follow one under the same view, as far as one batch has them.
// It returns the commit that it has reached.
func (f follower) followBatch(ctx context.Context, at, last uint64) (uint64, error) {
	state, found, err := f.batchAfter(ctx, at)
	if err != nil || !found {
		return at, err
	}
	defer state.Release()
	if err := f.hold(state.size()); err != nil {
		return at, err
	}
	view := f.views.at(at)
	c := f.newComparer(view, state.size())
	for ; at < min(last, state.commit) && f.views.at(at+1) == view; at++ {
		step := state.steps[at-state.origin()]
		d, err := c.compare(ctx, step.Before, step.After, policy.Difference{Added: step.Added, Removed: step.Removed})
		if err == nil {
			err = f.visit(at+1, d)
		}
		if err != nil {
			return at, err
		}
	}
	return at, nil
}

// batchAfter returns a state that has the step after a commit, which the caller releases. There is none if
// that step is too large for a batch.
func (f follower) batchAfter(ctx context.Context, at uint64) (_ State, found bool, _ error) {
	earlier, cached := f.Cache.passing(f.View, at, f.limit())
	if cached && earlier.commit > at {
		return earlier, true, nil
	} else if cached {
		defer earlier.Release()
	}
	patches, err := f.smallPatches(at)
	if err != nil || len(patches) == 0 {
		return State{}, false, err
	}
	state := earlier
	if !cached || earlier.batches == maxBatches {
		if state, err = f.makeState(ctx, at); err != nil {
			return State{}, false, err
		}
		defer state.Release()
	}
	replay, err := state.Data.Replay(patches)
	if err != nil {
		return State{}, false, err
	}
	state.Data, state.commit, state.bytes = replay.End, at+uint64(len(patches)), state.bytes+replay.EndBytes
	state.steps, state.stepBytes = replay.Steps, replay.StepBytes
	state.batches++
	f.Cache.replace(earlier, state)
	state.view.Retain()
	return state, true, nil
}

// smallPatches returns the patches of the commits after one, as far as they fit in a batch and have no load.
func (f follower) smallPatches(at uint64) (patches [][]byte, _ error) {
	load, err := f.View.NextLoad(at)
	if err != nil {
		return nil, err
	}
	room := min(maxBatchBytes, f.limit()/4/patchExpansion)
	for next := at + 1; next < load; next++ {
		patch, err := f.View.Patch(next)
		if room -= int64(max(len(patch), minPatchBytes)); err != nil || room < 0 {
			return patches, err
		}
		patches = append(patches, patch)
	}
	return patches, nil
}
