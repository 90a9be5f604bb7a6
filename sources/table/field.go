package table

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A field turns one column's cells into the lexical forms of one datatype.
type field struct {
	name     string
	index    int
	datatype rdf.Term
	kind     xsd.Kind // None, unless the datatype is a number, a date, a time or a boolean
	notation *notation
	date1904 bool
	scratch  []byte
}

func newField(g *grid, index int, column Column, options Options) field {
	f := field{name: column.Name, index: index, datatype: column.Datatype, date1904: g.date1904}
	switch kind := xsd.KindOf(column.Datatype); {
	case kind.IsNumeric():
		f.kind, f.notation = kind, numberNotation(g, options.DecimalMark)
	case kind == xsd.Date || kind == xsd.DateTime:
		f.kind, f.notation = kind, dateNotation(options.DateOrder)
	case kind == xsd.Time || kind == xsd.Boolean:
		f.kind = kind
	}
	return f
}

func (f *field) converts() bool { return f.kind != xsd.None }

func (f *field) valid(text string) bool {
	f.scratch = rdf.AppendTyped(f.scratch[:0], text, f.datatype)
	return xsd.Valid(rdf.Borrow(f.scratch))
}

// lexical returns a cell's value in the field's datatype. What is already in that form stays as it is written.
func (f *field) lexical(c cell) (text string, problem error) {
	switch {
	case f.kind.IsNumeric() && c.kind == numberCell:
		text = c.number
	case f.kind.IsNumeric():
		if f.notation.given != decimalComma && !mightBeGrouped(c.text) && f.valid(c.text) {
			return c.text, nil
		}
		text, problem = f.number(c.text)
	case f.valid(c.text):
		return c.text, nil
	case f.kind == xsd.Boolean:
		text = readBoolean(c.text)
	case f.kind == xsd.Time:
		text = readTime(c.text)
	default:
		text, problem = f.moment(c)
	}
	if problem == nil && (text == "" || !f.valid(text)) {
		return "", fmt.Errorf("%s is not an xsd:%s; %s", quote(c.text), strings.TrimPrefix(f.datatype.Value(), vocab.XSD), f.advice(c))
	}
	return text, problem
}

func (f *field) number(text string) (string, error) {
	plain, problem := f.notation.plain(text)
	if problem != nil || !f.kind.IsExact() {
		return plain, problem
	}
	if f.kind == xsd.Decimal {
		return withoutExponent(plain), nil
	}
	if isAbbreviated(plain) {
		return "", fmt.Errorf("%s has lost its last digits; format the column as text or as a whole number, and save it again", quote(text))
	}
	whole, fraction, _ := strings.Cut(withoutExponent(plain), ".")
	if strings.Trim(fraction, "0") != "" {
		return "", nil
	}
	return whole, nil
}

func (f *field) moment(c cell) (text string, problem error) {
	if c.kind == numberCell && isSerialDate(c.number) {
		serial, _ := strconv.ParseFloat(c.number, 64)
		text = serialMoment(serial, f.date1904)
	} else if text, problem = f.notation.plain(c.text); text == "" {
		return "", problem
	}
	date, clock, timed := strings.Cut(text, "T")
	switch {
	case f.kind == xsd.DateTime && !timed:
		return date + "T00:00:00", nil
	case f.kind == xsd.Date && strings.Trim(clock, "0:.") == "":
		return date, nil
	}
	return text, nil
}

// isSerialDate reports whether a number without a date's format is likely to count days: those of five digits
// run from 1927 to 2173. A smaller one may be a year.
func isSerialDate(number string) bool {
	whole, _, _ := strings.Cut(number, ".")
	return len(whole) == 5 && isDigits(whole)
}

// readBoolean knows the words of databases, of people, and of Excel in several languages.
func readBoolean(text string) string {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar":
		return "true"
	case "false", "f", "no", "n", "falsch", "faux", "falso", "onwaar":
		return "false"
	}
	return ""
}

func (f *field) advice(c cell) string {
	switch {
	case f.kind == xsd.Integer:
		return "write a whole number in its range, or leave the cell empty"
	case f.kind.IsNumeric():
		return "write the number alone, as in 1234.5, or leave the cell empty"
	case f.kind == xsd.Boolean:
		return "write true or false"
	case f.kind == xsd.Time:
		return "write it as in 14:30:00"
	case isSerialDate(c.text) && c.kind == textCell:
		return "if it is a spreadsheet's count of days, format the column as dates and save it again"
	case f.kind == xsd.Date:
		return "write it as in 2024-01-31, with no time of day"
	}
	return "write it as in 2024-01-31T14:30:00"
}
