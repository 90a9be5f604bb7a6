package rdfio

import (
	"fmt"

	"github.com/onticdb/ontic/rdf"
)

type position struct{ line, column int }

func (at position) errorf(text, format string, args ...any) *rdf.SyntaxError {
	return &rdf.SyntaxError{Line: at.line, Column: at.column, Text: rdf.Excerpt(text), Reason: fmt.Sprintf(format, args...)}
}

func (at position) overLimit(format string, args ...any) *rdf.SyntaxError {
	failure := at.errorf("", format, args...)
	failure.OverLimit = true
	return failure
}
