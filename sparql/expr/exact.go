package expr

import (
	"math/bits"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
)

// An exact is an integer or a decimal that is small enough for loops over columns. Its operations report false
// where the result would not be, and package xsd then takes over.
type exact struct {
	unscaled int64
	scale    int32
	decimal  bool
}

// The magnitude of an exact is below 2^exactBits, so that no sum of two overflows.
const exactBits, maxExactScale = 61, 15

func exactOf(id graph.ID) (exact, bool) {
	if n, ok := id.Integer(); ok {
		return exact{unscaled: n}, true
	}
	unscaled, scale, ok := id.Decimal()
	return exact{unscaled, int32(scale), true}, ok
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func product(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high|low>>exactBits == 0
}

func powerOfTen(exponent int32) int64 {
	power := int64(1)
	for range exponent {
		power *= 10
	}
	return power
}

func (a exact) plus(b exact) (exact, bool) {
	ok := true
	if a.scale != b.scale {
		if a.scale < b.scale {
			a, b = b, a
		}
		b.unscaled, ok = product(b.unscaled, powerOfTen(a.scale-b.scale))
	}
	sum := exact{a.unscaled + b.unscaled, a.scale, a.decimal || b.decimal}
	return sum, ok && magnitude(sum.unscaled)>>exactBits == 0
}

func (a exact) negated() exact { return exact{-a.unscaled, a.scale, a.decimal} }

func (a exact) times(b exact) (exact, bool) {
	unscaled, ok := product(a.unscaled, b.unscaled)
	return exact{unscaled, a.scale + b.scale, a.decimal || b.decimal}, ok && a.scale+b.scale <= maxExactScale
}

func (a exact) value() xsd.Value {
	if a.decimal {
		return xsd.NewDecimal(a.unscaled, int(a.scale))
	}
	return xsd.NewInteger(a.unscaled)
}

// id returns the ID of the canonical literal if that is inline, or None.
func (a exact) id() (id graph.ID) {
	if !a.decimal {
		id, _ = graph.IntegerID(a.unscaled)
		return id
	}
	for a.scale > 1 && a.unscaled%10 == 0 {
		a.unscaled, a.scale = a.unscaled/10, a.scale-1
	}
	if a.scale > 0 {
		id, _ = graph.DecimalID(a.unscaled, int(a.scale))
	} else if tenths, ok := product(a.unscaled, 10); ok {
		id, _ = graph.DecimalID(tenths, 1)
	}
	return id
}
