package raftstore

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

const (
	firstFilterWords = 256
	// With this many keys in a word, a level takes about one absent key in 200 for present.
	keysPerWord = 4
)

// A keyFilter is a Bloom filter of the keys that a database has had since it was opened. Most writes ask
// for records that do not exist, such as that of a new idempotency key, and it spares them the search.
// It leaves out the history's keys, which come and go without end.
//
// It is safe for concurrent use. The zero value is empty.
type keyFilter struct {
	// incomplete says that some keys are yet to be added, so that any may be held.
	incomplete atomic.Bool
	adding     sync.Mutex
	// levels grow in size, and keys are added to the last. A key sets four bits of one word.
	levels atomic.Pointer[[][]atomic.Uint64]
	room   int // in the last level
}

func isFiltered(key string) bool { return key != "" && key[0] != 0 }

func filterBits(level []atomic.Uint64, hash uint64) (word *atomic.Uint64, bits uint64) {
	return &level[hash>>24&uint64(len(level)-1)], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// mayHold is false only for a key that has never been added. It takes the key's xxhash.
func (f *keyFilter) mayHold(hash uint64) bool { return f.incomplete.Load() || f.matches(hash) }

func (f *keyFilter) matches(hash uint64) bool {
	levels := f.levels.Load()
	return levels != nil && slices.ContainsFunc(*levels, func(level []atomic.Uint64) bool {
		word, bits := filterBits(level, hash)
		return word.Load()&bits == bits
	})
}

func (f *keyFilter) add(key []byte) {
	hash := xxhash.Sum64(key)
	if !isFiltered(string(key[:min(len(key), 1)])) || f.matches(hash) {
		return
	}
	f.adding.Lock()
	defer f.adding.Unlock()
	var levels [][]atomic.Uint64
	if known := f.levels.Load(); known != nil {
		levels = *known
	}
	if f.room == 0 {
		words := firstFilterWords << (2 * len(levels))
		grown := append(slices.Clip(levels), make([]atomic.Uint64, words))
		f.levels.Store(&grown)
		levels, f.room = grown, words*keysPerWord
	}
	word, bits := filterBits(levels[len(levels)-1], hash)
	word.Or(bits)
	f.room--
}
