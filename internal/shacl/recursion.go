package shacl

import (
	"slices"

	"github.com/onticdb/ontic/internal/digraph"
	"github.com/onticdb/ontic/internal/fault"
)

// solve gives a verdict to a pair whose shape is recursive, and to the pairs that it depends on.
//
// The meaning is the greatest fixed point: pairs that depend on one another all conform until one
// is shown not to. That is well defined only while no such dependence passes through a negation.
// Dependencies are settled first, so check never comes back here for the same cycle of shapes, and
// the stack does not grow with the data.
func (c *Checker) solve(start pair) {
	s := &solver{Checker: c, numbers: map[pair]int{}}
	digraph.Components([]int{s.number(start)}, s.explore, s.settle)
}

type solver struct {
	*Checker
	numbers map[pair]int
	goals   []goal
}

type goal struct {
	pair
	dependents []int
	negated    []int // the goals that this one depends on through a negation
	// unsettled is set while the goal's component is being settled, and queued while it awaits a check.
	unsettled, queued bool
}

func (s *solver) number(p pair) int {
	n, known := s.numbers[p]
	if !known {
		n = len(s.goals)
		s.numbers[p], s.goals = n, append(s.goals, goal{pair: p})
	}
	return n
}

// explore returns the goals without a verdict that a check of goal n may ask about.
func (s *solver) explore(n int) (dependencies []int) {
	if !s.Alive() {
		return nil
	}
	defer s.Release(s.Mark())
	from := s.goals[n].pair
	values := s.valueNodes(from)
	dependOn := func(referred []*Shape, negated bool) {
		for _, next := range referred {
			for i := 0; i < len(values) && next.Cycle == from.shape.Cycle; i++ {
				if _, known := s.verdicts[pair{next, values[i]}]; known {
					continue
				}
				m := s.number(pair{next, values[i]})
				dependencies, s.goals[m].dependents = append(dependencies, m), append(s.goals[m].dependents, n)
				if negated {
					s.goals[n].negated = append(s.goals[n].negated, m)
				}
			}
		}
	}
	for _, k := range from.shape.constraints {
		dependOn(k.shapes, k.Negates())
		dependOn(k.siblings, true)
	}
	return dependencies
}

func (s *solver) settle(component []int) {
	for _, n := range component {
		s.goals[n].unsettled, s.goals[n].queued, s.verdicts[s.goals[n].pair] = true, true, true
	}
	s.refuseNegation(component)
	for queue := slices.Clone(component); len(queue) > 0 && s.Alive(); queue = queue[1:] {
		g := &s.goals[queue[0]]
		g.queued = false
		if !s.verdicts[g.pair] || s.check(g.pair, false) {
			continue
		}
		s.verdicts[g.pair] = false
		for _, n := range g.dependents {
			if dependent := &s.goals[n]; dependent.unsettled && !dependent.queued {
				dependent.queued, queue = true, append(queue, n)
			}
		}
	}
	for _, n := range component {
		s.goals[n].unsettled = false
	}
}

func (s *solver) refuseNegation(component []int) {
	for _, n := range component {
		if g := &s.goals[n]; slices.ContainsFunc(g.negated, func(m int) bool { return s.goals[m].unsettled }) {
			s.Eval.fail(fault.New(fault.InvalidArguments,
				"%s: whether %s conforms depends on itself through sh:not, sh:xone or a qualified count, which has no defined answer",
				s.shapeName(g.shape), s.Name(s.Eval.Term(g.node))))
			return
		}
	}
}
