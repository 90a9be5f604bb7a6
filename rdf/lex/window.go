package lex

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"
)

const (
	firstBufferBytes  = 4 << 10
	steadyBufferBytes = 128 << 10
	byteOrderMark     = "\uFEFF"
)

// A window is the part of the input that is in memory. Scanning never reads the source: a scan that
// looks past the window marks it starved, and is done again once the window has been extended.
type window struct {
	text     string // valid UTF-8; a prefix of buffer when there is a source
	base     int    // the input offset of text
	column   int    // the characters on text's first line that came before it
	complete bool   // text reaches the end of the input
	corrupt  bool   // bytes that are not UTF-8 follow text
	starved  bool

	source io.Reader
	buffer []byte
}

// show makes the valid UTF-8 at the start of data the window's text.
func (w *window) show(data string, last bool) {
	if !last {
		data = trimPartialRune(data)
	}
	w.text, w.complete = data, last
	if utf8.ValidString(data) {
		return
	}
	for i, r := range data {
		if r == utf8.RuneError && !strings.HasPrefix(data[i:], "\uFFFD") {
			w.text, w.complete, w.corrupt = data[:i], false, true
			return
		}
	}
}

func trimPartialRune(data string) string {
	for i := len(data) - 1; i >= max(len(data)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRuneInString(data[i:]) {
			return data[:i]
		}
	}
	return data
}

func (w *window) skipByteOrderMark() int {
	if !strings.HasPrefix(w.text, byteOrderMark) {
		return 0
	}
	w.column = -1
	return len(byteOrderMark)
}

// at returns 0 past the window.
func (w *window) at(i int) byte {
	if i < len(w.text) {
		return w.text[i]
	}
	w.starved = true
	return 0
}

func (w *window) runeAt(i int) (r rune, width int) {
	if c := w.at(i); c < utf8.RuneSelf {
		return rune(c), 1
	}
	return utf8.DecodeRuneInString(w.text[i:])
}

func (w *window) hasAt(i int, s string) bool {
	for j := range len(s) {
		if w.at(i+j) != s[j] {
			return false
		}
	}
	return true
}

// skip returns the end of the run of bytes of one class that begins at i.
func (w *window) skip(i int, class byteClass) int {
	for text := w.text; uint(i) < uint(len(text)); i++ {
		if classes[text[i]]&class == 0 {
			return i
		}
	}
	w.starved = true
	return i
}

// columnAt counts from 1.
func (w *window) columnAt(i int) int {
	if lineEnd := strings.LastIndexAny(w.text[:i], "\r\n"); lineEnd >= 0 {
		return utf8.RuneCountInString(w.text[lineEnd+1:i]) + 1
	}
	return w.column + utf8.RuneCountInString(w.text[:i]) + 1
}

// extend drops what lies before pos and reads on, or sets err.
func (l *Lexer) extend() {
	switch {
	case l.corrupt:
		l.flaw = scanFailure{at: len(l.text), reason: "the text is not UTF-8"}
		l.err = l.scanError(l.pos)
	case len(l.buffer)-l.pos > MaxTokenBytes:
		failure := l.errorAt(l.pos, l.line, l.text[l.pos:])
		failure.Reason = fmt.Sprintf("a token or comment is longer than %d MiB", MaxTokenBytes>>20)
		failure.OverLimit = true
		l.err = failure
	default:
		first := l.buffer == nil
		l.err = l.slide(l.pos)
		l.pos = 0
		if first {
			l.pos = l.skipByteOrderMark()
		}
	}
}

// slide fills the buffer whole and keeps at least half of it for new input, so that scanning a long
// token again costs linear time in all.
func (w *window) slide(drop int) error {
	w.base, w.column = w.base+drop, w.columnAt(drop)-1
	kept := w.buffer[drop:]
	if size := cap(w.buffer); size < steadyBufferBytes || len(kept) > size/2 {
		w.buffer = make([]byte, min(max(2*size, firstBufferBytes), MaxTokenBytes+firstBufferBytes))
	}
	w.buffer = append(w.buffer[:0], kept...)
	// io.ReadFull would not tell a short input from a truncated compressed one.
	var err error
	for len(w.buffer) < cap(w.buffer) && err == nil {
		var n int
		n, err = w.source.Read(w.buffer[len(w.buffer):cap(w.buffer)])
		w.buffer = w.buffer[:len(w.buffer)+n]
	}
	last := errors.Is(err, io.EOF)
	w.show(borrow(w.buffer), last)
	if last {
		return nil
	}
	return err
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func countLines(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}
