package rdf

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
)

// A SyntaxError says where and why a document or a query could not be read.
type SyntaxError struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`     // from 1; 0 where the format gives no position
	Column   int    `json:"column,omitempty"`   // from 1, in characters
	Text     string `json:"text,omitempty"`     // the offending text; empty at the end of the input
	Expected string `json:"expected,omitempty"` // what could have stood there
	Reason   string `json:"reason,omitempty"`   // what is wrong, where Expected is empty

	// OverLimit marks input that may be well-formed but is too long or too deeply nested.
	OverLimit bool `json:"-"`
}

func (e *SyntaxError) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d:%d", e.File, e.Line, e.Column))
	case e.File != "":
		parts = append(parts, e.File)
	case e.Line > 0:
		parts = append(parts, fmt.Sprintf("line %d, column %d", e.Line, e.Column))
	}
	switch {
	case e.Expected != "" && e.Text != "":
		parts = append(parts, fmt.Sprintf("expected %s, found %q", e.Expected, e.Text))
	case e.Expected != "":
		parts = append(parts, fmt.Sprintf("expected %s, found the end of the input", e.Expected))
	case e.Text != "":
		parts = append(parts, fmt.Sprintf("%s: %q", e.Reason, e.Text))
	default:
		parts = append(parts, e.Reason)
	}
	return strings.Join(parts, ": ")
}

// Fault returns the error as it crosses the product's boundary, with its fields as the details.
func (e *SyntaxError) Fault() *fault.Error {
	code := fault.SyntaxError
	if e.OverLimit {
		code = fault.LimitExceeded
	}
	failure := fault.New(code, "%w", e)
	failure.Details, _ = json.Marshal(e) // strings and integers always encode
	return failure
}

// Excerpt returns a copy of the start of text that is short enough for a SyntaxError.
func Excerpt(text string) string {
	const most = 60
	count := 0
	for i, r := range text {
		if i > 0 && (r == '\n' || r == '\r') {
			return strings.Clone(text[:i])
		}
		if count++; count > most {
			return text[:i] + "…"
		}
	}
	return strings.Clone(text)
}
