package dataset

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

// catalogLease is how long a member trusts its copy of the catalog after a barrier began. A change
// that takes something away is acknowledged only when every such lease has run out, so no member
// accepts a revoked token, and yet most requests need no barrier on the catalog.
const (
	catalogLease = 250 * time.Millisecond
	leaseMargin  = catalogLease / 10 // for clocks that run at different rates
)

type freshnessKey struct{}

// WithFreshness returns a context under which reads are only as recent as f asks.
func WithFreshness(ctx context.Context, f Freshness) context.Context {
	return context.WithValue(ctx, freshnessKey{}, f)
}

func (d *Dataset) view(ctx context.Context) (*raftstore.View, error) {
	f, _ := ctx.Value(freshnessKey{}).(Freshness)
	switch {
	case f.AtLeast != "" && (f.Dataset == "" || f.Dataset == d.Name()):
		return d.viewSince(ctx, f.AtLeast)
	case f.Local:
		return d.shard.View()
	default:
		view, err := d.shard.Read(ctx)
		return view, interrupted(err)
	}
}

func (d *Dataset) viewSince(ctx context.Context, commit string) (*raftstore.View, error) {
	digits, _, _ := strings.Cut(commit, "-")
	number, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "%q is not the ID of a commit", commit)
	}
	view, err := d.shard.View()
	if err == nil && view.Head.Number < number {
		view.Release()
		view, err = d.shard.Read(ctx)
	}
	if err != nil {
		return nil, interrupted(err)
	}
	if _, err := d.findByID(view, commit); err != nil && !fault.Is(err, fault.HistoryExpired) {
		view.Release()
		return nil, err
	}
	return view, nil
}

// Refresh waits until this member knows of every dataset and token made before the call.
func (c *Catalog) Refresh(ctx context.Context) error {
	m := c.cluster
	if m == nil {
		return nil
	}
	if !m.hasJoined() || m.removed.Load() {
		return m.unready()
	}
	began := int64(time.Since(m.started))
	if err := c.shard.CatchUp(ctx); err != nil {
		if ctx.Err() == nil {
			m.refused.Store(int64(time.Since(m.started)))
		}
		return interrupted(err)
	}
	if err := c.decode(); err != nil {
		return err
	}
	for old := m.confirmed.Load(); old < began && !m.confirmed.CompareAndSwap(old, began); {
		old = m.confirmed.Load()
	}
	return nil
}

// Confirm waits until this member knows of every revocation, drop and change of options that was
// acknowledged before the call. It seldom has to ask the others. What it may still miss is only
// things that are new, so a lookup that fails calls for [Catalog.Refresh].
func (c *Catalog) Confirm(ctx context.Context) error {
	if m := c.cluster; m == nil || m.since(&m.confirmed) < catalogLease {
		return nil
	}
	return c.Refresh(ctx)
}

// ConfirmIfPossible is Confirm for requests that must be answered without a quorum too. A member that
// is cut off goes by the tokens that it knew.
func (c *Catalog) ConfirmIfPossible(ctx context.Context) error {
	m := c.cluster
	if m == nil {
		return nil
	}
	if !m.hasJoined() || m.removed.Load() {
		return m.unready()
	}
	if m.refused.Load() <= m.confirmed.Load() {
		_ = c.Confirm(ctx) // A failure is remembered, and spares later requests the wait.
	}
	return nil
}

// withdraw is change for a transaction that takes a right or a dataset away.
func (c *Catalog) withdraw(ctx context.Context, run func(*transaction) error) error {
	err := c.change(ctx, run)
	if err == nil && c.cluster != nil {
		time.Sleep(catalogLease + leaseMargin)
	}
	return err
}
