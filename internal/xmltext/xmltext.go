// Package xmltext turns the bytes of an XML document into text.
package xmltext

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/rdf"
)

const declarationBytes = 1 << 10

var (
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']`)
	unicodeName      = regexp.MustCompile(`(?i)^UTF[-_]?(8|16|32)`)
)

// Decode returns a document's text in UTF-8. A byte order mark overrules the declaration, which an
// editor leaves as it is when it saves in another encoding.
func Decode(source io.Reader) (io.Reader, error) {
	unmarked := &noting{Transformer: transform.Nop}
	checked := transform.NewReader(bufio.NewReaderSize(source, 32<<10), &paired{})
	text := bufio.NewReader(transform.NewReader(checked, unicode.BOMOverride(unmarked)))
	opening, err := text.Peek(declarationBytes)
	// An EncodingError comes again after the text before it, where the caller can give its place.
	if _, comesAgain := errors.AsType[EncodingError](err); err != nil && !comesAgain && !errors.Is(err, io.EOF) {
		return nil, err
	}
	match := declaredEncoding.FindSubmatch(opening)
	// What could be read this far without a mark is not UTF-16, whatever it says.
	if match == nil || !unmarked.used || unicodeName.Match(match[1]) {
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

// paired stops UTF-16 at a lone surrogate, which its decoder would replace. Other text passes.
type paired struct {
	transform.NopResetter
	mark []byte // the first two bytes
}

func (p *paired) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if p.mark == nil && len(src) < 2 && !atEOF {
		return 0, 0, transform.ErrShortSrc
	} else if p.mark == nil {
		p.mark = append([]byte{}, src[:min(2, len(src))]...)
	}
	high := slices.Index([]string{"\xFE\xFF", "\xFF\xFE"}, string(p.mark)) // the offset of a unit's high byte
	if high < 0 {
		return transform.Nop.Transform(dst, src, atEOF)
	}
	for nSrc < len(src) {
		unit, width := src[nSrc:], 2
		if len(unit) >= 2 && unit[high]&0xFC == 0xD8 {
			width = 4
		}
		switch {
		case len(unit) < width && !atEOF:
			return nSrc, nSrc, transform.ErrShortSrc
		case len(unit) < width || (unit[width-2+high]&0xFC == 0xDC) != (width == 4):
			return nSrc, nSrc, EncodingError{"UTF-16"}
		case nSrc+width > len(dst):
			return nSrc, nSrc, transform.ErrShortDst
		}
		nSrc += copy(dst[nSrc:], unit[:width])
	}
	return nSrc, nSrc, nil
}

type noting struct {
	transform.Transformer
	used bool
}

func (n *noting) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	n.used = true
	return n.Transformer.Transform(dst, src, atEOF)
}
