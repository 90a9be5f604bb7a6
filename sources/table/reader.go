package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A reader gives the wanted columns of the rows below a header.
type reader struct {
	layout
	nulls         []string
	fields        []field
	scanner       scanner
	closeDocument func() error

	values []Value
	row    int
	// cellCount is how many cells a CSV row may have, other than as many as the header.
	cellCount int
	wasShort  bool
	surveyed  bool
	totals    totalsRow
	err       error // what ended the file
}

func newReader(l layout, columns []Column, options Options) (*reader, error) {
	places, err := l.locate(columns)
	if err != nil {
		return nil, err
	}
	r := &reader{layout: l, nulls: options.Nulls, values: make([]Value, len(columns)), row: l.header.row, cellCount: len(l.header.cells)}
	for i, column := range columns {
		r.fields = append(r.fields, newField(l.grid, places[i], column, options))
	}
	// Some programs end every row with a delimiter, but not the header. One such row among others is more
	// likely to have a delimiter inside a value.
	if len(l.below) > 0 && !slices.ContainsFunc(l.below, func(row record) bool { return len(row.cells) != len(l.below[0].cells) }) {
		r.cellCount = max(len(l.below[0].cells), l.header.extent())
	}
	r.scanner, err = l.scan()
	return r, err
}

func (r *reader) Next() ([]Value, error) {
	row, err := r.nextRecord()
	if err == nil {
		err = r.convert(row)
	}
	if _, bad := err.(*RowError); err != nil && !bad { //nolint:errorlint // It is never wrapped here.
		r.err = err
		return nil, err
	}
	return r.values, err
}

// nextRecord returns the next row, with a RowError if it cannot be one of the table's.
func (r *reader) nextRecord() (row record, err error) {
	if r.err != nil {
		return row, r.err
	}
	for err == nil && row.row <= r.header.row {
		row, err = r.scanner.next()
	}
	if errors.Is(err, io.EOF) && r.wasShort {
		return row, fmt.Errorf("%s: the last row is short, so the file may be cut off; save it again, or complete or delete the row", r.Position())
	}
	if err != nil {
		return row, err
	}
	r.row = row.row
	reason := r.checkCellCount(row)
	if len(row.cells) > 1 && slices.Equal(row.cells, r.header.cells) {
		reason = "the row repeats the header; delete it"
	}
	if reason == "" && hasTotalLabel(row) {
		if reason, err = r.totals.check(r.layout, row); err != nil {
			return row, err
		}
	}
	if reason == "" {
		return row, nil
	}
	for i := range r.values {
		r.values[i] = Value{Null: true}
	}
	return row, &RowError{r.Position(), reason}
}

// checkCellCount says why a CSV row's cells might not be under their own headings.
func (r *reader) checkCellCount(row record) (reason string) {
	have, want := len(row.cells), len(r.header.cells)
	r.wasShort = false
	switch {
	case r.delimiter == 0 || have == want || have == r.cellCount && row.extent() <= want:
		return ""
	case have > want:
		return fmt.Sprintf("the row has %d cells and the header %d; put quotes around a value that holds %q", have, want, r.delimiter)
	case have < r.header.extent() || row.unended:
		r.wasShort = true
		return fmt.Sprintf("the row has %d of the header's %d cells; if the file is not cut off, add a %q for each empty one", have, want, r.delimiter)
	}
	return ""
}

// convert fills the values, and returns the first fault among them.
func (r *reader) convert(row record) error {
	var first error
	for i := range r.fields {
		f := &r.fields[i]
		value, problem, err := r.value(f, row.cell(f.index))
		if err != nil {
			return err
		}
		if problem != nil && first == nil {
			first = r.cellError(f, problem)
		}
		r.values[i] = value
	}
	return first
}

func (r *reader) cellError(f *field, problem error) *RowError {
	return &RowError{r.cellName(f.index, r.row), fmt.Sprintf("in the column %s, %v", quote(f.name), problem)}
}

// value reads one cell. A problem spoils that cell alone, while an error ends the file.
func (r *reader) value(f *field, c cell) (value Value, problem, err error) {
	text := c.text
	if f.converts() {
		text = strings.TrimSpace(text)
	}
	switch {
	case c.kind == uncomputedCell:
		return Value{Null: true}, errors.New("the formula has no saved result; open the workbook in a spreadsheet program and save it"), nil
	case text == "" || slices.Contains(r.nulls, text):
		return Value{Null: true}, nil, nil
	case c.kind == errorCell:
		return Value{Null: true}, fmt.Errorf("the cell holds the error %s; mend its formula, or empty it", quote(text)), nil
	case !utf8.ValidString(text):
		return Value{}, nil, fmt.Errorf("%s: %s", r.cellName(f.index, r.row), notUTF8)
	case !f.converts():
		return Value{Text: text}, nil, nil
	}
	c.text = text
	text, problem = f.lexical(c)
	if problem != nil && !r.surveyed && isAmbiguity(problem) {
		if err := r.survey(); err != nil {
			return Value{}, nil, err
		}
		text, problem = f.lexical(c)
	}
	return Value{Text: text, Null: problem != nil}, problem, nil
}

// survey reads the whole table for what each column shows of its notation. Stopping at the first sign would
// let one mistyped cell decide for all the others.
func (r *reader) survey() error {
	r.surveyed = true
	err := r.walk(r.header.row, func(row record) bool {
		if r.delimiter != 0 && (len(row.cells) < r.header.extent() || row.extent() > len(r.header.cells)) {
			return true
		}
		for i := range r.fields {
			f := &r.fields[i]
			if c := row.cell(f.index); f.notation != nil && c.kind == textCell && !slices.Contains(r.nulls, c.text) {
				f.notation.observe(strings.TrimSpace(c.text), row.row)
			}
		}
		return true
	})
	for _, f := range r.fields {
		if f.notation != nil {
			f.notation.surveyed = true
		}
	}
	return err
}

func (r *reader) Position() string { return r.rowName(r.row) }

func (r *reader) Close() error { return errors.Join(r.scanner.Close(), r.closeDocument()) }
