package raftstore

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/lni/dragonboat/v4/statemachine"
	"golang.org/x/sync/semaphore"
)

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
	files              *replicaFiles
	state              state
	records            Records
	journal            journal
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

func (m *machine) installLocked(f *replicaFiles, saved state) {
	m.files, m.state, m.savedIndex = f, saved, saved.Applied
	m.records = Records{recent: newLayer(), saved: &generation{db: f.db, path: f.db.Path()}}
	m.journal.forget()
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

// beginWork marks the replica as applying entries, so that a progressWatch does not take it for
// stalled.
func (m *machine) beginWork() (end func()) {
	m.applying.Store(true)
	return func() {
		m.updates.Add(1)
		m.applying.Store(false)
	}
}

// Close may be called more than once.
func (m *machine) Close() error {
	m.proposal.Swap(nil).resolve(errOutcomeUnknown(errors.New("the shard stopped")))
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
