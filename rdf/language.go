package rdf

import (
	"strings"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

// IsValidLanguage reports whether tag has the outline of a BCP 47 language tag: subtags of one to
// eight letters or digits, the first of letters only.
func IsValidLanguage(tag string) bool {
	first := true
	for subtag := range strings.SplitSeq(tag, "-") {
		if subtag == "" || len(subtag) > 8 {
			return false
		}
		for _, r := range subtag {
			if !chars.IsLetter(r) && (first || !chars.IsDigit(r)) {
				return false
			}
		}
		first = false
	}
	return true
}

// IsValid reports whether d is one of the base directions, or none.
func (d Direction) IsValid() bool { return d == NoDirection || d == LeftToRight || d == RightToLeft }
