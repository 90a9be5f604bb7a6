package expr

import (
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A rank is the first bits of a [SortKey]. Values whose ranks differ are in their order, and most ranks can be told
// without reading a term. Zero is a rank that is not known.
type rank uint64

func rankOf(class sortClass, word uint64) rank { return rank(class)<<60 | rank(word>>4) }

func (k *SortKey) rank() rank {
	if k.class == sortText {
		return textRank(uint32(k.word >> 32))
	}
	return rankOf(k.class, k.word)
}

func textRank(start uint32) rank { return rankOf(sortText, uint64(start)<<32) }

func numberRank(f float64) rank {
	if math.IsNaN(f) {
		return 0
	}
	return rankOf(sortNumber, orderedBits(f))
}

// ranks returns the ranks of the present batch, given its values, or nil.
func (x *Expr) ranks(values numbers) []rank {
	rows := x.all[:x.row.n]
	if len(rows) < minColumnRows || values.ids == nil && values.floats == nil {
		return nil
	}
	dst := x.rankColumn.sized(x.env, &x.row)
	if dst == nil {
		return nil
	}
	if values.ids != nil && isText(values.ids[0].Kind()) {
		summaries := x.summaries.read(x.env, &x.row, values.ids, rows, isText)
		if summaries == nil {
			return nil
		}
		for i := range dst {
			dst[i] = textRank(summaries[i].Start()) * rank(count(summaries[i].IsKnown()))
		}
		return dst
	}
	for i := range dst {
		if values.floats != nil {
			dst[i] = numberRank(values.promoted(int32(i), xsd.Double))
		} else if n, ok := values.ids[i].Integer(); ok {
			dst[i] = numberRank(float64(n))
		} else if m, ok := momentOf(values.ids[i]); ok {
			seconds := m.UnixMilli/1000 - int64(count(m.UnixMilli%1000 < 0))
			dst[i] = rankOf(sortDate, uint64(seconds)^signBit)
		} else {
			dst[i] = numberRank(promote(values.ids[i], xsd.Double))
		}
	}
	return dst
}

// foremost returns the first row of the present batch that has its greatest or its least value, if that is quickly found.
func (x *Expr) foremost(values numbers, greatest bool) (row int, found bool) {
	switch n := x.row.n; {
	case n < minColumnRows:
		return 0, false
	case values.floats != nil:
		return placeOfExtreme(values.floats[:n], greatest), !slices.ContainsFunc(values.floats[:n], math.IsNaN)
	case values.ids != nil && values.ids[0].IsInline() && graph.AreInOrderOfValue(values.ids[:n]):
		return placeOfExtreme(values.ids[:n], greatest), true
	default:
		return 0, false
	}
}

func placeOfExtreme[T graph.ID | float64](values []T, greatest bool) (place int) {
	best := values[0]
	for i, value := range values {
		if greatest && value > best || !greatest && value < best {
			best, place = value, i
		}
	}
	return place
}

// Contenders returns the rows, among the first n, whose value may sort with a key or beyond it: after it if greatest
// is set, and otherwise before. It rules out only what it can tell cheaply. The result holds until the next call.
func (x *Expr) Contenders(columns [][]graph.ID, n int, key *SortKey, greatest bool) []int32 {
	rows := x.begin(columns, n)
	values := x.row.numbers(x.root, rows)
	if row, found := x.foremost(values, greatest); found {
		if best := sortKeyOf(x.at(row)); best.Compare(key) == 1-2*count(greatest) {
			return nil
		}
	}
	ranks, bound := x.ranks(values), key.rank()
	if ranks == nil {
		return rows
	}
	x.open = append(x.open[:0], rows...)
	open, kept := x.open, 0
	for row, r := range ranks {
		open[kept] = int32(row)
		kept += count(r == 0) | count(r == bound) | count(r > bound == greatest)
	}
	return open[:kept]
}
