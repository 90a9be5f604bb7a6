package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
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
//
// A file is first seen as grids of cells: one for each sheet, or for each delimiter that it might have. The
// table is in the grid whose header has the columns. A cell that can be read in two ways is settled by a
// pass over its whole column, which is why the file must be readable more than once.
func Open(file io.ReaderAt, name string, columns []Column, options Options) (Rows, error) {
	doc, err := openDocument(file, name, options)
	if err != nil {
		return nil, err
	}
	found, err := doc.find(columns)
	if err != nil {
		return nil, errors.Join(err, doc.close())
	}
	r, err := newReader(found, columns, options)
	if err != nil {
		return nil, errors.Join(err, doc.close())
	}
	r.closeDocument = doc.close
	return r, nil
}

// A document is a file as the grids in which its table might be.
type document struct {
	name  string
	grids []*grid
	close func() error
}

const (
	zipSignature = "PK\x03\x04"
	oleSignature = "\xd0\xcf\x11\xe0"
)

func openDocument(file io.ReaderAt, name string, options Options) (*document, error) {
	if mark := options.DecimalMark; mark != 0 && mark != '.' && mark != ',' {
		return nil, fmt.Errorf("%s: the decimal mark is a point or a comma, not %q", name, mark)
	}
	signature, err := io.ReadAll(io.NewSectionReader(file, 0, int64(len(zipSignature))))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case string(signature) == zipSignature:
		return openWorkbook(file, name, options.Sheet)
	case string(signature) == oleSignature:
		return nil, fmt.Errorf("%s is an old .xls workbook or has a password; save it as .xlsx, without one", name)
	case options.Sheet != "" || strings.HasSuffix(strings.ToLower(name), ".xlsx"):
		return nil, fmt.Errorf("%s is not an Excel workbook; save it again as .xlsx", name)
	}
	return openCSV(file, name, options.Delimiter)
}

func fromStart(file io.ReaderAt) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }
