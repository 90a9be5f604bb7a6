package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
)

// A walk finds the nodes that a path leads to from one node, breadth first and only as far as it is
// asked to. It keeps its place, so asking again about the same node costs nothing.
type walk struct {
	reader    reader
	automaton *automaton

	from, graph graph.ID
	visited     rowSet // of a node and a state; also the queue
	expanded    int    // rows of visited whose moves have been made
	reached     rowSet // of a node
}

func (w *walk) start(from, g graph.ID) error {
	if from == w.from && g == w.graph {
		return nil
	}
	w.from, w.graph, w.expanded = from, g, 0
	w.visited.clear()
	w.reached.clear()
	return w.visit(from, startState)
}

func (w *walk) visit(node graph.ID, number int) error {
	env := w.reader.rt.env
	state, err := w.automaton.expand(number)
	if err != nil {
		return err
	}
	added := true
	if len(state.moves) > 0 {
		_, added, err = w.visited.insert(env, []graph.ID{node, graph.ID(number)})
	}
	if added && state.accepts {
		_, _, err = w.reached.insert(env, []graph.ID{node})
	}
	return err
}

// advance makes the moves from one more pair, and reports whether there was one.
func (w *walk) advance() (bool, error) {
	if w.expanded == w.visited.n {
		return false, nil
	}
	pair := w.visited.row(w.expanded)
	node, moves := pair[0], w.automaton.states[pair[1]].moves
	w.expanded++
	for i := range moves {
		move := &moves[i]
		w.reader.seek(move.pattern(node, w.graph))
		err := w.reader.each(func(quad graph.Quad) error {
			if slices.Contains(move.except, quad.P) {
				return nil
			}
			_, next := move.ends(quad)
			return w.visit(next, move.to)
		})
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// reaches reports whether the path leads to a node.
func (w *walk) reaches(node graph.ID) (bool, error) {
	for w.reached.find([]graph.ID{node}) < 0 {
		if more, err := w.advance(); !more {
			return false, err
		}
	}
	return true, nil
}

// each calls visit for every node that the path leads to.
func (w *walk) each(visit func(graph.ID) error) error {
	for i := 0; ; i++ {
		for i == w.reached.n {
			if more, err := w.advance(); !more {
				return err
			}
		}
		if err := visit(w.reached.cells[i]); err != nil {
			return err
		}
	}
}
