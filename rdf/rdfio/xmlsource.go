package rdfio

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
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

func (at position) tooDeep() *rdf.SyntaxError {
	return at.overLimit("nested more than %d levels deep", MaxDepth)
}

// An xmlSource feeds encoding/xml byte by byte and adds what it lacks: columns in characters,
// bounds on tokens and on entity expansion, and the normalisation of attribute values (XML 1.0
// section 3.3.3).
type xmlSource struct {
	input    *bufio.Reader
	entities entities

	offset     int64    // of the next byte
	at         position // of the last byte
	last       byte
	tokenStart int64
	tokenSize  int  // entities expanded
	inStartTag bool // whether the token is one
	reference  []byte
}

func newXMLSource(source io.Reader) *xmlSource {
	decoded := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	return &xmlSource{input: bufio.NewReader(decoded), at: position{line: 1}, entities: entities{values: map[string]string{}}}
}

// declareEncoding is the decoder's CharsetReader.
func (s *xmlSource) declareEncoding(label string, _ io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToUpper(label), "UTF-16") {
		return s, nil // the byte order mark has chosen it, or the declaration could not have been read
	}
	encoding, err := ianaindex.IANA.Encoding(label)
	if err != nil || encoding == nil {
		return nil, s.at.errorf(label, "unknown encoding")
	}
	s.input = bufio.NewReader(encoding.NewDecoder().Reader(s.input))
	return s, nil
}

// beginToken returns the position of the token at offset, whose first byte may have been read.
func (s *xmlSource) beginToken(offset int64) position {
	s.tokenStart, s.tokenSize, s.inStartTag = offset, 0, false
	switch {
	case s.offset > offset:
		return s.at
	case s.last == '\n':
		return position{s.at.line + 1, 1}
	default:
		return position{s.at.line, s.at.column + 1}
	}
}

// Read makes s an io.Reader, which the decoder asks for but never reads.
func (s *xmlSource) Read(p []byte) (int, error) { return s.input.Read(p) }

func (s *xmlSource) ReadByte() (byte, error) {
	c, err := s.input.ReadByte()
	if err != nil {
		return 0, err
	}
	if c == '\r' {
		if next, _ := s.input.Peek(1); len(next) == 1 && next[0] == '\n' {
			return s.ReadByte()
		}
		c = '\n'
	}
	s.advance(c)
	if err := s.measure(c); err != nil {
		return 0, err
	}
	if s.inStartTag && (c == '\n' || c == '\t') {
		return ' ', nil
	}
	return c, nil
}

func (s *xmlSource) advance(c byte) {
	if s.last == '\n' {
		s.at = position{line: s.at.line + 1}
	}
	if utf8.RuneStart(c) {
		s.at.column++
	}
	if s.offset == s.tokenStart+1 && s.last == '<' {
		s.inStartTag = c != '!' && c != '?'
	}
	s.last = c
	s.offset++
}

// measure charges for each entity reference before the decoder expands it.
func (s *xmlSource) measure(c byte) error {
	s.tokenSize++
	switch {
	case c == '&':
		s.reference = append(s.reference[:0], c)
	case len(s.reference) == 0:
	case c == ';':
		size := len(s.entities.values[string(s.reference[1:])])
		s.tokenSize, s.reference = s.tokenSize+size, s.reference[:0]
		if !s.entities.spend(size, s.offset) {
			return s.at.overLimit(tooMuchExpansion)
		}
	case c <= ' ':
		s.reference = s.reference[:0]
	default:
		s.reference = append(s.reference, c)
	}
	if s.tokenSize > lex.MaxTokenBytes {
		return s.at.overLimit("a tag or a text is longer than %d MiB", lex.MaxTokenBytes>>20)
	}
	return nil
}
