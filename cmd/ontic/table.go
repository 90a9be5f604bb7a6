package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/terminal"
)

// A table aligns rows under headings. Unlike a tabwriter it keeps its widths after a flush, so that rows which
// are printed as they come stay in their columns.
type table struct {
	out    io.Writer
	widths []int
	rows   [][]string
}

// newTable takes headings that are parted by spaces.
func newTable(w io.Writer, headings string) *table {
	t := &table{out: w}
	t.add(strings.Fields(headings))
	return t
}

func (t *table) add(cells []string) {
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		cells[i] = cmp.Or(terminal.Escape(cell, ""), "-")
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cells[i]))
	}
	t.rows = append(t.rows, cells)
}

func (t *table) flush() error {
	var text strings.Builder
	for _, cells := range t.rows {
		last := len(cells) - 1
		for i, cell := range cells[:last] {
			text.WriteString(cell + strings.Repeat(" ", t.widths[i]+2-utf8.RuneCountInString(cell)))
		}
		fmt.Fprintln(&text, cells[last])
	}
	t.rows = nil
	_, err := io.WriteString(t.out, text.String())
	return err
}

// printTable aligns a row for each item under the headings.
func printTable[T any](w io.Writer, headings string, items []T, row func(T) []string) error {
	t := newTable(w, headings)
	for _, item := range items {
		t.add(row(item))
	}
	return t.flush()
}
