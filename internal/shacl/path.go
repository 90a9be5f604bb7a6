package shacl

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A path is the nfa.Automaton of a SHACL path, indexed for a search that starts in state 0.
type path struct {
	source   algebra.Path
	outgoing [][]pathEdge // by state
	end      nfa.State
	only     *pathEdge // set if the path is a single step
}

type pathEdge struct {
	to        nfa.State
	move      nfa.Move
	predicate Constant
}

func (p *Program) path(source *shapes.Path) *path {
	var a nfa.Automaton
	compiled := &path{source: SPARQLPath(source)}
	compiled.end = a.AddPath(a.NewState(), compiled.source, nfa.Forward)
	compiled.outgoing = make([][]pathEdge, a.States)
	for _, e := range a.Edges {
		compiled.outgoing[e.From] = append(compiled.outgoing[e.From], pathEdge{e.To, e.Move, p.Constant(e.Predicate)})
	}
	if len(a.Edges) == 1 {
		compiled.only = &compiled.outgoing[0][0]
	}
	return compiled
}

// SPARQLPath returns the SPARQL path that a SHACL path stands for (SHACL 2.3.1).
func SPARQLPath(p *shapes.Path) algebra.Path {
	operands := make([]algebra.Path, len(p.Operands))
	for i, operand := range p.Operands {
		operands[i] = SPARQLPath(operand)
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

// A position is a node of the data in a state of an automaton.
type position struct {
	node  graph.ID
	state nfa.State
}

// follow returns the nodes that a path reaches from a node, sorted, on the reader's stack.
func (r *reader) follow(p *path, from graph.ID) []graph.ID {
	if p.only != nil {
		return r.Neighbours(from, p.only.predicate, p.only.move)
	}
	mark := r.Mark()
	r.positions.reset()
	r.positions.add(position{from, 0})
	for i := 0; i < len(r.positions.members) && r.Alive(); i++ {
		at := r.positions.members[i]
		for _, e := range p.outgoing[at.state] {
			if e.move == nfa.Stay {
				r.positions.add(position{at.node, e.to})
				continue
			}
			for _, next := range r.Neighbours(at.node, e.predicate, e.move) {
				r.positions.add(position{next, e.to})
			}
			r.Release(mark)
		}
	}
	for _, at := range r.positions.members {
		if at.state == p.end {
			r.stack = append(r.stack, at.node)
		}
	}
	slices.Sort(r.stack[mark:])
	return r.stack[mark:]
}
