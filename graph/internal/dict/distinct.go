package dict

import (
	"encoding/binary"
	"math/bits"

	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/memory/scratch"
)

const (
	// A bucket of this size is worked through in the processor's cache.
	bucketBytes   = 2 << 20
	maxBucketBits = 11
)

// A Partition finds the distinct keys among more than fit in memory. It spreads them by their hashes over
// buckets on disk, so that equal keys meet in one, and each is small.
type Partition struct {
	reader  *IncrementReader
	buckets []*scratch.Buffer // of hash uint64, position uvarint and sized entry
	bits    int
	count   uint64
	record  []byte
}

// Partition returns a partition for entries of the reader, which take about so many bytes in a builder.
func (r *IncrementReader) Partition(pool *scratch.Pool, bytes int64) *Partition {
	n := min(bits.Len64(uint64(bytes/bucketBytes)), maxBucketBits)
	return &Partition{reader: r, buckets: newBuckets(pool, 1<<n), bits: n}
}

// Add adds a key at the next position, counting from 0.
func (p *Partition) Add(e Entry) {
	hash := Hash(e.Key)
	p.record = sized.Append(binary.AppendUvarint(binary.LittleEndian.AppendUint64(p.record[:0], hash), p.count), e.coded)
	// A segment's table is in the order of these bits too, so looking up a bucket's keys reads one stretch of it.
	p.buckets[hash>>(64-p.bits)].Append(p.record)
	p.count++
}

// Buckets returns the number of buckets.
func (p *Partition) Buckets() int { return len(p.buckets) }

// EachDistinct visits each key of a bucket once, with its first position. Different buckets can be visited at once.
func (p *Partition) EachDistinct(bucket int, visit func(position uint64, key string, hash uint64)) {
	seen := p.reader.Builder()
	var key []byte
	p.buckets[bucket].Each(func(piece []byte) {
		for len(piece) > 0 {
			hash := binary.LittleEndian.Uint64(piece)
			position, width := binary.Uvarint(piece[8:])
			var entry []byte
			entry, piece = sized.Cut(piece[8+width:])
			key = seen.appendKey(key[:0], entry)
			rest := bits.RotateLeft64(hash, p.bits) // The first bits are the same throughout the bucket.
			if _, known := seen.Find(stringOf(key), rest); !known {
				seen.add(entry, rest)
				visit(position, stringOf(key), hash)
			}
		}
	})
}
