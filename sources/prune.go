package sources

import (
	"context"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/sleep"
)

const (
	// keepCalls is how long the outcome of a write-back outlasts its request. It covers a try that is still on its
	// way, and a dataset that is restored from a backup in which the request has not ended.
	keepCalls = 30 * 24 * time.Hour
	// Pruning reads the whole table of calls, so it is rare. The first comes soon, for servers that restart often.
	firstPruning, pruningInterval = time.Minute, 6 * time.Hour
)

// keepPruning deletes the outcomes that nobody will ask for again, for as long as the follower runs.
func (f *follower) keepPruning(ctx context.Context) {
	for pause := firstPruning; sleep.For(ctx, pause); pause = pruningInterval {
		if watch, err := f.dataset.Watch(); err != nil || !watch.Leads {
			continue
		}
		err := damage.Catch(func() error { return f.pruneCalls(ctx, time.Now().Add(-keepCalls)) })
		if err != nil && ctx.Err() == nil {
			f.service.config.Logger.Warn("a source's old calls were not deleted", "dataset", f.dataset.Name(), "source", f.name, "error", err)
		}
	}
}

// pruneCalls deletes the outcomes of the dataset's requests that had ended by some time. Age alone would not do: a
// request is looked up for as long as its outcome is unknown, and other datasets may write to the source too.
func (f *follower) pruneCalls(ctx context.Context, before time.Time) error {
	if _, missing := f.installed(ctx); missing != nil {
		return nil // A dataset without the mapping leaves the source alone.
	}
	path, address, err := f.location.resolve()
	if err != nil || path != "" {
		return err
	}
	// A request never begins again, so a replica that is behind only keeps too much.
	r, err := f.dataset.Read(dataset.WithFreshness(ctx, dataset.Freshness{Local: true}), dataset.At{})
	if err != nil {
		return err
	}
	defer r.Close()
	return address.PruneCalls(ctx, before, func(key string) (bool, error) { return actions.CallEndedBefore(r, key, before) })
}
