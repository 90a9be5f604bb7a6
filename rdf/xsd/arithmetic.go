package xsd

import (
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
)

// quotientDigits is the least number of digits, both after the point and significant, in a
// decimal quotient that had to be rounded.
const quotientDigits = 18

// promoted returns the kind in which two numbers are combined, or None unless both are numbers.
func promoted(a, b *Value) Kind {
	if !a.kind.IsNumeric() || !b.kind.IsNumeric() {
		return None
	}
	return max(a.kind, b.kind)
}

// Add returns a + b for two numbers, two durations of one ordered kind, or a moment and a duration.
func Add(a, b Value) Value {
	kind := promoted(&a, &b)
	switch kind {
	case None:
		return addTemporal(a, b)
	case Float, Double:
		return newFloating(kind, a.promote(kind)+b.promote(kind))
	}
	if x, y, scale, ok := aligned(&a, &b); ok {
		if sum := x + y; (sum > x) == (y > 0) {
			return Value{kind: kind, n: sum, scale: scale}
		}
	}
	return combineBig(kind, (*apd.Context).Add, &a, &b)
}

// AddFloating adds to a Float or a Double, in place, the product of a number of the same kind and a count below 2^24.
func (v *Value) AddFloating(term float64, times int64) {
	sum := math.Float64frombits(uint64(v.n))
	if v.kind == Float {
		sum = float64(float32(sum) + float32(float32(term)*float32(times)))
	} else {
		sum += float64(term * float64(times))
	}
	v.n = int64(math.Float64bits(sum))
}

// Subtract returns a - b for what Add takes, and for two moments of one kind.
func Subtract(a, b Value) Value {
	switch {
	case b.kind.IsMoment():
		return between(b, a)
	case b.kind.IsDuration():
		b.months, b.n, b.nanos = -b.months, -b.n, -b.nanos
		return Add(a, b)
	default:
		return Add(a, Negate(b))
	}
}

// Multiply returns a × b for two numbers.
func Multiply(a, b Value) Value {
	kind := promoted(&a, &b)
	switch kind {
	case None:
		return Value{}
	case Float, Double:
		return newFloating(kind, a.promote(kind)*b.promote(kind))
	}
	if scale := a.scale + b.scale; a.big == nil && b.big == nil && scale <= maxSmallScale {
		if product, ok := multiplySmall(a.n, b.n); ok {
			return Value{kind: kind, n: product, scale: scale}
		}
	}
	return combineBig(kind, (*apd.Context).Mul, &a, &b)
}

// Divide returns a ÷ b for two numbers. Integers give a decimal, and None if b is zero.
func Divide(a, b Value) Value {
	switch kind := promoted(&a, &b); {
	case kind == Float || kind == Double:
		return newFloating(kind, a.promote(kind)/b.promote(kind))
	case a.kind == DayTimeDuration && b.kind == DayTimeDuration:
		return Divide(a.inSeconds(), b.inSeconds())
	case kind == None || b.sign() == 0:
		return Value{}
	}
	x, y, _, ok := aligned(&a, &b)
	for scale := 0; ok && x != math.MinInt64 && scale <= maxSmallScale; scale++ {
		if x%y == 0 {
			return NewDecimal(x/y, scale)
		}
		x, ok = multiplySmall(x, 10)
	}
	return divideBig(a.toBig(), b.toBig())
}

// divideBig rounds half away from zero.
func divideBig(a, b *apd.Decimal) Value {
	leadingZeros := b.NumDigits() + int64(b.Exponent) - a.NumDigits() - int64(a.Exponent)
	scale := max(quotientDigits, quotientDigits+leadingZeros, -int64(a.Exponent))
	quotient := &apd.Decimal{Negative: a.Negative != b.Negative, Exponent: -int32(scale)}
	var dividend, remainder apd.BigInt
	dividend.Mul(&a.Coeff, bigPowerOfTen(scale+int64(a.Exponent)-int64(b.Exponent)))
	quotient.Coeff.QuoRem(&dividend, &b.Coeff, &remainder)
	if remainder.Add(&remainder, &remainder).Cmp(&b.Coeff) >= 0 {
		quotient.Coeff.Add(&quotient.Coeff, apd.NewBigInt(1))
	}
	return fromBig(Decimal, quotient)
}

// Negate returns -v for a number.
func Negate(v Value) Value {
	switch {
	case !v.kind.IsNumeric():
		return Value{}
	case !v.kind.IsExact():
		return newFloating(v.kind, -v.Float64())
	case v.big != nil || v.n == math.MinInt64:
		return fromBig(v.kind, new(apd.Decimal).Neg(v.toBig()))
	}
	v.n = -v.n
	return v
}

// Abs returns the magnitude of a number.
func Abs(v Value) Value {
	switch {
	case !v.kind.IsNumeric():
		return Value{}
	case !v.kind.IsExact():
		return newFloating(v.kind, math.Abs(v.Float64()))
	case v.sign() < 0:
		return Negate(v)
	}
	return v
}

// Floor returns the greatest whole number that is not above v, of v's kind.
func Floor(v Value) Value {
	switch {
	case !v.kind.IsNumeric():
		return Value{}
	case !v.kind.IsExact():
		return newFloating(v.kind, math.Floor(v.Float64()))
	case v.big == nil:
		whole, _ := floorDivide(v.n, powersOfTen[v.scale])
		return Value{kind: v.kind, n: whole}
	}
	whole := new(apd.Decimal)
	if _, err := apd.BaseContext.Floor(whole, v.big); err != nil {
		return Value{}
	}
	return fromBig(v.kind, whole)
}

// Ceiling returns the least whole number that is not below v, of v's kind.
func Ceiling(v Value) Value { return Negate(Floor(Negate(v))) }

// Round returns the nearest whole number to v, of v's kind; a half goes towards positive infinity.
func Round(v Value) Value {
	switch v.kind {
	case Integer:
		return v
	case Float, Double:
		f := v.Float64()
		whole := math.Floor(f)
		if f-whole >= 0.5 {
			whole++
		}
		return newFloating(v.kind, math.Copysign(whole, f))
	default:
		return Floor(Add(v, NewDecimal(5, 1)))
	}
}

type bigOperation func(c *apd.Context, result, a, b *apd.Decimal) (apd.Condition, error)

// combineBig relies on the base context having no precision, so that it never rounds.
func combineBig(kind Kind, operation bigOperation, a, b *Value) Value {
	result := new(apd.Decimal)
	if _, err := operation(&apd.BaseContext, result, a.toBig(), b.toBig()); err != nil {
		return Value{}
	}
	return fromBig(kind, result)
}

// aligned returns two exact numbers at one scale, if both then fit in an int64.
func aligned(a, b *Value) (x, y int64, scale int32, ok bool) {
	switch {
	case a.big != nil || b.big != nil:
		return 0, 0, 0, false
	case a.scale < b.scale:
		x, ok = multiplySmall(a.n, powersOfTen[b.scale-a.scale])
		return x, b.n, b.scale, ok
	case a.scale > b.scale:
		y, ok = multiplySmall(b.n, powersOfTen[a.scale-b.scale])
		return a.n, y, a.scale, ok
	}
	return a.n, b.n, a.scale, true
}

func multiplySmall(a, b int64) (product int64, ok bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// floorDivide divides by a positive number, leaving a remainder that is not negative.
func floorDivide(n, divisor int64) (quotient, remainder int64) {
	quotient, remainder = n/divisor, n%divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}
