// Package chars holds the character classes that Turtle, SPARQL and XML names share.
package chars

import "strings"

// IsLetter reports whether r is an ASCII letter.
func IsLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// IsDigit reports whether r is an ASCII digit.
func IsDigit(r rune) bool { return '0' <= r && r <= '9' }

// IsHex reports whether r is a hexadecimal digit.
func IsHex(r rune) bool { return IsDigit(r) || 'a' <= r && r <= 'f' || 'A' <= r && r <= 'F' }

// IsBase is the production PN_CHARS_BASE.
func IsBase(r rune) bool {
	if r < 0xC0 {
		return IsLetter(r)
	}
	return r <= 0x2FF && r != 0xD7 && r != 0xF7 ||
		0x370 <= r && r <= 0x1FFF && r != 0x37E ||
		r == 0x200C || r == 0x200D ||
		0x2070 <= r && r <= 0x218F ||
		0x2C00 <= r && r <= 0x2FEF ||
		0x3001 <= r && r <= 0xD7FF ||
		0xF900 <= r && r <= 0xFDCF ||
		0xFDF0 <= r && r <= 0xFFFD ||
		0x10000 <= r && r <= 0xEFFFF
}

// IsNameStart is the production PN_CHARS_U, which is also what begins an XML NCName.
func IsNameStart(r rune) bool { return r == '_' || IsBase(r) }

// IsLabelStart reports whether r can begin a blank node label or a variable's name.
func IsLabelStart(r rune) bool { return IsDigit(r) || IsNameStart(r) }

// IsName is the production PN_CHARS.
func IsName(r rune) bool {
	return IsLabelStart(r) || r == '-' || r == 0xB7 || 0x300 <= r && r <= 0x36F || r == 0x203F || r == 0x2040
}

// InIRI reports whether the production IRIREF admits the byte c unescaped.
func InIRI(c byte) bool { return c > ' ' && strings.IndexByte("<>\"{}|^`\\", c) < 0 }

// IsNCName reports whether s is an XML name without a colon.
func IsNCName(s string) bool { return isDottedName(s, IsNameStart) }

// IsPrefix reports whether s can stand before the colon of a prefixed name.
func IsPrefix(s string) bool { return s == "" || isDottedName(s, IsBase) && s[len(s)-1] != '.' }

// IsLabel reports whether s can follow "_:".
func IsLabel(s string) bool { return isDottedName(s, IsLabelStart) && s[len(s)-1] != '.' }

func isDottedName(s string, isStart func(rune) bool) bool {
	for i, r := range s {
		if i == 0 && !isStart(r) || r != '.' && !IsName(r) {
			return false
		}
	}
	return s != ""
}

// IsLocalName reports whether s can follow the colon of a prefixed name without escapes.
func IsLocalName(s string) bool {
	for i, r := range s {
		switch {
		case IsLabelStart(r) || r == ':':
		case r == '%':
			if i+2 >= len(s) || !IsHex(rune(s[i+1])) || !IsHex(rune(s[i+2])) {
				return false
			}
		case i == 0, r == '.' && i == len(s)-1, r != '.' && !IsName(r):
			return false
		}
	}
	return true
}
