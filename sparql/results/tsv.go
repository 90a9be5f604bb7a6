package results

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
)

type tsvEncoder struct{}

func (tsvEncoder) head(dst []byte, variables []string) []byte {
	for i, name := range variables {
		if i > 0 {
			dst = append(dst, '\t')
		}
		dst = append(append(dst, '?'), name...)
	}
	return append(dst, '\n')
}

func (tsvEncoder) row(dst []byte, row []rdf.Term) ([]byte, error) {
	for column, t := range row {
		if column > 0 {
			dst = append(dst, '\t')
		}
		switch {
		case isBare(t):
			dst = append(dst, t.Value()...)
		case t.IsLiteral() && looksLikeFormula(t):
			dst = appendSingleQuoted(dst, t)
		default:
			dst = t.Append(dst)
		}
	}
	return append(dst, '\n'), nil
}

func (tsvEncoder) tail(dst []byte) []byte { return dst }

// appendSingleQuoted writes the same literal in the format's other quotes. A spreadsheet strips
// double quotes and runs what is inside, but leaves these.
func appendSingleQuoted(dst []byte, t rdf.Term) []byte {
	dst = append(dst, '\'')
	for text, more := t.Value(), true; more; {
		var part string
		part, text, more = strings.Cut(text, "'")
		dst = rdf.AppendEscaped(dst, part)
		if more {
			dst = append(dst, `\'`...)
		}
	}
	dst = append(dst, '\'')
	switch {
	case t.Kind() == rdf.KindTyped:
		return t.Datatype().Append(append(dst, "^^"...))
	case t.Direction() != rdf.NoDirection:
		return append(append(append(append(dst, '@'), t.Language()...), "--"...), t.Direction()...)
	case t.Kind() == rdf.KindLangString:
		return append(append(dst, '@'), t.Language()...)
	default:
		return dst
	}
}

// isBare leaves a plus sign in quotes, since a spreadsheet would take it for a formula.
func isBare(t rdf.Term) bool { return lex.CanStandBare(t) && t.Value()[0] != '+' }
