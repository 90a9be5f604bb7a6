package exec

import (
	"sync"
	"sync/atomic"
)

// sharedTables are the finished tables of a program, which all its goroutines may read. Whoever needs one that is
// not finished builds its own, so none waits for another.
type sharedTables struct {
	// spareBytes is what is left of [Options.SpareBytes].
	spareBytes atomic.Int64
	// inParallel is set once some scan runs in pieces.
	inParallel atomic.Bool
	direct     sync.Map // *directTable by directKey
	hashed     sync.Map // *hashTable by hashKey
}

// canSpare reports whether memory may be spent on speed alone, and counts it as spent.
func (rt *runtime) canSpare(bytes int) bool {
	if rt.tables.spareBytes.Add(-int64(bytes)) >= 0 {
		return true
	}
	rt.tables.spareBytes.Add(int64(bytes))
	return false
}

func loadTable[T any, K comparable](tables *sync.Map, key K) *T {
	stored, _ := tables.Load(key)
	table, _ := stored.(*T)
	return table
}
