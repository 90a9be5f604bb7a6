package dict

import (
	"encoding/binary"
	"math/bits"

	"github.com/onticdb/ontic/graph/internal/mapped"
)

// A SegmentWriter writes distinct keys in ascending order of their serial numbers.
type SegmentWriter struct {
	file     *mapped.Writer
	encoder  *encoder
	size     uint64
	offsets  []byte
	extents  []extent
	next     uint64 // the serial that would continue the last extent
	hashes   []uint64
	initials []byte
	entry    []byte
}

// NewSegmentWriter returns a writer of a new file.
func NewSegmentWriter(file *mapped.Writer) *SegmentWriter {
	w := &SegmentWriter{file: file, encoder: &encoder{}}
	w.encoder.init()
	return w
}

// Add appends a key.
func (w *SegmentWriter) Add(serial uint64, key string) {
	w.entry = w.encoder.appendEntry(w.entry[:0], key)
	w.addEntry(serial, w.entry, Hash(key))
}

// WriteSegment writes the keys that keep accepts, each with its index plus base as serial number.
func (b *Builder) WriteSegment(file *mapped.Writer, base uint64, keep func(index int) bool) {
	w := &SegmentWriter{
		file:     file,
		encoder:  &b.encoder,
		offsets:  make([]byte, 0, (b.Len()+4)*offsetSize),
		hashes:   make([]uint64, 0, b.Len()),
		initials: make([]byte, 0, b.Len()),
	}
	for i := range b.Len() {
		if keep(i) {
			w.addEntry(base+uint64(i), b.entryAt(i), b.hashes[i])
		}
	}
	w.Close()
}

func (w *SegmentWriter) addEntry(serial uint64, entry []byte, hash uint64) {
	if len(w.extents) == 0 || serial != w.next {
		w.extents = append(w.extents, extent{serial, uint64(len(w.hashes))})
	}
	w.offsets = binary.LittleEndian.AppendUint64(w.offsets, w.size)[:len(w.offsets)+offsetSize]
	w.file.Append(entry)
	w.initials = append(w.initials, w.encoder.initialOf(entry))
	w.size, w.next, w.hashes = w.size+uint64(len(entry)), serial+1, append(w.hashes, hash)
}

// Close writes the tables that follow the entries.
func (w *SegmentWriter) Close() {
	slots, indexBits := make([]uint32, len(w.hashes)*3/2+1), bits.Len(uint(len(w.hashes)))
	for index, hash := range w.hashes {
		i := firstSlot(hash, len(slots))
		for slots[i] != 0 {
			i = nextSlot(i, len(slots))
		}
		slots[i] = uint32(hash)<<indexBits | uint32(index+1)
	}
	w.file.EndSection()
	w.file.Section(binary.LittleEndian.AppendUint64(w.offsets, w.size))
	w.file.Section(mapped.Bytes(append(w.extents, extent{w.next, uint64(len(w.hashes))})))
	w.file.Section(mapped.Bytes(slots))
	w.file.Section(w.encoder.prefixes)
	w.file.Section(mapped.Bytes(w.encoder.prefixEnds))
	w.file.Section(w.encoder.table)
	w.file.Section(w.initials)
}
