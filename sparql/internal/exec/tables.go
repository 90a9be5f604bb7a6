package exec

import (
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/internal/schedule"
)

// sharedTables are the tables of a program, which all its goroutines may read once they are finished. Whoever needs
// a direct table that is not finished builds its own, from spare memory. A hash table is built once.
type sharedTables struct {
	// spareBytes is what is left of [Options.SpareBytes].
	spareBytes atomic.Int64
	// inParallel is set once some scan runs in pieces.
	inParallel atomic.Bool
	direct     sync.Map // *directTable by directKey
	hashed     sync.Map // *sharedHash by hashKey
}

// A sharedHash is a hash table that one goroutine builds and the others wait for, since a copy for each could
// exhaust a budget that the query fits in alone.
type sharedHash struct {
	done  chan struct{}
	table *hashTable // nil if building failed
}

// hashOnce returns the table for a key, which it has build make unless another goroutine does.
func (rt *runtime) hashOnce(key hashKey, build func() (*hashTable, error)) (*hashTable, error) {
	stored, begun := rt.tables.hashed.LoadOrStore(key, &sharedHash{done: make(chan struct{})})
	shared, _ := stored.(*sharedHash)
	if !begun {
		defer close(shared.done)
		t, err := build()
		if err == nil {
			shared.table = t
		}
		return t, err
	}
	select {
	case <-shared.done:
	default:
		schedule.Pause(rt.ctx)
		<-shared.done // The builder ends with the query, at the latest.
	}
	if err := rt.check(); err != nil || shared.table != nil {
		return shared.table, err
	}
	return build()
}

// canSpare reports whether memory may be spent on speed alone, and counts it as spent.
func (rt *runtime) canSpare(bytes int) bool {
	if rt.tables.spareBytes.Add(-int64(bytes)) >= 0 && rt.env.Fits(bytes) {
		return true
	}
	rt.tables.spareBytes.Add(int64(bytes))
	return false
}

// directTable returns nil if there is no finished one.
func (t *sharedTables) directTable(key directKey) *directTable {
	stored, _ := t.direct.Load(key)
	table, _ := stored.(*directTable)
	return table
}
