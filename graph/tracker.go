package graph

import (
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph/internal/mapped"
)

// A Tracker records what is read through some snapshots, and through all that is derived from them.
// Work that ran on such a snapshot would come to the same result on a later one, unless a quad has
// changed that its [ReadSet] covers. It is safe for concurrent use.
//
// The zero Tracker keeps everything in memory. One from [NewTracker] is bounded.
type Tracker struct {
	current atomic.Pointer[ReadSet]

	// dir takes what transactions pack, and memory is that of the process. Both are zero if there is no bound.
	dir    *mapped.Dir
	memory int64
	mu     sync.Mutex
	files  map[*mapped.File]bool
}

// NewTracker returns a tracker for a store's snapshot, in a process with so many bytes of memory. Large
// transactions on it go to temporary files, and can be read until Close.
func NewTracker(s *Snapshot, memory int64) *Tracker {
	return &Tracker{dir: mapped.NewTemporaryDir(s.space), memory: memory}
}

// NewReadSet returns a set that takes at most about an eighth of the tracker's memory.
func (t *Tracker) NewReadSet() *ReadSet {
	const entryBytes = 64
	return &ReadSet{most: int(t.memory / 8 / entryBytes / readShards)}
}

// own keeps a file until Close.
func (t *Tracker) own(file *mapped.File) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.files == nil {
		t.files = map[*mapped.File]bool{}
	}
	t.files[file] = true
}

// free releases a file early.
func (t *Tracker) free(file *mapped.File) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.files[file] {
		delete(t.files, file)
		file.Release()
	}
}

// Close deletes the temporary files.
func (t *Tracker) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for file := range t.files {
		file.Release()
	}
	t.files = nil
}

// Into has the reads from now on recorded in a set, or with nil in none. It returns the former set.
func (t *Tracker) Into(set *ReadSet) *ReadSet { return t.current.Swap(set) }

// Tracked returns the snapshot with a tracker, in constant time. A transaction that is begun on it
// cannot be committed: its changes are to be repeated on the store's own state.
func (s *Snapshot) Tracked(tracker *Tracker) *Snapshot {
	tracked := *s.state
	tracked.tracker = tracker
	return &Snapshot{state: &tracked, filter: s.filter, overlaid: s.overlaid, queryGraph: s.queryGraph}
}

// ReadSet returns the set that takes the reads just now, or nil. Whoever keeps what was read from a
// snapshot, to use it again, must do so only while this stays the same.
func (st *state) ReadSet() *ReadSet {
	if st.tracker == nil {
		return nil
	}
	return st.tracker.current.Load()
}
