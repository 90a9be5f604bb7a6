package cluster

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// Ready returns nil if this node has caught up, and each of its replicas is in service and has a leader.
// The error names no dataset, so anybody may see it.
func (m *Membership) Ready() error {
	for _, shard := range m.node.Failed() {
		if err := shard.Failure(); err != nil {
			return err
		}
	}
	if m.Clustered() {
		if err := m.unready(); err != nil {
			return err
		}
	}
	if !m.shard.HasLeader() {
		return fault.New(fault.Unavailable, "the catalog has no leader")
	}
	now := m.catalog.State()
	for _, dataset := range now.Named {
		shard, place := now.Replicas[dataset.Shard], now.placements[dataset.Shard]
		if shard != nil && (place == nil || place.Settled()) && !shard.HasLeader() {
			return fault.New(fault.Unavailable, "a dataset has no leader")
		}
	}
	return nil
}

// CheckJoined fails until the node has its replica of the catalog.
func (m *Membership) CheckJoined() error {
	if m.hasJoined() {
		return nil
	}
	return m.unready()
}

// unready says what keeps this member from serving, if anything does.
func (m *Membership) unready() error {
	const silence = 2 * time.Second
	var reason string
	switch now := m.catalog.State(); {
	case m.stopping.Load():
		reason = "this member is shutting down"
	case m.removed.Load():
		return &fault.Error{Code: fault.Unavailable, Message: "this member has been removed from the cluster", Retryable: true, Details: []byte(removedDetails)}
	case now.members[m.name].Removed && now.members[m.name].Node == m.node.ID():
		reason = "this member is being removed from the cluster"
	case !m.hasJoined():
		reason = "this member has not joined the cluster yet"
	case m.since(&m.confirmed) > silence:
		reason = "there is no quorum: too few members can be reached"
	case !m.caughtUp.Load():
		reason = "this member is catching up"
	case !now.formed:
		reason = "the cluster is still forming"
	default:
		return nil
	}
	return fault.New(fault.Unavailable, "%s", reason)
}

const removedDetails = `{"removed":true}`

// IsRemoved reports whether an error comes from a member that is no longer in its cluster.
func IsRemoved(err error) bool {
	known, ok := errors.AsType[*fault.Error](err)
	return ok && string(known.Details) == removedDetails
}

func (m *Membership) since(moment *atomic.Int64) time.Duration {
	return time.Since(m.started) - time.Duration(moment.Load())
}
