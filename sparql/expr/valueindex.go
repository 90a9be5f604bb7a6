package expr

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A ValueIndex finds the rows whose value may equal another, or may lie between two. It never misses one, but it
// can give others, so the comparison must still be made. Once sorted it is safe for concurrent use.
type ValueIndex struct {
	// equality says that it is asked only for equal values, so that terms without an order can be told apart too.
	equality bool
	entries  []IndexEntry
	// These widen a search: a comparison rounds a number to a float, and a moment without a zone may be in any.
	hasFloat, hasZoned, hasUnzoned bool
}

// An IndexEntry is a row, with the place of its value.
type IndexEntry struct {
	word  uint64
	Row   int32
	class sortClass
}

func (a IndexEntry) compare(b IndexEntry) int {
	if a.class != b.class {
		return cmp.Compare(a.class, b.class)
	}
	return cmp.Compare(a.word, b.word)
}

// Place returns two words that ascend as the entries do.
func (a IndexEntry) Place() [2]uint64 { return [2]uint64{uint64(a.class), a.word} }

// NewValueIndex returns an empty index, either for equal values or for ranges.
func NewValueIndex(equality bool) *ValueIndex { return &ValueIndex{equality: equality} }

// Add indexes the values of an expression in the first n rows of a batch, which it numbers from first.
func (t *ValueIndex) Add(x *Expr, columns [][]graph.ID, n, first int) error {
	x.begin(columns, n)
	before := cap(t.entries)
	for i := 0; i < n && x.env.err == nil; i++ {
		if v := x.at(i); v != nil {
			t.add(v, int32(first+i))
		}
	}
	return x.env.Reserve((cap(t.entries) - before) * sizeOf[IndexEntry]())
}

func (t *ValueIndex) add(v *value, row int32) {
	entry := t.place(v, 0)
	entry.Row = row
	t.entries = append(t.entries, entry)
	if v.kind() == rdf.KindTyped {
		_, zoned := v.typed.Zone()
		isMoment := v.typed.Kind().IsMoment()
		t.hasFloat, t.hasZoned, t.hasUnzoned = t.hasFloat || v.typed.Kind() == xsd.Float, t.hasZoned || isMoment && zoned, t.hasUnzoned || isMoment && !zoned
	}
}

// Sort ends the adding. It gives up if the query ends, which [Env.Err] then tells.
func (t *ValueIndex) Sort(env *Env) {
	const comparisonsPerCheck = 1 << 12
	comparisons := 0
	slices.SortFunc(t.entries, func(a, b IndexEntry) int {
		if comparisons++; env.err != nil || comparisons%comparisonsPerCheck == 0 && env.stopped() {
			return 0 // With all entries equal, the sort ends in linear time.
		}
		return cmp.Or(a.compare(b), cmp.Compare(a.Row, b.Row))
	})
}

// Drain calls visit with the entries that have been added, in that order, and gives back their memory. The index
// still tells the [ValueIndex.Bounds] in which to look for them.
func (t *ValueIndex) Drain(env *Env, visit func(IndexEntry) error) error {
	for _, entry := range t.entries {
		if err := visit(entry); err != nil {
			return err
		}
	}
	env.Release(t.Bytes())
	t.entries = nil
	return nil
}

// Bytes returns the memory that Add has reserved.
func (t *ValueIndex) Bytes() int { return cap(t.entries) * sizeOf[IndexEntry]() }

// place returns where a value belongs. With outward -1 or 1 that is beyond every value which may compare equal to it.
func (t *ValueIndex) place(v *value, outward float64) IndexEntry {
	const widestZone = 14 * 60 * 60
	switch kind := v.kind(); {
	case kind == rdf.KindTriple:
		return IndexEntry{class: sortTriple}
	case kind == rdf.KindTyped && v.asTyped().Kind() != xsd.None:
	case t.equality:
		return IndexEntry{class: sortOtherLiteral, word: xxhash.Sum64String(v.asTerm().Key())}
	default:
		key := sortKeyOf(v)
		return IndexEntry{class: key.class, word: key.word}
	}
	switch kind := v.typed.Kind(); {
	case kind.IsNumeric() && math.IsNaN(v.typed.Float64()): // It equals nothing, but is the same term as itself.
		return IndexEntry{class: sortNaN}
	case kind.IsNumeric():
		return IndexEntry{class: sortNumber, word: orderedBits(t.widened(&v.typed, outward))}
	case kind.IsMoment():
		seconds, _, _ := v.typed.Instant()
		if _, zoned := v.typed.Zone(); zoned && t.hasUnzoned || !zoned && t.hasZoned {
			seconds += int64(outward) * widestZone
		}
		return IndexEntry{class: momentClass(kind), word: uint64(seconds) ^ signBit}
	default: // There are few of these, or they have no total order.
		return IndexEntry{class: sortBoolean}
	}
}

func (t *ValueIndex) widened(number *xsd.Value, outward float64) float64 {
	n := number.Float64()
	if outward == 0 {
		return n
	} else if !t.hasFloat && number.Kind() != xsd.Float {
		return math.Nextafter(n, math.Inf(int(outward)))
	}
	// The next float but one is beyond every number that rounds to the same float as this.
	limit := float32(math.Inf(int(outward)))
	return float64(math.Nextafter32(math.Nextafter32(float32(n), limit), limit))
}

// Bounds returns the first and last place of what may lie between the values of two expressions in a row of a batch,
// either included. One of the expressions may be nil, for no bound.
func (t *ValueIndex) Bounds(lower, upper *Expr, columns [][]graph.ID, row int) (least, most IndexEntry) {
	var bounds [2]*value
	for i, x := range [...]*Expr{lower, upper} {
		if x == nil {
			continue
		} else if x.row.columns = columns; i == 1 && upper == lower {
			bounds[1] = bounds[0]
		} else if bounds[i] = x.at(row); bounds[i] == nil {
			return noBounds()
		}
	}
	return t.boundsOf(bounds[0], bounds[1])
}

func (t *ValueIndex) boundsOf(lower, upper *value) (least, most IndexEntry) {
	least, most = t.place(cmp.Or(lower, upper), -1), t.place(cmp.Or(upper, lower), 1)
	if lower == nil {
		least.word = 0
	} else if upper == nil {
		most.word = math.MaxUint64
	}
	if least.class != most.class { // No value can be compared with both.
		return noBounds()
	}
	return least, most
}

// noBounds returns bounds that nothing lies within.
func noBounds() (least, most IndexEntry) { return IndexEntry{word: 1}, IndexEntry{} }

// Between returns the entries within some bounds.
func (t *ValueIndex) Between(least, most IndexEntry) []IndexEntry {
	rest := t.entries[sort.Search(len(t.entries), func(i int) bool { return t.entries[i].compare(least) >= 0 }):]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].compare(most) > 0 })]
}
