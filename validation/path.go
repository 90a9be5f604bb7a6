package validation

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A path is evaluated as an automaton, so its cost is at most its size times the part of the graph
// that it reaches, however its closures nest. State 0 is the start.
type path struct {
	source   algebra.Path
	outgoing [][]pathEdge // by state
	end      state
	only     *pathEdge // set if the path is a single step
}

type pathEdge struct {
	to        state
	move      move
	predicate constant
}

func (p *program) path(source *shapes.Path) *path {
	var a nfa
	compiled := &path{source: sparqlPath(source)}
	compiled.end = a.addPath(a.newState(), compiled.source, forward)
	compiled.outgoing = make([][]pathEdge, a.states)
	for _, e := range a.edges {
		compiled.outgoing[e.from] = append(compiled.outgoing[e.from], pathEdge{e.to, e.move, p.constant(e.predicate)})
	}
	if len(a.edges) == 1 {
		compiled.only = &compiled.outgoing[0][0]
	}
	return compiled
}

// A position is a node of the data in a state of an automaton.
type position struct {
	node  graph.ID
	state state
}

// follow returns the nodes that a path reaches from a node, sorted, on the reader's stack.
func (r *reader) follow(p *path, from graph.ID) []graph.ID {
	if p.only != nil {
		return r.neighbours(from, p.only.predicate, p.only.move)
	}
	mark := r.mark()
	r.positions.reset()
	r.positions.add(position{from, 0})
	for i := 0; i < len(r.positions.members) && r.alive(); i++ {
		at := r.positions.members[i]
		for _, e := range p.outgoing[at.state] {
			if e.move == stay {
				r.positions.add(position{at.node, e.to})
				continue
			}
			for _, next := range r.neighbours(at.node, e.predicate, e.move) {
				r.positions.add(position{next, e.to})
			}
			r.release(mark)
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
