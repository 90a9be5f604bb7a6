package exec

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// grow makes room for n more elements, and charges the query's budget for it first.
func grow[T any](env *expr.Env, s *[]T, n int) error {
	if cap(*s)-len(*s) >= n {
		return nil
	}
	size := max(2*cap(*s), len(*s)+n, minBatch)
	if size > math.MaxInt32 {
		return fault.New(fault.LimitExceeded, "an intermediate result is too large")
	}
	var element T
	if err := env.Reserve((size - cap(*s)) * int(unsafe.Sizeof(element))); err != nil {
		return err
	}
	*s = append(make([]T, 0, size), *s...)
	return nil
}

// free drops a slice made by grow.
func free[T any](env *expr.Env, s *[]T) {
	var element T
	env.Release(cap(*s) * int(unsafe.Sizeof(element)))
	*s = nil
}

// A table is rows of equal width, one after another.
type table struct {
	width int
	cells []graph.ID
	n     int
}

func (t *table) row(i int) []graph.ID { return t.cells[i*t.width:][:t.width] }

func (t *table) clear() { t.cells, t.n = t.cells[:0], 0 }

func (t *table) addRow(env *expr.Env, row []graph.ID) error {
	if err := grow(env, &t.cells, t.width); err != nil {
		return err
	}
	t.cells = append(t.cells, row...)
	t.n++
	return nil
}

// addBatch appends the values of vars, one for each of the table's columns.
func (t *table) addBatch(env *expr.Env, in *Batch, vars []algebra.Var) error {
	if err := grow(env, &t.cells, in.n*t.width); err != nil {
		return err
	}
	start := len(t.cells)
	t.cells = t.cells[:start+in.n*t.width]
	for column, v := range vars {
		cells := t.cells[start+column:]
		for row, value := range in.column(v) {
			cells[row*t.width] = value
		}
	}
	t.n += in.n
	return nil
}

// A rowSet numbers distinct rows in order of arrival. It is a hash table with linear probing.
type rowSet struct {
	table
	slots []int32 // a row's number plus one, or zero; the length is a power of two
	shift uint8   // from a hash to a slot
}

func newRowSet(width int) rowSet { return rowSet{table: table{width: width}} }

func hashRow(row []graph.ID) uint64 {
	const golden = 0x9e3779b97f4a7c15
	var hash uint64
	for _, id := range row {
		hash = (hash ^ uint64(id)) * golden
		hash ^= hash >> 32
	}
	return hash * golden
}

// locate returns the slot where a row is or belongs, and its number or -1.
func (s *rowSet) locate(row []graph.ID) (slot, number int) {
	mask := len(s.slots) - 1
	for slot = int(hashRow(row) >> s.shift); ; slot = (slot + 1) & mask {
		number = int(s.slots[slot]) - 1
		if number < 0 || slices.Equal(s.row(number), row) {
			return slot, number
		}
	}
}

// find returns the number of a row, or -1.
func (s *rowSet) find(row []graph.ID) int {
	if s.n == 0 {
		return -1
	}
	_, number := s.locate(row)
	return number
}

// insert returns the number of a row, and whether it is new.
func (s *rowSet) insert(env *expr.Env, row []graph.ID) (number int, added bool, err error) {
	if 2*s.n >= len(s.slots) {
		if err := s.rehash(env, max(4*s.n, minBatch)); err != nil {
			return 0, false, err
		}
	}
	slot, number := s.locate(row)
	if number >= 0 {
		return number, false, nil
	}
	if err := s.addRow(env, row); err != nil {
		return 0, false, err
	}
	s.slots[slot] = int32(s.n)
	return s.n - 1, true, nil
}

// rehash gives the set at least this many slots.
func (s *rowSet) rehash(env *expr.Env, size int) error {
	width := bits.Len(uint(size - 1))
	free(env, &s.slots)
	if err := grow(env, &s.slots, 1<<width); err != nil {
		return err
	}
	s.slots, s.shift = s.slots[:1<<width], uint8(64-width)
	for number := range s.n {
		slot, _ := s.locate(s.row(number))
		s.slots[slot] = int32(number + 1)
	}
	return nil
}

// clear empties the set in time proportional to its rows, however large it once was.
func (s *rowSet) clear() {
	if len(s.slots) <= 16*s.n {
		clear(s.slots)
	} else {
		// Last first, so that no row's probe sequence is broken before it is found.
		for number := s.n - 1; number >= 0; number-- {
			slot, _ := s.locate(s.row(number))
			s.slots[slot] = 0
		}
	}
	s.table.clear()
}

func (s *rowSet) free(env *expr.Env) {
	free(env, &s.slots)
	free(env, &s.cells)
	s.n = 0
}
