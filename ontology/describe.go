package ontology

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
)

// maxDescriptionBytes bounds the expansion of blank nodes, which may be shared or form cycles.
const maxDescriptionBytes = 4 << 10

const ellipsis = "…"

// outline is a graph arranged for reading, as Turtle nests it.
type outline struct {
	about    map[rdf.Term][]rdf.Quad
	prefixes *rdf.Prefixes
}

func newOutline(triples []rdf.Quad, prefixes *rdf.Prefixes) *outline {
	o := &outline{about: map[rdf.Term][]rdf.Quad{}, prefixes: prefixes}
	for _, t := range triples {
		o.about[t.S] = append(o.about[t.S], t)
	}
	return o
}

// roots returns the subjects that are not written inside another: the IRIs, the blank nodes that
// nothing refers to, and one node of each remaining cycle.
func (o *outline) roots(triples []rdf.Quad) map[rdf.Term]bool {
	referred := map[rdf.Term]bool{}
	for _, t := range triples {
		referred[t.O] = t.O.IsBlank()
	}
	roots, reached := map[rdf.Term]bool{}, map[rdf.Term]bool{}
	for _, cycles := range []bool{false, true} {
		for _, t := range triples {
			if !reached[t.S] && (cycles || !referred[t.S]) {
				roots[t.S] = true
				o.reach(t.S, reached)
			}
		}
	}
	return roots
}

func (o *outline) reach(start rdf.Term, reached map[rdf.Term]bool) {
	reached[start] = true
	for pending := []rdf.Term{start}; len(pending) > 0; pending = pending[1:] {
		for _, t := range o.about[pending[0]] {
			if t.O.IsBlank() && !reached[t.O] {
				reached[t.O], pending = true, append(pending, t.O)
			}
		}
	}
}

// appendStatement appends a triple's predicate and object. inside holds the blank nodes being
// written.
func (o *outline) appendStatement(dst []byte, t rdf.Quad, inside map[rdf.Term]bool) []byte {
	if t.P == vocab.RDFType {
		dst = append(dst, 'a')
	} else {
		dst = o.prefixes.Append(dst, t.P)
	}
	return o.appendNode(append(dst, ' '), t.O, inside)
}

func (o *outline) appendNode(dst []byte, node rdf.Term, inside map[rdf.Term]bool) []byte {
	switch {
	case lex.CanStandBare(node):
		return append(dst, node.Value()...)
	case !node.IsBlank():
		return o.prefixes.Append(dst, node)
	case inside[node]:
		return append(dst, "[cycle]"...)
	case o.isListCell(node):
		return o.appendList(dst, node, inside)
	}
	inside[node] = true
	defer delete(inside, node)
	dst = append(dst, '[')
	for i, t := range o.about[node] {
		if len(dst) > maxDescriptionBytes {
			return append(dst, ellipsis+"]"...)
		}
		if i > 0 {
			dst = append(dst, " ;"...)
		}
		dst = o.appendStatement(append(dst, ' '), t, inside)
	}
	return append(dst, " ]"...)
}

// isListCell reports whether a node has just rdf:first and rdf:rest. Its triples must be sorted.
func (o *outline) isListCell(node rdf.Term) bool {
	triples := o.about[node]
	return node.IsBlank() && len(triples) == 2 && triples[0].P == vocab.RDFFirst && triples[1].P == vocab.RDFRest
}

func (o *outline) appendList(dst []byte, cell rdf.Term, inside map[rdf.Term]bool) []byte {
	dst = append(dst, '(')
	for ; o.isListCell(cell); cell = o.about[cell][1].O {
		if len(dst) > maxDescriptionBytes {
			return append(dst, ellipsis+")"...)
		}
		dst = o.appendNode(append(dst, ' '), o.about[cell][0].O, inside)
	}
	if cell != vocab.RDFNil {
		dst = o.appendNode(append(dst, " | "...), cell, inside)
	}
	return append(dst, " )"...)
}
