package xsd

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

const whiteSpace = " \t\r\n"

// The characters of XML 1.0 names, productions 4 and 4a.
var (
	nameStartChars = runeSet{
		{':', ':'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}, {0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2FF},
		{0x370, 0x37D}, {0x37F, 0x1FFF}, {0x200C, 0x200D}, {0x2070, 0x218F}, {0x2C00, 0x2FEF},
		{0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF},
	}
	nameChars = nameStartChars.union(runeSet{
		{'-', '.'}, {'0', '9'}, {0xB7, 0xB7}, {0x300, 0x36F}, {0x203F, 0x2040},
	})
)

func isNormalized(s string) bool { return !strings.ContainsAny(s, "\t\r\n") }

func isToken(s string) bool {
	return isNormalized(s) && strings.Trim(s, " ") == s && !strings.Contains(s, "  ")
}

func isNameToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !nameChars.contains(r) })
}

func isName(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return isNameToken(s) && nameStartChars.contains(first)
}

func isNCName(s string) bool { return isName(s) && !strings.Contains(s, ":") }

// LangMatches reports whether a language tag is in a basic language range (RFC 4647 3.3.1).
func LangMatches(tag, languageRange string) bool {
	if languageRange == "*" {
		return tag != ""
	}
	n := len(languageRange)
	return len(tag) >= n && strings.EqualFold(tag[:n], languageRange) && (len(tag) == n || tag[n] == '-')
}

func parseHex(s string) Value {
	if len(s)%2 != 0 || strings.Trim(s, "0123456789abcdefABCDEF") != "" {
		return Value{}
	}
	return Value{kind: HexBinary, text: strings.ToUpper(s)}
}

func parseBase64(s string) Value {
	packed := strings.ReplaceAll(s, " ", "")
	if _, err := base64.StdEncoding.Strict().DecodeString(packed); err != nil || !isToken(s) {
		return Value{}
	}
	return Value{kind: Base64Binary, text: packed}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// cutDigits splits s after its leading ASCII digits.
func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// accumulate appends decimal digits to n. The caller ensures that the result fits.
func accumulate(n int64, digits string) int64 {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}
