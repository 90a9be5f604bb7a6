package shacl

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
)

// A RootSet is the shapes whose targets are checked, or given to rules, in one pass.
type RootSet struct {
	Shapes  []*Shape
	byClass map[rdf.Term][]*Shape
	byNode  map[rdf.Term][]*Shape
	// others have a target that has to be tried on a node.
	others []*Shape
	// needsTerms is set if a node that the snapshot lacks can be a target.
	needsTerms bool
	automaton  func() *ReadAutomaton
	forward    func() *forwardIndex
}

// NewRootSet indexes shapes by target. addReads adds what the pass reads from a shape's focus node.
func NewRootSet(p *Program, roots []*Shape, addReads func(*ReadAutomaton, nfa.State, *Shape)) *RootSet {
	set := &RootSet{Shapes: roots, byClass: map[rdf.Term][]*Shape{}, byNode: map[rdf.Term][]*Shape{}}
	set.automaton = sync.OnceValue(func() *ReadAutomaton { return newReadAutomaton(p, roots, addReads) })
	set.forward = sync.OnceValue(func() *forwardIndex { return newForwardIndex(set.automaton()) })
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

// direction returns the way in which the predicate of a target leaves the focus node.
func (t target) direction() nfa.Move {
	if t.kind == shapes.TargetObjectsOf {
		return nfa.Backward
	}
	return nfa.Forward
}

// addTargeting adds to found those of the wanted shapes that have a node as a focus node. It starts
// from the node's classes, so its cost does not grow with the number of class targets.
func (c *Checker) addTargeting(node graph.ID, roots *RootSet, wanted func(*Shape) bool, found *orderedSet[*Shape]) {
	defer c.Release(c.Mark())
	addWanted := func(index map[rdf.Term][]*Shape, id graph.ID) {
		for _, s := range index[c.borrow(0, id)] {
			if wanted(s) {
				found.add(s)
			}
		}
	}
	if len(roots.byNode) > 0 {
		addWanted(roots.byNode, node)
	}
	for _, direct := range c.Neighbours(node, RDFType, nfa.Forward) {
		for _, class := range c.superclasses(direct) {
			addWanted(roots.byClass, class)
		}
	}
	for _, s := range roots.others {
		if wanted(s) && slices.ContainsFunc(s.targets, func(t target) bool { return c.matchesTarget(s, t, node) }) {
			found.add(s)
		}
	}
}

// matchesTarget reports whether a target that has no index selects a node.
func (c *Checker) matchesTarget(s *Shape, t target, node graph.ID) bool {
	switch t.kind {
	case shapes.TargetSubjectsOf:
		return c.data.Has(graph.Quad{S: node, P: c.ID(t.term), G: graph.UnionGraph})
	case shapes.TargetObjectsOf:
		return c.data.Has(graph.Quad{P: c.ID(t.term), O: node, G: graph.UnionGraph})
	case shapes.TargetSPARQL:
		return c.selects(s, t.query, node)
	default:
		return false
	}
}
