// Package terminal makes data safe to print.
package terminal

import (
	"fmt"
	"strings"
	"unicode"
)

// Escape writes as \uXXXX each character that [Steers] and is not in kept.
func Escape(text, kept string) string {
	unsafe := func(r rune) bool { return Steers(r) && !strings.ContainsRune(kept, r) }
	if !strings.ContainsFunc(text, unsafe) {
		return strings.ToValidUTF8(text, string(unicode.ReplacementChar))
	}
	var safe strings.Builder
	for _, r := range text {
		if unsafe(r) {
			fmt.Fprintf(&safe, `\u%04X`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Steers reports whether text could use r to steer a terminal, forge a line or be shown in another order.
func Steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
