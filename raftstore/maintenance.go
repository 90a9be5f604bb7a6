package raftstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/raftpb"

	"github.com/onticdb/ontic/internal/sleep"
)

const (
	maintenanceInterval = time.Second
	maintenanceTimeout  = 10 * time.Minute

	// The log is trimmed when it has grown by this much. Trimming ends in a short checkpoint that
	// holds up commits, and during a load syncs what is staged, so it is rarer while writes go on.
	// It also begins with one, so a busy shard waits, for as much again, until a checkpoint is due anyway.
	idleTrimBytes    = 256 << 10
	busyTrimBytes    = 32 << 20
	stagingTrimBytes = 512 << 20
	// followerLagEntries is the entries that a busy shard keeps, so that a replica just behind does not
	// need a snapshot.
	followerLagEntries = 128
)

func (s *Shard) startMaintenance() {
	s.maintenance.Go(s.checkpointLoop)
	s.maintenance.Go(s.compactionLoop)
	s.startIndexing()
}

func (s *Shard) stopMaintenance() {
	s.stop()
	s.maintenance.Wait()
}

// checkpointLoop takes checkpoints and trims the log, when enough has changed or the shard falls idle.
// Once all is saved it sleeps until the next entry, so an idle shard costs nothing.
func (s *Shard) checkpointLoop() {
	var applied uint64
	var active <-chan struct{} // set only while there is no tick to wait for
	tick := time.After(maintenanceInterval)
	for {
		s.machine.asleep.Store(tick == nil)
		var err error
		select {
		case <-s.running.Done():
			return
		case <-s.machine.due:
			switch now := s.machine.status(); {
			case now.due && !now.staging && s.machine.logBytes.Load() >= busyTrimBytes:
				err = s.TrimLog(s.running, followerLagEntries)
			case now.due:
				err = s.machine.save()
			}
		case <-active:
			active, tick = nil, time.After(maintenanceInterval)
		case <-tick:
			now := s.machine.status()
			idle := now.applied == applied
			err, applied = s.tick(now, idle), now.applied
			if tick = time.After(maintenanceInterval); idle && err == nil && !now.staging || s.Failure() != nil {
				active, tick = s.machine.active, nil
			}
		}
		s.backOff("checkpoint failed", err)
	}
}

func (s *Shard) tick(now machineStatus, idle bool) error {
	settled := idle && !now.staging
	switch logBytes := s.machine.logBytes.Load(); {
	case now.closed:
		return nil
	case settled && logBytes >= idleTrimBytes:
		return s.TrimLog(s.running, 0)
	case logBytes >= stagingTrimBytes, logBytes >= 2*busyTrimBytes && !now.staging:
		return s.TrimLog(s.running, followerLagEntries)
	case settled, now.due:
		return s.machine.save()
	default:
		return nil
	}
}

// compactionLoop merges the graph's files after each checkpoint, beside the next ones.
func (s *Shard) compactionLoop() {
	for {
		select {
		case <-s.running.Done():
			return
		case <-s.machine.saved:
		}
		changed, err := s.machine.compact(s.running)
		if changed {
			err = errors.Join(err, s.machine.save())
		}
		if err != nil && s.Failure() == nil {
			signal(s.machine.active)
		}
		s.backOff("compaction failed", err)
	}
}

// backOff logs a failure and waits, so that a full or broken disk is not tried in a tight loop.
func (s *Shard) backOff(message string, err error) {
	if err == nil || s.running.Err() != nil || IsFailure(err) {
		return
	}
	s.node.config.Logger.Error(message, "shard", s.id, "error", err)
	sleep.For(s.running, maintenanceInterval)
}

// TrimLog takes a checkpoint and drops the log before it, but for the last keep entries.
func (s *Shard) TrimLog(ctx context.Context, keep uint64) error {
	s.trimming.Lock()
	defer s.trimming.Unlock()
	trimmed := s.machine.logBytes.Load()
	if err := s.machine.saveForTrim(); err != nil {
		return err
	}
	if s.node.standalone() {
		keep = 0
	}
	ctx, cancel := context.WithTimeout(ctx, maintenanceTimeout)
	defer cancel()
	_, err := s.node.host.SyncRequestSnapshot(ctx, s.id, dragonboat.SnapshotOption{
		OverrideCompactionOverhead: true,
		CompactionOverhead:         keep,
	})
	// Dragonboat rejects the request if it has a snapshot at this index already, or if its checkpoint fails.
	if errors.Is(err, dragonboat.ErrRejected) {
		err = s.machine.save()
	}
	if err != nil {
		return fmt.Errorf("trim the log: %w", err)
	}
	s.machine.logBytes.Add(-trimmed)
	return nil
}

// trimmedUpTo returns the index that a replica's files must have reached, as its log has nothing before.
func (n *Node) trimmedUpTo(shard uint64) uint64 {
	log, err := n.host.GetLogReader(shard)
	if err != nil { // The shard has been stopped.
		return 0
	}
	last := log.Snapshot()
	if raftpb.IsEmptySnapshot(last) {
		return 0
	}
	defer func() { _ = last.Unref() }() // At worst an old snapshot's folder stays.
	// A snapshot from the leader holds the state until it has been installed, and then only a header.
	const emptiedBytes = 1024 + 64
	if info, err := os.Stat(last.Filepath); !last.Dummy && (err != nil || info.Size() > emptiedBytes) {
		return 0
	}
	return last.OnDiskIndex
}

func (s *Shard) stopForRemoval() error {
	s.stopMaintenance()
	// Removing a shard only marks its entries as deleted. Trimming also gives their space back.
	if s.machine.logBytes.Load() >= chunkBytes && s.Failure() == nil {
		if err := s.TrimLog(context.Background(), 0); err != nil && !errors.Is(err, dragonboat.ErrShardNotFound) {
			s.node.config.Logger.Warn("the log of a removed shard was not trimmed", "shard", s.id, "error", err)
		}
	}
	// A replica that has applied its own removal has stopped by itself.
	if err := s.node.host.StopShard(s.id); !errors.Is(err, dragonboat.ErrShardNotFound) {
		return err
	}
	return nil
}

// machineStatus is what maintenance needs to know of a machine.
type machineStatus struct {
	applied uint64
	due     bool // a checkpoint should not wait
	staging bool
	closed  bool
}

func (m *machine) status() machineStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	return machineStatus{
		applied: m.state.Applied,
		closed:  m.closed,
		due:     m.files.failure() == nil && m.checkpointDueLocked(),
		staging: len(m.state.Stages) > 0,
	}
}
