// Package swar works on short texts eight bytes at a time, in the bits of one word ("SIMD within a register"). The
// standard library's versions stop at each byte or each false start, and a query pays for that in every row.
package swar

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// The lowest and the highest bit of each byte of a word.
const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

func wordAt(text string, at int) uint64 { return binary.LittleEndian.Uint64([]byte(text[at : at+8])) }

// CountCharacters is [utf8.RuneCountInString] for valid text.
func CountCharacters(text string) int {
	n := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := wordAt(text, 0)
		n -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			n--
		}
	}
	return n
}

// AppendSwappedCase changes the case of the letters in the alphabet from firstLetter on, which is 'a' or 'A'. It takes
// whole words of ASCII from the start of a text, and returns how many bytes those were.
func AppendSwappedCase(dst []byte, text string, firstLetter byte) (_ []byte, taken int) {
	for ; taken+8 <= len(text) && wordAt(text, taken)&highBits == 0; taken += 8 {
		word := wordAt(text, taken)
		fromFirst, pastLast := word+lowBits*uint64(0x80-firstLetter), word+lowBits*uint64(0x80-firstLetter-26)
		dst = binary.LittleEndian.AppendUint64(dst, word^(fromFirst&^pastLast&highBits)>>2)
	}
	return dst, taken
}

// Index is [strings.Index]. It looks for the part's first and last bytes together, which few places have.
func Index(text, part string) int {
	// Longer texts repay the library's wider registers, and its guard against quadratic time.
	const longText = 256
	last := len(part) - 1
	end := len(text) - last - 8 // the last place from which a word of candidates can be read
	if last < 1 || end < 0 || len(text) > longText {
		return strings.Index(text, part)
	}
	firsts, lasts := lowBits*uint64(part[0]), lowBits*uint64(part[last])
	for at := 0; ; at = min(at+8, end) {
		differing := (wordAt(text, at) ^ firsts) | (wordAt(text, at+last) ^ lasts)
		for found := (differing - lowBits) &^ differing & highBits; found != 0; found &= found - 1 {
			if i := at + bits.TrailingZeros64(found)/8; text[i:i+len(part)] == part {
				return i
			}
		}
		if at == end {
			return -1
		}
	}
}

// Contains is [strings.Contains].
func Contains(text, part string) bool { return Index(text, part) >= 0 }
