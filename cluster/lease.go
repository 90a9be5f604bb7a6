package cluster

import (
	"context"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// catalogLease is how long a member trusts its copy of the catalog after a barrier began. A change
// that takes something away is acknowledged only when every such lease has run out, so no member
// accepts a revoked token, and yet most requests need no barrier on the catalog.
const (
	catalogLease = 250 * time.Millisecond
	leaseMargin  = catalogLease / 10 // for clocks that run at different rates
)

// Refresh waits until this member knows of every dataset and token made before the call.
func (m *Membership) Refresh(ctx context.Context) error {
	if !m.Clustered() {
		return nil
	}
	if !m.hasJoined() || m.removed.Load() {
		return m.unready()
	}
	began := int64(time.Since(m.started))
	if err := m.shard.CatchUp(ctx); err != nil {
		if ctx.Err() == nil {
			m.refused.Store(int64(time.Since(m.started)))
		}
		return fault.Interrupted(err)
	}
	if err := m.catalog.Decode(); err != nil {
		return err
	}
	for old := m.confirmed.Load(); old < began && !m.confirmed.CompareAndSwap(old, began); {
		old = m.confirmed.Load()
	}
	return nil
}

// Confirm waits until this member knows of every revocation, drop and change of options that was
// acknowledged before the call. It seldom has to ask the others. What it may still miss is only
// things that are new, so a lookup that fails calls for [Membership.Refresh].
func (m *Membership) Confirm(ctx context.Context) error {
	if !m.Clustered() || m.since(&m.confirmed) < catalogLease {
		return nil
	}
	return m.Refresh(ctx)
}

// ConfirmIfPossible is Confirm for requests that must be answered without a quorum too. A member that
// is cut off goes by the tokens that it knew.
func (m *Membership) ConfirmIfPossible(ctx context.Context) error {
	if !m.Clustered() {
		return nil
	}
	if !m.hasJoined() || m.removed.Load() {
		return m.unready()
	}
	if m.refused.Load() <= m.confirmed.Load() {
		_ = m.Confirm(ctx) // A failure is remembered, and spares later requests the wait.
	}
	return nil
}

// OutwaitLeases returns when no other member can still go by a catalog from before the call.
func (m *Membership) OutwaitLeases() {
	if m.Clustered() {
		time.Sleep(catalogLease + leaseMargin)
	}
}
