package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
)

const (
	exportCall = "export"
	// A repair that fails is tried again after a pause that doubles, from the first of these to the second.
	minRepairPause = 100 * time.Millisecond
	maxRepairPause = 10 * time.Second
)

// repairFailed gives each replica that goes out of service a new copy. It needs nothing from the catalog,
// which may be that replica.
func (m *Membership) repairFailed() {
	for {
		select {
		case <-m.node.Failing():
		case <-time.After(maxRepairPause): // for a copy that failed just as its repair ended
		case <-m.running.Done():
			return
		}
		for _, shard := range m.node.Failed() {
			m.once(&m.repairing, shard, func() { m.repair(shard) })
		}
	}
}

func (m *Membership) repair(shard *raftstore.Shard) {
	for pause := minRepairPause; slices.Contains(m.node.Failed(), shard); pause = min(2*pause, maxRepairPause) {
		if err := m.repairFromAny(shard); err != nil && pause == maxRepairPause {
			m.log.Error("a replica is not repaired yet", "shard", shard.ID(), "error", err)
		}
		if shard.Failure() != nil && !sleep.For(m.running, pause) {
			return
		}
	}
}

func (m *Membership) repairFromAny(shard *raftstore.Shard) (failures error) {
	_, others := m.Peers()
	rand.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	for _, from := range others {
		if known := m.contacts.named(from.Name); !known.up || known.Failed[shard.ID()] != "" {
			failures = errors.Join(failures, fmt.Errorf("member %s is down or has no healthy copy", from.Name))
			continue
		}
		err := m.repairFrom(from, shard)
		if err == nil {
			m.log.Info("a replica has been repaired", "shard", shard.ID(), "from", from.Name)
			return nil
		}
		failures = errors.Join(failures, fmt.Errorf("from member %s: %w", from.Name, err))
	}
	return failures
}

// repairFrom gives up on a member that falls silent, however long the copy itself takes.
func (m *Membership) repairFrom(from peer.Peer, shard *raftstore.Shard) error {
	ctx, cancel := context.WithCancel(m.running)
	defer cancel()
	m.workers.Go(func() {
		defer cancel()
		for sleep.For(ctx, heartbeatInterval) && m.contacts.named(from.Name).up { //nolint:revive // The condition is the work.
		}
	})
	return shard.Repair(ctx, func(ctx context.Context) (io.ReadCloser, error) { return m.FetchExport(ctx, from, shard.ID()) })
}

// FetchExport returns the stream of [Membership.Export] on another member.
func (m *Membership) FetchExport(ctx context.Context, from peer.Peer, shard uint64) (io.ReadCloser, error) {
	return peer.CallStream(ctx, m.node.Endpoint(), from, exportCall, shard)
}

// Export writes the whole state of this node's replica of a shard.
func (m *Membership) Export(ctx context.Context, shard uint64, w io.Writer) error {
	if err := m.CheckJoined(); err != nil {
		return err
	}
	replica := m.replicaOf(m.catalog.State(), shard)
	if replica == nil {
		return fault.New(fault.Unavailable, "a dataset has been dropped or moved")
	}
	return replica.Export(ctx, w)
}

// failures returns the errors of this node's replicas that are out of service, by shard.
func (m *Membership) failures() map[uint64]string {
	failures := map[uint64]string{}
	for _, shard := range m.node.Failed() {
		if err := shard.Failure(); err != nil {
			failures[shard.ID()] = err.Error()
		}
	}
	return failures
}

// healthy reports whether another node answers, and has not said that its replica is out of service.
func (m *Membership) healthy(node string, shard uint64) bool {
	known := m.contacts.onNode(node)
	return known.up && known.Failed[shard] == ""
}

// firstFailure returns the error of a shard's replica that is out of service, wherever that is.
func (m *Membership) firstFailure(now *State, place *placement.Shard) error {
	if shard := m.replicaOf(now, place.ID); shard != nil && shard.Failure() != nil {
		return shard.Failure()
	}
	if name, known := m.contacts.find(func(known contact) bool { return known.up && known.Failed[place.ID] != "" }); name != "" {
		return raftstore.FailureOn(name, known.Failed[place.ID])
	}
	return nil
}
