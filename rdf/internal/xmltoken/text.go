package xmltoken

import (
	"encoding/binary"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/transform"

	"github.com/onticdb/ontic/internal/xmltext"
)

// decode returns a document's text in UTF-8, with its line ends normalised.
func decode(source io.Reader) (io.Reader, error) {
	text, err := xmltext.Decode(source)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(text, characters{}), nil
}

// A badCharacter follows the last byte that characters lets through. It is empty if it is not UTF-8.
type badCharacter string

func (c badCharacter) Error() string {
	if c == "" {
		return "the text is not UTF-8, and declares no other encoding"
	}
	return "XML forbids the character"
}

// characters turns CR and CR LF into LF, and stops at what XML 1.0 does not allow (sections 2.2 and 2.11).
type characters struct{ transform.NopResetter }

func (characters) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		copied := copy(dst[nDst:], src[nSrc:nSrc+plainLength(src[nSrc:])])
		nDst, nSrc = nDst+copied, nSrc+copied
		rest := src[nSrc:]
		r, width := utf8.DecodeRune(rest)
		switch {
		case len(rest) == 0:
		case len(dst)-nDst < utf8.UTFMax:
			return nDst, nSrc, transform.ErrShortDst
		case !atEOF && (!utf8.FullRune(rest) || string(rest) == "\r"):
			return nDst, nSrc, transform.ErrShortSrc
		case r == utf8.RuneError && width == 1:
			return nDst, nSrc, badCharacter("")
		case !isCharacter(r):
			return nDst, nSrc, badCharacter(r)
		case r != '\r':
			nDst += copy(dst[nDst:], rest[:width])
		case len(rest) == 1 || rest[1] != '\n':
			nDst += copy(dst[nDst:], "\n")
		}
		nSrc += width
	}
	return nDst, nSrc, nil
}

// plainLength returns the length of the run of printable ASCII at the start of text.
func plainLength(text []byte) (n int) {
	const spaces, highBits = 0x2020202020202020, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		// Subtracting a space sets the high bit of a byte that is below it.
		if word := binary.LittleEndian.Uint64(text[n:]); (word|(word-spaces))&highBits != 0 {
			break
		}
	}
	for n < len(text) && ' ' <= text[n] && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

func isCharacter(r rune) bool {
	return r >= ' ' && r != 0xFFFE && r != 0xFFFF && utf8.ValidRune(r) || r == '\t' || r == '\n' || r == '\r'
}

// IsText reports whether XML 1.0 can hold every character of text.
func IsText(text string) bool {
	plain := plainLength(unsafe.Slice(unsafe.StringData(text), len(text)))
	return !strings.ContainsFunc(text[plain:], func(r rune) bool { return !isCharacter(r) })
}

// TrimSpace removes XML's white space from the start of text.
func TrimSpace(text string) string {
	for i := range len(text) {
		if c := text[i]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return text[i:]
		}
	}
	return ""
}
