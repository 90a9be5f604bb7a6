package xmltoken

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/onticdb/ontic/internal/xmltext"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
)

const (
	firstBufferBytes  = 4 << 10
	steadyBufferBytes = 128 << 10
)

// A window is the part of the text that is in memory and has not been made into tokens.
type window struct {
	text         string // the end of buffer
	line, column int    // of its start
	offset       int64
	err          error // ends the read

	source io.Reader
	buffer []byte
	ending error // what source gave after the last of its text
}

// extend reads on, and reports whether there was more. It fills the buffer whole and keeps at least
// half of it for new text, so that searching a long token again costs linear time in all.
func (w *window) extend() bool {
	kept := w.text
	if len(kept) > lex.MaxTokenBytes+firstBufferBytes {
		w.tooLong()
	}
	if w.ending == nil && w.err == nil {
		if size := cap(w.buffer); size < steadyBufferBytes || len(kept) > size/2 {
			w.buffer = make([]byte, min(max(2*size, firstBufferBytes), lex.MaxTokenBytes+2*firstBufferBytes))
		}
		w.buffer = append(w.buffer[:0], kept...)
		for len(w.buffer) < cap(w.buffer) && w.ending == nil {
			var n int
			n, w.ending = w.source.Read(w.buffer[len(w.buffer):cap(w.buffer)])
			w.buffer = w.buffer[:len(w.buffer)+n]
		}
		w.text = borrow(w.buffer)
	}
	if len(w.text) > len(kept) {
		return true
	}
	if bad, ok := errors.AsType[badCharacter](w.ending); ok {
		w.fail(len(w.text), string(bad), bad.Error())
	} else if bad, ok := errors.AsType[xmltext.EncodingError](w.ending); ok {
		w.fail(len(w.text), "", bad.Error())
	} else if w.err == nil && !errors.Is(w.ending, io.EOF) {
		w.err = w.ending
	}
	return false
}

// find returns the offset of the first mark at or after from, reading on until there is one. At the
// end of the text, or after an error, it returns the window's length.
func (w *window) find(from int, mark string) (offset int, found bool) {
	for {
		if i := strings.Index(w.text[from:], mark); i >= 0 {
			return from + i, true
		}
		if !w.extend() {
			return len(w.text), false
		}
	}
}

// hasAt reads on as far as it must.
func (w *window) hasAt(offset int, mark string) bool {
	for len(w.text) < offset+len(mark) {
		if !w.extend() {
			return false
		}
	}
	return w.text[offset:offset+len(mark)] == mark
}

func (w *window) consume(n int) {
	passed := w.text[:n]
	if lines := strings.Count(passed, "\n"); lines > 0 {
		w.line, w.column, passed = w.line+lines, 1, passed[strings.LastIndexByte(passed, '\n')+1:]
	}
	w.column += utf8.RuneCountInString(passed)
	w.text, w.offset = w.text[n:], w.offset+int64(n)
}

// fail ends the read with an error at an offset in the window, unless it has ended.
func (w *window) fail(offset int, text, reason string) {
	if w.err == nil {
		w.err = w.errorAt(offset, text, reason)
	}
}

func (w *window) overLimit(reason string) {
	if w.err == nil {
		failure := w.errorAt(0, "", reason)
		failure.OverLimit, w.err = true, failure
	}
}

func (w *window) tooLong() {
	w.overLimit(fmt.Sprintf("a tag or a text is longer than %d MiB", lex.MaxTokenBytes>>20))
}

func (w *window) errorAt(offset int, text, reason string) *rdf.SyntaxError {
	at := *w
	at.consume(offset)
	return &rdf.SyntaxError{Line: at.line, Column: at.column, Text: rdf.Excerpt(text), Reason: reason}
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
