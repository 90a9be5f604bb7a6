package validation

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// An nfa is a nondeterministic automaton whose input is a walk through the data graph. One
// evaluates a property path forwards; another is walked backwards to find who reads a triple.
type nfa struct {
	states int32
	edges  []edge
}

type state int32

type move uint8

const (
	stay     move = iota // on the same node
	forward              // from a subject to an object
	backward             // from an object to a subject
	jump                 // to any node at all
)

func (m move) reversed() move {
	if m == forward {
		return backward
	}
	return forward
}

type edge struct {
	from, to  state
	move      move
	predicate rdf.Term // of forward and backward; the zero Term is any
}

func (a *nfa) newState() state {
	a.states++
	return state(a.states - 1)
}

func (a *nfa) link(from, to state) { a.edges = append(a.edges, edge{from: from, to: to}) }

// step adds an edge to a new state.
func (a *nfa) step(from state, m move, predicate rdf.Term) state {
	to := a.newState()
	a.edges = append(a.edges, edge{from, to, m, predicate})
	return to
}

// addPath adds the edges of a path, followed forward or backward, and returns the state at its
// end. No edge leads back into from, which can therefore be shared.
func (a *nfa) addPath(from state, p algebra.Path, direction move) state {
	switch p := p.(type) {
	case *algebra.Link:
		return a.step(from, direction, p.IRI)
	case *algebra.Inverse:
		return a.addPath(from, p.Path, direction.reversed())
	case *algebra.Sequence:
		for i := range p.Steps {
			if direction == backward {
				i = len(p.Steps) - 1 - i
			}
			from = a.addPath(from, p.Steps[i], direction)
		}
		return from
	case *algebra.Alternative:
		ends := make([]state, len(p.Paths))
		for i, alternative := range p.Paths {
			ends[i] = a.addPath(from, alternative, direction)
		}
		return a.merge(ends...)
	case *algebra.ZeroOrOne:
		return a.merge(from, a.addPath(from, p.Path, direction))
	case *algebra.OneOrMore:
		return a.addLoop(from, p.Path, direction)
	case *algebra.ZeroOrMore:
		return a.merge(from, a.addLoop(from, p.Path, direction))
	default: // A negated set. Only the automaton of reads meets one, and it may read too much.
		return a.step(from, direction, rdf.Term{})
	}
}

func (a *nfa) addLoop(from state, body algebra.Path, direction move) state {
	start := a.merge(from)
	end := a.addPath(start, body, direction)
	a.link(end, start)
	return end
}

// merge returns a new state that holds the nodes of all the given ones.
func (a *nfa) merge(states ...state) state {
	merged := a.newState()
	for _, s := range states {
		a.link(s, merged)
	}
	return merged
}

// sparqlPath returns the SPARQL path that a SHACL path stands for (SHACL 2.3.1).
func sparqlPath(p *shapes.Path) algebra.Path {
	operands := make([]algebra.Path, len(p.Operands))
	for i, operand := range p.Operands {
		operands[i] = sparqlPath(operand)
	}
	switch p.Operator {
	case shapes.Inverse:
		return &algebra.Inverse{Path: operands[0]}
	case shapes.Sequence:
		return &algebra.Sequence{Steps: operands}
	case shapes.Alternative:
		return &algebra.Alternative{Paths: operands}
	case shapes.ZeroOrMore:
		return &algebra.ZeroOrMore{Path: operands[0]}
	case shapes.OneOrMore:
		return &algebra.OneOrMore{Path: operands[0]}
	case shapes.ZeroOrOne:
		return &algebra.ZeroOrOne{Path: operands[0]}
	default:
		return &algebra.Link{IRI: rdf.IRI(p.IRI)}
	}
}
