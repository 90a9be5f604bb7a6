package dict

import (
	"encoding/binary"
	"math/bits"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/memory/spill"
)

// MaxKeys is the most keys of a segment, for which firstSlot does not overflow.
const MaxKeys = 1<<33/3 - 1

// A SegmentWriter writes distinct keys in ascending order of their serial numbers, in bounded memory.
type SegmentWriter struct {
	file        *mapped.Writer
	encoder     *encoder
	size, count uint64
	next        uint64 // the serial that would continue the last extent
	entry, key  []byte

	offsets, extents, hashes, summaries *scratch.Buffer
}

// NewSegmentWriter returns a writer of a new file.
func NewSegmentWriter(file *mapped.Writer) *SegmentWriter { return newEncoder().segmentWriter(file) }

func (e *encoder) segmentWriter(file *mapped.Writer) *SegmentWriter {
	return &SegmentWriter{file: file, encoder: e, offsets: file.Buffer(), extents: file.Buffer(), hashes: file.Buffer(), summaries: file.Buffer()}
}

// Add appends a key.
func (w *SegmentWriter) Add(serial uint64, key string) {
	w.entry = w.encoder.appendEntry(w.entry[:0], key)
	w.addEntry(serial, w.entry, Hash(key))
}

// AddEntry appends a key of the [IncrementReader] that gave the writer.
func (w *SegmentWriter) AddEntry(serial uint64, e Entry) { w.addEntry(serial, e.coded, Hash(e.Key)) }

// WriteSegment writes the keys that keep accepts, each with its index plus base as serial number.
func (b *Builder) WriteSegment(file *mapped.Writer, base uint64, keep func(index int) bool) error {
	w := b.segmentWriter(file)
	for i := range b.Len() {
		if keep(i) {
			w.addEntry(base+uint64(i), b.entryAt(i), b.hashes[i])
		}
	}
	return w.Close()
}

func (w *SegmentWriter) addEntry(serial uint64, entry []byte, hash uint64) {
	if w.count == 0 || serial != w.next {
		w.extents.Append(spill.Bytes([]extent{{serial, w.count}}))
	}
	w.offsets.Append(spill.Bytes([]uint64{w.size})[:offsetSize])
	w.hashes.Append(spill.Bytes([]uint64{hash}))
	w.summaries.Append(spill.Bytes([]Summary{w.summaryOf(entry)}))
	w.file.Append(entry)
	w.size, w.next, w.count = w.size+uint64(len(entry)), serial+1, w.count+1
}

// Close writes the tables that follow the entries.
func (w *SegmentWriter) Close() error {
	if w.count > MaxKeys {
		return fault.New(fault.LimitExceeded, "one load can have up to %d new terms", MaxKeys)
	}
	w.file.EndSection()
	w.offsets.Each(w.file.Append)
	w.file.Section(spill.Bytes([]uint64{w.size}))
	w.extents.Each(w.file.Append)
	w.file.Section(spill.Bytes([]extent{{w.next, w.count}}))
	homes := w.count*3/2 + 1
	w.writeSlots(int(homes))
	w.file.Section(w.encoder.prefixes)
	w.file.Section(spill.Bytes(w.encoder.prefixEnds))
	w.file.Section(w.encoder.table)
	w.summaries.Each(w.file.Append)
	w.file.EndSection()
	w.file.Section(spill.Bytes([]uint64{homes}))
	return nil
}

// writeSlots fills the hash table one window at a time. What runs over the end of a window starts the
// next, and after the last it lengthens the table.
func (w *SegmentWriter) writeSlots(homes int) {
	const leastWindowBits, mostWindowsBits = 18, 10
	shift, indexBits := max(leastWindowBits, bits.Len(uint(homes))-mostWindowsBits), bits.Len64(w.count)
	windows := newBuckets(w.file.Pool(), homes>>shift+1)
	var index uint32
	w.hashes.Each(func(piece []byte) {
		for ; len(piece) > 0; piece = piece[8:] {
			hash := binary.LittleEndian.Uint64(piece)
			home := firstSlot(hash, homes)
			index++
			windows[home>>shift].Append(spill.Bytes([]uint32{uint32(home & (1<<shift - 1)), uint32(hash)<<indexBits | index}))
		}
	})
	var slots []uint32
	for i, window := range windows {
		size := min(1<<shift, homes-i<<shift)
		slots = append(slots, make([]uint32, max(size-len(slots), 0))...)
		window.Each(func(piece []byte) {
			for ; len(piece) > 0; piece = piece[8:] {
				at := int(binary.LittleEndian.Uint32(piece))
				for at < len(slots) && slots[at] != 0 {
					at++
				}
				if at == len(slots) {
					slots = append(slots, 0)
				}
				slots[at] = binary.LittleEndian.Uint32(piece[4:])
			}
		})
		w.file.Append(spill.Bytes(slots[:size]))
		slots = append(slots[:0], slots[size:]...)
	}
	w.file.Section(spill.Bytes(append(slots, 0)))
}

// newBuckets returns so many buffers, which together hold a few MiB in memory.
func newBuckets(pool *scratch.Pool, count int) []*scratch.Buffer {
	const together, least = 8 << 20, 16 << 10
	buckets := make([]*scratch.Buffer, count)
	for i := range buckets {
		buckets[i] = pool.Buffer(max(together/count, least))
	}
	return buckets
}
