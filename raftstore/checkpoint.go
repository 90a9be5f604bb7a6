package raftstore

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"runtime/debug"

	"go.etcd.io/bbolt"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
)

// checkpointRecordBytes returns the records at which a checkpoint is due, in a process with so much memory. A checkpoint
// rewrites a page for each scattered key, so the more that it takes the less each costs.
func checkpointRecordBytes(memory int64) int { return int(min(24<<20, memory/80)) }

// unsavedRecordCap returns those at which writers wait for one, which holds them twice more while it runs.
func unsavedRecordCap(memory int64) int { return int(min(128<<20, memory/32)) }

func (m *machine) checkpointDueLocked() bool {
	return m.files.graph.Unsaved() >= graph.CheckpointAt || m.unsavedRecordBytes+m.unsavedStagedBytes >= checkpointRecordBytes(m.node.memory)
}

// Sync is Dragonboat's call for a checkpoint, during which no entry is applied. It comes every few minutes,
// when nothing rests on it and it would only hold up the writes. It comes after a snapshot has been installed,
// when a failure does no harm and an error would end the process. And it comes just before the log is trimmed,
// which a failure must prevent. Only the stack tells them apart.
func (m *machine) Sync() error {
	stack := debug.Stack()
	if bytes.Contains(stack, []byte("rsm.(*StateMachine).Handle(")) {
		return nil
	}
	if err := m.save(); err != nil && bytes.Contains(stack, []byte(").concurrentSave(")) {
		return trimRefused{}
	}
	return nil
}

// trimRefused passes for an error of Dragonboat's own, which it does not export, and which is the only
// kind that ends a request for a snapshot quietly.
type trimRefused struct{}

func (trimRefused) Error() string { return "snapshot out of date" }

func (e trimRefused) Is(target error) bool { return target.Error() == e.Error() }

// saveForTrim leaves little for the Sync that comes with a trim. A large write may have been committed
// during a checkpoint, and then calls for another.
func (m *machine) saveForTrim() error {
	const rounds, littleBytes = 4, 4 << 20
	for range rounds {
		if err := m.save(); err != nil {
			return err
		}
		m.mu.Lock()
		little := m.unsavedStagedBytes == 0 && m.unsavedRecordBytes < littleBytes
		m.mu.Unlock()
		if little {
			break
		}
	}
	return nil
}

// save takes a checkpoint.
func (m *machine) save() error {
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
	recordChanges *layer // the sum of the records' frozen layers
	recordBytes   int
	stagedBytes   int
	droppedStages int
}

// checkpoint makes all that has been applied durable without the log. The caller holds m.saving.
func (m *machine) checkpoint() error {
	c, err := m.beginCheckpoint()
	if c == nil {
		return err
	}
	c.recordChanges = mergeLayers(c.records.frozen)
	err = c.files.failIfUnsafe(damage.Catch(c.write))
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

func (m *machine) beginCheckpoint() (*checkpoint, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.failure(); err != nil || m.closed || m.state.Applied == m.savedIndex && !m.compacted {
		return nil, err
	}
	m.records, m.published, m.compacted = m.records.freeze(), nil, false
	return &checkpoint{
		files:         m.files,
		state:         m.state,
		graph:         m.files.graph.Checkpoint(),
		records:       m.records,
		recordBytes:   m.unsavedRecordBytes,
		stagedBytes:   m.unsavedStagedBytes,
		droppedStages: len(m.droppedStages),
	}, nil
}

// write syncs the files first. The database transaction that names them is the checkpoint.
func (c *checkpoint) write() (err error) {
	if c.state.Manifest, err = c.graph.Write(); err != nil {
		return err
	}
	if err := c.files.syncStaged(c.state.Stages); err != nil {
		return err
	}
	return c.files.node.config.Hook.Do(damage.Write, c.files.statePath, func() error {
		return c.files.transact((*bbolt.DB).Update, c.store)
	})
}

func (c *checkpoint) store(tx *bbolt.Tx) error {
	// A transaction that was reported as failed may have been stored, so the last sum is the database's.
	last, err := getState(tx)
	if err != nil {
		return err
	}
	if err := c.records.saved.save(tx, c.recordChanges); err != nil {
		return err
	}
	sum := *last.RecordSum
	add := func(changes *layer, sign uint64) {
		changes.Scan(func(key string, value []byte) bool {
			sum += sign * recordTerm([]byte(key), value)
			return true
		})
	}
	add(c.recordChanges, 1)
	add(c.records.saved.next.Load().overwritten, math.MaxUint64) // which is -1
	c.state.RecordSum = &sum
	return putState(tx, c.state)
}

// endCheckpoint returns the staged files that nothing names any more.
func (m *machine) endCheckpoint(c *checkpoint, durable bool) (garbage []stagedFile) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if durable {
		m.records = m.records.endSave(len(c.records.frozen))
		m.savedIndex = c.state.Applied
		m.unsavedRecordBytes -= c.recordBytes
		m.unsavedStagedBytes -= c.stagedBytes
		garbage, m.droppedStages = m.droppedStages[:c.droppedStages], m.droppedStages[c.droppedStages:]
	} else {
		m.records = m.records.endSave(len(c.records.frozen), c.recordChanges)
		m.compacted = true // If it was, the next checkpoint must still be taken.
	}
	if m.files.failure() == nil {
		m.publishLocked()
	}
	return garbage
}

// compact merges the graph's files, and reports whether that calls for a checkpoint.
func (m *machine) compact(ctx context.Context) (changed bool, err error) {
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	if err := m.failure(); err != nil {
		return false, err
	}
	err = m.files.failIfUnsafe(damage.Catch(func() (err error) {
		changed, err = m.files.graph.Compact(ctx)
		return err
	}))
	if changed {
		m.reorganised()
	}
	return changed, err
}

// A storedCheckpoint is what a checkpoint left on disk. It can be read until it is released, but for its
// staged files, which a later checkpoint may delete.
type storedCheckpoint struct {
	files   *replicaFiles
	state   state
	records *generation
	graph   []graph.File
	release func()
}

// lastCheckpoint needs m.saving to be held.
func (m *machine) lastCheckpoint() (*storedCheckpoint, error) {
	m.mu.Lock()
	c, closed := &storedCheckpoint{files: m.files, records: m.records.saved}, m.closed
	m.mu.Unlock()
	if closed {
		return nil, errStopped()
	}
	err := c.files.transact((*bbolt.DB).View, func(tx *bbolt.Tx) (err error) {
		c.state, err = getState(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.graph, c.release = c.files.graph.Saved()
	return c, nil
}

// scanRecords visits every record, and then fails unless they were all that the checkpoint stored.
func (c *storedCheckpoint) scanRecords(visit func(Record) error) error {
	var sum uint64
	for from, more := "", true; more; more = from != "" {
		page, next, err := c.records.readPage(from)
		if err != nil {
			return err
		}
		for _, record := range page {
			sum += recordTerm([]byte(record.Key), record.Value)
			if err := visit(record); err != nil {
				return err
			}
		}
		from = next
	}
	if sum != *c.state.RecordSum {
		return errRecordSum(c.files.statePath)
	}
	return nil
}
