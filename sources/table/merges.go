package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/xuri/excelize/v2"
)

var mergeTag = regexp.MustCompile(`^(?:\w+:)?mergeCell\s[^>]*?ref=["'](\w+):(\w+)`)

type coordinates struct{ column, row int }

// merges gives the last row of each range of merged cells that spans rows, by its first cell.
type merges map[coordinates]int

// readMerges finds a sheet's merged cells. They are listed after all its rows, which this passes over without
// parsing. Reading to the end also verifies the sheet's checksum.
func (w *workbook) readMerges(part string) (merges, error) {
	file, err := w.archive.Open(part)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	found := merges{}
	for tags := bufio.NewReaderSize(file, bufferSize); ; {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		if corners := mergeTag.FindSubmatch(tag); corners != nil {
			column, row, _ := excelize.CellNameToCoordinates(string(corners[1]))
			if _, last, _ := excelize.CellNameToCoordinates(string(corners[2])); last > row {
				found[coordinates{column, row}] = last
			}
		}
	}
}

// A mergedCell is a value that stands for the cells below it too.
type mergedCell struct {
	cell
	lastRow int
}

// fillDown copies merged cells into a row, given those that are still open in each column, and returns the latter.
func (m merges) fillDown(r *record, open []mergedCell) []mergedCell {
	if len(m) == 0 {
		return nil
	}
	open = append(open, make([]mergedCell, max(0, len(r.cells)-len(open)))...)
	r.cells = append(r.cells, make([]cell, len(open)-len(r.cells))...)
	for i, c := range r.cells {
		if r.row <= open[i].lastRow {
			r.cells[i] = open[i].cell
		} else if !c.blank() {
			open[i] = mergedCell{c, m[coordinates{i + 1, r.row}]}
		}
	}
	return open
}
