package run

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	blockShift = 7
	blockRows  = 1 << blockShift
	headerSize = 16

	// A code is read with one 8-byte load at a byte boundary, so it has at most 57 bits, or all 64.
	maxPackedWidth = 57
	// Values that agree above clusterShift share a base.
	clusterShift = 40
	maxBases     = 16

	heldIndexBytes = 4 << 20
)

// A Writer encodes keys, given in order, as a run. Equal keys may repeat.
type Writer struct {
	emit    func([]byte)
	columns [4][blockRows]uint64
	rows    int
	block   []byte
	size    uint64
	// The index of the blocks follows them, and so waits.
	firsts, offsets *scratch.Buffer
}

// NewWriter returns a writer that passes the run's bytes to emit, which must not keep them.
func NewWriter(emit func([]byte), pool *scratch.Pool) *Writer {
	return &Writer{emit: emit, firsts: pool.Buffer(heldIndexBytes), offsets: pool.Buffer(heldIndexBytes)}
}

// Add appends a key.
func (w *Writer) Add(key Key) {
	i := w.rows & (blockRows - 1)
	w.columns[0][i], w.columns[1][i], w.columns[2][i], w.columns[3][i] = key[0], key[1], key[2], key[3]
	w.rows++
	if i == blockRows-1 {
		w.flushBlock(blockRows)
	}
}

// Room returns the space that is left in each column of the current block. To add many keys, fill its start and call Advance.
func (w *Writer) Room() (columns [4][]uint64) {
	for c := range columns {
		columns[c] = w.columns[c][w.rows&(blockRows-1):]
	}
	return columns
}

// Advance appends the first keys of Room, of which there must be at least one.
func (w *Writer) Advance(rows int) {
	w.rows += rows
	if w.rows&(blockRows-1) == 0 {
		w.flushBlock(blockRows)
	}
}

// Close finishes the run. A run without keys has no bytes.
func (w *Writer) Close() {
	if w.rows == 0 {
		return
	}
	if rest := w.rows & (blockRows - 1); rest > 0 {
		w.flushBlock(rest)
	}
	w.emit(make([]byte, 8+(-w.size&7))) // the last code's load reads past its block
	w.firsts.Each(w.emit)
	w.offsets.Each(w.emit)
	w.emit(binary.LittleEndian.AppendUint64(nil, uint64(w.rows)))
}

func (w *Writer) flushBlock(rows int) {
	w.firsts.Append(spill.Bytes([]uint64{w.columns[0][0], w.columns[1][0], w.columns[2][0], w.columns[3][0]}))
	w.offsets.Append(spill.Bytes([]uint64{w.size}))
	block := w.block[:0]
	block = append(block, make([]byte, headerSize)...)
	isSorted := true // A column is if all before it are constant.
	for c := range w.columns {
		values := w.columns[c][:rows]
		var p packing
		offset := p.encode(values, isSorted)
		isSorted = isSorted && p.width == 0
		binary.LittleEndian.PutUint16(block[4*c:], uint16(len(block)))
		block[4*c+2], block[4*c+3] = byte(p.width), byte(p.selectorBits)
		for _, base := range p.bases[:1<<p.selectorBits] {
			block = binary.LittleEndian.AppendUint64(block, base)
		}
		block = appendCodes(block, values, offset, p.width)
	}
	w.emit(block)
	w.block, w.size = block, w.size+uint64(len(block))
}

// A packing is how one column of one block is encoded.
type packing struct {
	bases        [maxBases]uint64
	selectorBits int
	width        int
}

// encode chooses the packing, and makes each value its code plus an offset.
func (p *packing) encode(values []uint64, isSorted bool) (offset uint64) {
	least, most := values[0], values[len(values)-1]
	if !isSorted {
		least, most = extremes(values)
	}
	if least>>clusterShift != most>>clusterShift && p.encodeClusters(values) {
		return 0
	}
	p.bases[0], p.selectorBits, p.width = least, 0, bits.Len64(most-least)
	if p.width > maxPackedWidth {
		p.width = 64
	}
	return least
}

// extremes takes four values a step, so that most comparisons do not wait for the one before.
func extremes(values []uint64) (least, most uint64) {
	least, most = values[0], values[0]
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d := values[0], values[1], values[2], values[3]
		least, most = min(least, min(min(a, b), min(c, d))), max(most, max(max(a, b), max(c, d)))
	}
	for _, v := range values {
		least, most = min(least, v), max(most, v)
	}
	return least, most
}

// encodeClusters gives each cluster a base, unless there are too many.
func (p *packing) encodeClusters(values []uint64) bool {
	var selectors [blockRows]uint8
	count := 0
	for i, v := range values {
		c := 0
		for c < count && (p.bases[c]^v)>>clusterShift != 0 {
			c++
		}
		if c == count {
			if count == maxBases {
				return false
			}
			p.bases[c] = v
			count++
		}
		p.bases[c], selectors[i] = min(p.bases[c], v), uint8(c)
	}
	p.selectorBits = bits.Len(uint(count - 1))
	var all uint64
	for i, v := range values {
		values[i] = (v-p.bases[selectors[i]])<<p.selectorBits | uint64(selectors[i])
		all |= values[i]
	}
	p.width = bits.Len64(all)
	return true
}

// appendCodes appends each value less an offset.
func appendCodes(dst []byte, values []uint64, offset uint64, width int) []byte {
	switch width {
	case 0:
		return dst
	case 64:
		for _, v := range values {
			dst = binary.LittleEndian.AppendUint64(dst, v-offset)
		}
		return dst
	}
	// Each step stores a whole word and moves on by its full bytes, since a branch on that would be mispredicted.
	size := (len(values)*width + 7) / 8
	dst = slices.Grow(dst, size+8)
	out := dst[len(dst) : len(dst)+size+8]
	var word uint64
	var at, used uint
	put := func(code uint64, width uint) {
		word |= code << (used & 7)
		binary.LittleEndian.PutUint64(out[at:], word)
		used += width
		word = word >> (used >> 3 * 4 & 63) >> (used >> 3 * 4 & 63) // Two shifts can make one of 64.
		at, used = at+used>>3, used&7
	}
	for w := uint(width); 2*w <= maxPackedWidth && len(values) >= 2; values = values[2:] {
		put((values[0]-offset)|(values[1]-offset)<<(w&63), 2*w)
	}
	for _, v := range values {
		put(v-offset, uint(width))
	}
	return dst[:len(dst)+size]
}
