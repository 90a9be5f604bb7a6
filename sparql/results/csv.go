package results

import (
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
)

const digits = "0123456789"

type csvEncoder struct {
	guarded bool // against formulas
}

func (csvEncoder) head(dst []byte, variables []string) []byte {
	for i, name := range variables {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendCSVField(dst, "", name)
	}
	return append(dst, "\r\n"...)
}

func (e csvEncoder) row(dst []byte, row []rdf.Term) ([]byte, error) {
	start := len(dst)
	for column, t := range row {
		if column > 0 {
			dst = append(dst, ',')
		}
		switch {
		case t.IsBlank():
			dst = appendCSVField(dst, "_:", t.Value())
		case t.IsTriple():
			dst = appendCSVField(dst, "", string(appendCSVTriple(nil, t)))
		case e.guarded && looksLikeFormula(t):
			dst = appendCSVField(dst, "'", t.Value())
		default:
			dst = appendCSVField(dst, "", t.Value())
		}
	}
	if len(row) == 1 && len(dst) == start {
		dst = append(dst, `""`...) // CSV readers skip an empty line
	}
	return append(dst, "\r\n"...), nil
}

func (csvEncoder) tail(dst []byte) []byte { return dst }

// csvSpecial has the semicolon and the tab because some spreadsheets split at them too.
var csvSpecial = setOf("\",\r\n;\t")

func appendCSVField(dst []byte, lead, text string) []byte {
	if csvSpecial.span(text) == len(text) {
		return append(append(dst, lead...), text...)
	}
	return appendCSVQuoted(dst, lead, text)
}

func appendCSVQuoted(dst []byte, lead, text string) []byte {
	dst = append(append(dst, '"'), lead...)
	for {
		before, after, found := strings.Cut(text, `"`)
		dst = append(append(dst, before...), '"')
		if !found {
			return dst
		}
		dst, text = append(dst, '"'), after
	}
}

func appendCSVTriple(dst []byte, t rdf.Term) []byte {
	dst = append(dst, "<<( "...)
	s, p, o := t.Triple()
	for _, part := range [...]rdf.Term{s, p, o} {
		switch {
		case part.IsTriple():
			dst = appendCSVTriple(dst, part)
		case part.IsLiteral():
			dst = appendCSVQuoted(dst, "", part.Value())
		case part.IsBlank():
			dst = part.Append(dst)
		default:
			dst = append(dst, part.Value()...)
		}
		dst = append(dst, ' ')
	}
	return append(dst, ")>>"...)
}

// looksLikeFormula reports whether a spreadsheet would run the term's text. A signed number is not a
// formula, nor is a signed typed value such as -INF, -P1D or -0044-03-15.
func looksLikeFormula(t rdf.Term) bool {
	text := t.Value()
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '@', '\t', '\r':
		return true
	case '+', '-':
		if t.Kind() == rdf.KindTyped {
			return strings.TrimLeft(text, digits+"+-.:DEFHIMNPSTYZe") != ""
		}
		return !isUnsignedNumber(text[1:])
	default:
		return false
	}
}

func isUnsignedNumber(text string) bool {
	rest := strings.TrimLeft(text, digits+".")
	if rest == "" || len(rest) == len(text) || rest[0] != 'e' && rest[0] != 'E' {
		return rest == ""
	}
	_, err := strconv.Atoi(rest[1:])
	return err == nil
}
