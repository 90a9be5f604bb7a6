package graph

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/spill"
)

// Bounds on Store.Unsaved.
const (
	// CheckpointAt is where a checkpoint is due.
	CheckpointAt = 1 << 16
	// UnsavedCap is where writers should wait for one.
	UnsavedCap = 8 * CheckpointAt
)

// A Store publishes the snapshots of one dataset and keeps their files. It has no log and stores no
// manifest: its caller keeps both, and replays the commits since the last checkpoint.
type Store struct {
	dir *mapped.Dir

	// reading guards current only while it is swapped or pinned, so readers never wait for work.
	reading sync.Mutex
	current *state

	// writing orders all changes of current, and guards the fields below.
	writing   sync.Mutex
	journal   *journal // the commits since the holder of bulkSlot asked for them
	durable   *fileSet // the files that the stored manifest names
	collected termCollection
	closed    bool

	savedChangeCount atomic.Int64
	bulkSlot         *semaphore.Weighted // held while a load is prepared or terms are collected
	compacting       sync.Mutex
	retaining        sync.Mutex // held by Retain, during which no term may be dropped
}

// Open opens the store that a manifest describes, or an empty one if that is nil. It verifies the
// small files, and deletes the data files that the manifest does not name.
func Open(dir string, manifest []byte) (*Store, error) { return OpenWith(dir, manifest, Options{}) }

// Options connect a store to its owner's handling of faults. Each may be nil.
type Options struct {
	// OnDamage is told when a read meets a damaged block, and returns the error with which that read panics.
	OnDamage func(error) error
	Hook     damage.Hook
	// Reserve is asked as large files and temporary ones grow, and fails if the disk has no room for so many more bytes.
	Reserve func(bytes int64) error
}

// OpenWith is [Open] with options.
func OpenWith(dir string, manifest []byte, options Options) (*Store, error) {
	m, err := parseManifest(manifest)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files := mapped.NewDir(&spill.Space{Dir: dir, Reserve: options.Reserve}, options.Hook, options.OnDamage)
	st, err := m.open(files)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: files, current: st, durable: st.files, collected: m.Collected, bulkSlot: semaphore.NewWeighted(1)}
	s.durable.retain()
	if err := removeUnnamed(dir, m.files()); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// removeUnnamed deletes the data files in dir that are not among named.
func removeUnnamed(dir string, named []string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if (extension == layerExtension || extension == segmentExtension) && !slices.Contains(named, entry.Name()) {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close leaves the files of the last finished checkpoint on disk. Snapshots stay valid until they
// are released, and new ones are empty.
func (s *Store) Close() {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.closed {
		return
	}
	s.durable.keep()
	s.durable.release()
	s.publishLocked(newState())
	s.closed = true
}

// Snapshot returns the current state, whose files stay mapped until its Release.
func (s *Store) Snapshot() *Snapshot {
	s.reading.Lock()
	snapshot := &Snapshot{state: s.current}
	snapshot.files.retain()
	s.reading.Unlock()
	snapshot.pin.Store(snapshot.files)
	return snapshot
}

// Commit publishes a transaction that began on the store's current quads. That takes constant time
// unless the store has reorganised them since; then the transaction is repeated term by term.
func (s *Store) Commit(t *Txn) {
	if t.loaded != nil {
		panic("graph: a load is committed by Prepared.Commit")
	}
	if t.view.filter != nil || t.view.tracker != nil {
		panic("graph: a transaction on a filtered or tracked snapshot cannot be committed")
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if t.base != s.current {
		patch := t.AppendPatch(nil)
		t = (&Snapshot{state: s.current}).Begin()
		if err := t.ApplyPatch(patch); err != nil {
			panic(fmt.Sprintf("graph: a patch does not read back: %v", err))
		}
	}
	if s.journal != nil {
		s.journal.append(&t.journal)
	}
	s.swapLocked(t.Snapshot().state)
}

// Unsaved measures, in quads, the changes that the last finished checkpoint lacks.
func (s *Store) Unsaved() int {
	s.reading.Lock()
	defer s.reading.Unlock()
	return s.current.changeCount - int(s.savedChangeCount.Load())
}

// change publishes an edited copy of the current state, which may use other files.
func (s *Store) change(edit func(next *state)) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.changeLocked(edit)
}

func (s *Store) changeLocked(edit func(next *state)) {
	next := *s.current
	edit(&next)
	if !s.closed {
		s.publishLocked(&next)
	}
}

func (s *Store) publishLocked(next *state) {
	old := s.current.files
	next.files = newFileSet(next)
	s.swapLocked(next)
	old.release()
}

func (s *Store) swapLocked(next *state) {
	s.reading.Lock()
	s.current = next
	s.reading.Unlock()
}

// startJournal is change, but returns the new state and records the commits that follow it.
func (s *Store) startJournal(edit func(next *state)) *Snapshot {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.changeLocked(edit)
	s.journal = &journal{}
	return s.Snapshot()
}

// stopJournal is change for an edit that sees the recorded commits.
func (s *Store) stopJournal(edit func(next *state, since *journal)) {
	s.change(func(next *state) {
		edit(next, s.journal)
		s.journal = nil
	})
}

// putLargestFirst orders layers and segments so that most reads end at the first.
func (st *state) putLargestFirst() {
	st.layers = slices.SortedStableFunc(slices.Values(st.layers), func(a, b signedLayer) int {
		return cmp.Compare(b.size(), a.size())
	})
	st.terms.segments = slices.SortedStableFunc(slices.Values(st.terms.segments), func(a, b *dict.Segment) int {
		return cmp.Compare(b.File().Size(), a.File().Size())
	})
}
