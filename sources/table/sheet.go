package table

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxDepth     = 64
	maxCellBytes = 4 * excelize.TotalCellChars
	// maxSheetCells counts the empty cells before each row's last value too, since they cost time but no bytes.
	maxSheetCells = 50_000_000
)

// A sheetScanner streams a sheet twice, in step. excelize gives each cell's value, but neither its type nor its
// style unless it loads the whole sheet, and it takes broken XML for the sheet's end. So those come from the markup.
type sheetScanner struct {
	book   *workbook
	grid   *grid
	values *excelize.Rows
	part   io.Closer
	// input is allowed maxRowBytes anew for each row.
	input  *io.LimitedReader
	markup *xml.Decoder
	merges merges

	record    record
	valuesRow int
	marks     []cellMarkup
	merged    []mergedCell
	cellCount int
	depth     int
}

// cellMarkup is what a c element says about its value (ECMA-376 part 1, 18.3.1.4).
type cellMarkup struct {
	index, style      int
	valueType         string
	formula, hasValue bool
}

func (w *workbook) scanSheet(g *grid, part string, m merges) (scanner, error) {
	values, err := w.file.Rows(g.sheet)
	if err != nil {
		return nil, damaged(g.name, err)
	}
	file, err := w.archive.Open(part)
	if err != nil {
		return nil, damaged(g.name, errors.Join(err, values.Close()))
	}
	input := &io.LimitedReader{R: file}
	return &sheetScanner{book: w, grid: g, values: values, part: file, input: input, markup: xml.NewDecoder(input), merges: m}, nil
}

func (s *sheetScanner) next() (record, error) {
	for {
		texts, err := s.readRow()
		switch {
		case errors.Is(err, io.EOF):
			return record{}, io.EOF
		case err != nil && s.input.N == 0:
			return record{}, fmt.Errorf("%s: the row is over 4 MiB; shorten it", s.grid.rowName(s.record.row))
		case err != nil:
			return record{}, damaged(s.grid.name, err)
		}
		if s.cellCount += max(len(texts), len(s.merged)); s.cellCount > maxSheetCells {
			return record{}, fmt.Errorf("%s has over 50 million cells; save it as CSV", s.grid.name)
		}
		s.record.cells = append(s.record.cells[:0], make([]cell, len(texts))...)
		for _, mark := range s.marks {
			if mark.index >= len(texts) {
				break
			}
			if len(texts[mark.index]) > maxCellBytes {
				return record{}, fmt.Errorf("%s: the text is longer than Excel allows; shorten it", s.grid.cellName(mark.index, s.record.row))
			}
			s.record.cells[mark.index] = s.book.cell(texts[mark.index], mark)
		}
		if s.record.extent() > 0 {
			s.merged = s.merges.fillDown(&s.record, s.merged)
			return s.record, nil
		}
	}
}

func (s *sheetScanner) readRow() ([]string, error) {
	if err := s.readMarkup(); err != nil {
		return nil, err
	}
	for ; s.valuesRow < s.record.row; s.valuesRow++ {
		if !s.values.Next() {
			return nil, fmt.Errorf("row %d cannot be read", s.record.row)
		}
	}
	return s.values.Columns()
}

// readMarkup reads to the end of the next row element.
func (s *sheetScanner) readMarkup() error {
	s.marks, s.input.N = s.marks[:0], maxRowBytes
	for {
		token, err := s.markup.Token()
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.StartElement:
			if err := s.start(element); err != nil {
				return err
			}
		case xml.EndElement:
			s.depth--
			switch element.Name.Local {
			case "row":
				return nil
			case "sheetData":
				return io.EOF
			}
		}
	}
}

func (s *sheetScanner) start(element xml.StartElement) error {
	if s.depth++; s.depth > maxDepth {
		return errors.New("the markup is nested too deeply")
	}
	last := &cellMarkup{index: -1}
	if len(s.marks) > 0 {
		last = &s.marks[len(s.marks)-1]
	}
	switch element.Name.Local {
	case "row":
		row := s.record.row + 1
		if given := attribute(element, "r"); given != "" {
			row, _ = strconv.Atoi(given)
		}
		if row <= s.record.row || row > excelize.TotalRows {
			return fmt.Errorf("the row after %d is out of order", s.record.row)
		}
		s.record.row = row
	case "c":
		column := last.index + 2
		if given := attribute(element, "r"); given != "" {
			column, _, _ = excelize.CellNameToCoordinates(given)
		}
		if column <= last.index+1 || column > excelize.MaxColumns {
			return fmt.Errorf("the cells of row %d are out of order", s.record.row)
		}
		style, _ := strconv.Atoi(attribute(element, "s"))
		s.marks = append(s.marks, cellMarkup{index: column - 1, style: style, valueType: attribute(element, "t")})
	case "f":
		last.formula = true
	case "v", "is":
		last.hasValue = true
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (w *workbook) cell(value string, mark cellMarkup) cell {
	switch {
	case value == "" && mark.formula && (!mark.hasValue || mark.valueType != "str"):
		return cell{kind: uncomputedCell}
	case value == "":
		return cell{}
	}
	switch mark.valueType {
	case "", "n":
		return w.format(mark.style).cell(value, w.date1904)
	case "b":
		return cell{text: strconv.FormatBool(value == "1" || value == "true")}
	case "d":
		return cell{text: strings.TrimSuffix(value, "T00:00:00"), kind: momentCell}
	case "e":
		return cell{text: value, kind: errorCell}
	}
	return cell{text: value}
}

func (s *sheetScanner) Close() error { return errors.Join(s.values.Close(), s.part.Close()) }
