package rdfio

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// DefaultMaxErrors is how many syntax errors are listed unless more are asked for.
const DefaultMaxErrors = 100

// An ErrorList gathers the syntax errors of the documents that are read with it. Once it holds one,
// no reader visits a quad, and every read ends with the whole list as its error. XML or JSON that
// is not well formed, and text that is not UTF-8, end the reading of a document.
type ErrorList struct {
	// Max is the number of errors at which reading stops. Zero is no limit.
	Max int

	found   []*rdf.SyntaxError
	summary *fault.Error // of found, once it has been asked for
}

// Continues reports whether a read's error is this list, and it has room for those of more documents.
func (l *ErrorList) Continues(err error) bool {
	return l.summary != nil && errors.Is(err, l.summary) && l.open()
}

func (l *ErrorList) open() bool {
	last := len(l.found) - 1
	return (l.Max == 0 || len(l.found) < l.Max) && !l.found[last].OverLimit
}

// add reports whether reading should go on.
func (l *ErrorList) add(failure *rdf.SyntaxError) bool {
	l.found, l.summary = append(l.found, failure), nil
	return l.open()
}

func (l *ErrorList) err() error {
	switch {
	case len(l.found) == 0:
		return nil
	case l.summary != nil:
	case len(l.found) == 1:
		l.summary = l.found[0].Fault()
	default:
		l.summary = l.summarize()
	}
	return l.summary
}

// summarize keeps the first error where a single one would be, as the cause and in the details.
func (l *ErrorList) summarize() *fault.Error {
	var rest strings.Builder
	for _, failure := range l.found[1:] {
		rest.WriteString("\n" + failure.Error())
	}
	if l.open() {
		fmt.Fprintf(&rest, "\n%d syntax errors", len(l.found))
	} else {
		fmt.Fprintf(&rest, "\nstopped after %d syntax errors; there may be more", len(l.found))
	}
	summary := fault.New(fault.SyntaxError, "%w%s", l.found[0], rest.String())
	summary.Details, _ = json.Marshal(struct { // strings and integers always encode
		*rdf.SyntaxError
		Errors []*rdf.SyntaxError `json:"errors"`
	}{l.found[0], l.found})
	return summary
}
