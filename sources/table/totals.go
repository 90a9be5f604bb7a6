package table

import (
	"math"
	"strconv"
	"strings"
)

// A totalsRow is a last row that adds up the others, and so is no record. The label alone does not prove
// that, since Total can be a name.
type totalsRow struct {
	sought bool
	row    int
}

func hasTotalLabel(row record) bool {
	for _, c := range row.cells {
		if c.blank() {
			continue
		}
		label := strings.TrimRight(c.text, ": ")
		for _, word := range [...]string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"} {
			if len(label) == len(word) && strings.EqualFold(label, word) {
				return true
			}
		}
		break
	}
	return false
}

// check says what is wrong with a labelled row if it is the totals row. It reads the table once at most.
func (t *totalsRow) check(l layout, row record) (reason string, err error) {
	if !t.sought {
		t.sought = true
		t.row, err = findTotals(l)
	}
	if t.row == row.row {
		reason = "the row holds the totals of those above; delete it"
	}
	return reason, err
}

// findTotals returns the number of the last row if one of its cells is the sum of its column, and otherwise 0.
func findTotals(l layout) (int, error) {
	type column struct{ sum, last float64 }
	columns := make([][2]column, len(l.header.cells)) // as read with each decimal mark
	last, count := 0, 0
	err := l.walk(l.header.row, func(row record) bool {
		last, count = row.row, count+1
		for i := range columns {
			for mark := range columns[i] {
				plain := readNumber(strings.TrimSpace(row.cell(i).text), convention(mark))
				value, _ := strconv.ParseFloat(plain, 64)
				c := &columns[i][mark]
				c.sum, c.last = c.sum+c.last, value
			}
		}
		return true
	})
	for _, readings := range columns {
		for _, c := range readings {
			if count > 2 && c.last != 0 && math.Abs(c.sum-c.last) <= 1e-9*math.Abs(c.last) {
				return last, err
			}
		}
	}
	return 0, err
}
