// Package jsontree indexes a JSON text, so that its values can be visited in any order and each
// knows its place. The index takes 12 bytes for a name or a value, and strings stay in the text.
package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/onticdb/ontic/rdf"
)

// A Document is an indexed text. It is not safe for concurrent use.
type Document struct {
	name   string
	text   string
	cells  []cell // names and values, in the order of the text
	cursor cursor
}

type cell struct {
	start, end uint32 // in the text
	next       uint32 // the first cell that is not inside this one
}

// Parse takes over data, which must be under 4 GiB. The name stands for it in errors. A name that
// is repeated in one object is an error, since readers disagree on which of its values counts.
func Parse(name string, data []byte, maxDepth int) (Value, *rdf.SyntaxError) {
	d := &Document{name: name, text: unsafe.String(unsafe.SliceData(data), len(data))}
	d.cells = make([]cell, 0, mostCells(d.text))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	var open []int
	for end := 0; len(open) > 0 || len(d.cells) == 0; {
		if _, err := decoder.ReadToken(); err != nil {
			return Value{}, d.explain(err)
		}
		start := d.skipSeparators(end)
		end = int(decoder.InputOffset())
		switch d.text[start] {
		case '}', ']':
			closed := &d.cells[open[len(open)-1]]
			closed.end, closed.next, open = uint32(end), uint32(len(d.cells)), open[:len(open)-1]
			continue
		case '{', '[':
			open = append(open, len(d.cells))
		}
		d.cells = append(d.cells, cell{uint32(start), uint32(end), uint32(len(d.cells) + 1)})
		if len(open) > maxDepth {
			return Value{}, Value{d, uint32(len(d.cells) - 1)}.OverLimit("nested more than %d levels deep", maxDepth)
		}
	}
	if rest := strings.TrimLeft(d.text[d.cells[0].end:], " \t\r\n"); rest != "" {
		return Value{}, d.errorAt(len(d.text)-len(rest), rest, "text follows the end of the JSON")
	}
	return Value{d, 0}, nil
}

func mostCells(text string) int {
	count := 1
	for _, before := range []string{",", ":", "[", "{"} {
		count += strings.Count(text, before)
	}
	return min(count, len(text)/2+1)
}

func (d *Document) skipSeparators(offset int) int {
	for c := d.text[offset]; c <= ' ' || c == ',' || c == ':'; c = d.text[offset] {
		offset++
	}
	return offset
}

var trailingComma = regexp.MustCompile(`^,\s*[}\]]`)

func (d *Document) explain(err error) *rdf.SyntaxError {
	failure, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return d.errorAt(len(d.text), "", "the JSON ends too early")
	}
	offset := min(int(failure.ByteOffset), len(d.text))
	rest := d.text[offset:]
	if r, width := utf8.DecodeRuneInString(rest); r == utf8.RuneError && width == 1 {
		return d.errorAt(offset, "", "the text is not UTF-8")
	}
	if trailingComma.MatchString(rest) {
		return d.errorAt(offset, "", "JSON allows no comma after the last member or item")
	}
	return d.errorAt(offset, rest, failure.Err.Error())
}

// A Value is a value or a member's name. The zero Value is one that is absent.
type Value struct {
	document *Document
	index    uint32
}

// Kind is the sort of a value.
type Kind byte

// The kinds of value.
const (
	Absent Kind = iota
	Null
	Boolean
	Number
	String
	Array
	Object
)

// Kind returns the sort of the value.
func (v Value) Kind() Kind {
	if v.document == nil {
		return Absent
	}
	switch v.document.text[v.document.cells[v.index].start] {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 't', 'f':
		return Boolean
	case 'n':
		return Null
	default:
		return Number
	}
}

// Exists reports whether v is not the zero Value.
func (v Value) Exists() bool { return v.document != nil }

// Document returns the document that v is in.
func (v Value) Document() *Document { return v.document }

// Source returns the value as it is written, and "" for an absent one.
func (v Value) Source() string {
	if v.document == nil {
		return ""
	}
	c := v.document.cells[v.index]
	return v.document.text[c.start:c.end]
}

// Text returns the content of a string, and the source of any other value.
func (v Value) Text() string {
	source := v.Source()
	if source == "" || source[0] != '"' {
		return source
	}
	if strings.IndexByte(source, '\\') < 0 {
		return source[1 : len(source)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(source)), source) // Parse has checked it
	return string(text)
}

// Canonical returns the value in the form of RFC 8785.
func (v Value) Canonical() string {
	text := jsontext.Value(v.Source())
	_ = text.Canonicalize() // Parse has checked it
	return string(text)
}

// Items yields the items of an array. Any other value that exists is its own only item.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.document == nil {
			return
		}
		cells, i := v.document.cells, v.index
		if v.Kind() == Array {
			i++
		}
		for i < cells[v.index].next && yield(Value{v.document, i}) {
			i = cells[i].next
		}
	}
}

// Members yields the names and values of an object, and nothing for any other value.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != Object {
			return
		}
		cells, i := v.document.cells, v.index+1
		for i < cells[v.index].next && yield(Value{v.document, i}.Text(), Value{v.document, i + 1}) {
			i = cells[i+1].next
		}
	}
}

// Get returns the value of an object's member, which may be absent.
func (v Value) Get(name string) Value {
	for other, value := range v.Members() {
		if other == name {
			return value
		}
	}
	return Value{}
}

// Name returns the name of the member whose value is v.
func (v Value) Name() Value { return Value{v.document, v.index - 1} }

// Line returns the line on which the value begins.
func (v Value) Line() int {
	line, _ := v.document.place(int(v.document.cells[v.index].start))
	return line
}

// Errorf returns an error that has the value's place and quotes it.
func (v Value) Errorf(format string, args ...any) *rdf.SyntaxError {
	return v.document.errorAt(int(v.document.cells[v.index].start), v.Text(), fmt.Sprintf(format, args...))
}

// OverLimit returns an error for a limit that is passed at the value's place.
func (v Value) OverLimit(format string, args ...any) *rdf.SyntaxError {
	failure := v.Errorf(format, args...)
	failure.Text, failure.OverLimit = "", true
	return failure
}
