package xsd

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/swar"
)

// maxRequiredBytes keeps the search for a folded literal linear in the text.
const maxRequiredBytes = 16

// required is the ASCII literals that every match of a pattern holds. Looking for them is many times
// faster than the engine, and most texts that a filter sees lack one.
type required []requiredLiteral

type requiredLiteral struct {
	text   string // in lower case if folded
	folded bool
}

func requiredOf(pattern string) required {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	return required(nil).collect(tree)
}

func (r required) collect(tree *syntax.Regexp) required {
	const most = 4
	switch {
	case len(r) == most:
	case tree.Op == syntax.OpLiteral:
		text := string(tree.Rune)
		literal := requiredLiteral{text[:min(len(text), maxRequiredBytes)], tree.Flags&syntax.FoldCase != 0}
		if strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf }) {
			break
		}
		if literal.folded {
			literal.text = strings.ToLower(literal.text)
		}
		r = append(r, literal)
	case tree.Op == syntax.OpConcat, tree.Op == syntax.OpCapture, tree.Op == syntax.OpPlus:
		for _, part := range tree.Sub {
			r = r.collect(part)
		}
	}
	return r
}

// rulesOut reports whether s cannot match.
func (r required) rulesOut(s string) bool {
	for _, literal := range r {
		if !literal.folded && !swar.Contains(s, literal.text) || literal.folded && lacksFolded(s, literal.text) {
			return true
		}
	}
	return false
}

// lacksFolded need only look at ASCII: the translator spells case as classes, and those of k and s,
// which reach other scripts, are not parsed as literals.
func lacksFolded(s, lower string) bool {
	const caseBit = 'a' - 'A'
	first := lower[0] | caseBit
	for i := range max(len(s)-len(lower)+1, 0) {
		if s[i]|caseBit == first && strings.EqualFold(s[i:i+len(lower)], lower) {
			return false
		}
	}
	return true
}
