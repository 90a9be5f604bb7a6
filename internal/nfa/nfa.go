// Package nfa compiles property paths into nondeterministic automata whose input is a walk through
// a graph. A search over pairs of a node and a state visits each pair once, so it costs at most the
// size of the path times the part of the graph that it reaches, however the path's closures nest.
//
// The automaton is made of terms. SPARQL and SHACL each resolve them to IDs and search in their own way.
package nfa

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Automaton is a list of edges between the states numbered below States. The zero value is empty.
type Automaton struct {
	States int
	Edges  []Edge
}

// State is the number of a state.
type State int32

// Move is how an edge gets from one node of the graph to the next.
type Move uint8

// The moves.
const (
	Stay     Move = iota // on the same node
	Forward              // from a subject to an object
	Backward             // from an object to a subject
	Jump                 // to any node at all; no path has this move
)

// Reversed turns Forward into Backward, and Backward into Forward.
func (m Move) Reversed() Move { return Forward + Backward - m }

// Edge is a transition. If it moves Forward or Backward it follows Predicate or, if that is the
// zero Term, any predicate that is not in Except.
type Edge struct {
	From, To  State
	Move      Move
	Predicate rdf.Term
	Except    []rdf.Term
}

// NewState adds a state. The first is 0.
func (a *Automaton) NewState() State {
	a.States++
	return State(a.States - 1)
}

// Link adds an edge that stays on its node.
func (a *Automaton) Link(from, to State) { a.Edges = append(a.Edges, Edge{From: from, To: to}) }

// Step adds an edge to a new state, and returns that state.
func (a *Automaton) Step(from State, move Move, predicate rdf.Term) State {
	to := a.NewState()
	a.Edges = append(a.Edges, Edge{From: from, To: to, Move: move, Predicate: predicate})
	return to
}

// Merge returns a new state that holds the nodes of all the given ones.
func (a *Automaton) Merge(states ...State) State {
	merged := a.NewState()
	for _, s := range states {
		a.Link(s, merged)
	}
	return merged
}

// AddPath adds the edges of a path, followed Forward or Backward, and returns the state at its end.
// No edge leads back into from, so other paths may start there too.
func (a *Automaton) AddPath(from State, path algebra.Path, direction Move) State {
	if loop, isLoop := path.(*algebra.OneOrMore); isLoop {
		start := a.Merge(from)
		end := a.AddPath(start, loop.Path, direction)
		a.Link(end, start)
		return end
	}
	to := a.NewState()
	a.connect(from, to, path, direction)
	return to
}

// connect adds the ways from one state to another that match a path. None of them enters from or
// leaves to, so the branches of an alternative share both, and a search has fewer pairs to visit.
func (a *Automaton) connect(from, to State, path algebra.Path, direction Move) {
	switch path := path.(type) {
	case *algebra.Link:
		a.Edges = append(a.Edges, Edge{From: from, To: to, Move: direction, Predicate: path.IRI})
	case *algebra.NegatedSet:
		a.Edges = append(a.Edges, Edge{From: from, To: to, Move: direction, Except: path.IRIs})
	case *algebra.Inverse:
		a.connect(from, to, path.Path, direction.Reversed())
	case *algebra.Sequence:
		at, last, stride := 0, len(path.Steps)-1, 1
		if direction == Backward {
			at, last, stride = last, 0, -1
		}
		for ; at != last; at += stride {
			from = a.AddPath(from, path.Steps[at], direction)
		}
		a.connect(from, to, path.Steps[last], direction)
	case *algebra.Alternative:
		for _, branch := range path.Paths {
			a.connect(from, to, branch, direction)
		}
	case *algebra.ZeroOrOne:
		a.Link(from, to)
		a.connect(from, to, path.Path, direction)
	case *algebra.ZeroOrMore:
		a.Link(from, to)
		a.connect(from, to, &algebra.OneOrMore{Path: path.Path}, direction)
	case *algebra.OneOrMore:
		a.Link(a.AddPath(from, path, direction), to)
	}
}
