package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// An automaton accepts the walks that match a path. A search over pairs of a node and a state
// visits each pair once, however deeply the path's closures nest.
type automaton struct {
	env    *expr.Env
	states []state
}

const startState, finalState = 0, 1

type state struct {
	edges []edge
	skips []int // states reached without moving

	// Once expanded, moves has the edges of every state that skips lead to.
	expanded bool
	moves    []edge
	accepts  bool
}

// An edge follows one predicate or, if that is graph.None, any predicate but some.
type edge struct {
	predicate graph.ID
	except    []graph.ID
	inverse   bool
	to        int
}

func newAutomaton(env *expr.Env, path algebra.Path, inverse bool) *automaton {
	a := &automaton{env: env, states: make([]state, 2, 4)}
	a.connect(startState, finalState, path, inverse)
	return a
}

func (a *automaton) newState() int {
	a.states = append(a.states, state{})
	return len(a.states) - 1
}

func (a *automaton) skip(from, to int) { a.states[from].skips = append(a.states[from].skips, to) }

// connect adds the ways from one state to another that match a path. None of them enters from or
// leaves to, so the two may be shared with other paths.
func (a *automaton) connect(from, to int, path algebra.Path, inverse bool) {
	switch path := path.(type) {
	case *algebra.Link:
		a.states[from].edges = append(a.states[from].edges, edge{predicate: a.env.ID(path.IRI), inverse: inverse, to: to})
	case *algebra.NegatedSet:
		e := edge{inverse: inverse, to: to}
		for _, iri := range path.IRIs {
			e.except = append(e.except, a.env.ID(iri))
		}
		a.states[from].edges = append(a.states[from].edges, e)
	case *algebra.Inverse:
		a.connect(from, to, path.Path, !inverse)
	case *algebra.Sequence:
		a.connectSequence(from, to, path.Steps, inverse)
	case *algebra.Alternative:
		for _, branch := range path.Paths {
			a.connect(from, to, branch, inverse)
		}
	case *algebra.ZeroOrOne:
		a.skip(from, to)
		a.connect(from, to, path.Path, inverse)
	case *algebra.ZeroOrMore:
		a.skip(from, to)
		a.connectLoop(from, to, path.Path, inverse)
	case *algebra.OneOrMore:
		a.connectLoop(from, to, path.Path, inverse)
	}
}

func (a *automaton) connectSequence(from, to int, steps []algebra.Path, inverse bool) {
	if inverse {
		steps = slices.Clone(steps)
		slices.Reverse(steps)
	}
	last := len(steps) - 1
	for _, step := range steps[:last] {
		middle := a.newState()
		a.connect(from, middle, step, inverse)
		from = middle
	}
	a.connect(from, to, steps[last], inverse)
}

func (a *automaton) connectLoop(from, to int, body algebra.Path, inverse bool) {
	before, after := a.newState(), a.newState()
	a.skip(from, before)
	a.connect(before, after, body, inverse)
	a.skip(after, before)
	a.skip(after, to)
}

// expand returns a state with its moves.
func (a *automaton) expand(number int) (*state, error) {
	s := &a.states[number]
	if s.expanded {
		return s, nil
	}
	seen := make([]bool, len(a.states))
	seen[number] = true
	for pending := []int{number}; len(pending) > 0; pending = pending[1:] {
		reached := &a.states[pending[0]]
		if err := grow(a.env, &s.moves, len(reached.edges)); err != nil {
			return nil, err
		}
		s.moves = append(s.moves, reached.edges...)
		for _, next := range reached.skips {
			if !seen[next] {
				seen[next], pending = true, append(pending, next)
			}
		}
	}
	s.expanded, s.accepts = true, seen[finalState]
	return s, nil
}

// pattern returns the quads that the edge follows from a node.
func (e *edge) pattern(from, g graph.ID) graph.Quad {
	if e.inverse {
		return graph.Quad{P: e.predicate, O: from, G: g}
	}
	return graph.Quad{S: from, P: e.predicate, G: g}
}

// ends returns the nodes that the edge leaves and reaches by a quad.
func (e *edge) ends(quad graph.Quad) (from, to graph.ID) {
	if e.inverse {
		return quad.O, quad.S
	}
	return quad.S, quad.O
}
