package table

import (
	"strings"

	"github.com/cockroachdb/apd/v3"
)

func numberNotation(g *grid, mark rune) *notation {
	n := &notation{read: readNumber, given: noConvention, advice: `write it as in 1234 or 1.2340, or give the mapping's source a csvw:decimalChar`}
	if mark != 0 {
		n.given = convention(strings.IndexRune(".,", mark))
	}
	// Where the comma is the decimal mark, programs do not also put it between cells. So 1.234 in such a file
	// means what it does in XML Schema.
	n.usual = func(text string) convention {
		if g.delimiter == ',' && !strings.Contains(text, ",") {
			return decimalPoint
		}
		return noConvention
	}
	return n
}

// readNumber returns a number with a leading sign, a decimal point and no thousands separators, or "".
func readNumber(text string, c convention) string {
	sign, text := cutSign(text)
	exponent := ""
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		text, exponent = text[:at], text[at:]
		if !isDigits(strings.TrimPrefix(strings.TrimPrefix(exponent[1:], "+"), "-")) {
			return ""
		}
	}
	mark, separator := ".", ","
	if c == decimalComma {
		mark, separator = separator, mark
	}
	whole, fraction, marked := strings.Cut(text, mark)
	if marked && !isDigits(fraction) {
		return ""
	}
	if !isDigits(whole) && (whole != "" || !marked) {
		if whole = ungroup(whole, separator); whole == "" || exponent != "" {
			return ""
		}
	}
	if marked {
		return sign + whole + "." + fraction + exponent
	}
	return sign + whole + exponent
}

// cutSign also knows the typographic minus, and accountants' ways to write one.
func cutSign(text string) (sign, rest string) {
	for _, around := range [...][2]string{{"-", ""}, {"\u2212", ""}, {"(", ")"}, {"", "-"}} {
		if rest, ok := strings.CutPrefix(text, around[0]); ok && strings.HasSuffix(rest, around[1]) {
			return "-", strings.TrimSuffix(rest, around[1])
		}
	}
	return "", strings.TrimPrefix(text, "+")
}

// ungroup returns the digits of a whole number that has thousands separators, or "".
func ungroup(whole, punctuation string) string {
	for _, separator := range [...]string{punctuation, " ", "\u00a0", "\u202f", "'", "\u2019"} {
		if !strings.Contains(whole, separator) {
			continue
		}
		groups := strings.Split(whole, separator)
		for i, group := range groups {
			leading := i == 0 && len(group) < 3
			lakhs := separator == "," && len(group) == 2 && i < len(groups)-1 // as in India's 1,23,456
			if !isDigits(group) || len(group) != 3 && !leading && !lakhs || whole[0] == '0' {
				return ""
			}
		}
		return strings.Join(groups, "")
	}
	return ""
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// mightBeGrouped reports whether a number in the form of XML Schema might instead have a thousands point.
func mightBeGrouped(text string) bool { return len(text) > 4 && text[len(text)-4] == '.' }

// withoutExponent writes a plain number out in full, or returns "" if it is beyond the range of a double.
func withoutExponent(plain string) string {
	const maxExponent = 400
	if !strings.ContainsAny(plain, "eE") {
		return plain
	}
	if len(plain) > maxExponent {
		return ""
	}
	d, _, err := apd.NewFromString(plain)
	if err != nil || d.Exponent > maxExponent || d.Exponent < -maxExponent {
		return ""
	}
	return d.Text('f')
}

// isAbbreviated reports whether a number looks like 1.23457E+11, which is what Excel saves to CSV of a long ID.
func isAbbreviated(plain string) bool {
	const shortest = 12
	mantissa, _, ok := strings.Cut(plain, "E+")
	digits := len(withoutExponent(plain))
	return ok && digits >= shortest && digits >= len(mantissa)
}
