package raftstore

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/lni/dragonboat/v4/statemachine"

	"github.com/onticdb/ontic/internal/damage"
)

// A machine is a shard's on-disk state machine. An error from any of its methods would end the process,
// so broken storage fails its files instead (failure.go).
//
// Locks are taken in the order of the fields.
type machine struct {
	node  *Node
	shard uint64
	dir   string
	// receiving is held while a new copy of the files is made.
	receiving sync.Mutex
	// updating is held while entries are applied, so that an export can come between two.
	updating sync.Mutex
	missed   *missedEntries // guarded by updating; nil but during a repair
	// inUse is held for reading by compactions and local loads, and for writing to close the files.
	inUse sync.RWMutex
	// saving admits one checkpoint at a time.
	saving sync.Mutex

	// mu guards the fields below. Dragonboat never runs Update and RecoverFromSnapshot at once, a repair
	// excludes both, and nothing else changes files or state; so those three read both freely.
	mu                 sync.Mutex
	files              *replicaFiles
	state              state
	records            Records
	published          *layer // the latest view's recent records, or nil if a checkpoint has since set them aside
	journal            journal
	unsavedRecordBytes int
	unsavedStagedBytes int // of staged records, which are counted apart so that they hold back no small write
	droppedStages      []stagedFile
	savedIndex         uint64
	compacted          bool // since the last checkpoint
	closed             bool

	serving      atomic.Pointer[replicaFiles] // files, once they are up to date
	view         atomic.Pointer[View]
	proposal     atomic.Pointer[proposal]
	logBytes     atomic.Int64 // applied since the log was last trimmed
	applying     atomic.Bool
	updates      atomic.Uint64
	longJournals atomic.Int64 // the callers of KeepJournal that have not let go
	prebuild     atomic.Pointer[prebuild]
	prebuilt     atomic.Uint64
	openStages   sync.Map      // StageID to nothing: those that this replica is writing
	asleep       atomic.Bool   // the checkpoint loop has no timer
	active       chan struct{} // signalled when there is something new to save
	due          chan struct{} // signalled when a checkpoint is due
	saved        chan struct{} // signalled after a checkpoint
}

// newMachine returns a machine that is out of service if its files could not be opened.
func (n *Node) newMachine(shard uint64, f *replicaFiles, saved state, openErr error) *machine {
	m := &machine{
		node: n, shard: shard, dir: n.dir.shardPath(shard),
		active: make(chan struct{}, 1), due: make(chan struct{}, 1), saved: make(chan struct{}, 1),
	}
	if openErr != nil {
		m.files = &replicaFiles{node: n, dir: m.dir}
		_ = m.files.fail(openErr) // Every use of the machine returns it.
	} else {
		m.installLocked(f, saved)
	}
	m.serving.Store(m.files)
	if saved.Applied > 0 {
		m.logBytes.Store(idleTrimBytes) // The log's size is unknown, so it is trimmed once.
	}
	return m
}

func (m *machine) installLocked(f *replicaFiles, saved state) {
	m.files, m.state, m.savedIndex = f, saved, saved.Applied
	m.records = Records{recent: newLayer(), saved: &generation{files: f}}
	if f.keys.incomplete.Load() {
		go (&storedCheckpoint{files: f, state: saved, records: m.records.saved}).finishOpening()
	}
	m.journal.forget()
	m.unsavedRecordBytes, m.unsavedStagedBytes, m.droppedStages, m.compacted = 0, 0, nil, false
	m.publishLocked()
}

// Open tells Dragonboat where to replay from. The files are open already. If the log no longer reaches
// back to them, Dragonboat would panic, so the replica fails and claims to be where the log begins.
func (m *machine) Open(<-chan struct{}) (uint64, error) {
	m.mu.Lock()
	f, applied := m.files, m.state.Applied
	m.mu.Unlock()
	if trimmed := m.node.trimmedUpTo(m.shard); trimmed > applied {
		_ = f.fail(damage.New(f.statePath, "it is older than the start of the log")) // Every use of the machine returns it.
		return trimmed, nil
	}
	return applied, nil
}

// Lookup answers nothing: readers pass a barrier and then take a view.
func (*machine) Lookup(any) (any, error) { return struct{}{}, nil }

func (m *machine) Update(entries []statemachine.Entry) ([]statemachine.Entry, error) {
	m.updating.Lock()
	defer m.updating.Unlock()
	defer m.beginWork()()
	if m.files.failure() == nil {
		m.applyAll(entries)
	}
	if err := m.files.failure(); err != nil {
		m.missed.add(entries)
		m.proposal.Swap(nil).resolve(errOutcomeUnknown(err))
	}
	return entries, nil
}

// applyAll stops at an entry that cannot be applied, which fails the files.
func (m *machine) applyAll(entries []statemachine.Entry) {
	m.files.graph.Recheck()
	err := m.files.guard(func() (err error) {
		for i, entry := range entries {
			m.logBytes.Add(int64(len(entry.Cmd)))
			if entries[i].Result.Value, err = m.apply(entry.Index, entry.Cmd); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.Applied = entries[len(entries)-1].Index
	signal(m.active)
	if m.checkpointDueLocked() {
		signal(m.due)
	}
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
	m.receiving.Lock()
	defer m.receiving.Unlock()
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
