package xsd

import (
	"math"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// A Caster converts values to one datatype by the rules of XPath Functions and Operators 3.1, 19.
type Caster struct{ target datatype }

// NewCaster returns the Caster for a datatype, if that is supported.
func NewCaster(datatype rdf.Term) (c Caster, ok bool) {
	c.target = lookup(datatype)
	return c, c.target.kind != None
}

// Cast returns v in the target's value space, or None if it has no place there.
func (c Caster) Cast(v Value) Value {
	v = convert(v, c.target.kind)
	if v.kind == None || c.target.admits != nil && !c.target.admits(v) {
		return Value{}
	}
	return v
}

func convert(v Value, kind Kind) Value {
	switch {
	case v.kind == kind || v.kind == None:
		return v
	case kind == String:
		return NewString(string(v.AppendString(nil)))
	case v.kind == String:
		v, _ = parseKind(kind, strings.Trim(v.text, whiteSpace))
		return v
	case v.kind == Boolean && kind.IsNumeric():
		return convertNumber(NewInteger(v.n), kind)
	case v.kind.IsNumeric():
		return convertNumber(v, kind)
	case v.kind == DateTime && kind.IsMoment(), v.kind == Date && kind.IsMoment() && kind != Time:
		v.kind = kind
		return v.withFields(v.Fields())
	case v.kind.IsDuration() && kind == YearMonthDuration:
		return Value{kind: kind, months: v.months}
	case v.kind.IsDuration() && kind == DayTimeDuration:
		return Value{kind: kind, n: v.n, nanos: v.nanos}
	case v.kind.IsDuration() && kind == Duration:
		v.kind = kind
		return v
	default:
		return Value{}
	}
}

func convertNumber(v Value, kind Kind) Value {
	switch kind {
	case Boolean:
		truth, _ := v.Truth()
		return NewBoolean(truth)
	case Float, Double:
		return newFloating(kind, v.promote(kind))
	case Decimal:
		return v.toDecimal(-1)
	case Integer:
		return truncate(v)
	default:
		return Value{}
	}
}

func truncate(v Value) Value {
	switch {
	case !v.kind.IsExact():
		v = newFloating(v.kind, math.Trunc(v.Float64()))
		v = v.toDecimal(0)
	case v.sign() < 0:
		v = Ceiling(v)
	default:
		v = Floor(v)
	}
	if v.kind != None {
		v.kind = Integer
	}
	return v
}

// toDecimal takes a precision as strconv does. NaN and the infinities give None.
func (v *Value) toDecimal(precision int) Value {
	decimal := *v
	if v.kind.IsExact() {
		decimal.kind = Decimal
	} else {
		decimal, _ = parseExact(Decimal, strconv.FormatFloat(v.Float64(), 'f', precision, v.kind.bits()))
	}
	return decimal
}

// AppendString appends the value cast to xsd:string. That differs from the canonical form for
// numbers, which have no needless point and use an exponent only when very large or small.
func (v *Value) AppendString(dst []byte) []byte {
	if v.kind.IsExact() {
		return v.appendExact(dst, false)
	}
	if v.kind.IsNumeric() {
		least := newFloating(v.kind, 1e-6)
		if size := math.Abs(v.Float64()); size == 0 || least.Float64() <= size && size < 1e6 {
			return strconv.AppendFloat(dst, v.Float64(), 'f', -1, v.kind.bits())
		}
	}
	return v.AppendCanonical(dst)
}
