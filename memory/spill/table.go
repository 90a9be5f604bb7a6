package spill

import (
	"math/bits"
	"sort"
)

// A Table is rows of words in a file. It is written once, in order, and then read at random through a mapping,
// as the store's own indexes are: the system keeps as much of it in memory as it has room for. After Finish it is
// safe for concurrent use.
type Table[W ~uint64] struct {
	file  *File
	width int
	// words are those that are not yet written, and after Finish all.
	words []W
}

// NewTable returns an empty table, which owns its file.
func NewTable[W ~uint64](file *File, width int) *Table[W] { return &Table[W]{file: file, width: width} }

// Append adds a row.
func (t *Table[W]) Append(row []W) error {
	if t.words = append(t.words, row...); 8*len(t.words) < writeBytes {
		return nil
	}
	return t.flush()
}

func (t *Table[W]) flush() error {
	_, err := t.file.Write(Bytes(t.words))
	t.words = t.words[:0]
	return err
}

// Finish ends the writing.
func (t *Table[W]) Finish() error {
	if err := t.flush(); err != nil {
		return err
	}
	mapped, err := t.file.View()
	t.words = Words[W](mapped)
	return err
}

// Len returns the number of rows.
func (t *Table[W]) Len() int { return len(t.words) / t.width }

// Row returns a row, which is valid until Close and must not be changed.
func (t *Table[W]) Row(i int) []W { return t.words[i*t.width:][:t.width] }

// SearchHash returns the first row whose first word is at least hash, or Len. The rows must be in order of
// that word. If its values are spread evenly, this reads about four places however large the table is.
func (t *Table[W]) SearchHash(hash W) int {
	n := t.Len()
	if n == 0 {
		return 0
	}
	at := scaled(hash, n)
	for range guesses {
		at = t.improve(at, hash, n)
	}
	// The guess is widened until it holds the answer, so that uneven hashes cost only a logarithm.
	low, high := at, at
	for step := 1; low > 0 && t.words[(low-1)*t.width] >= hash; step *= 2 {
		low = max(low-step, 0)
	}
	for step := 1; high < n && t.words[high*t.width] < hash; step *= 2 {
		high = min(high+step, n)
	}
	return low + sort.Search(high-low, func(i int) bool { return t.words[(low+i)*t.width] >= hash })
}

// Prefetch makes it quicker to search for some hashes soon after. It needs as much scratch space.
func (t *Table[W]) Prefetch(hashes, scratch []W) {
	n := t.Len()
	for i, hash := range hashes {
		scratch[i] = W(scaled(hash, n))
	}
	for range min(guesses, n) {
		for i, hash := range hashes {
			scratch[i] = W(t.improve(int(scratch[i]), hash, n))
		}
	}
}

// guesses bring a search within a few rows of its end, since each leaves the square root of the error before.
const guesses = 3

// scaled returns how many of n rows a span of hashes is expected to have.
func scaled[W ~uint64](span W, n int) int {
	rows, _ := bits.Mul64(uint64(span), uint64(n))
	return int(rows)
}

// improve returns a better guess of where a hash is. It has no branch on what it reads, which would undo Prefetch.
func (t *Table[W]) improve(at int, hash W, n int) int {
	return min(max(at+scaled(hash, n)-scaled(t.words[at*t.width], n), 0), n-1)
}

// Close deletes the table.
func (t *Table[W]) Close() {
	t.words = nil
	t.file.Discard()
}
