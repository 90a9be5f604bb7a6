// Package spelling finds the name that a misspelt one was meant to be.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the work, which is the product of two names' lengths.
const longestName = 64

// Nearest returns the known name that is most like this one, or "" if none is near.
func Nearest(name string, known []string) string {
	if len(name) > longestName || len(known) == 0 {
		return ""
	}
	distance := func(candidate string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > 1+len(name)/4 {
		return ""
	}
	return nearest
}
