package results

import "github.com/onticdb/ontic/rdf"

type jsonEncoder struct {
	labels  labels
	started bool
}

func (e *jsonEncoder) head(dst []byte, variables []string) []byte {
	e.labels = renderLabels(variables, func(dst []byte, name string) []byte {
		return append(appendJSONText(append(dst, `,"`...), name), `":`...)
	})
	dst = append(dst, `{"head":{"vars":[`...)
	for i, name := range variables {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendJSONText(append(dst, '"'), name), '"')
	}
	return append(dst, `]},"results":{"bindings":[`...)
}

func (e *jsonEncoder) row(dst []byte, row []rdf.Term) ([]byte, error) {
	if e.started {
		dst = append(dst, ',')
	}
	e.started = true
	dst = append(dst, "\n{"...)
	comma := 1 // the first binding skips its label's comma
	for column, t := range row {
		if !t.IsZero() {
			dst = appendJSONTerm(append(dst, e.labels.at(column)[comma:]...), t)
			comma = 0
		}
	}
	return append(dst, '}'), nil
}

func (*jsonEncoder) tail(dst []byte) []byte { return append(dst, "\n]}}\n"...) }

func appendJSONTerm(dst []byte, t rdf.Term) []byte {
	switch t.Kind() {
	case rdf.KindIRI:
		dst = append(dst, `{"type":"uri","value":"`...)
	case rdf.KindBlank:
		dst = append(dst, `{"type":"bnode","value":"`...)
	case rdf.KindTyped:
		dst = appendJSONText(append(dst, `{"type":"literal","datatype":"`...), t.Datatype().Value())
		dst = append(dst, `","value":"`...)
	case rdf.KindLangString:
		dst = appendJSONText(append(dst, `{"type":"literal","xml:lang":"`...), t.Language())
		if direction := t.Direction(); direction != rdf.NoDirection {
			dst = appendJSONText(append(dst, `","its:dir":"`...), string(direction))
		}
		dst = append(dst, `","value":"`...)
	case rdf.KindTriple:
		s, p, o := t.Triple()
		dst = appendJSONTerm(append(dst, `{"type":"triple","value":{"subject":`...), s)
		dst = appendJSONTerm(append(dst, `,"predicate":`...), p)
		dst = appendJSONTerm(append(dst, `,"object":`...), o)
		return append(dst, "}}"...)
	default:
		dst = append(dst, `{"type":"literal","value":"`...)
	}
	return append(appendJSONText(dst, t.Value()), `"}`...)
}

var jsonSpecial = controlsAnd(`"\`)

// appendJSONText appends s as it stands between quotes. For these bytes N-Triples has JSON's escapes.
func appendJSONText(dst []byte, s string) []byte {
	for {
		plain := jsonSpecial.span(s)
		dst = append(dst, s[:plain]...)
		if plain == len(s) {
			return dst
		}
		dst, s = rdf.AppendEscaped(dst, s[plain:plain+1]), s[plain+1:]
	}
}
