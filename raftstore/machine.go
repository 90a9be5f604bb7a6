package raftstore

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/lni/dragonboat/v4/statemachine"
	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/graph"
)

// chunkHeld is the result of a chunk entry that is in its stage.
const chunkHeld = 1

// A machine is a shard's on-disk state machine. An entry that cannot apply changes nothing: an
// error from Update, which means broken storage, ends the process now and at every restart.
//
// Locks are taken in the order of the fields.
type machine struct {
	dir         string
	largeBuilds *semaphore.Weighted // the node's
	// updating is held while entries are applied, so that an export can come between two.
	updating sync.Mutex
	// inUse is held for reading by compactions and local loads, and for writing to close the files.
	inUse sync.RWMutex
	// saving admits one checkpoint at a time.
	saving sync.Mutex

	// mu guards the fields below. Dragonboat never runs Update and RecoverFromSnapshot at once, and
	// nothing else changes files or, but for its Manifest, state; so those two read both freely.
	mu                 sync.Mutex
	files              *files
	state              state
	records            Records
	unsavedRecordBytes int
	droppedStages      []stagedFile
	savedIndex         uint64
	compacted          bool // since the last checkpoint
	closed             bool

	view       atomic.Pointer[View]
	proposal   atomic.Pointer[proposal]
	logBytes   atomic.Int64 // applied since the log was last trimmed
	applying   atomic.Bool
	updates    atomic.Uint64
	prebuild   atomic.Pointer[prebuild]
	prebuilt   atomic.Uint64
	openStages sync.Map      // StageID to nothing: those that this replica is writing
	due        chan struct{} // signalled when a checkpoint is due
	saved      chan struct{} // signalled after a checkpoint
}

func openMachine(dir string, largeBuilds *semaphore.Weighted) (*machine, error) {
	f, saved, err := openLatestFiles(dir)
	if err != nil {
		return nil, err
	}
	m := &machine{dir: dir, largeBuilds: largeBuilds, due: make(chan struct{}, 1), saved: make(chan struct{}, 1)}
	m.installLocked(f, saved)
	if saved.Applied > 0 {
		m.logBytes.Store(idleTrimBytes) // The log's size is unknown, so it is trimmed once.
	}
	return m, nil
}

func (m *machine) installLocked(f *files, saved state) {
	m.files, m.state, m.savedIndex = f, saved, saved.Applied
	m.records = Records{recent: newLayer(), saved: &generation{db: f.db, path: f.db.Path()}}
	m.unsavedRecordBytes, m.droppedStages, m.compacted = 0, nil, false
	m.publishLocked()
}

// Open tells Dragonboat where to replay from. The files are open already.
func (m *machine) Open(<-chan struct{}) (uint64, error) { return m.state.Applied, nil }

// Lookup answers nothing: readers pass a barrier and then take a view.
func (*machine) Lookup(any) (any, error) { return struct{}{}, nil }

func (m *machine) Update(entries []statemachine.Entry) ([]statemachine.Entry, error) {
	m.updating.Lock()
	defer m.updating.Unlock()
	defer m.beginWork()()
	for i, entry := range entries {
		m.logBytes.Add(int64(len(entry.Cmd)))
		result, err := m.apply(entry.Index, entry.Cmd)
		if err != nil {
			return nil, fmt.Errorf("apply entry %d in %s: %w", entry.Index, m.dir, err)
		}
		entries[i].Result.Value = result
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.Applied = entries[len(entries)-1].Index
	if m.checkpointDueLocked() {
		signal(m.due)
	}
	return entries, nil
}

// beginWork tells those who wait for this replica that it is getting on.
func (m *machine) beginWork() (end func()) {
	m.applying.Store(true)
	return func() {
		m.updates.Add(1)
		m.applying.Store(false)
	}
}

func (m *machine) apply(index uint64, entry []byte) (result uint64, err error) {
	d := &decoder{rest: entry}
	switch kind := d.number(); kind {
	case entryChunk:
		id, offset := StageID(d.number()), d.number()
		if d.err != nil {
			return 0, d.err
		}
		held, err := m.applyChunk(index, id, offset, d.rest)
		if held {
			result = chunkHeld
		}
		return result, err
	case entrySeal:
		if ref := (stageRef{StageID(d.number()), d.number()}); d.err == nil && m.applySeal(ref) {
			result = chunkHeld
		}
		return result, d.err
	case entryBatch, entryStagedBatch:
		e := batchEntry{index: index, parent: d.number(), id: d.number()}
		if kind == entryStagedBatch {
			e.stage = stageRef{StageID(d.number()), d.number()}
		}
		if e.body = d.rest; d.err != nil {
			return 0, d.err
		}
		return 0, m.applyBatch(e)
	default:
		return 0, fmt.Errorf("unknown kind of entry %d", kind)
	}
}

// A batchEntry is a log entry whose batch is in body or in stage.
type batchEntry struct {
	index, parent, id uint64
	stage             stageRef
	body              []byte
}

func (m *machine) applyBatch(e batchEntry) error {
	own := m.claimProposal(e.id)
	if e.parent != m.state.Batch || !m.state.holds(e.stage) {
		own.settle(ErrConflict)
		return nil
	}
	batch, err := m.batchOf(e, own)
	if err != nil {
		return err
	}
	if !m.state.holds(batch.stage) {
		own.settle(ErrConflict)
		return nil
	}
	if own == nil {
		// This replica's own proposal, if it has one, has lost. Saying so first lets its proposer
		// close a prepared load, which this batch may have to wait for.
		m.proposal.Swap(nil).settle(ErrConflict)
	}
	var load *graph.Prepared
	if batch.Load != nil {
		load = batch.Load.Prepared
	} else if batch.stage.id != 0 {
		if load, err = m.takeLoad(batch.stage.id); err != nil {
			return err
		}
		defer load.Close()
	}
	if err := m.commit(e, batch, load); err != nil {
		return err
	}
	own.settle(nil)
	m.discardExpiredPrebuild()
	return nil
}

// batchOf returns an entry's batch: on the replica that proposed it, the very one it evaluated.
func (m *machine) batchOf(e batchEntry, own *proposal) (*Batch, error) {
	if own != nil && own.files == m.files {
		return own.batch, nil
	}
	if e.stage.id != 0 {
		e.body = make([]byte, e.stage.size)
		err := m.files.readStaged(m.state.Stages[e.stage.id], func(r io.Reader) error {
			_, err := io.ReadFull(r, e.body)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return decodeBatch(e.body)
}

func (m *machine) commit(e batchEntry, batch *Batch, load *graph.Prepared) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, effect := range batch.Effects {
		var retained string
		if i == 0 && load != nil {
			retained = load.Commit()
		}
		if err := m.commitPatchLocked(effect); err != nil {
			return err
		}
		if effect.Commit != nil {
			m.recordCommitLocked(effect.Commit, retained, effect.Patch)
		}
		for _, record := range effect.Records {
			m.setRecordLocked(record)
		}
	}
	if err := m.dropHistoryLocked(batch.KeepFrom); err != nil {
		return err
	}
	for _, id := range append([]StageID{e.stage.id, batch.stage.id}, batch.Expire...) {
		m.dropStageLocked(id)
	}
	m.state.Batch, m.state.Applied = e.id, e.index
	m.publishLocked()
	return nil
}

func (m *machine) commitPatchLocked(effect Effect) error {
	if len(effect.Patch) == 0 {
		return nil
	}
	txn := effect.Txn
	if txn == nil {
		current := m.files.graph.Snapshot()
		defer current.Release()
		txn = current.Begin()
		if err := txn.ApplyPatch(effect.Patch); err != nil {
			return err
		}
	}
	m.files.graph.Commit(txn)
	return nil
}

func (m *machine) setRecordLocked(record Record) {
	m.records.recent.Set(record.Key, record.Value)
	m.unsavedRecordBytes += record.size()
}

// Close may be called more than once.
func (m *machine) Close() error {
	m.proposal.Swap(nil).settle(errOutcomeUnknown(errors.New("the shard stopped")))
	m.discardPrebuild()
	defer m.lockAll()()
	if m.closed {
		return nil
	}
	m.closed = true
	m.replaceView(nil)
	return m.files.close()
}

func (m *machine) lockAll() (unlock func()) {
	m.inUse.Lock()
	m.saving.Lock()
	m.mu.Lock()
	return func() {
		m.mu.Unlock()
		m.saving.Unlock()
		m.inUse.Unlock()
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
