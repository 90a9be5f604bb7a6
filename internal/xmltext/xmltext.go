// Package xmltext turns the bytes of an XML document into text.
//
// golang.org/x/text does the decoding, but its decoders silently replace what they cannot read, which
// would store changed data. This package stops them there with an [EncodingError]. It does not use
// x/net/html/charset, which follows HTML's rules: that ignores the XML declaration, and reads US-ASCII
// and ISO-8859-1 as Windows-1252.
package xmltext

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/rdf"
)

const (
	declarationBytes = 1 << 10
	utf8Mark         = "\uFEFF"
)

var (
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']`)
	unicodeName      = regexp.MustCompile(`(?i)^UTF[-_]?(8|16|32)`)
)

// Decode returns a document's text in UTF-8. A byte order mark overrules the declaration, which an
// editor leaves as it is when it saves in another encoding.
func Decode(source io.Reader) (io.Reader, error) {
	text := bufio.NewReaderSize(source, 32<<10)
	opening, err := text.Peek(declarationBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(opening, []byte(utf8Mark)):
		_, err := text.Discard(len(utf8Mark))
		return text, err
	case bytes.HasPrefix(opening, []byte("\xFE\xFF")):
		return transform.NewReader(transform.NewReader(text, paired{high: 0}), unicode.BOMOverride(transform.Nop)), nil
	case bytes.HasPrefix(opening, []byte("\xFF\xFE")):
		return transform.NewReader(transform.NewReader(text, paired{high: 1}), unicode.BOMOverride(transform.Nop)), nil
	}
	match := declaredEncoding.FindSubmatch(opening)
	// What could be read this far without a mark is not UTF-16, whatever it says.
	if match == nil || unicodeName.Match(match[1]) {
		return text, nil
	}
	encoding, err := ianaindex.IANA.Encoding(string(match[1]))
	if err != nil || encoding == nil {
		return nil, &rdf.SyntaxError{Line: 1, Column: 1, Reason: "unknown encoding", Text: rdf.Excerpt(string(match[1]))}
	}
	return transform.NewReader(encoding.NewDecoder().Reader(text), lossless{declared: string(match[1])}), nil
}

// An EncodingError follows the last of the text that is in the declared encoding.
type EncodingError struct{ Declared string }

func (e EncodingError) Error() string {
	return "the text is not in " + e.Declared + ", the encoding that it declares"
}

// lossless stops at the replacement character, which a decoder puts for bytes that it cannot read.
type lossless struct {
	transform.NopResetter
	declared string
}

func (l lossless) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if !atEOF && !utf8.FullRune(src[nSrc:]) {
			return nSrc, nSrc, transform.ErrShortSrc
		}
		r, width := utf8.DecodeRune(src[nSrc:])
		if r == utf8.RuneError {
			return nSrc, nSrc, EncodingError{l.declared}
		}
		if nSrc+width > len(dst) {
			return nSrc, nSrc, transform.ErrShortDst
		}
		nSrc += copy(dst[nSrc:], src[nSrc:nSrc+width])
	}
	return nSrc, nSrc, nil
}

// paired stops UTF-16 at a lone surrogate, which its decoder would replace. lossless cannot do that,
// since UTF-16 text may hold the replacement character itself.
type paired struct {
	transform.NopResetter
	high int // the offset of a code unit's high byte
}

func (p paired) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		unit, width := src[nSrc:], 2
		if len(unit) >= 2 && unit[p.high]&0xFC == 0xD8 {
			width = 4
		}
		switch {
		case len(unit) < width && !atEOF:
			return nSrc, nSrc, transform.ErrShortSrc
		case len(unit) < width || (unit[width-2+p.high]&0xFC == 0xDC) != (width == 4):
			return nSrc, nSrc, EncodingError{"UTF-16"}
		case nSrc+width > len(dst):
			return nSrc, nSrc, transform.ErrShortDst
		}
		nSrc += copy(dst[nSrc:], unit[:width])
	}
	return nSrc, nSrc, nil
}
