package results

import (
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

const xmlOpening = `<?xml version="1.0" encoding="UTF-8"?>
<sparql xmlns="http://www.w3.org/2005/sparql-results#">
`

const itsAttributes = `" xmlns:its="http://www.w3.org/2005/11/its" its:version="2.0" its:dir="`

type xmlEncoder struct {
	labels labels
	err    error
}

func (e *xmlEncoder) head(dst []byte, variables []string) []byte {
	e.labels = renderLabels(variables, func(dst []byte, name string) []byte {
		return append(e.appendText(append(dst, `<binding name="`...), name), `">`...)
	})
	dst = append(dst, xmlOpening+"<head>"...)
	for _, name := range variables {
		dst = append(e.appendText(append(dst, `<variable name="`...), name), `"/>`...)
	}
	return append(dst, "</head>\n<results>\n"...)
}

func (e *xmlEncoder) row(dst []byte, row []rdf.Term) ([]byte, error) {
	dst = append(dst, "<result>"...)
	for column, t := range row {
		if !t.IsZero() {
			dst = append(e.appendTerm(append(dst, e.labels.at(column)...), t), "</binding>"...)
		}
	}
	return append(dst, "</result>\n"...), e.err
}

func (*xmlEncoder) tail(dst []byte) []byte { return append(dst, "</results>\n</sparql>\n"...) }

func (e *xmlEncoder) appendTerm(dst []byte, t rdf.Term) []byte {
	switch t.Kind() {
	case rdf.KindIRI:
		return append(e.appendText(append(dst, "<uri>"...), t.Value()), "</uri>"...)
	case rdf.KindBlank:
		return append(e.appendText(append(dst, "<bnode>"...), t.Value()), "</bnode>"...)
	case rdf.KindTriple:
		s, p, o := t.Triple()
		dst = e.appendTerm(append(dst, "<triple><subject>"...), s)
		dst = e.appendTerm(append(dst, "</subject><predicate>"...), p)
		dst = e.appendTerm(append(dst, "</predicate><object>"...), o)
		return append(dst, "</object></triple>"...)
	case rdf.KindTyped:
		dst = append(e.appendText(append(dst, `<literal datatype="`...), t.Datatype().Value()), `">`...)
	case rdf.KindLangString:
		dst = e.appendText(append(dst, `<literal xml:lang="`...), t.Language())
		if direction := t.Direction(); direction != rdf.NoDirection {
			dst = e.appendText(append(dst, itsAttributes...), string(direction))
		}
		dst = append(dst, `">`...)
	default:
		dst = append(dst, "<literal>"...)
	}
	return append(e.appendText(dst, t.Value()), "</literal>"...)
}

// xmlSpecial has 0xEF because that begins U+FFFE and U+FFFF.
var xmlSpecial = controlsAnd("<>&\"\xEF")

// A reader would normalise white space that was not written as a reference.
var xmlReferences = [utf8.RuneSelf]string{
	'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&quot;", '\t': "&#9;", '\n': "&#10;", '\r': "&#13;",
}

// appendText escapes s for content or an attribute. XML 1.0 has no way to write some characters,
// and another character in their place would be a wrong answer, so they set err.
func (e *xmlEncoder) appendText(dst []byte, s string) []byte {
	for {
		plain := xmlSpecial.span(s)
		dst, s = append(dst, s[:plain]...), s[plain:]
		if s == "" {
			return dst
		}
		r, width := utf8.DecodeRuneInString(s)
		switch {
		case r < utf8.RuneSelf && xmlReferences[r] != "":
			dst = append(dst, xmlReferences[r]...)
		case r < ' ' || r == 0xFFFE || r == 0xFFFF:
			e.err = fault.New(fault.InvalidArguments, "the answer has the character %U, which XML cannot carry: ask for JSON or TSV", r)
			return dst
		default:
			dst = append(dst, s[:width]...)
		}
		s = s[width:]
	}
}
