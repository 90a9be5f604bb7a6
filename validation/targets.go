package validation

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// A rootSet is the shapes whose targets are checked, or given to rules, in one pass.
type rootSet struct {
	shapes  []*shape
	byClass map[rdf.Term][]*shape
	byNode  map[rdf.Term][]*shape
	// others have a target that has to be tried on a node.
	others []*shape
	// needsTerms is set if a node that the snapshot lacks can be a target.
	needsTerms bool
	automaton  func() *automaton
}

// newRootSet indexes shapes by target. addReads adds what the pass reads from a shape's focus node.
func newRootSet(p *program, roots []*shape, addReads func(*automaton, state, *shape)) *rootSet {
	set := &rootSet{shapes: roots, byClass: map[rdf.Term][]*shape{}, byNode: map[rdf.Term][]*shape{}}
	set.automaton = sync.OnceValue(func() *automaton { return newAutomaton(p, roots, addReads) })
	for _, s := range roots {
		tried := false
		for _, t := range s.Targets {
			switch t.Kind {
			case shapes.TargetClass:
				set.byClass[t.Term] = append(set.byClass[t.Term], s)
			case shapes.TargetNode:
				set.byNode[t.Term] = append(set.byNode[t.Term], s)
			default:
				tried = true
			}
			set.needsTerms = set.needsTerms || t.Kind == shapes.TargetNode || t.Kind == shapes.TargetSPARQL
		}
		if tried {
			set.others = append(set.others, s)
		}
	}
	return set
}

// allTargets returns a job for each shape, with all its focus nodes.
func (r *run) allTargets(roots []*shape) []job {
	jobs := make([]job, len(roots))
	r.each(len(roots), len(roots) > 1, func(c *checker, i int) {
		jobs[i] = job{roots[i], c.focusNodes(roots[i])}
		r.fail(r.ctx.Err()) // One step here can be a scan of the whole graph.
	})
	return jobs
}

func (c *checker) focusNodes(s *shape) []graph.ID {
	defer c.release(c.mark())
	var nodes []graph.ID
	for _, t := range s.targets {
		switch t.kind {
		case shapes.TargetNode:
			nodes = append(nodes, c.id(t.term))
		case shapes.TargetClass:
			nodes = c.appendInstances(nodes, c.id(t.term))
		case shapes.TargetSubjectsOf, shapes.TargetObjectsOf:
			nodes = append(nodes, c.values(c.id(t.term), int(t.term), t.direction(), graph.None)...)
		case shapes.TargetSPARQL:
			nodes = append(nodes, c.selected(s, t.query)...)
		}
	}
	return sortedSet(nodes)
}

// direction returns the way in which the predicate of a target leaves the focus node.
func (t target) direction() move {
	if t.kind == shapes.TargetObjectsOf {
		return backward
	}
	return forward
}

// targeting adds to found those of the wanted shapes that have a node as a focus node. It starts
// from the node's classes, so its cost does not grow with the number of class targets.
func (c *checker) targeting(node graph.ID, roots *rootSet, wanted func(*shape) bool, found *orderedSet[*shape]) {
	defer c.release(c.mark())
	addWanted := func(index map[rdf.Term][]*shape, id graph.ID) {
		for _, s := range index[c.borrow(0, id)] {
			if wanted(s) {
				found.add(s)
			}
		}
	}
	if len(roots.byNode) > 0 {
		addWanted(roots.byNode, node)
	}
	for _, direct := range c.neighbours(node, rdfType, forward) {
		for _, class := range c.superclasses(direct) {
			addWanted(roots.byClass, class)
		}
	}
	for _, s := range roots.others {
		if wanted(s) && slices.ContainsFunc(s.targets, func(t target) bool { return c.try(s, t, node) }) {
			found.add(s)
		}
	}
}

// try reports whether a target that has no index selects a node.
func (c *checker) try(s *shape, t target, node graph.ID) bool {
	switch t.kind {
	case shapes.TargetSubjectsOf:
		return c.data.Has(graph.Quad{S: node, P: c.id(t.term), G: graph.UnionGraph})
	case shapes.TargetObjectsOf:
		return c.data.Has(graph.Quad{P: c.id(t.term), O: node, G: graph.UnionGraph})
	case shapes.TargetSPARQL:
		return c.selects(s, t.query, node)
	default:
		return false
	}
}
