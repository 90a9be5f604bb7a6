package traverse

import (
	"slices"

	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph/cayleystore"
	"github.com/onticdb/ontic/rdf"
)

type transform func(r *traversal, in rows) rows

// A step is one call of a Gizmo chain.
type step struct {
	forward  transform
	backward transform // nil if followR cannot undo it
	// candidates, if set, yields from an index the only nodes that can pass the step.
	candidates func(r *traversal) rows
	size       int // the steps and tags inside it
}

// symmetric returns a step that is the same in both directions.
func symmetric(t transform) step { return step{forward: t, backward: t} }

// A chain is a Gizmo path or morphism. It is immutable, so variables can share it.
type chain struct {
	start  []rdf.Term // nil: every node
	last   *link
	labels nodeSet // the label context for the next step
	tags   []string
	size   int
	oneWay bool
}

type link struct {
	step
	previous *link
}

func (c chain) then(s step) chain {
	c.last, c.size, c.oneWay = &link{s, c.last}, c.size+1+s.size, c.oneWay || s.backward == nil
	return c
}

func (c chain) steps() []step {
	var steps []step
	for l := c.last; l != nil; l = l.previous {
		steps = append(steps, l.step)
	}
	slices.Reverse(steps)
	return steps
}

// evaluate runs the chain from its own start.
func (c chain) evaluate(r *traversal) rows {
	if c.start != nil {
		return c.forward(r, r.nodes(c.start))
	}
	if steps := c.steps(); len(steps) > 0 && steps[0].candidates != nil {
		return c.forward(r, steps[0].candidates(r))
	}
	return c.forward(r, r.allNodes())
}

// forward applies the chain as a morphism, where a start is a filter.
func (c chain) forward(r *traversal, in rows) rows {
	in = r.filter(in, r.matcher(condition{terms: c.start}))
	for _, s := range c.steps() {
		in = s.forward(r, in)
	}
	return in
}

func (c chain) backward(r *traversal, in rows) rows {
	for l := c.last; l != nil; l = l.previous {
		in = l.backward(r, in)
	}
	return r.filter(in, r.matcher(condition{terms: c.start}))
}

// A nodeSet is given by terms or by a chain. With neither, it is every node.
type nodeSet struct {
	terms []rdf.Term
	chain *chain
}

func (s nodeSet) size() int {
	if s.chain == nil {
		return 0
	}
	return s.chain.size + 1
}

// values returns nil for every node.
func (s nodeSet) values(r *traversal, memory *memoryHold) []quad.Value {
	if s.chain == nil && s.terms == nil {
		return nil
	}
	values := valuesOf(s.terms)
	if s.chain != nil {
		for w := range r.unique(s.chain.evaluate(r)) {
			term := r.snapshot.Term(w.node)
			values = append(values, cayleystore.ToValue(term))
			memory.hold(1 + len(term.Key())/entryBytes)
		}
	}
	return values
}

// A route is an edge whose predicates and labels may still have to be computed.
type route struct {
	predicates, labels nodeSet
	edge               edge
}

func (t route) size() int {
	return t.predicates.size() + t.labels.size() + len(t.edge.predicateTags) + len(t.edge.labelTags)
}

func (t route) reversed() route {
	t.edge = t.edge.reversed()
	return t
}

// withEdge computes the edge when the rows are first read, and yields what use makes with it.
func (t route) withEdge(r *traversal, use func(edge) rows) rows {
	return func(yield func(row) bool) {
		e, memory := t.edge, memoryHold{traversal: r}
		defer memory.release()
		e.predicates, e.labels = t.predicates.values(r, &memory), t.labels.values(r, &memory)
		use(e)(yield)
	}
}
