package dict

import (
	"encoding/binary"
	"math/bits"
	"runtime"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/internal/slab"
)

const (
	minSlabSize = 4 << 10
	maxSlabSize = 4 << 20
)

// A Builder numbers distinct keys from 0 and keeps their entries in memory. Once nothing is being
// added, it is safe for concurrent use.
type Builder struct {
	*encoder
	slabs  [][]byte // entries, each after its uvarint length
	bytes  int64    // of the slabs
	places []uint64 // slab<<32 | offset
	hashes []uint64
	slots  []uint64 // high half of the hash | index+1, with linear probing
	shift  int
	entry  []byte
	sent   sentCounts
}

// NewBuilder returns an empty builder.
func NewBuilder() *Builder { return newEncoder().builder() }

func (e *encoder) builder() *Builder {
	b := &Builder{encoder: e, sent: sentCounts{table: e.table != nil, prefixes: len(e.prefixEnds)}}
	b.resize(64)
	return b
}

// Next returns an empty builder whose increments continue this one's, all of which must have been given out.
func (b *Builder) Next() *Builder { return b.builder() }

// Len returns the number of keys.
func (b *Builder) Len() int { return len(b.places) }

// TextBytes returns the memory that the keys' text takes, without the tables that find it.
func (b *Builder) TextBytes() int64 { return b.bytes + 2*int64(len(b.prefixes)) }

// Hash returns the Hash of the key at an index.
func (b *Builder) Hash(index int) uint64 { return b.hashes[index] }

// AppendKey appends the key at an index to dst.
func (b *Builder) AppendKey(dst []byte, index int) []byte { return b.appendKey(dst, b.entryAt(index)) }

// Find returns the index of a key.
func (b *Builder) Find(key string, hash uint64) (index int, ok bool) {
	for i := hash >> b.shift; b.slots[i] != 0; i = (i + 1) & uint64(len(b.slots)-1) {
		if slot := b.slots[i]; (slot^hash)>>32 == 0 && b.matches(b.entryAt(int(uint32(slot)-1)), key) {
			return int(uint32(slot) - 1), true
		}
	}
	return 0, false
}

// Prefetch reads the memory in which some keys will be looked for. No branch depends on one read alone, so the
// processor waits for their cache misses all at once. It takes the keys' hashes, and as much scratch space.
func (b *Builder) Prefetch(hashes, scratch []uint64) {
	for i, hash := range hashes {
		scratch[i] = b.slots[hash>>b.shift] ^ hash>>32<<32
	}
	// Only a slot with the same half of the hash is followed.
	found := scratch[:0]
	for _, slot := range scratch[:len(hashes)] {
		if slot-1 < uint64(b.Len()) {
			found = append(found, slot-1)
		}
	}
	for i, index := range found {
		found[i] = b.places[index]
	}
	var sum byte
	for _, place := range found {
		sum += b.slabs[place>>32][uint32(place)]
	}
	runtime.KeepAlive(sum)
}

// Intern returns the index of a key, adding it if it is new.
func (b *Builder) Intern(key string, hash uint64) (index int, added bool) {
	if index, ok := b.Find(key, hash); ok {
		return index, false
	}
	b.entry = b.appendEntry(b.entry[:0], key)
	b.add(b.entry, hash)
	return b.Len() - 1, true
}

// AddEntry adds a key of the [IncrementReader] that gave the builder.
func (b *Builder) AddEntry(e Entry) { b.add(e.coded, Hash(e.Key)) }

func (b *Builder) add(entry []byte, hash uint64) {
	last, need := len(b.slabs)-1, len(entry)+binary.MaxVarintLen32
	if last < 0 || cap(b.slabs[last])-len(b.slabs[last]) < need {
		size := min(minSlabSize<<min(len(b.slabs), 16), maxSlabSize)
		b.slabs = append(b.slabs, make([]byte, 0, max(size, need)))
		b.bytes += int64(max(size, need))
		last++
	}
	b.places = append(b.places, uint64(last)<<32|uint64(len(b.slabs[last])))
	b.slabs[last] = sized.Append(b.slabs[last], entry)
	b.hashes = append(b.hashes, hash)
	b.place(hash>>32<<32 | uint64(b.Len()))
	if b.Len()*3 > len(b.slots)*2 {
		b.resize(len(b.slots) * 2)
	}
}

func (b *Builder) entryAt(index int) []byte {
	place := b.places[index]
	entry, _ := sized.Cut(b.slabs[place>>32][uint32(place):])
	return entry
}

func (b *Builder) place(slot uint64) {
	i := slot >> b.shift
	for b.slots[i] != 0 {
		i = (i + 1) & uint64(len(b.slots)-1)
	}
	b.slots[i] = slot
}

func (b *Builder) resize(size int) {
	old := b.slots
	b.slots, b.shift = slab.NewTable[uint64](size), 65-bits.Len(uint(size))
	for _, slot := range old {
		if slot != 0 {
			b.place(slot)
		}
	}
}
