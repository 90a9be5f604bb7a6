package spill

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/onticdb/ontic/internal/schedule"
)

// A chunk is the records that are sorted together in memory.
type chunk struct {
	// data has each record's key, the length of its value as a uvarint, and the value.
	data    []byte
	entries []entry
	scratch []entry
	run     runWriter
	// err is why the sorting was given up.
	err error
}

type entry struct {
	// word has the next bytes of the key, so that most steps of the sort do not read data. See [chunk.load].
	word        uint64
	at, keySize uint32
}

const (
	wordBytes = 7
	// keyGoesOn in the last byte of a word says that its key has more bytes than the word.
	keyGoesOn = wordBytes + 1
	// fewEntries are sorted faster by insertion.
	fewEntries = 24
	// entriesPerYield take about a tenth of a millisecond to sort.
	entriesPerYield = 1 << 12
)

// chunkBytes returns what a chunk takes with room for so much, counting its scratch space and its run.
func chunkBytes(data, entries int) int { return 2*data + 32*entries }

func (c *chunk) size() int { return chunkBytes(cap(c.data), cap(c.entries)) }

func (c *chunk) key(e entry) []byte { return c.data[e.at:][:e.keySize] }

func (c *chunk) value(e entry) []byte {
	rest := c.data[e.at+e.keySize:]
	size, n := binary.Uvarint(rest)
	return rest[n:][:size]
}

// add needs room for the record.
func (c *chunk) add(key, value []byte) {
	c.entries = append(c.entries, entry{at: uint32(len(c.data)), keySize: uint32(len(key))})
	c.data = append(binary.AppendUvarint(append(c.data, key...), uint64(len(value))), value...)
}

// sort puts the entries in order of their keys, and those with equal keys in order of arrival.
func (c *chunk) sort(ctx context.Context) {
	if len(c.entries) > fewEntries && len(c.scratch) < len(c.entries) {
		c.scratch = make([]entry, cap(c.entries))
	}
	c.sortFrom(ctx, c.entries, 0)
}

// toRun sorts the records and moves them to the chunk's run.
func (c *chunk) toRun(ctx context.Context) {
	c.sort(ctx)
	if cap(c.run.data) < len(c.data) {
		c.run.data = make([]byte, 0, cap(c.data))
	}
	c.run = runWriter{data: c.run.data[:0]}
	var previous []byte
	for i, e := range c.entries {
		if i%entriesPerYield == 0 && c.stopped(ctx) {
			return
		}
		key := c.key(e)
		c.run.add(key, sharedBytes(previous, key), c.value(e))
		previous = key
	}
	c.data, c.entries = c.data[:0], c.entries[:0]
}

func (c *chunk) stopped(ctx context.Context) bool {
	if c.err == nil {
		c.err = schedule.Yield(ctx)
	}
	return c.err != nil
}

// sortFrom sorts entries whose keys all begin with the same depth bytes.
func (c *chunk) sortFrom(ctx context.Context, entries []entry, depth int) {
	if len(entries) < 2 {
		return
	}
	if !c.load(entries, depth) {
		if byte(entries[0].word) != keyGoesOn {
			return
		}
		// IRIs tend to share far more than a word.
		first := c.key(entries[0])[depth:]
		for _, e := range entries[1:] {
			first = first[:sharedBytes(first, c.key(e)[depth:])]
		}
		depth += len(first)
		c.load(entries, depth)
	}
	c.sortLoaded(ctx, entries, depth)
}

// load gives each entry the bytes of its key from depth on, with the number of them in the last byte, so that a key
// sorts before a longer one that it begins. It reports whether the words differ.
func (c *chunk) load(entries []entry, depth int) (differ bool) {
	var some, all uint64 = 0, 1<<64 - 1
	for i := range entries {
		e := &entries[i]
		if rest := c.key(*e)[depth:]; len(rest) > wordBytes {
			e.word = binary.BigEndian.Uint64(rest)&^0xff | keyGoesOn
		} else {
			e.word = uint64(len(rest))
			for j, b := range rest {
				e.word |= uint64(b) << (56 - 8*j)
			}
		}
		some, all = some|e.word, all&e.word
	}
	return some != all
}

// sortLoaded is a radix sort on the eight highest bits in which the words differ.
func (c *chunk) sortLoaded(ctx context.Context, entries []entry, depth int) {
	if len(entries) <= fewEntries {
		c.sortFew(entries, depth)
		return
	} else if len(entries) >= entriesPerYield && c.stopped(ctx) {
		return
	}
	var differing uint64
	for i := range entries {
		differing |= entries[i].word ^ entries[0].word
	}
	if differing == 0 {
		if byte(entries[0].word) == keyGoesOn {
			c.sortFrom(ctx, entries, depth+wordBytes)
		}
		return
	}
	shift := max(bits.Len64(differing)-8, 0) & 63
	var ends [256]int32
	for i := range entries {
		ends[byte(entries[i].word>>shift)]++
	}
	var start int32
	for digit, count := range ends {
		ends[digit], start = start, start+count
	}
	scratch := c.scratch[:len(entries)]
	copy(scratch, entries)
	for _, e := range scratch {
		end := &ends[byte(e.word>>shift)]
		entries[*end] = e
		*end++
	}
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			c.sortLoaded(ctx, entries[start:end], depth)
		}
		start = end
	}
}

func (c *chunk) sortFew(entries []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0; at-- {
			before := entries[at-1]
			if before.word < e.word || before.word == e.word && bytes.Compare(c.key(before)[depth:], c.key(e)[depth:]) <= 0 {
				break
			}
			entries[at] = before
		}
		entries[at] = e
	}
}

// sharedBytes returns the length of the prefix that two keys have in common.
func sharedBytes(a, b []byte) int {
	n, at := min(len(a), len(b)), 0
	for ; at+8 <= n; at += 8 {
		if differing := binary.LittleEndian.Uint64(a[at:]) ^ binary.LittleEndian.Uint64(b[at:]); differing != 0 {
			return at + bits.TrailingZeros64(differing)/8
		}
	}
	for at < n && a[at] == b[at] {
		at++
	}
	return at
}
