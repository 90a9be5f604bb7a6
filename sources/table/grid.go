package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// headRows is how many rows are searched for the header, not counting empty ones.
const headRows = 50

// A cell is a value as the file holds it. All of a CSV file's cells are text.
type cell struct {
	// text is what a column without a datatype gets.
	text string
	// number is a numberCell's plain value, without the zeros and dashes that its format adds to text.
	number string
	kind   cellKind
}

type cellKind uint8

const (
	textCell cellKind = iota
	numberCell
	momentCell // a date, a time or both, in the form of XML Schema
	errorCell  // such as #DIV/0!
	uncomputedCell
)

func (c cell) blank() bool { return c.kind == textCell && strings.TrimSpace(c.text) == "" }

// A record is a row that is not empty.
type record struct {
	row   int // from 1, as a spreadsheet shows it
	cells []cell
	// unended marks a CSV file's last row if no line end follows it.
	unended bool
}

func (r record) cell(index int) cell {
	if index < len(r.cells) {
		return r.cells[index]
	}
	return cell{}
}

// filled counts the cells that hold something.
func (r record) filled() (n int) {
	for _, c := range r.cells {
		if !c.blank() {
			n++
		}
	}
	return n
}

// extent counts the cells up to the last that holds something.
func (r record) extent() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1].blank() {
		n--
	}
	return n
}

// A scanner reads a grid from top to bottom. A record's cells are valid until the next call.
type scanner interface {
	next() (record, error)
	Close() error
}

// A grid is a sheet, or a CSV file as one delimiter divides it.
type grid struct {
	name      string // for messages
	sheet     string
	delimiter rune // zero for a sheet
	date1904  bool
	scan      func() (scanner, error)

	head    []record
	headErr error // what ended the head early, which for a wrong delimiter is no fault of the file
}

// walk visits the records below a row until visit returns false.
func (g *grid) walk(below int, visit func(record) bool) error {
	s, err := g.scan()
	if err != nil {
		return err
	}
	defer s.Close()
	for {
		r, err := s.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || r.row > below && !visit(r) {
			return err
		}
	}
}

func (g *grid) readHead() {
	g.head = nil
	g.headErr = g.walk(0, func(r record) bool {
		r.cells = slices.Clone(r.cells)
		g.head = append(g.head, r)
		return len(g.head) < headRows
	})
}

func (g *grid) rowName(row int) string { return fmt.Sprintf("%s, row %d", g.name, row) }

func (g *grid) cellName(index, row int) string { return g.name + ", cell " + address(index, row) }

// address names a cell as a spreadsheet does, such as C17.
func address(index, row int) string {
	letters, _ := excelize.ColumnNumberToName(min(index+1, excelize.MaxColumns))
	return fmt.Sprint(letters, row)
}
