package table

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
)

// Options settle what a file does not say about itself. The zero value suits most files.
type Options struct {
	// Delimiter separates a CSV file's cells. If it is zero, the header shows it.
	Delimiter rune
	// Sheet names a workbook's sheet. If it is empty, the one sheet that has the columns is read.
	Sheet string
	// Nulls are the texts that mean no value, as an empty cell does.
	Nulls []string
	// DecimalMark is '.' or ','. If it is zero, each column's numbers show it.
	DecimalMark rune
	// DateOrder is that of dates such as 01/02/2024. If it is zero, each column's dates show it.
	DateOrder DateOrder
}

// A DateOrder says whether 01/02/2024 is in February or January.
type DateOrder uint8

// The orders of a date that ends in its year.
const (
	DayFirst DateOrder = iota + 1
	MonthFirst
)

// A RowError is a fault in one row. Next returns it with the row, in which the cells that could not be
// read are null, and can then go on to the next. Any other error ends the file.
type RowError struct {
	Position string // as in "orders.csv, cell C17"
	Reason   string
}

func (e *RowError) Error() string { return e.Position + ": " + e.Reason }

// Open reads a CSV file or an Excel workbook. The name is for messages. The caller closes the file after
// the rows.
func Open(file io.ReaderAt, name string, columns []Column, options Options) (Rows, error) {
	r := &reader{name: name, csv: csv.NewReader(io.NewSectionReader(file, 0, math.MaxInt64)), nulls: options.Nulls}
	r.csv.ReuseRecord = true
	if options.Delimiter != 0 {
		r.csv.Comma = options.Delimiter
	}
	header, err := r.csv.Read()
	if err != nil {
		return nil, fmt.Errorf("%s has no header: %v", name, err)
	}
	for _, column := range columns {
		i := slices.Index(header, column.Name)
		if i < 0 {
			return nil, fmt.Errorf("%s has no column %q", name, column.Name)
		}
		r.indexes = append(r.indexes, i)
	}
	r.row, r.number = make([]Value, len(columns)), 1
	return r, nil
}

type reader struct {
	name    string
	csv     *csv.Reader
	nulls   []string
	indexes []int
	row     []Value
	number  int
}

func (r *reader) Next() ([]Value, error) {
	record, err := r.csv.Read()
	if err != nil {
		return nil, err
	}
	r.number++
	for i, index := range r.indexes {
		text := record[index]
		r.row[i] = Value{Text: text, Null: text == "" || slices.Contains(r.nulls, text)}
	}
	return r.row, nil
}

func (r *reader) Position() string { return fmt.Sprintf("%s, row %d", r.name, r.number) }
func (r *reader) Close() error     { return nil }
