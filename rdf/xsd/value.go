// Package xsd implements the value spaces of the XML Schema 1.1 datatypes that RDF uses, and the
// XPath operations on them: comparison, arithmetic, casts and regular expressions.
package xsd

import (
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/onticdb/ontic/rdf"
)

// Kind is a value space. A derived datatype has the kind of its base: xsd:byte is an Integer and
// xsd:token a String.
type Kind uint8

// The kinds. The numeric ones are in order of promotion.
const (
	None Kind = iota
	Integer
	Decimal
	Float
	Double
	Boolean
	String
	AnyURI
	HexBinary
	Base64Binary
	DateTime
	Date
	Time
	GYearMonth
	GYear
	GMonthDay
	GMonth
	GDay
	Duration
	YearMonthDuration
	DayTimeDuration
)

// IsNumeric reports whether k is Integer, Decimal, Float or Double.
func (k Kind) IsNumeric() bool { return Integer <= k && k <= Double }

// IsExact reports whether k is Integer or Decimal.
func (k Kind) IsExact() bool { return k == Integer || k == Decimal }

// IsMoment reports whether k is a date, a time, or a part of a date.
func (k Kind) IsMoment() bool { return DateTime <= k && k <= GDay }

// IsDuration reports whether k is one of the three kinds of duration.
func (k Kind) IsDuration() bool { return k >= Duration }

// Value is an immutable member of a value space. The zero Value, of kind None, is the result of
// every operation that XPath defines as an error, and every operation on it gives it again.
// A Value may share memory with the text it was parsed from.
type Value struct {
	kind   Kind
	zoned  bool  // moments: there is a time zone
	offset int16 // moments: the time zone in minutes east of UTC
	scale  int32 // exact numbers: digits after the point
	nanos  int32 // moments and durations: nanoseconds, with a duration's sign
	months int32 // durations
	// n is an exact number's unscaled digits, the float64 bits of a Float or Double, 1 for true,
	// a moment's Unix seconds (as if in UTC when not zoned) or a duration's seconds.
	n    int64
	big  *apd.Decimal // an exact number that n and scale cannot hold
	text string       // strings and binaries; for moments, the digits beyond nanoseconds
}

// Kind returns the value's space.
func (v *Value) Kind() Kind { return v.kind }

// NewBoolean returns an xsd:boolean.
func NewBoolean(b bool) Value {
	if b {
		return Value{kind: Boolean, n: 1}
	}
	return Value{kind: Boolean}
}

// NewString returns an xsd:string.
func NewString(s string) Value { return Value{kind: String, text: s} }

// NewInteger returns an xsd:integer.
func NewInteger(n int64) Value { return Value{kind: Integer, n: n} }

// NewDecimal returns the xsd:decimal unscaled × 10^-scale, for a scale from 0 to 18.
func NewDecimal(unscaled int64, scale int) Value {
	return Value{kind: Decimal, n: unscaled, scale: int32(scale)}
}

// NewFloat returns an xsd:float.
func NewFloat(f float32) Value { return newFloating(Float, float64(f)) }

// NewDouble returns an xsd:double.
func NewDouble(f float64) Value { return newFloating(Double, f) }

func newFloating(kind Kind, f float64) Value {
	if kind == Float {
		f = float64(float32(f))
	}
	return Value{kind: kind, n: int64(math.Float64bits(f))}
}

// Truth returns the effective boolean value of a boolean, number or string.
func (v *Value) Truth() (truth, ok bool) {
	switch v.kind {
	case Boolean, Integer, Decimal:
		return v.n != 0 || v.big != nil, true
	case Float, Double:
		f := v.Float64()
		return f != 0 && !math.IsNaN(f), true
	case String:
		return v.text != "", true
	default:
		return false, false
	}
}

// Term returns the literal with the value's canonical form, or the zero Term for None.
func (v *Value) Term() rdf.Term { return rdf.Borrow(v.AppendKey(nil)) }

// AppendKey appends the key of Term to dst.
func (v *Value) AppendKey(dst []byte) []byte {
	if v.kind == None {
		return dst
	}
	return v.AppendCanonical(rdf.AppendTyped(dst, "", v.kind.Datatype()))
}

// AppendCanonical appends the canonical lexical form to dst. A decimal always has a point, as in
// XML Schema 1.0 and Turtle.
func (v *Value) AppendCanonical(dst []byte) []byte {
	switch {
	case v.kind.IsExact():
		return v.appendExact(dst, v.kind == Decimal)
	case v.kind.IsNumeric():
		return v.appendScientific(dst)
	case v.kind.IsMoment():
		return v.appendMoment(dst)
	case v.kind.IsDuration():
		return v.appendDuration(dst)
	case v.kind == Boolean && v.n != 0:
		return append(dst, "true"...)
	case v.kind == Boolean:
		return append(dst, "false"...)
	default:
		return append(dst, v.text...)
	}
}
