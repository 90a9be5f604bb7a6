package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
)

const indentStep = "    "

// A turtleEncoder streams Turtle and TriG.
type turtleEncoder struct {
	prefixes *rdf.Prefixes
	indent   string // not empty inside a named graph
	open     bool   // a statement lacks its final dot
}

func (e *turtleEncoder) begin(dst []byte, prefixes *rdf.Prefixes) []byte {
	e.prefixes = prefixes
	return appendPrefixes(dst, prefixes)
}

func (e *turtleEncoder) quad(dst []byte, q rdf.Quad, shared sharing) []byte {
	switch shared {
	case newObject:
		return appendObject(append(dst, ", "...), e.prefixes, q.O)
	case newPredicate:
		dst = append(append(append(dst, " ;\n"...), e.indent...), indentStep...)
	case newSubject:
		dst = e.appendSubject(append(dst, " .\n\n"...), q.S)
	default:
		dst = e.appendSubject(e.openGraph(e.end(dst), q.G), q.S)
	}
	return appendObject(append(appendVerb(dst, e.prefixes, q.P), ' '), e.prefixes, q.O)
}

func (e *turtleEncoder) openGraph(dst []byte, name rdf.Term) []byte {
	if e.open || e.prefixes.Len() > 0 {
		dst = append(dst, '\n')
	}
	e.open, e.indent = true, ""
	if name.IsZero() {
		return dst
	}
	e.indent = indentStep
	return append(e.prefixes.Append(dst, name), " {\n"...)
}

func (e *turtleEncoder) appendSubject(dst []byte, subject rdf.Term) []byte {
	return append(e.prefixes.Append(append(dst, e.indent...), subject), ' ')
}

func (e *turtleEncoder) end(dst []byte) []byte {
	if e.open {
		dst = append(dst, " .\n"...)
	}
	if e.indent != "" {
		dst = append(dst, "}\n"...)
	}
	return dst
}

func appendPrefixes(dst []byte, prefixes *rdf.Prefixes) []byte {
	for name, namespace := range prefixes.All() {
		dst = append(dst, "@prefix "+name+": <"+namespace+"> .\n"...)
	}
	return dst
}

func appendVerb(dst []byte, prefixes *rdf.Prefixes, predicate rdf.Term) []byte {
	if predicate == vocab.RDFType {
		return append(dst, 'a')
	}
	return prefixes.Append(dst, predicate)
}

func appendObject(dst []byte, prefixes *rdf.Prefixes, object rdf.Term) []byte {
	if lex.CanStandBare(object) {
		return append(dst, object.Value()...)
	}
	return prefixes.Append(dst, object)
}
