package run

import (
	"encoding/binary"
	"math/bits"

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
	for c := range w.columns {
		values := w.columns[c][:rows]
		var p packing
		p.encode(values)
		binary.LittleEndian.PutUint16(block[4*c:], uint16(len(block)))
		block[4*c+2], block[4*c+3] = byte(p.width), byte(p.selectorBits)
		for _, base := range p.bases[:1<<p.selectorBits] {
			block = binary.LittleEndian.AppendUint64(block, base)
		}
		block = appendCodes(block, values, p.width)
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

// encode chooses the packing and replaces the values by their codes.
func (p *packing) encode(values []uint64) {
	least, most := values[0], values[0]
	for _, v := range values {
		least, most = min(least, v), max(most, v)
	}
	if least>>clusterShift != most>>clusterShift && p.encodeClusters(values) {
		return
	}
	p.bases[0], p.selectorBits, p.width = least, 0, bits.Len64(most-least)
	if p.width > maxPackedWidth {
		p.width = 64
	}
	for i := range values {
		values[i] -= least
	}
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

func appendCodes(dst []byte, codes []uint64, width int) []byte {
	if width == 0 {
		return dst
	}
	var word uint64
	used := 0
	for _, code := range codes {
		word |= code << used
		if used += width; used >= 64 {
			dst = binary.LittleEndian.AppendUint64(dst, word)
			used -= 64
			word = code >> (width - used)
		}
	}
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+(used+7)/8]
}
