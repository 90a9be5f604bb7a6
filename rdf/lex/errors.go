package lex

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// A scanFailure is why the last scan failed. It becomes an error only if more input could not help.
type scanFailure struct {
	at     int
	reason string
}

func (l *Lexer) reject(at int, reason string) int {
	const excerptBytes = 256
	l.starved = l.starved || !l.corrupt && at+excerptBytes > len(l.text) // so that the error can quote on
	l.flaw = scanFailure{at, reason}
	return l.emit(Invalid, "", at)
}

// scanError quotes from the start of the token, and points at the failure in it.
func (l *Lexer) scanError(start int) error {
	end := len(l.text)
	if after := min(l.flaw.at+1, end); l.flaw.at > start || !strings.ContainsAny(l.text[start:after], `"'`) {
		if i := strings.IndexAny(l.text[after:], " \t\r\n"); i >= 0 {
			end = after + i
		}
	}
	failure := l.errorAt(l.flaw.at, l.line+countLines(l.text[start:l.flaw.at]), l.text[start:end])
	failure.Reason = l.flaw.reason
	return failure
}

func (l *Lexer) errorAt(i, line int, text string) *rdf.SyntaxError {
	return &rdf.SyntaxError{File: l.File, Line: line, Column: l.columnAt(i), Text: rdf.Excerpt(text)}
}

// Unexpected returns the error for finding t where something else was expected, such as "a
// predicate". For an Invalid token that is the reason why it is invalid, or the source's own error.
// On a stream, t must be the current token.
func (l *Lexer) Unexpected(t Token, expected string) error {
	return l.describe(t, func(e *rdf.SyntaxError) { e.Expected = expected })
}

// Errorf is like Unexpected, but gives a reason why t is wrong.
func (l *Lexer) Errorf(t Token, format string, args ...any) error {
	return l.describe(t, func(e *rdf.SyntaxError) { e.Reason = fmt.Sprintf(format, args...) })
}

// TooDeep is like Unexpected, for a token that opens more levels of nesting than limit.
func (l *Lexer) TooDeep(t Token, limit int) error {
	return l.OverLimit(t, fmt.Sprintf("nested more than %d levels deep", limit))
}

// OverLimit is like Unexpected, for a token that passes some limit.
func (l *Lexer) OverLimit(t Token, reason string) error {
	return l.describe(t, func(e *rdf.SyntaxError) { e.Reason, e.OverLimit = reason, true })
}

func (l *Lexer) describe(t Token, explain func(*rdf.SyntaxError)) error {
	if t.Kind == Invalid {
		return l.err
	}
	start, end := max(t.Offset-l.base, 0), max(t.End-l.base, 0)
	failure := l.errorAt(start, t.Line, l.text[start:end])
	explain(failure)
	return failure
}
