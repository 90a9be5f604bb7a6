package dataset

import (
	"context"

	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

type freshnessKey struct{}

// WithFreshness returns a context under which reads are only as recent as f asks.
func WithFreshness(ctx context.Context, f Freshness) context.Context {
	return context.WithValue(ctx, freshnessKey{}, f)
}

// view returns the shard as it is now, by the context's freshness. The caller must release it.
func (d *Dataset) view(ctx context.Context) (*raftstore.View, error) {
	f, _ := ctx.Value(freshnessKey{}).(Freshness)
	switch {
	case f.AtLeast != "" && (f.Dataset == "" || f.Dataset == d.Name()):
		return d.viewSince(ctx, f.AtLeast)
	case f.Local:
		return d.replica.Shard.View()
	default:
		view, err := d.replica.Shard.Read(ctx)
		return view, fault.Interrupted(err)
	}
}

func (d *Dataset) viewSince(ctx context.Context, commit string) (*raftstore.View, error) {
	number, err := history.NumberOf(commit)
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "%q is not the ID of a commit", commit)
	}
	view, err := d.replica.Shard.View()
	if err == nil && view.Head.Number < number {
		view.Release()
		view, err = d.replica.Shard.Read(ctx)
	}
	if err != nil {
		return nil, fault.Interrupted(err)
	}
	if _, err := d.pipeline.Timeline.FindByID(view, commit); err != nil && !fault.Is(err, fault.HistoryExpired) {
		view.Release()
		return nil, err
	}
	return view, nil
}
