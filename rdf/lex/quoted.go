package lex

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

// scanAngle scans an IRI, or punctuation that begins with '<'.
func (l *Lexer) scanAngle(start int) int {
	if l.at(start+1) == '<' {
		return l.scanPunctuation(start)
	}
	l.scratch = l.scratch[:0]
	for copied := start + 1; ; {
		i := l.skip(skipPlainIRI(l.text, copied), inIRI)
		switch c := l.at(i); {
		case c == '>':
			return l.emit(IRI, l.unescaped(copied, i), i+1)
		case c != '\\' && l.operators:
			return l.scanPunctuation(start)
		case i == len(l.text):
			return l.reject(start, "the IRI has no closing '>'")
		case c != '\\':
			return l.reject(i, "an IRI cannot contain "+strconv.QuoteRune(rune(c)))
		}
		r, width := l.numericEscape(i)
		if width == 0 || r < utf8.RuneSelf && !chars.InIRI(byte(r)) {
			return l.reject(i, "invalid escape in an IRI")
		}
		l.scratch = utf8.AppendRune(append(l.scratch, l.text[copied:i]...), r)
		copied = i + width
	}
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// skipPlainIRI passes, eight at once, bytes that an IRI may contain. It stops at any other, or somewhat before.
func skipPlainIRI(text string, i int) int {
	data := unsafe.Slice(unsafe.StringData(text), len(text))
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		// No sum of seven-bit bytes carries, and each test leaves the high bit set in the bytes that pass it.
		low := word &^ highs
		paired := low | ones*2
		plain := (low + ones*(0x80-'#')) & ^(low + ones*(0x80-'{')) & ((low ^ ones*'`') + ones*0x7f) &
			((paired ^ ones*'>') + ones*0x7f) & ((paired ^ ones*'^') + ones*0x7f) // These two find '<' and '\' as well.
		if found := highs &^ (plain | word); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// unescaped returns what the scratch buffer has gathered, followed by the text from start to end.
func (l *Lexer) unescaped(start, end int) string {
	if len(l.scratch) == 0 {
		return l.text[start:end]
	}
	l.scratch = append(l.scratch, l.text[start:end]...)
	return l.scratchText()
}

func (l *Lexer) scanString(start int) int {
	quote, delimiter := l.text[start], 1
	long := l.at(start+1) == quote && l.at(start+2) == quote
	if long {
		delimiter = 3
	}
	l.Token.Quote, l.Token.Long = quote, long
	l.scratch = l.scratch[:0]
	copied := start + delimiter
	for i := copied; ; {
		i = skipPlain(l.text, i, quote)
		switch c := l.at(i); {
		case c == quote && (!long || l.at(i+1) == quote && l.at(i+2) == quote):
			return l.emit(String, l.unescaped(copied, i), i+delimiter)
		case c == '\\':
			r, width := l.stringEscape(i)
			if width == 0 {
				return l.reject(i, "invalid escape in a string")
			}
			l.scratch = utf8.AppendRune(append(l.scratch, l.text[copied:i]...), r)
			i += width
			copied = i
		case i == len(l.text) || !long && (c == '\n' || c == '\r'):
			return l.reject(start, "the string has no closing quote")
		default:
			i++
		}
	}
}

// skipPlain returns the place of the first quote, backslash or byte up to CR from i on. It tests
// eight bytes at once: subtracting n from every byte sets the high bit of the first one below n.
func skipPlain(text string, i int, quote byte) int {
	data := unsafe.Slice(unsafe.StringData(text), len(text))
	quotes := ones * uint64(quote)
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		found := ((word ^ quotes) - ones) | ((word ^ ones*'\\') - ones) | (word - ones*('\r'+1))
		if found &= highs &^ word; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != quote && text[i] != '\\' && text[i] > '\r' {
		i++
	}
	return i
}

// stringEscape decodes the ECHAR or UCHAR at i. The width is 0 if there is none.
func (l *Lexer) stringEscape(i int) (r rune, width int) {
	if n := strings.IndexByte(`tbnrf"'\`, l.at(i+1)); n >= 0 {
		return rune("\t\b\n\r\f\"'\\"[n]), 2
	}
	return l.numericEscape(i)
}

// numericEscape decodes the UCHAR at i. The width is 0 if there is none, or it names a surrogate.
func (l *Lexer) numericEscape(i int) (r rune, width int) {
	switch l.at(i + 1) {
	case 'u':
		width = len(`\u0000`)
	case 'U':
		width = len(`\U00000000`)
	default:
		return 0, 0
	}
	if l.at(i+width-1) == 0 {
		return 0, 0
	}
	code, err := strconv.ParseUint(l.text[i+2:i+width], 16, 31)
	if err != nil || !utf8.ValidRune(rune(code)) {
		return 0, 0
	}
	return rune(code), width
}
