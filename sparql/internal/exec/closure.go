package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A closure joins rows with a path whose outermost operator is *, + or ?.
type closure struct {
	step    *plan.Closure
	out     output
	reader  reader
	walks   [2]*walk // forwards and backwards; nil until used
	starts  rowSet
	once    bool
	returns returnState
	cycles  *cycles // nil until used
}

// returnState is how a closure finds out, in one graph, whether its path leads back to a node.
type returnState struct {
	graph graph.ID
	// steps counts the pairs that the walks for this have expanded.
	steps int
	// byCycles says that a search for cycles has taken over from them.
	byCycles bool
}

func (rt *runtime) newClosure(step *plan.Closure, next operator, wanted demand) (operator, demand) {
	c := &closure{step: step, reader: reader{rt: rt, source: &step.Source}, starts: newRowSet(1)}
	rt.initOutput(&c.out, &step.Header, next, wanted.live)
	c.once = wanted.ignoresRepeats && len(c.out.fresh) == 0
	if step.Source.Var != plan.NoVar {
		wanted = wanted.reading(algebra.SetOf(step.Source.Var))
	}
	for _, param := range step.Params {
		wanted = wanted.reading(algebra.SetOf(param.From))
	}
	return c, wanted.reading(step.Adds)
}

func (c *closure) walk(backward bool) *walk {
	w, direction := &c.walks[0], nfa.Forward
	if backward {
		w, direction = &c.walks[1], nfa.Backward
	}
	if *w == nil {
		*w = c.out.rt.newWalk(&c.step.Source, newAutomaton(c.out.rt.env, c.step.Path, direction))
	}
	return *w
}

func (c *closure) push(in *Batch) error {
	c.out.begin(in)
	for row := range in.n {
		if err := ignoreStopVisit(c.match(in, row)); err != nil {
			return err
		}
	}
	return c.out.flush()
}

func (c *closure) match(in *Batch, row int) error {
	s, o, g := valueOf(c.step.S, in, row), valueOf(c.step.O, in, row), c.reader.graphOf(in, row)
	if s == graph.None && o == graph.None {
		return c.matchAll(row, g)
	}
	backward := s == graph.None || o != graph.None && c.step.Backward
	from, to := s, o
	if backward {
		from, to = o, s
	}
	// Between two variables, even a path of length zero starts at a node of the graph (section 18.4).
	if c.step.S.IsVar() && c.step.O.IsVar() && !c.fixesAnEnd(in, row) {
		if isNode, err := c.isNode(from, g); !isNode {
			return err
		}
	}
	return c.matchFrom(row, from, to, g, backward)
}

func (c *closure) fixesAnEnd(in *Batch, row int) bool {
	return slices.ContainsFunc(c.step.Params, func(param plan.Param) bool { return in.At(param.From, row) != graph.None })
}

func (c *closure) isNode(id, g graph.ID) (bool, error) {
	if state, err := c.walk(false).automaton.expand(startState); err != nil || !state.accepts {
		return err == nil, err // the path takes an edge, which settles the matter
	}
	if found, err := c.reader.has(graph.Quad{S: id, G: g}); found || err != nil {
		return found, err
	}
	return c.reader.has(graph.Quad{O: id, G: g})
}

// matchFrom adds the paths from one node to another, or to any if that is graph.None.
func (c *closure) matchFrom(row int, from, to, g graph.ID, backward bool) error {
	if g != c.returns.graph {
		c.returns = returnState{graph: g}
	}
	if from == to && c.returns.byCycles {
		if returns, err := c.cycles.has(from, g); !returns {
			return err
		}
		return c.add(row, from, to)
	}
	w := c.walk(backward)
	if err := w.start(from, g); err != nil {
		return err
	}
	add := func(end graph.ID) error {
		if backward {
			return c.add(row, end, from)
		}
		return c.add(row, from, end)
	}
	if to == graph.None {
		return w.each(add)
	}
	before := w.expanded
	reached, err := w.reaches(to)
	if from == to {
		c.noteReturn(w, w.expanded-before)
	}
	if !reached {
		return err
	}
	return add(to)
}

// noteReturn starts a search for cycles once the walks go over the same ground again and again. Until then they are
// cheaper: each ends at its first cycle, while a search takes in all that can be reached.
func (c *closure) noteReturn(w *walk, steps int) {
	c.returns.steps += steps
	if c.returns.byCycles = c.returns.steps > 2*w.pairs.n && isRepeatedStep(c.step.Path); c.returns.byCycles && c.cycles == nil {
		c.cycles = &cycles{walk: c.out.rt.newWalk(&c.step.Source, c.walk(false).automaton)}
		c.cycles.walk.restarts = true
	}
}

func (c *closure) add(row int, s, o graph.ID) error {
	out := &c.out
	for i, v := range out.fresh {
		out.values[i][out.n] = o
		if v == c.step.S.Var {
			out.values[i][out.n] = s
		}
	}
	if err := out.add(row); err != nil || !c.once {
		return err
	}
	return errStopVisit
}

// matchAll adds the paths from every node at which one can start.
func (c *closure) matchAll(row int, g graph.ID) error {
	start, err := c.walk(false).automaton.expand(startState)
	if err != nil {
		return err
	}
	first := start.moves
	if start.accepts {
		first = []edge{{}, {inverse: true}} // every subject and every object
	}
	c.starts.clear()
	for i := range first {
		c.reader.seek(first[i].pattern(graph.None, g))
		err := c.reader.each(func(quad graph.Quad) error {
			from, _ := first[i].ends(quad)
			if _, added, err := c.starts.insert(c.out.rt.env, []graph.ID{from}); !added {
				return err
			}
			if c.step.S == c.step.O {
				return c.matchFrom(row, from, from, g, false)
			}
			return c.matchFrom(row, from, graph.None, g, false)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
