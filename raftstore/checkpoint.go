package raftstore

import (
	"context"
	"errors"
	"os"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/graph"
)

const (
	// A checkpoint rewrites a page for each scattered key, so the more that it takes the less each costs.
	checkpointRecordBytes = 24 << 20
	unsavedRecordCap      = 128 << 20
)

func (m *machine) checkpointDueLocked() bool {
	return m.files.graph.Unsaved() >= graph.CheckpointAt || m.unsavedRecordBytes >= checkpointRecordBytes
}

// Sync takes a checkpoint. When Dragonboat calls it no entry is applied meanwhile, so the shard
// calls it just before asking for a snapshot, which leaves Dragonboat's call little to write.
func (m *machine) Sync() error {
	m.saving.Lock()
	defer m.saving.Unlock()
	return m.checkpoint()
}

// A checkpoint is the state at one Raft index, on its way to the files.
type checkpoint struct {
	files         *replicaFiles
	state         state
	graph         *graph.Checkpoint
	records       Records
	recordBytes   int
	droppedStages int
}

// checkpoint makes all that has been applied durable without the log. The caller holds m.saving.
func (m *machine) checkpoint() error {
	c := m.beginCheckpoint()
	if c == nil {
		return nil
	}
	err := c.write()
	if err == nil {
		c.graph.Done()
		signal(m.saved)
	} else {
		c.graph.Abandon()
	}
	for _, file := range m.endCheckpoint(c, err == nil) {
		err = errors.Join(err, os.Remove(c.files.stagedPath(file)))
	}
	return err
}

func (m *machine) beginCheckpoint() *checkpoint {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed || m.state.Applied == m.savedIndex && !m.compacted {
		return nil
	}
	m.records, m.compacted = m.records.beginSave(), false
	return &checkpoint{
		files:         m.files,
		state:         m.state,
		graph:         m.files.graph.Checkpoint(),
		records:       m.records,
		recordBytes:   m.unsavedRecordBytes,
		droppedStages: len(m.droppedStages),
	}
}

// write syncs the files first. The database transaction that names them is the checkpoint.
func (c *checkpoint) write() (err error) {
	if c.state.Manifest, err = c.graph.Write(); err != nil {
		return err
	}
	if err := c.files.syncStaged(c.state.Stages); err != nil {
		return err
	}
	return c.files.db.Update(func(tx *bbolt.Tx) error {
		return errors.Join(c.records.saved.save(tx, c.records.saving), putState(tx, c.state))
	})
}

// endCheckpoint returns the staged files that nothing names any more.
func (m *machine) endCheckpoint(c *checkpoint, durable bool) (garbage []stagedFile) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records = m.records.endSave(durable)
	if durable {
		m.state.Manifest, m.savedIndex = c.state.Manifest, c.state.Applied
		m.unsavedRecordBytes -= c.recordBytes
		garbage, m.droppedStages = m.droppedStages[:c.droppedStages], m.droppedStages[c.droppedStages:]
	}
	m.publishLocked()
	return garbage
}

// compact merges the graph's files, and reports whether that calls for a checkpoint.
func (m *machine) compact(ctx context.Context) (bool, error) {
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	changed, err := m.files.graph.Compact(ctx)
	if changed {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.compacted = true
		m.publishLocked()
	}
	return changed, err
}
