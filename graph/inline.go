package graph

import (
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

const (
	xsdKeyPrefix = "Ihttp://www.w3.org/2001/XMLSchema#"

	// Numbers are stored with a bias, so that their IDs sort by value.
	integerBias  = 1 << (payloadBits - 1)
	mantissaBits = 56
	mantissaBias = 1 << (mantissaBits - 1)
	maxScale     = 15
	maxDigits    = 18
)

// Inline returns the ID that holds t's value, for the booleans, integers, decimals, dates and
// date-times whose ID gives back exactly the same lexical form.
func Inline(t rdf.Term) (ID, bool) {
	if t.Kind() != rdf.KindTyped {
		return None, false
	}
	name, _ := strings.CutPrefix(t.Datatype().Key(), xsdKeyPrefix)
	lexical := t.Value()
	switch name {
	case "boolean":
		if lexical == "true" || lexical == "false" {
			return BooleanID(lexical == "true"), true
		}
	case "integer":
		if n, scale, ok := parsePlainNumber(lexical); ok && scale == 0 {
			return IntegerID(n)
		}
	case "decimal":
		if n, scale, ok := parsePlainNumber(lexical); ok {
			return DecimalID(n, scale)
		}
	case "date":
		return inlineDate(lexical)
	case "dateTime":
		return inlineDateTime(lexical)
	}
	return None, false
}

// InlineDatatype returns the datatype of an inline ID, and the zero Term for any other.
func (id ID) InlineDatatype() rdf.Term {
	switch id.tag() {
	case tagBoolean:
		return rdf.FromKey(xsdKeyPrefix + "boolean")
	case tagInteger:
		return rdf.FromKey(xsdKeyPrefix + "integer")
	case tagDecimal:
		return rdf.FromKey(xsdKeyPrefix + "decimal")
	case tagDate:
		return rdf.FromKey(xsdKeyPrefix + "date")
	case tagDateTime:
		return rdf.FromKey(xsdKeyPrefix + "dateTime")
	default:
		return rdf.Term{}
	}
}

// BooleanID returns the ID of true or false. They differ only in the lowest bit, which is set for true.
func BooleanID(b bool) ID {
	if b {
		return tagBoolean | 1
	}
	return tagBoolean
}

// Boolean returns the value of an inline xsd:boolean.
func (id ID) Boolean() (value, ok bool) { return id == tagBoolean|1, id.tag() == tagBoolean }

// IntegerID returns the ID of an xsd:integer that fits in 60 bits. These IDs sort by value.
func IntegerID(n int64) (ID, bool) {
	if n < -integerBias || n >= integerBias {
		return None, false
	}
	return tagInteger | ID(n+integerBias), true
}

// Integer returns the value of an inline xsd:integer.
func (id ID) Integer() (int64, bool) {
	return int64(id.payload()) - integerBias, id.tag() == tagInteger
}

// DecimalID returns the ID of the xsd:decimal that is written with the digits of unscaled, scale
// of them after the point: "4.50" is (450, 2).
func DecimalID(unscaled int64, scale int) (ID, bool) {
	if unscaled < -mantissaBias || unscaled >= mantissaBias || scale < 0 || scale > maxScale {
		return None, false
	}
	return tagDecimal | ID(scale)<<mantissaBits | ID(unscaled+mantissaBias), true
}

// Decimal returns the arguments of DecimalID for an inline xsd:decimal.
func (id ID) Decimal() (unscaled int64, scale int, ok bool) {
	payload := id.payload()
	return int64(payload&(1<<mantissaBits-1)) - mantissaBias, int(payload >> mantissaBits), id.tag() == tagDecimal
}

// AreInOrderOfValue reports whether some IDs are inline, and are so alike that they sort as their values do: all
// integers, decimals of one scale, or dates or date-times with one time zone and one fraction of a second.
func AreInOrderOfValue(ids []ID) bool {
	var differing ID
	for _, id := range ids {
		differing |= id ^ ids[0]
	}
	switch ids[0].tag() {
	case tagInteger:
		return differing>>payloadBits == 0
	case tagDecimal:
		return differing>>mantissaBits == 0
	case tagDate, tagDateTime:
		return differing>>fractionShift == 0
	default:
		return false
	}
}

// parsePlainNumber accepts only what appendDecimal writes: no plus sign, no padding before the
// point, no bare point and no negative zero.
func parsePlainNumber(lexical string) (unscaled int64, scale int, ok bool) {
	digits, negative := strings.CutPrefix(lexical, "-")
	whole, fraction, pointed := strings.Cut(digits, ".")
	if whole == "" || (whole[0] == '0' && len(whole) > 1) || (pointed && fraction == "") ||
		len(whole)+len(fraction) > maxDigits {
		return 0, 0, false
	}
	for _, part := range [...]string{whole, fraction} {
		for i := range len(part) {
			digit := part[i] - '0'
			if digit > 9 {
				return 0, 0, false
			}
			unscaled = unscaled*10 + int64(digit)
		}
	}
	if negative {
		return -unscaled, len(fraction), unscaled != 0
	}
	return unscaled, len(fraction), true
}

func appendInlineKey(dst []byte, id ID) []byte {
	dst = rdf.AppendTyped(dst, "", id.InlineDatatype())
	switch id.tag() {
	case tagBoolean:
		value, _ := id.Boolean()
		return strconv.AppendBool(dst, value)
	case tagInteger:
		n, _ := id.Integer()
		return strconv.AppendInt(dst, n, 10)
	case tagDecimal:
		unscaled, scale, _ := id.Decimal()
		return appendDecimal(dst, unscaled, scale)
	default:
		return appendMoment(dst, id)
	}
}

func appendDecimal(dst []byte, unscaled int64, scale int) []byte {
	if unscaled < 0 {
		dst, unscaled = append(dst, '-'), -unscaled
	}
	unit := powerOfTen(scale)
	dst = strconv.AppendInt(dst, unscaled/unit, 10)
	if scale == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), int(unscaled%unit), scale)
}

func powerOfTen(exponent int) int64 {
	power := int64(1)
	for range exponent {
		power *= 10
	}
	return power
}

func appendPadded(dst []byte, n, width int) []byte {
	dst = append(dst, "000000000000000"[:width]...)
	for i := len(dst) - 1; n > 0; i, n = i-1, n/10 {
		dst[i] = byte('0' + n%10)
	}
	return dst
}
