package jsontree

import (
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
)

// A cursor is the last place that was asked for, with its line and column counted from 0. The next
// is usually near, so finding the places of all values takes about one pass over the text.
type cursor struct{ offset, line, column int }

// place counts from 1, and columns in characters.
func (d *Document) place(offset int) (line, column int) {
	c, sign := &d.cursor, 1
	if offset < c.offset {
		sign = -1
	}
	between := d.text[min(offset, c.offset):max(offset, c.offset)]
	if lines := strings.Count(between, "\n"); lines == 0 {
		c.column += sign * utf8.RuneCountInString(between)
	} else {
		c.line += sign * lines
		c.column = utf8.RuneCountInString(d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset])
	}
	c.offset = offset
	return c.line + 1, c.column + 1
}

func (d *Document) errorAt(offset int, text, reason string) *rdf.SyntaxError {
	line, column := d.place(offset)
	return &rdf.SyntaxError{File: d.name, Line: line, Column: column, Text: rdf.Excerpt(text), Reason: reason}
}
