package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A walk finds the nodes that a path leads to from one node, breadth first and only as far as it is
// asked to. It keeps its place, so asking again about the same node costs nothing. It also keeps the moves that it
// has read from the index, so walks from other nodes that pass the same way only follow arrays.
type walk struct {
	reader    reader
	automaton *automaton
	// restarts has every move lead to the start state again, for finding cycles.
	restarts bool

	from, graph graph.ID
	pairs       rowSet // of a node and a state
	nodes       rowSet
	info        []pairInfo // by pair
	targets     []int32    // the pairs that moves lead to
	reachedIn   []uint32   // by node: the last round that reached it

	round    uint32
	queue    []int32 // the pairs of this round
	expanded int     // those of queue whose moves have been made
	reached  []graph.ID
}

type pairInfo struct {
	// Its moves are targets[first:end], if first is not negative.
	first, end int32
	node       int32 // in nodes, or -1 if its state does not accept
	visitedIn  uint32
}

func (rt *runtime) newWalk(source *plan.Source, automaton *automaton) *walk {
	return &walk{reader: reader{rt: rt, source: source}, automaton: automaton, pairs: newRowSet(2), nodes: newRowSet(1)}
}

func (w *walk) start(from, g graph.ID) error {
	if from == w.from && g == w.graph {
		return nil
	}
	if g != w.graph || w.round == math.MaxUint32 || w.holdsTooMuch() {
		w.forget()
	}
	w.from, w.graph, w.round, w.expanded, w.queue, w.reached = from, g, w.round+1, 0, w.queue[:0], w.reached[:0]
	pair, err := w.pairOf(from, startState)
	if err != nil {
		return err
	}
	return w.visit([]int32{pair})
}

func (w *walk) holdsTooMuch() bool {
	const pairBytes = 96
	return int64(w.pairs.n*pairBytes+4*len(w.targets)) > w.reader.rt.options.SpareBytes/4
}

func (w *walk) forget() {
	w.pairs.clear()
	w.nodes.clear()
	w.info, w.targets, w.reachedIn, w.round = w.info[:0], w.targets[:0], w.reachedIn[:0], 0
}

// pairOf returns the number of a pair.
func (w *walk) pairOf(node graph.ID, number int) (int32, error) {
	env := w.reader.rt.env
	pair, added, err := w.pairs.insert(env, []graph.ID{node, graph.ID(number)})
	if !added {
		return int32(pair), err
	}
	state, err := w.automaton.expand(number)
	if err = cmp.Or(err, grow(env, &w.info, 1), grow(env, &w.reachedIn, 1)); err != nil {
		return 0, err
	}
	info := pairInfo{first: -1, node: -1}
	if state.accepts {
		var number int
		if number, added, err = w.nodes.insert(env, []graph.ID{node}); added {
			w.reachedIn = append(w.reachedIn, 0)
		}
		info.node = int32(number)
	}
	w.info = append(w.info, info)
	return int32(pair), err
}

func (w *walk) visit(pairs []int32) error {
	env := w.reader.rt.env
	if err := cmp.Or(grow(env, &w.queue, len(pairs)), grow(env, &w.reached, len(pairs))); err != nil {
		return err
	}
	for _, pair := range pairs {
		info := &w.info[pair]
		if info.visitedIn == w.round {
			continue
		}
		info.visitedIn, w.queue = w.round, append(w.queue, pair)
		if info.node >= 0 && w.reachedIn[info.node] != w.round {
			w.reachedIn[info.node], w.reached = w.round, append(w.reached, w.nodes.cells[info.node])
		}
	}
	return nil
}

// movesOf returns the pairs that one leads to. They are valid until the walk forgets.
func (w *walk) movesOf(pair int32) ([]int32, error) {
	if info := w.info[pair]; info.first >= 0 {
		return w.targets[info.first:info.end], w.reader.ticker.tick(w.reader.rt)
	}
	first, row := len(w.targets), w.pairs.row(int(pair))
	node, moves := row[0], w.automaton.states[row[1]].moves
	for i := range moves {
		move, to := &moves[i], moves[i].to
		if w.restarts {
			to = startState
		}
		w.reader.seek(move.pattern(node, w.graph))
		err := w.reader.each(func(quad graph.Quad) error {
			if slices.Contains(move.except, quad.P) {
				return nil
			}
			_, next := move.ends(quad)
			target, err := w.pairOf(next, to)
			err = cmp.Or(err, grow(w.reader.rt.env, &w.targets, 1))
			w.targets = append(w.targets, target)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	w.info[pair].first, w.info[pair].end = int32(first), int32(len(w.targets))
	return w.targets[first:], nil
}

// advance makes the moves from one more pair, and reports whether there was one.
func (w *walk) advance() (bool, error) {
	if w.expanded == len(w.queue) {
		return false, nil
	}
	next, err := w.movesOf(w.queue[w.expanded])
	if w.expanded++; err == nil {
		err = w.visit(next)
	}
	return err == nil, err
}

// reaches reports whether the path leads to a node.
func (w *walk) reaches(node graph.ID) (bool, error) {
	if number := w.nodes.find([]graph.ID{node}); number >= 0 && w.reachedIn[number] == w.round {
		return true, nil
	}
	for checked := len(w.reached); !slices.Contains(w.reached[checked:], node); {
		checked = len(w.reached)
		if more, err := w.advance(); !more {
			return false, err
		}
	}
	return true, nil
}

// each calls visit for every node that the path leads to.
func (w *walk) each(visit func(graph.ID) error) error {
	for i := 0; ; i++ {
		for i == len(w.reached) {
			if more, err := w.advance(); !more {
				return err
			}
		}
		if err := visit(w.reached[i]); err != nil {
			return err
		}
	}
}
