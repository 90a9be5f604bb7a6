package run

import (
	"encoding/binary"
	"math"
	"sort"

	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/memory/spill"
)

// A Run is a sorted sequence of keys. The zero Run is empty.
type Run struct {
	blocks mapped.Section
	// The index has the first key and the offset of each block. It is read through first and bounds.
	firstTable, offsetTable mapped.Section
	firsts                  []Key
	offsets                 []uint64
	end                     int // of the blocks
	rows                    int
}

const keySize = 32

// Open returns the run that a Writer encoded as a section, which must be 8-byte aligned.
func Open(section mapped.Section) Run {
	if len(section.Data) == 0 {
		return Run{}
	}
	end := len(section.Data) - 8
	rows := int(binary.LittleEndian.Uint64(section.Copy(end, end+8)))
	blocks := (rows + blockRows - 1) / blockRows
	offsetsAt := end - 8*blocks
	firstsAt := offsetsAt - keySize*blocks
	r := Run{blocks: section, firstTable: section.Table(firstsAt, offsetsAt), offsetTable: section.Table(offsetsAt, end), end: firstsAt, rows: rows}
	r.firsts, r.offsets = spill.Words[Key](r.firstTable.Data), spill.Words[uint64](r.offsetTable.Data)
	return r
}

func (r *Run) first(block int) *Key {
	r.firstTable.Check(keySize*block, keySize*block+keySize)
	return &r.firsts[block]
}

func (r *Run) bounds(block int) (from, to int) {
	r.offsetTable.Check(8*block, min(8*block+16, len(r.offsetTable.Data)))
	if block+1 == len(r.offsets) {
		return int(r.offsets[block]), r.end
	}
	return int(r.offsets[block]), int(r.offsets[block+1])
}

// firstFrom returns the first of the blocks [from, to) that does not start below key, or to.
func (r *Run) firstFrom(from, to int, key *Key) int {
	for from < to {
		if mid := int(uint(from+to) >> 1); r.first(mid).Less(key) {
			from = mid + 1
		} else {
			to = mid
		}
	}
	return from
}

// Len returns the number of keys.
func (r *Run) Len() int { return r.rows }

// A Reader reads a run by position. It remembers its last block, so nearby reads are cheapest.
type Reader struct {
	run   *Run
	block int
	data  []byte // from the start of the block
	rows  int    // in the block
	epoch uint32 // in which the block was checked
}

// Reset points the reader at a run that is not empty.
func (r *Reader) Reset(run *Run) { *r = Reader{run: run, block: -1} }

func (r *Reader) moveTo(block int) {
	if block != r.block {
		r.enter(block)
	}
}

func (r *Reader) enter(block int) {
	r.epoch = r.run.blocks.Epoch()
	from, to := r.run.bounds(block)
	r.run.blocks.Check(from, to)
	r.block, r.data = block, r.run.blocks.Data[from:]
	r.rows = min(blockRows, r.run.rows-block<<blockShift)
}

// Range returns the positions [from, to) of the keys from lo to hi. The bounds must agree on some
// leading columns, may differ in the next, and must leave the rest open.
func (r *Reader) Range(lo, hi *Key) (from, to int) {
	// Readers are pooled, so the block that this one is in may have been checked for an earlier request.
	if block := r.blockBelow(lo); block != r.block || r.epoch != r.run.blocks.Epoch() {
		r.enter(block)
	}
	from, to = r.narrow(lo, hi)
	blocks, next := len(r.run.firsts), r.block+1
	if next == blocks || hi.Less(r.run.first(next)) {
		return from, to
	}
	if after := next + 1; after < blocks && !hi.Less(r.run.first(after)) {
		next += sort.Search(blocks-after, func(i int) bool { return hi.Less(r.run.first(after + i)) })
	}
	r.moveTo(next)
	_, to = r.narrow(lo, hi)
	return from, to
}

// CountBelow returns how many keys are less than key.
func (r *Reader) CountBelow(key *Key) int {
	r.moveTo(r.blockBelow(key))
	from, _ := r.narrow(key, key)
	return from
}

// blockBelow returns the last block that starts below key, or the first block.
func (r *Reader) blockBelow(key *Key) int {
	run, blocks, at := r.run, len(r.run.firsts), r.block
	if at < 0 || !run.first(at).Less(key) {
		return max(run.firstFrom(0, blocks, key)-1, 0)
	}
	step := 1
	for at+step < blocks && run.first(at+step).Less(key) {
		at += step
		step *= 4
	}
	return run.firstFrom(at+1, min(at+step, blocks), key) - 1
}

// narrow is Range within the current block. Rows that agree on the earlier columns are sorted on
// the next, so each column is searched alone.
func (r *Reader) narrow(lo, hi *Key) (from, to int) {
	to = r.rows
	for c := 0; c < len(lo) && from < to; c++ {
		least, most := lo[c], hi[c]
		if least == 0 && most == math.MaxUint64 {
			break
		}
		var col column
		col.open(r.data, c)
		from, to = col.between(from, to, least, most)
		if least != most {
			break
		}
	}
	start := r.block << blockShift
	return start + from, start + to
}

// Key returns the key at a position.
func (r *Reader) Key(position int) (key Key) {
	r.moveTo(position >> blockShift)
	for c := range key {
		var col column
		col.open(r.data, c)
		key[c] = col.at(position & (blockRows - 1))
	}
	return key
}

// ReadColumn fills dst with column c of the keys that start at a position.
func ReadColumn[T ~uint64](r *Reader, dst []T, c, position int) {
	for len(dst) > 0 {
		r.moveTo(position >> blockShift)
		var col column
		col.open(r.data, c)
		row := position & (blockRows - 1)
		n := min(len(dst), blockRows-row)
		unpack(&col, dst[:n], row)
		dst, position = dst[n:], position+n
	}
}

// Count returns how many times a key occurs in the run.
func (r *Run) Count(key Key) int {
	if r.rows == 0 {
		return 0
	}
	reader := Reader{run: r, block: -1}
	from, to := reader.Range(&key, &key)
	return to - from
}
