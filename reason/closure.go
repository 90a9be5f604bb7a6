package reason

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// A transitive rule derives each triple once for every node between its ends, so joins would take cubic
// time. This file has its methods: to add, to find what a deletion puts in doubt, and to prove.

// recogniseClosure sets the method of a rule "x p y, y p z => x p z" whose other goals, its guard, are not
// about y or z.
func (r *rule) recogniseClosure() {
	if len(r.heads) != 1 || r.heads[0][0] == r.heads[0][2] {
		return
	}
	x, p, z := r.heads[0][0], r.heads[0][1], r.heads[0][2]
	for _, first := range r.body {
		y := first.atom[2]
		i := slices.IndexFunc(r.body, func(g *goal) bool { return g.kind == matchGoal && g.atom == atom{y, p, z} })
		if i < 0 || first.kind != matchGoal || first.atom != (atom{x, p, y}) || y == x || y == z || slices.Contains([]slot{x, y, z}, p) {
			continue
		}
		isUnfit := func(g *goal) bool {
			mentioned := g.needs
			if g.readsTriples() {
				mentioned = g.atom[:]
			}
			return g.kind == absentGoal || g.kind == bindGoal || slices.Contains(mentioned, y) || slices.Contains(mentioned, z)
		}
		if r.isVariable(x) && r.isVariable(y) && r.isVariable(z) && !slices.ContainsFunc(without(r.body, first, r.body[i]), isUnfit) {
			r.method, r.chain = byClosure, [2]*goal{first, r.body[i]}
			return
		}
	}
}

// guard returns what is left of a closure's guard in a trigger.
func (tr *trigger) guard() []*goal { return without(tr.goals, tr.rule.chain[:]...) }

// isTransitiveAt reports whether some rule closes a predicate at a node. If so, everywhere says that it does
// at every node.
func (s *solver) isTransitiveAt(node, predicate graph.ID) (closes, everywhere bool) {
	s.eachTrigger(backward, graph.Quad{S: node, P: predicate}, func(tr *trigger) bool {
		if tr.rule.method == byClosure {
			guard := tr.guard()
			closes, everywhere = s.hasSolution(tr, guard), len(guard) == 0
		}
		return !closes
	})
	return closes, everywhere
}

// closeTransitively infers what some new triples add to the closures of their predicates. Without them,
// each step after a step from a node whose guard holds was a triple already.
func (in *inference) closeTransitively(edges []graph.Quad) {
	byPredicate := map[graph.ID]map[graph.ID][]graph.ID{}
	for _, t := range distinct(edges) {
		if byPredicate[t.P] == nil {
			byPredicate[t.P] = map[graph.ID][]graph.ID{}
		}
		byPredicate[t.P][t.S] = append(byPredicate[t.P][t.S], t.O)
	}
	for _, predicate := range slices.Sorted(maps.Keys(byPredicate)) {
		fresh := byPredicate[predicate]
		sources := slices.Collect(maps.Keys(fresh))
		for _, tail := range slices.Clone(sources) {
			sources = append(sources, in.workers[0].neighbours(tail, predicate, true)...)
		}
		slices.Sort(sources)
		sources = slices.Compact(sources)
		for _, w := range in.workers {
			w.search = nil
		}
		in.forEach(len(sources), sourcesPerChunk, func(w *worker, i int) {
			if w.search == nil {
				w.search = &closureSearch{solver: w.solver, predicate: predicate, fresh: fresh, nodes: map[graph.ID]*closureNode{}}
			}
			w.search.from(sources[i], w.emit)
		})
	}
}

const sourcesPerChunk = 64

// A closureSearch finds what each node reaches, reading the successors of a node only once.
type closureSearch struct {
	*solver
	predicate graph.ID
	fresh     map[graph.ID][]graph.ID // the new edges, sorted
	nodes     map[graph.ID]*closureNode
	// everywhere is set once it is known that the closure has no guard.
	everywhere bool
	queue      []*closureNode
}

type closureNode struct {
	id graph.ID
	// old and fresh are the successors, once read is set.
	old, fresh   []*closureNode
	read, closed bool
	hasFresh     bool
	// reachedFrom is the last source whose search has met the node, and expandedFrom the last that has gone
	// on over its old edges.
	reachedFrom, expandedFrom *closureNode
}

func (c *closureSearch) node(id graph.ID) *closureNode {
	n := c.nodes[id]
	if n == nil {
		n = &closureNode{id: id, hasFresh: c.fresh[id] != nil}
		c.nodes[id] = n
	}
	return n
}

func (c *closureSearch) read(n *closureNode) *closureNode {
	if n.read || !n.id.IsResource() {
		return n
	}
	n.read, n.closed = true, c.everywhere
	for _, next := range c.neighbours(n.id, c.predicate, false) {
		if _, isFresh := slices.BinarySearch(c.fresh[n.id], next); isFresh {
			n.fresh = append(n.fresh, c.node(next))
		} else {
			n.old = append(n.old, c.node(next))
		}
	}
	if !n.closed {
		n.closed, c.everywhere = c.isTransitiveAt(n.id, c.predicate)
	}
	return n
}

// from emits the new triples of one source. A node that an old edge reaches from a closed node has no old
// successor that this one lacks, so only its new edges are followed.
func (c *closureSearch) from(id graph.ID, emit func(graph.Quad)) {
	source := c.read(c.node(id))
	if !source.closed {
		return
	}
	c.queue = c.queue[:0]
	meet := func(n *closureNode, isNew, expand bool) {
		if n.reachedFrom == source {
			return
		}
		n.reachedFrom = source
		if t := (graph.Quad{S: id, P: c.predicate, O: n.id}); isNew && allows(t) {
			emit(t)
		}
		if expand {
			n.expandedFrom = source
		}
		if expand || n.hasFresh {
			c.queue = append(c.queue, n)
		}
	}
	follow := func(n *closureNode, isNew bool) {
		for i := 0; i < len(n.old) && n.expandedFrom == source; i++ {
			meet(n.old[i], isNew, !n.closed)
		}
		for _, next := range n.fresh {
			meet(next, isNew, true)
		}
	}
	source.expandedFrom = source
	follow(source, false)
	for i := 0; i < len(c.queue) && c.alive(); i++ {
		follow(c.read(c.queue[i]), true)
	}
}

// across emits the triples of a closure that a path over one triple could give. Whatever those lead to by the
// closure is among them.
func (s *solver) across(t graph.Quad, emit func(graph.Quad)) {
	var ends []graph.ID
	if _, everywhere := s.isTransitiveAt(t.S, t.P); everywhere {
		ends = append(s.neighbours(t.O, t.P, false), t.O)
	} else {
		ends = s.reachable(t.O, t.P, false)
	}
	for _, start := range append(s.neighbours(t.S, t.P, true), t.S) {
		for i := 0; i < len(ends) && s.alive(); i++ {
			emit(graph.Quad{S: start, P: t.P, O: ends[i]})
		}
	}
}

// A triple whose ends both have more neighbours than this is proved over its base edges.
const fewNeighbours = 16

// middles returns the nodes y by which to prove a triple from "x p y, y p z", or false if a join will do. It is
// enough to try those for which the last step, or without a guard the first, does not follow by the closure.
func (p *prover) middles(tr *trigger, t graph.Quad) (nodes []graph.ID, found bool) {
	successors, predecessors := p.sizes.Estimate(inUnion(graph.Quad{S: t.S, P: t.P})), p.sizes.Estimate(inUnion(graph.Quad{P: t.P, O: t.O}))
	if min(successors, predecessors) <= p.fewNeighbours {
		return nil, false
	}
	key := reachKey{node: t.O, predicate: t.P, backward: true}
	if successors < predecessors && len(tr.guard()) == 0 {
		key = reachKey{node: t.S, predicate: t.P}
	}
	nodes, known := p.baseEdges[key]
	if !known {
		nodes = slices.DeleteFunc(p.neighbours(key.node, t.P, key.backward), func(y graph.ID) bool {
			if key.backward {
				return !p.mayBeBase(graph.Quad{S: y, P: t.P, O: t.O})
			}
			return !p.mayBeBase(graph.Quad{S: t.S, P: t.P, O: y})
		})
		p.baseEdges[key] = nodes
	}
	return nodes, true
}

// mayBeBase reports whether a triple is given, or may follow from something else than a closure.
func (p *prover) mayBeBase(t graph.Quad) bool {
	if p.isGiven(t) || slices.ContainsFunc(p.opaque, func(r *rule) bool { return p.mayWrite(r, t) }) {
		return true
	}
	// The prover's own triggers are in use.
	if p.second == nil {
		p.second = p.newSolver(p.data, p.terms, p.wants, p.levels)
	}
	return !p.second.eachTrigger(backward, t, func(tr *trigger) bool {
		return tr.rule.method == byClosure || !p.second.hasSolution(tr, tr.goals)
	})
}
