package results

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/onticdb/ontic/internal/terminal"
	"github.com/onticdb/ontic/rdf"
)

const (
	// The first rows fix the widths of the columns; the rest are streamed.
	measuredRows  = 1000
	measuredBytes = 4 << 20
	// A longer cell is written whole, but does not widen its column.
	maxColumnWidth = 80
	columnGap      = 2
)

type tableEncoder struct {
	prefixes  *rdf.Prefixes
	widths    []int
	held      [][]string // the header and the first rows; nil once they are written
	heldBytes int
	cells     []string
	scratch   []byte
}

func (e *tableEncoder) head(dst []byte, variables []string) []byte {
	e.widths = make([]int, len(variables))
	e.hold(variables)
	return dst
}

func (e *tableEncoder) row(dst []byte, row []rdf.Term) ([]byte, error) {
	e.cells = e.cells[:0]
	for _, t := range row {
		e.cells = append(e.cells, e.cell(t))
	}
	if e.held == nil {
		return e.appendLine(dst, e.cells), nil
	}
	e.hold(e.cells)
	e.cells = nil
	if len(e.held) > measuredRows || e.heldBytes > measuredBytes {
		dst = e.tail(dst)
	}
	return dst, nil
}

// tail writes the rows that are held.
func (e *tableEncoder) tail(dst []byte) []byte {
	for i, cells := range e.held {
		dst = e.appendLine(dst, cells)
		if i == 0 {
			dst = e.appendLine(dst, e.rules())
		}
	}
	e.held = nil
	return dst
}

func (e *tableEncoder) hold(cells []string) {
	e.held = append(e.held, cells)
	for column, cell := range cells {
		e.widths[column] = max(e.widths[column], min(runewidth.StringWidth(cell), maxColumnWidth))
		e.heldBytes += len(cell)
	}
}

func (e *tableEncoder) rules() []string {
	rules := make([]string, len(e.widths))
	for column, width := range e.widths {
		rules[column] = strings.Repeat("-", width)
	}
	return rules
}

func (e *tableEncoder) appendLine(dst []byte, cells []string) []byte {
	padding := 0
	for column, cell := range cells {
		if cell != "" {
			for ; padding > 0; padding-- {
				dst = append(dst, ' ')
			}
			dst = append(dst, cell...)
		}
		padding += max(e.widths[column]-runewidth.StringWidth(cell), 0) + columnGap
	}
	return append(dst, '\n')
}

// cell returns the term in Turtle syntax, with escapes for whatever a terminal would obey.
func (e *tableEncoder) cell(t rdf.Term) string {
	if isBare(t) {
		return strings.Clone(t.Value())
	}
	e.scratch = e.prefixes.Append(e.scratch[:0], t)
	return terminal.Escape(string(e.scratch), "")
}
