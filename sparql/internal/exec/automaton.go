package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// An automaton is the nfa.Automaton of a path, with its predicates resolved to IDs.
type automaton struct {
	env    *expr.Env
	states []state
	final  int
}

const startState = 0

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

func newAutomaton(env *expr.Env, path algebra.Path, direction nfa.Move) *automaton {
	compiled := nfa.Automaton{Edges: make([]nfa.Edge, 0, 8)}
	final := compiled.AddPath(compiled.NewState(), path, direction)
	a := &automaton{env: env, states: make([]state, compiled.States), final: int(final)}
	for _, e := range compiled.Edges {
		from := &a.states[e.From]
		if e.Move == nfa.Stay {
			from.skips = append(from.skips, int(e.To))
			continue
		}
		resolved := edge{predicate: env.ID(e.Predicate), inverse: e.Move == nfa.Backward, to: int(e.To)}
		for _, iri := range e.Except {
			resolved.except = append(resolved.except, env.ID(iri))
		}
		from.edges = append(from.edges, resolved)
	}
	return a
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
	s.expanded, s.accepts = true, seen[a.final]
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
