package xsd

import (
	"cmp"
	"math"
	"strings"
)

// Order is the outcome of a comparison.
type Order int8

// The outcomes. The first three have the values that cmp.Compare gives.
const (
	Less Order = iota - 1
	Equal
	Greater
	// Unordered values differ, and neither is less: NaN against any number, or a month against
	// thirty days.
	Unordered
	// Indeterminate moments could be in any order, since only one has a time zone.
	Indeterminate
	// Incomparable values are of kinds that have no order between them, or are None.
	Incomparable
)

// Compare orders two values as XPath's operators do, promoting numbers. Strings are in code point
// order.
func Compare(a, b Value) Order {
	switch kind := promoted(&a, &b); {
	case kind.IsExact():
		if x, y, _, ok := aligned(&a, &b); ok {
			return Order(cmp.Compare(x, y))
		}
		return Order(a.toBig().Cmp(b.toBig()))
	case kind != None:
		x, y := a.promote(kind), b.promote(kind)
		if math.IsNaN(x) || math.IsNaN(y) {
			return Unordered
		}
		return Order(cmp.Compare(x, y))
	case a.kind.IsDuration() && b.kind.IsDuration():
		return compareDurations(&a, &b)
	case a.kind != b.kind || a.kind == None:
		return Incomparable
	case a.kind.IsMoment():
		return compareMoments(&a, &b)
	case a.kind == Boolean:
		return Order(cmp.Compare(a.n, b.n))
	case a.kind == String || a.kind == AnyURI || a.text == b.text:
		return Order(strings.Compare(a.text, b.text))
	default:
		return Unordered
	}
}

// compareMoments orders a moment without a zone only if every possible zone gives the same order.
func compareMoments(a, b *Value) Order {
	shifted := func(seconds int64) Order {
		return Order(cmp.Or(cmp.Compare(a.n+seconds, b.n), cmp.Compare(a.nanos, b.nanos), strings.Compare(a.text, b.text)))
	}
	if a.zoned == b.zoned {
		return shifted(0)
	}
	if order := shifted(-maxOffsetMinutes * 60); order == shifted(maxOffsetMinutes*60) {
		return order
	}
	return Indeterminate
}

func compareDurations(a, b *Value) Order {
	byNanos := cmp.Compare(a.nanos, b.nanos)
	if a.months == b.months {
		return Order(cmp.Or(cmp.Compare(a.n, b.n), byNanos))
	}
	agreed := Equal
	for _, origin := range durationOrigins {
		order := Order(cmp.Or(cmp.Compare(a.spanFrom(origin), b.spanFrom(origin)), byNanos))
		if order == Equal || order == -agreed {
			return Unordered
		}
		agreed = order
	}
	return agreed
}
