package xsd

import (
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// InZone returns a date-time, date or time as it reads in the time zone that a duration gives. One without
// a zone keeps its fields (XPath Functions and Operators 3.1, 9.6).
func InZone(v, zone Value) Value {
	whole := zone.kind.IsDuration() && zone.months == 0 && zone.nanos == 0 && zone.n%60 == 0
	if !whole || magnitude(zone.n) > maxOffsetMinutes*60 || v.kind < DateTime || v.kind > Time {
		return Value{}
	}
	fields := v.Fields()
	if v.offset = int16(zone.n / 60); v.zoned {
		fields = v.Fields()
	}
	if v.zoned = true; magnitude(int64(fields.Year)) >= uint64(powersOfTen[maxYearDigits]) {
		return Value{}
	}
	return v.withFields(fields)
}

// WithoutZone returns a date-time, date or time with the same fields and no time zone.
func WithoutZone(v Value) Value {
	if v.kind < DateTime || v.kind > Time {
		return Value{}
	}
	fields := v.Fields()
	v.zoned, v.offset = false, 0
	return v.withFields(fields)
}

// CombineDateTime is fn:dateTime. If both parts have a time zone, it must be the same.
func CombineDateTime(date, clock Value) Value {
	if date.kind != Date || clock.kind != Time || date.zoned && clock.zoned && date.offset != clock.offset {
		return Value{}
	}
	day, fields := date.Fields(), clock.Fields()
	fields.Year, fields.Month, fields.Day = day.Year, day.Month, day.Day
	if clock.kind = DateTime; date.zoned {
		clock.zoned, clock.offset = true, date.offset
	}
	return clock.withFields(fields)
}

// DurationParts returns a duration's years, months, days, hours, minutes and seconds, as its canonical form has
// them. The seconds are a Decimal, and the others Integers.
func (v *Value) DurationParts() [6]Value {
	if !v.kind.IsDuration() {
		return [6]Value{}
	}
	months := int64(v.months)
	return [6]Value{
		NewInteger(months / 12), NewInteger(months % 12), NewInteger(v.n / secondsPerDay), NewInteger(v.n % secondsPerDay / 3600),
		NewInteger(v.n % 3600 / 60), NewDecimal(v.n%60*nanosPerSecond+int64(v.nanos), nanoDigits),
	}
}

// RoundTo rounds a number to some digits after the point, or before it if negative. A half goes to the
// even digit if toEven is set, and otherwise towards positive infinity.
func RoundTo(v Value, digits int64, toEven bool) Value {
	exact := new(apd.Decimal)
	switch f := v.Float64; {
	case v.kind.IsExact():
		exact = v.toBig()
	case !v.kind.IsNumeric():
		return Value{}
	case math.IsNaN(f()) || math.IsInf(f(), 0):
		return v
	default:
		const mostDigitsOfDouble = 767 // XPath rounds the number's exact value, not its shortest form.
		if _, _, err := exact.SetString(strconv.FormatFloat(f(), 'e', mostDigitsOfDouble, 64)); err != nil {
			return Value{}
		}
	}
	if digits >= -int64(exact.Exponent) {
		return v
	}
	// Beyond the number's first digit every precision gives zero.
	dropped := min(-max(digits, -2*MaxDigits)-int64(exact.Exponent), exact.NumDigits()+1)
	rounded := &apd.Decimal{Negative: exact.Negative, Exponent: exact.Exponent + int32(dropped)}
	var rest apd.BigInt
	unit := bigPowerOfTen(dropped)
	rounded.Coeff.QuoRem(&exact.Coeff, unit, &rest)
	half := rest.Add(&rest, &rest).Cmp(unit)
	if half > 0 || half == 0 && (toEven && rounded.Coeff.Bit(0) == 1 || !toEven && !exact.Negative) {
		rounded.Coeff.Add(&rounded.Coeff, apd.NewBigInt(1))
	}
	if v.kind.IsExact() {
		if rounded.Exponent > 0 { // A Value has no negative scale.
			rounded.Coeff.Mul(&rounded.Coeff, bigPowerOfTen(int64(rounded.Exponent)))
			rounded.Exponent = 0
		}
		return fromBig(v.kind, rounded)
	}
	f, _ := rounded.Float64() // Past the range it is infinite, as XPath has it.
	return newFloating(v.kind, f)
}

// IntegerDivide returns a ÷ b without its fraction, as an Integer.
func IntegerDivide(a, b Value) Value {
	if kind := promoted(&a, &b); !kind.IsExact() {
		toInteger, _ := NewCaster(Integer.Datatype())
		return toInteger.Cast(Divide(a, b))
	} else if b.sign() == 0 {
		return Value{}
	}
	return combineBig(Integer, func(_ *apd.Context, result, x, y *apd.Decimal) (apd.Condition, error) {
		return apd.BaseContext.WithPrecision(MaxDigits).QuoInteger(result, x, y)
	}, &a, &b)
}

// Modulo returns the remainder of [IntegerDivide], which has the sign of a.
func Modulo(a, b Value) Value {
	if kind := promoted(&a, &b); kind == Float || kind == Double {
		return newFloating(kind, math.Mod(a.promote(kind), b.promote(kind)))
	}
	return Subtract(a, Multiply(IntegerDivide(a, b), b))
}
