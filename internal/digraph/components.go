// Package digraph finds the strongly connected components of a directed graph.
package digraph

import "math"

// Components calls visit for each strongly connected component that the start nodes reach, every
// component after all those that it reaches. Nodes are small numbers, which successors may hand
// out as the search proceeds; it is called once for each node. The search keeps its own stack, so
// a path may be of any length. The slice given to visit is valid only during the call.
func Components(starts []int, successors func(node int) []int, visit func(component []int)) {
	s := search{successors: successors, visit: visit}
	for _, start := range starts {
		if s.orderOf(start) == unseen {
			s.explore(start)
		}
	}
}

const (
	unseen   = 0
	finished = math.MaxInt
)

// search is Tarjan's algorithm.
type search struct {
	successors func(int) []int
	visit      func([]int)
	order      []int // by node: its position in open plus one, unseen or finished
	open       []int // the nodes whose component is not yet known
	path       []frame
}

type frame struct {
	node    int
	pending []int
	lowest  int // the least order that the node is known to reach
}

func (s *search) orderOf(node int) int {
	if node >= len(s.order) {
		s.order = append(s.order, make([]int, node+1-len(s.order))...)
	}
	return s.order[node]
}

func (s *search) explore(start int) {
	for s.enter(start); len(s.path) > 0; {
		top := &s.path[len(s.path)-1]
		if len(top.pending) == 0 {
			s.leave()
			continue
		}
		next := top.pending[0]
		top.pending = top.pending[1:]
		if order := s.orderOf(next); order == unseen {
			s.enter(next)
		} else {
			top.lowest = min(top.lowest, order)
		}
	}
}

func (s *search) enter(node int) {
	s.open = append(s.open, node)
	s.order[node] = len(s.open)
	s.path = append(s.path, frame{node: node, pending: s.successors(node), lowest: len(s.open)})
}

func (s *search) leave() {
	left := s.path[len(s.path)-1]
	s.path = s.path[:len(s.path)-1]
	if left.lowest < s.order[left.node] {
		parent := &s.path[len(s.path)-1]
		parent.lowest = min(parent.lowest, left.lowest)
		return
	}
	component := s.open[left.lowest-1:]
	s.open = s.open[:left.lowest-1]
	for _, node := range component {
		s.order[node] = finished
	}
	s.visit(component)
}
