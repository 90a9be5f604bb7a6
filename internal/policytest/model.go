package policytest

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Visible returns what an actor of region KR sees of a world, with the role narrow, wide or open.
func (w World) Visible(role string) World {
	m := model{w, role != "narrow", role == "open", map[rdf.Term]bool{}}
	for grown := true; grown; {
		grown = false
		for q := range w {
			for _, n := range append(nodesOf(q.O), q.S) {
				if n.IsBlank() && !m.blanks[n] && m.held(n) {
					m.blanks[n], grown = true, true
				}
			}
		}
	}
	visible := World{}
	for q := range w {
		if m.inGraph(q) && m.described(q.S) && !m.hiddenProperty(q.S, q.P) && m.named(q.O) {
			visible[q] = true
		}
	}
	return visible
}

type model struct {
	World
	wide, open bool
	blanks     map[rdf.Term]bool // those found to be shown so far
}

func nodesOf(t rdf.Term) []rdf.Term {
	if !t.IsTriple() {
		return []rdf.Term{t}
	}
	s, _, o := t.Triple()
	return []rdf.Term{s, o}
}

func (w World) any(test func(rdf.Quad) bool) bool {
	for q := range w {
		if test(q) {
			return true
		}
	}
	return false
}

func (w World) has(s, p, o rdf.Term) bool {
	return w.any(func(q rdf.Quad) bool { return q.S == s && q.P == p && (q.O == o || o.IsZero()) })
}

func (m model) is(n rdf.Term, class string) bool { return m.has(n, vocab.RDFType, IRI(class)) }

func (m model) typed(n rdf.Term) bool { return m.has(n, vocab.RDFType, rdf.Term{}) }

func (m model) isOrder(n rdf.Term) bool {
	return m.is(n, "Order") || m.is(n, "Rush") || m.is(n, "Other") && m.has(IRI("Other"), vocab.RDFSSubClassOf, IRI("Order"))
}

// marksHidden reports whether a predicate is hidden on some type, or is one of a type with a filter.
func marksHidden(p rdf.Term) bool { return isOneOf(p, "risk", "score", "region", "customer", "about") }

func isOneOf(p rdf.Term, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return p == IRI(name) })
}

func (m model) admitted(n rdf.Term) bool {
	inKorea := func(n rdf.Term) bool { return m.has(n, IRI("region"), rdf.String("KR")) }
	order := m.isOrder(n)
	switch {
	case order && !inKorea(n), m.wide && m.is(n, "Rush"):
		return false
	case m.is(n, "Memo"):
		return m.any(func(q rdf.Quad) bool { return q.S == n && q.P == IRI("about") && inKorea(q.O) })
	default:
		return m.open || order || m.is(n, "Customer")
	}
}

func (m model) described(n rdf.Term) bool {
	if n.IsBlank() {
		return m.blanks[n]
	}
	return m.admitted(n)
}

func (m model) named(t rdf.Term) bool {
	switch {
	case t.IsTriple():
		s, p, o := t.Triple()
		return m.named(s) && m.named(o) && !m.hiddenProperty(s, p)
	case t.IsIRI():
		return m.admitted(t) || !m.typed(t) && !m.any(func(q rdf.Quad) bool { return q.S == t && marksHidden(q.P) })
	default:
		return t.IsLiteral() || m.blanks[t]
	}
}

func (m model) hiddenProperty(s, p rdf.Term) bool {
	switch {
	case isOneOf(p, "risk", "score") && m.is(s, "Customer"):
		return true
	case m.open || p == vocab.RDFType:
		return false
	case !m.typed(s):
		return marksHidden(p)
	}
	granted := m.isOrder(s) && isOneOf(p, "region", "customer", "note") || m.is(s, "Customer") && p == IRI("note") || m.is(s, "Memo") && p == IRI("about")
	return !granted
}

func (m model) inGraph(q rdf.Quad) bool {
	return q.G.IsZero() || m.wide && m.named(q.G) || !m.wide && q.G == IRI("n0")
}

func (m model) held(b rdf.Term) bool {
	switch {
	case m.typed(b) && !m.admitted(b):
		return false
	case m.any(func(q rdf.Quad) bool { return q.O == b }):
		return m.any(func(q rdf.Quad) bool {
			return q.O == b && m.inGraph(q) && m.described(q.S) && !m.hiddenProperty(q.S, q.P)
		})
	case !m.admitted(b):
		return !m.any(func(q rdf.Quad) bool { return q.S == b })
	}
	return !m.any(func(q rdf.Quad) bool {
		nodes := nodesOf(q.O)
		return q.S == b && q.P == vocab.RDFReifies && (nodes[0].IsBlank() || nodes[1].IsBlank() || !m.named(q.O))
	})
}

// Minus returns the quads that another world lacks.
func (w World) Minus(other World) World {
	rest := World{}
	for q := range w {
		if !other[q] {
			rest[q] = true
		}
	}
	return rest
}
