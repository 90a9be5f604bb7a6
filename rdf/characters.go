package rdf

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// CountCharacters returns the number of characters in UTF-8 text. It looks at eight bytes at a time, which is several
// times faster than [utf8.RuneCountInString].
func CountCharacters(text string) int {
	n := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		n -= bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			n--
		}
	}
	return n
}
