package database

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A parameter is a literal on its way to a database. Its text is nil for NULL.
type parameter cell

// parameterOf returns a literal with its SQL type. One that has none is passed as text.
func parameterOf(term rdf.Term) parameter {
	if term.IsZero() {
		return parameter{}
	}
	text, kind := term.Value(), xsd.KindOf(term.Datatype())
	typed := func(text string, kind sqlType) parameter { return parameter{append([]byte{}, text...), kind} }
	switch {
	case term.Kind() != rdf.KindTyped || !xsd.Valid(term):
	case kind == xsd.Boolean:
		return typed(strconv.FormatBool(text == "true" || text == "1"), sqlBoolean)
	case kind.IsExact():
		if _, err := strconv.ParseInt(text, 10, 64); err == nil && kind != xsd.Decimal {
			return typed(text, sqlInteger)
		}
		return typed(text, sqlDecimal)
	case kind.IsNumeric():
		return typed(text, sqlDouble)
	case kind == xsd.Date:
		return typed(text, sqlDate)
	case kind == xsd.DateTime:
		// A column without a time zone would drop the offset, so there must be none.
		if moment, err := time.Parse(time.RFC3339Nano, text); err == nil {
			text = moment.UTC().Format(time.RFC3339Nano)
		}
		return typed(text, sqlTimestamp)
	}
	return typed(text, sqlText)
}

// parameterOIDs leaves text and timestamps to take the type of their place, such as an enum or a UUID.
var parameterOIDs = map[sqlType]uint32{
	sqlInteger: pgtype.Int8OID, sqlDecimal: pgtype.NumericOID, sqlDouble: pgtype.Float8OID, sqlBoolean: pgtype.BoolOID, sqlDate: pgtype.DateOID,
}

func (p parameter) postgres() (text []byte, oid uint32) {
	// Functions and the arithmetic of dates take an integer but no bigint, as they do for a constant.
	if _, err := strconv.ParseInt(string(p.text), 10, 32); err == nil && p.kind == sqlInteger {
		return p.text, pgtype.Int4OID
	}
	return p.text, parameterOIDs[p.kind]
}

// native returns the parameter as a driver takes it.
func (p parameter) native() any {
	text := string(p.text)
	switch {
	case p.text == nil:
		return nil
	case p.kind == sqlBoolean:
		return text == "true"
	case p.kind == sqlInteger:
		number, _ := strconv.ParseInt(text, 10, 64)
		return number
	case p.kind == sqlDouble:
		number, _ := strconv.ParseFloat(text, 64)
		return number
	default:
		return text
	}
}

func (p parameter) mysql() (placeholder string, value any) {
	const mostDigits, mostScale = 65, 30
	switch text := string(p.text); p.kind {
	case sqlDecimal: // The driver has no decimals, and MySQL would calculate with a text as a double.
		_, fraction, _ := strings.Cut(text, ".")
		return fmt.Sprintf("CAST(? AS DECIMAL(%d, %d))", mostDigits, min(len(fraction), mostScale)), text
	case sqlTimestamp: // MySQL reads a time as one of the session's zone.
		if inUTC, isZoned := strings.CutSuffix(text, "Z"); isZoned {
			return "CONVERT_TZ(?, '+00:00', @@session.time_zone)", inUTC
		}
		return "?", text
	default:
		return "?", p.native()
	}
}

// sqlite passes a decimal as a number, unless that would lose digits.
func (p parameter) sqlite() (placeholder string, value any) {
	if p.kind != sqlDecimal {
		return "?", p.native()
	}
	text := string(withoutTrailingZeros(p.text))
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatFloat(float64(whole), 'f', -1, 64) != text {
		return "?", whole
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && strconv.FormatFloat(number, 'f', -1, 64) == text {
		return "?", number
	}
	return "?", text
}
