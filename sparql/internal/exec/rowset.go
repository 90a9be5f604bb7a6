package exec

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	slabs "github.com/onticdb/ontic/internal/slab"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// grow makes room for n more elements, and charges the query's budget for it first.
func grow[T any](env *expr.Env, s *[]T, n int) error {
	if cap(*s)-len(*s) >= n {
		return nil
	}
	size := grownSize(*s, n)
	if size > math.MaxInt32 {
		return fault.New(fault.LimitExceeded, "an intermediate result is too large")
	}
	var element T
	if err := env.Reserve((size - cap(*s)) * int(unsafe.Sizeof(element))); err != nil {
		return err
	}
	*s = append(slabs.NewTable[T](size)[:0], *s...)
	return nil
}

func grownSize[T any](s []T, n int) int { return max(2*cap(s), len(s)+n, minBatch) }

// growth returns the bytes that grow would charge.
func growth[T any](s []T, n int) int {
	if cap(s)-len(s) >= n {
		return 0
	}
	var element T
	return (grownSize(s, n) - cap(s)) * int(unsafe.Sizeof(element))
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
	slotTable
	hashes []uint64 // of a batch
	// mixed says that equal hashes may not be of equal rows. It is false while the rows are single IDs with one upper
	// half, as those of one kind of term are. A search then need not read the rows, which saves half its cache misses.
	mixed bool
}

type slotTable struct {
	slots []slot // the length is a power of two
	shift uint8  // from a hash to a position in slots
}

// A slot keeps its row's hash, so that neither a collision nor growth has to read the row.
type slot struct {
	hash uint32
	row  int32 // the number plus one, or zero
}

func newRowSet(width int) rowSet { return rowSet{table: table{width: width}} }

func hashRow(row []graph.ID) uint32 {
	var hash uint64
	for _, id := range row {
		hash = mix(hash, id)
	}
	return finishHash(hash)
}

const golden = 0x9e3779b97f4a7c15

// mix adds an ID to a hash. The hash of a single ID is that ID.
func mix(hash uint64, id graph.ID) uint64 {
	hash *= golden
	return hash ^ hash>>32 ^ uint64(id)
}

// finishHash differs for any two hashes that have the same upper half.
func finishHash(hash uint64) uint32 {
	return (uint32(hash) + uint32(hash>>32*golden>>32)) * (golden>>32 | 1)
}

// locate returns the slot where a row is or belongs.
func (s *rowSet) locate(row []graph.ID, hash uint32) *slot {
	mask := uint32(len(s.slots) - 1)
	for at := hash >> s.shift; ; at = (at + 1) & mask {
		if found := &s.slots[at]; found.row == 0 || found.hash == hash && slices.Equal(s.row(int(found.row-1)), row) {
			return found
		}
	}
}

// find returns the number of a row, or -1.
func (s *rowSet) find(row []graph.ID) int {
	if s.n == 0 {
		return -1
	}
	return int(s.locate(row, hashRow(row)).row) - 1
}

// insert returns the number of a row, and whether it is new.
func (s *rowSet) insert(env *expr.Env, row []graph.ID) (number int, added bool, err error) {
	if err := s.makeRoom(env, s.n+1); err != nil {
		return 0, false, err
	}
	hash := hashRow(row)
	found := s.locate(row, hash)
	if added = found.row == 0; added {
		if err := s.addRow(env, row); err != nil {
			return 0, false, err
		}
		*found, s.mixed = slot{hash, int32(s.n)}, true
	}
	return int(found.row) - 1, added, nil
}

// number inserts the rows of some columns, one for each of the set's, and notes their numbers.
func (s *rowSet) number(env *expr.Env, columns [][]graph.ID, numbers []int32) error {
	if err := s.makeRoom(env, s.n+len(numbers)); err != nil {
		return err
	}
	if err := grow(env, &s.cells, len(numbers)*s.width); err != nil {
		return err
	}
	hashes := s.hashAll(columns, numbers)
	s.mixed = s.mixed || s.width != 1 || s.widens(columns[0][:len(numbers)])
	slots, shift, mask, mixed := s.slots, s.shift&31, uint32(len(s.slots)-1), s.mixed
	for row := range numbers {
		hash := finishHash(hashes[row])
		at := hash >> shift
		for slots[at].row != 0 && (slots[at].hash != hash || mixed && !s.holds(slots[at].row-1, columns, row)) {
			at = (at + 1) & mask
		}
		if slots[at].row == 0 {
			for _, column := range columns {
				s.cells = append(s.cells, column[row])
			}
			s.n++
			slots[at] = slot{hash, int32(s.n)}
		}
		numbers[row] = slots[at].row - 1
	}
	return nil
}

// widens reports whether some IDs and those of the set have more than one upper half.
func (s *rowSet) widens(ids []graph.ID) bool {
	first, differing := ids[0], graph.ID(0)
	if s.n > 0 {
		first = s.cells[0]
	}
	for _, id := range ids {
		differing |= id ^ first
	}
	return differing>>32 != 0
}

// lookUp is number that adds nothing, and notes -1 for a row that the set lacks. It returns the rows' hashes. The
// set must not be empty.
func (s *rowSet) lookUp(columns [][]graph.ID, numbers []int32) []uint64 {
	hashes := s.hashAll(columns, numbers)
	slots, shift, mask := s.slots, s.shift&31, uint32(len(s.slots)-1)
	for row := range numbers {
		hash := finishHash(hashes[row])
		at := hash >> shift
		for slots[at].row != 0 && (slots[at].hash != hash || !s.holds(slots[at].row-1, columns, row)) {
			at = (at + 1) & mask
		}
		numbers[row] = slots[at].row - 1
	}
	return hashes
}

// hashAll returns the hashes of a batch, and brings their first slots into the cache by reading them into scratch.
func (s *rowSet) hashAll(columns [][]graph.ID, scratch []int32) []uint64 {
	if len(s.hashes) < len(scratch) {
		s.hashes = make([]uint64, batchSize(len(scratch)))
	}
	hashes := s.hashes[:len(scratch)]
	if len(columns) == 0 {
		clear(hashes)
		return hashes
	}
	copy(spill.Bytes(hashes), spill.Bytes(columns[0][:len(hashes)]))
	for _, column := range columns[1:] {
		for row, id := range column[:len(scratch)] {
			hashes[row] = mix(hashes[row], id)
		}
	}
	const cachedSlots = 1 << 14
	if len(s.slots) <= cachedSlots {
		return hashes
	}
	// These loads do not depend on each other, so their waits for memory overlap.
	slots, shift := s.slots, s.shift&31
	for row := range scratch {
		scratch[row] = slots[finishHash(hashes[row])>>shift].row
	}
	return hashes
}

// holds reports whether the row with a number is a row of some columns.
func (s *rowSet) holds(number int32, columns [][]graph.ID, row int) bool {
	for i, column := range columns {
		if s.cells[int(number)*len(columns)+i] != column[row] {
			return false
		}
	}
	return true
}

func (s *rowSet) bytes() int { return 8 * (cap(s.cells) + cap(s.slots)) }

// growth returns the most bytes that n more rows would be charged at once.
func (s *rowSet) growth(n int) int {
	return growth(s.cells, n*s.width) + s.growthFor(s.n+n)
}

// makeRoom sees to it that so many keys leave half of the slots free.
func (s *slotTable) makeRoom(env *expr.Env, keys int) error {
	for 2*keys > len(s.slots) {
		if err := s.enlarge(env); err != nil {
			return err
		}
	}
	return nil
}

// growthFor returns the most bytes that makeRoom would be charged at once.
func (s *slotTable) growthFor(keys int) int {
	slots := len(s.slots)
	if 2*keys <= slots {
		return 0
	}
	for 2*keys > slots {
		slots = enlarged(slots)
	}
	return 8 * slots
}

// enlarged returns the next number of slots. Small sets grow faster, to be rebuilt less.
func enlarged(slots int) int { return max(2*slots, min(4*slots, 1<<20), minBatch) }

func (s *slotTable) enlarge(env *expr.Env) error {
	var slots []slot
	size := enlarged(len(s.slots))
	if err := grow(env, &slots, size); err != nil {
		return err
	}
	slots, s.shift = slots[:size], uint8(32-bits.TrailingZeros(uint(size)))
	for _, old := range s.slots {
		if old.row == 0 {
			continue
		}
		at := int(old.hash >> s.shift)
		for slots[at].row != 0 {
			at = (at + 1) & (size - 1)
		}
		slots[at] = old
	}
	free(env, &s.slots)
	s.slots = slots
	return nil
}

// clear empties the set in time proportional to its rows, however large it once was.
func (s *rowSet) clear() {
	if len(s.slots) <= 32*s.n { // That includes a set whose rows were not hashed.
		clear(s.slots)
	} else {
		// Every slot in use follows the first choice of some row, with no gap between.
		for number := range s.n {
			for at := int(hashRow(s.row(number)) >> s.shift); s.slots[at].row != 0; at = (at + 1) & (len(s.slots) - 1) {
				s.slots[at] = slot{}
			}
		}
	}
	s.table.clear()
	s.mixed = false
}

func (s *rowSet) free(env *expr.Env) {
	free(env, &s.slots)
	free(env, &s.cells)
	s.n, s.mixed = 0, false
}
