package expr

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// sortClass is the first criterion of ORDER BY (SPARQL 1.2, 15.1).
type sortClass uint8

const (
	sortUnbound sortClass = iota
	sortBlank
	sortIRI
	sortNaN
	sortNumber
	sortBoolean
	sortDate // dates and date-times together
	sortTime
	sortPartOfDate
	sortDuration
	sortText // with or without a language
	sortOtherLiteral
	sortTriple
)

const signBit = 1 << 63

// No two decimals of fifteen digits round to the same float64.
const identifiedByFloat = 1e15

// orderedBits returns a word that ascends with a number, and is the same for both zeros.
func orderedBits(f float64) uint64 {
	if f < 0 {
		return ^(math.Float64bits(f) | signBit)
	}
	return math.Float64bits(f) | signBit
}

// SortKey is a value's place in ORDER BY. The order is transitive over all terms, and agrees with
// the < operator wherever that is true. Literals of equal value, like 1 and 1.0, tie.
type SortKey struct {
	class sortClass
	nanos int32
	word  uint64 // settles most comparisons within a class
	// text settles the rest. It is the digits of a number that a float64 does not identify, those
	// of a moment beyond nanoseconds, and otherwise the term's key.
	text string
}

// SortKeys sets dst[:n] to the key of the expression's value in each row.
func (x *Expr) SortKeys(columns [][]graph.ID, n int, dst []SortKey) error {
	x.BeginSortKeys(columns, n)
	for i := 0; i < n && x.env.err == nil; i++ {
		if dst[i] = x.sortKeyAt(i); dst[i].text != "" {
			dst[i].text = x.keys.keep(dst[i].text)
		}
	}
	return x.env.err
}

// BeginSortKeys starts on a batch, for [Expr.AppendSortKey].
func (x *Expr) BeginSortKeys(columns [][]graph.ID, n int) {
	x.known = x.row.ids(x.root, x.begin(columns, n))
	if n > 0 && (x.known == nil || !x.known[0].IsInline()) {
		x.prefetch()
	}
}

// sortKeyAt returns a key whose text is borrowed.
func (x *Expr) sortKeyAt(row int) SortKey {
	if x.known != nil {
		if number, ok := x.known[row].Integer(); ok && magnitude(number) < identifiedByFloat {
			return SortKey{class: sortNumber, word: orderedBits(float64(number))}
		}
	}
	return sortKeyOf(x.at(row))
}

// SortKeyOf returns the key of a term, with which it shares memory. The zero Term is unbound.
func SortKeyOf(t rdf.Term) SortKey {
	if t.IsZero() {
		return SortKey{}
	}
	return sortKeyOf(&value{term: t})
}

// Size returns the bytes that the key occupies.
func (k *SortKey) Size() int { return sizeOf[SortKey]() + len(k.text) }

// Compare returns -1, 0 or 1 as k sorts before, with or after other.
func (k *SortKey) Compare(other *SortKey) int {
	switch {
	case k.class != other.class:
		return cmp.Compare(k.class, other.class)
	case k.word != other.word:
		return cmp.Compare(k.word, other.word)
	case k.nanos != other.nanos:
		return cmp.Compare(k.nanos, other.nanos)
	case k.text == other.text:
		return 0
	}
	a, b := rdf.FromKey(k.text), rdf.FromKey(other.text)
	switch k.class {
	case sortNumber:
		return compareLongNumbers(k, other)
	case sortText:
		return cmp.Or(strings.Compare(a.Value(), b.Value()), strings.Compare(a.Language(), b.Language()),
			cmp.Compare(a.Direction(), b.Direction()))
	case sortOtherLiteral:
		return cmp.Or(strings.Compare(a.Datatype().Key(), b.Datatype().Key()), strings.Compare(a.Value(), b.Value()))
	case sortTriple:
		return compareTriples(a, b)
	default:
		return strings.Compare(k.text, other.text)
	}
}

// sortKeyOf returns a key whose text is borrowed from v, which may be nil.
func sortKeyOf(v *value) SortKey {
	if v == nil {
		return SortKey{}
	}
	switch v.kind() {
	case rdf.KindBlank:
		return SortKey{class: sortBlank, text: v.asTerm().Key()}
	case rdf.KindIRI:
		return SortKey{class: sortIRI, text: v.asTerm().Key()}
	case rdf.KindTriple:
		return SortKey{class: sortTriple, text: v.asTerm().Key()}
	case rdf.KindTyped:
		return typedKey(v)
	default:
		var prefix [8]byte
		copy(prefix[:], v.asTerm().Value())
		return SortKey{class: sortText, word: binary.BigEndian.Uint64(prefix[:]), text: v.term.Key()}
	}
}

func typedKey(v *value) SortKey {
	typed := v.asTyped()
	switch kind := typed.Kind(); {
	case kind.IsNumeric():
		return numberKey(v)
	case kind == xsd.Boolean:
		truth, _ := typed.Truth()
		return SortKey{class: sortBoolean, word: uint64(count(truth))}
	case kind.IsMoment():
		// Reading a moment without a zone as UTC is one of the orders that < leaves open.
		seconds, nanos, beyond := typed.Instant()
		return SortKey{momentClass(kind), int32(nanos), uint64(seconds) ^ signBit, beyond}
	case kind.IsDuration():
		seconds, nanos := typed.Span()
		return SortKey{sortDuration, int32(nanos), uint64(seconds) ^ signBit, ""}
	default:
		return SortKey{class: sortOtherLiteral, text: v.asTerm().Key()}
	}
}

func momentClass(kind xsd.Kind) sortClass {
	switch kind {
	case xsd.DateTime, xsd.Date:
		return sortDate
	case xsd.Time:
		return sortTime
	default:
		return sortPartOfDate
	}
}

// numberKey orders numbers by exact value, taking a double as the shortest decimal that rounds to
// it. Promotion would not be transitive: two integers can each equal one double.
func numberKey(v *value) SortKey {
	f := v.typed.Float64()
	if math.IsNaN(f) {
		return SortKey{class: sortNaN}
	}
	key := SortKey{class: sortNumber, word: orderedBits(f)}
	if v.typed.Kind().IsExact() {
		if unscaled, _, ok := v.typed.Unscaled(); !ok || unscaled <= -identifiedByFloat || unscaled >= identifiedByFloat {
			key.text = v.asTerm().Value()
		}
	}
	return key
}

// compareLongNumbers orders two numbers that round to the same float64.
func compareLongNumbers(a, b *SortKey) int {
	if a.text == "" {
		return -compareLongNumbers(b, a)
	}
	decimal := xsd.Decimal.Datatype()
	first := xsd.Parse(rdf.Typed(a.text, decimal))
	if b.text != "" {
		return int(xsd.Compare(first, xsd.Parse(rdf.Typed(b.text, decimal))))
	}
	f := first.Float64()
	if math.IsInf(f, 0) {
		return cmp.Compare(0, f)
	}
	caster, _ := xsd.NewCaster(decimal)
	return int(xsd.Compare(first, caster.Cast(xsd.NewDouble(f))))
}

func compareTriples(a, b rdf.Term) int {
	s1, p1, o1 := a.Triple()
	s2, p2, o2 := b.Triple()
	for _, pair := range [...][2]rdf.Term{{s1, s2}, {p1, p2}, {o1, o2}} {
		x, y := sortKeyOf(&value{term: pair[0]}), sortKeyOf(&value{term: pair[1]})
		if order := x.Compare(&y); order != 0 {
			return order
		}
	}
	return 0
}
