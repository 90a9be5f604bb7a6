package lex

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// CanStandBare reports whether t is an integer, a decimal or a boolean that reads back exactly from
// its lexical form alone, without quotes.
func CanStandBare(t rdf.Term) bool {
	if t.Kind() != rdf.KindTyped {
		return false
	}
	switch text := t.Value(); t.Datatype() {
	case vocab.XSDBoolean:
		return text == "true" || text == "false"
	case vocab.XSDInteger:
		return allDigits(unsigned(text))
	case vocab.XSDDecimal:
		whole, fraction, _ := strings.Cut(unsigned(text), ".")
		return allDigits(whole) && allDigits(fraction)
	default:
		return false
	}
}

func unsigned(number string) string {
	if number != "" && (number[0] == '-' || number[0] == '+') {
		return number[1:]
	}
	return number
}

func allDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
