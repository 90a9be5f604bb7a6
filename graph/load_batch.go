package graph

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/rdf"
)

const (
	// repeated marks a size that is instead the place, among the sizes, of an earlier term with the same key.
	repeated   = 1 << 31
	recentBits = 9
	// Once a load has more terms than the processor's cache holds, they are prefetched in groups.
	cachedTerms      = 1 << 17
	termsPerPrefetch = 512
)

// A batch carries the keys of some quads between a load's two goroutines. Most terms are subjects, predicates and
// classes that came just before, and those are neither copied nor looked up again.
type batch struct {
	keys    []byte
	sizes   []uint32 // for S, P, O and G of each quad
	recent  [1 << recentBits]recentKey
	removes bool
}

// A recentKey is where a key lies in keys, and its place among the sizes.
type recentKey struct{ start, size, place uint32 }

func (b *batch) add(key string) {
	if len(key) >= 8 {
		// A collision only costs the lookup, so a few bytes make a good enough hash.
		data := unsafe.Slice(unsafe.StringData(key), len(key))
		sample := binary.LittleEndian.Uint64(data[len(data)-8:]) ^ bits.RotateLeft64(binary.LittleEndian.Uint64(data[(len(data)-8)/2:]), 29)
		recent := &b.recent[(sample+uint64(len(key)))*0x9e3779b97f4a7c15>>(64-recentBits)]
		if int(recent.size) == len(key) && string(b.keys[recent.start:][:len(key)]) == key {
			b.sizes = append(b.sizes, repeated|recent.place)
			return
		}
		*recent = recentKey{uint32(len(b.keys)), uint32(len(key)), uint32(len(b.sizes))}
	}
	b.keys, b.sizes = append(b.keys, key...), append(b.sizes, uint32(len(key)))
}

func (b *batch) reset() {
	b.keys, b.sizes = b.keys[:0], b.sizes[:0]
	clear(b.recent[:])
}

// rowsOf numbers the terms of a batch.
func (t *loadTable) rowsOf(b *batch) []row {
	rows, keys := make([]row, len(b.sizes)/4), b.keys
	var hashes [termsPerPrefetch]uint64
	for from := 0; from < len(b.sizes); from += termsPerPrefetch {
		sizes := b.sizes[from:min(from+termsPerPrefetch, len(b.sizes))]
		ahead := t.prefetch(hashes[:0], keys, sizes)
		for i, size := range sizes {
			ref := &rows[(from+i)/4][i%4]
			if size >= repeated {
				*ref = rows[(size-repeated)/4][size%4]
			} else if size > 0 {
				*ref, keys, ahead = t.intern(rdf.Borrow(keys[:size]), ahead[0]), keys[size:], ahead[1:]
			}
		}
	}
	return rows
}

// prefetch appends the hashes of the next keys of a batch.
func (t *loadTable) prefetch(hashes []uint64, keys []byte, sizes []uint32) []uint64 {
	for _, size := range sizes {
		if size > 0 && size < repeated {
			hashes, keys = append(hashes, dict.Hash(rdf.Borrow(keys[:size]).Key())), keys[size:]
		}
	}
	if t.terms.Len() > cachedTerms {
		var scratch [termsPerPrefetch]uint64
		t.terms.Prefetch(hashes, scratch[:])
	}
	return hashes
}
