package database

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

// An sqlType is a family of SQL types that share a natural datatype (R2RML 10.2).
type sqlType uint8

const (
	sqlText         sqlType = iota
	sqlPaddedText           // equal whatever its trailing spaces
	sqlCaselessText         // equal whatever its case
	sqlInteger
	sqlDecimal
	sqlDouble
	sqlBoolean
	sqlDate
	sqlTime
	sqlTimestamp
	sqlInterval  // PostgreSQL's, in ISO 8601. It has no natural datatype.
	sqlBinary    // the bytes themselves
	sqlHexBinary // \x and hexadecimal digits
)

func (t sqlType) isText() bool { return t <= sqlCaselessText }

var naturalDatatypes = [...]rdf.Term{
	sqlInteger: vocab.XSDInteger, sqlDecimal: vocab.XSDDecimal, sqlDouble: vocab.XSDDouble, sqlBoolean: vocab.XSDBoolean,
	sqlDate: vocab.XSDDate, sqlTime: xsd.Time.Datatype(), sqlTimestamp: vocab.XSDDateTime,
	sqlBinary: xsd.HexBinary.Datatype(), sqlHexBinary: xsd.HexBinary.Datatype(),
}

// Datatype returns the natural datatype of the column's values. It is zero for text.
func (f Field) Datatype() rdf.Term { return naturalDatatypes[f.kind] }

// naturalValue returns a cell in the canonical form of its natural datatype. The value borrows from the cell
// or from buffer, which is returned with whatever was appended.
//
// What the datatype cannot hold, such as the date "infinity", stays text. If the mapping wants a kind of
// value whose lexical space lacks the natural form, as xsd:decimal lacks 1.5E0, it gets the value in that one.
func naturalValue(buffer []byte, c cell, wanted xsd.Kind) ([]byte, table.Value) {
	switch {
	case c.text == nil:
		return buffer, table.Value{Null: true}
	case c.kind == sqlDouble && wanted.IsExact():
		c.kind = sqlDecimal
	case c.kind.isText() && wanted == xsd.DateTime && bytes.IndexByte(c.text, ' ') > 0:
		c.kind = sqlTimestamp
	case c.kind.isText() || c.kind == sqlInteger:
		return buffer, table.Value{Text: borrow(c.text), Datatype: naturalDatatypes[c.kind]}
	}
	extended, ok := appendCanonical(buffer, c)
	if !ok {
		return buffer, table.Value{Text: borrow(c.text)}
	}
	return extended, table.Value{Text: borrow(extended[len(buffer):]), Datatype: naturalDatatypes[c.kind]}
}

func appendCanonical(dst []byte, c cell) (_ []byte, ok bool) {
	switch c.kind {
	case sqlDecimal:
		return appendDecimal(dst, c.text)
	case sqlDouble:
		number, err := strconv.ParseFloat(borrow(c.text), 64)
		value := xsd.NewDouble(number)
		return value.AppendCanonical(dst), err == nil
	case sqlBoolean:
		if len(c.text) == 1 && c.text[0] <= 1 { // MySQL's BIT(1)
			return strconv.AppendBool(dst, c.text[0] == 1), true
		}
		truth, err := strconv.ParseBool(borrow(c.text))
		if err != nil {
			// MySQL and SQLite keep a boolean as a number, and any but 0 is true.
			_, err = strconv.Atoi(borrow(c.text))
			truth = true
		}
		return strconv.AppendBool(dst, truth), err == nil
	case sqlInterval:
		return appendInterval(dst, c.text)
	case sqlBinary:
		return fmt.Appendf(dst, "%X", c.text), true
	case sqlHexBinary:
		digits, ok := bytes.CutPrefix(c.text, []byte(`\x`))
		return append(dst, bytes.ToUpper(digits)...), ok
	default:
		return appendMoment(dst, c)
	}
}

// appendDecimal writes 42.0 as 42, as R2RML 10.5 does.
func appendDecimal(dst, text []byte) (_ []byte, ok bool) {
	if bytes.ContainsFunc(text, func(r rune) bool { return r > '9' }) { // an exponent, NaN or Infinity
		number, err := strconv.ParseFloat(borrow(text), 64)
		return strconv.AppendFloat(dst, number, 'f', -1, 64), err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	}
	// MySQL's ZEROFILL pads on the left.
	for len(text) > 1 && text[0] == '0' && text[1] != '.' {
		text = text[1:]
	}
	return append(dst, withoutTrailingZeros(text)...), true
}

func withoutTrailingZeros(text []byte) []byte {
	if bytes.IndexByte(text, '.') < 0 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

const (
	dateLayout = time.DateOnly
	timeLayout = "15:04:05.999999999"
)

// The ways in which the databases, and programs that write to SQLite, give a time of day. Parsing takes a
// fraction after any seconds.
var (
	localLayouts = []string{"15:04:05", "15:04"}
	zonedLayouts = []string{"15:04:05Z07", "15:04:05Z07:00", "15:04:05Z07:00:00", "15:04Z07:00", "15:04:05 Z07:00", "15:04:05 -0700 MST"}
)

// appendMoment writes a date, a time or a timestamp, in UTC if it has a time zone.
func appendMoment(dst []byte, c cell) (_ []byte, ok bool) {
	clock := borrow(c.text)
	var day time.Time
	if c.kind != sqlTime {
		var err error
		if day, err = time.Parse(dateLayout, clock[:min(len(clock), len(dateLayout))]); err != nil {
			return dst, false
		}
		if clock = clock[len(dateLayout):]; clock != "" {
			if clock[0] != ' ' && clock[0] != 'T' {
				return dst, false
			}
			clock = clock[1:]
		}
	}
	sinceMidnight, zoned, ok := parseClock(clock)
	moment := day.Add(sinceMidnight)
	switch c.kind {
	case sqlDate:
		return day.AppendFormat(dst, dateLayout), ok && sinceMidnight == 0
	case sqlTimestamp:
		dst = append(moment.AppendFormat(dst, dateLayout), 'T')
	default:
		ok = ok && clock != ""
	}
	if dst = moment.AppendFormat(dst, timeLayout); zoned {
		dst = append(dst, 'Z')
	}
	return dst, ok
}

func parseClock(clock string) (sinceMidnight time.Duration, zoned, ok bool) {
	if clock == "" {
		return 0, false, true
	}
	layouts := localLayouts
	if zoned = strings.ContainsAny(clock, "Z+-"); zoned {
		layouts = zonedLayouts
	}
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, clock); err == nil {
			return parsed.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)), zoned, true
		}
	}
	return 0, false, false
}

var intervalPattern = regexp.MustCompile(`^P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?)(\d+)(?:\.(\d{1,6}))?S)?)?$`)

// appendInterval rewrites one with negative parts, since an xsd:duration has one sign, in front. It fails if the
// months and the rest differ in sign.
func appendInterval(dst, text []byte) (_ []byte, ok bool) {
	if !bytes.ContainsRune(text, '-') {
		return append(dst, text...), true
	}
	parts := intervalPattern.FindStringSubmatch(borrow(text))
	if parts == nil {
		return dst, false
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // A part that is left out is 0.
		return n
	}
	const million = 1_000_000
	months := 12*number(parts[1]) + number(parts[2])
	seconds := 60*(60*(24*number(parts[3])+number(parts[4]))+number(parts[5])) + number(parts[6]+parts[7])
	micros := number(parts[6] + (parts[8] + "000000")[:6])
	if seconds > 0 && micros < 0 {
		seconds, micros = seconds-1, micros+million
	} else if seconds < 0 && micros > 0 {
		seconds, micros = seconds+1, micros-million
	}
	sign := ""
	if min(months, seconds, micros) < 0 {
		sign, months, seconds, micros = "-", -months, -seconds, -micros
	}
	value := xsd.Parse(rdf.Typed(fmt.Sprintf("%sP%dMT%d.%06dS", sign, months, seconds, micros), xsd.Duration.Datatype()))
	if value.Kind() != xsd.Duration {
		return dst, false
	}
	return value.AppendCanonical(dst), true
}
