package reason

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
)

// Joins would apply owl:sameAs to each copy of a triple again, for every name of each of its terms. Here
// each triple is first put in terms of one name for each set of equal nodes, and then copied once.

// maxEqualNodes bounds a set of equal nodes, whose triples with owl:sameAs alone grow with its square.
const maxEqualNodes = 1000

// equate infers the copies of some new triples, and of all triples about the nodes that those make equal. It
// reports whether the copies need no more of this.
func (w *worker) equate(triples []graph.Quad) (complete bool) {
	sets, merged := map[graph.ID][]graph.ID{}, map[graph.ID]bool{}
	namesOf := func(node graph.ID) []graph.ID {
		if sets[node] == nil {
			names := w.equalNodes(node)
			for _, name := range names {
				sets[name] = names
			}
		}
		return sets[node]
	}
	canonical := map[graph.Quad]bool{}
	add := func(t graph.Quad) {
		canonical[graph.Quad{S: namesOf(t.S)[0], P: namesOf(t.P)[0], O: namesOf(t.O)[0]}] = true
	}
	for i := 0; i < len(triples) && w.alive(); i++ {
		t := triples[i]
		add(t)
		if t.P != w.sameAs || merged[namesOf(t.S)[0]] {
			continue
		}
		merged[namesOf(t.S)[0]] = true
		for _, name := range namesOf(t.S) {
			for _, pattern := range [...]graph.Quad{{S: name}, {P: name}, {O: name}} {
				for mention := range w.matching(pattern) {
					add(mention)
				}
			}
		}
	}
	for t := range maps.Keys(canonical) {
		for _, s := range sets[t.S] {
			for _, p := range sets[t.P] {
				for i := 0; i < len(sets[t.O]) && w.alive(); i++ {
					if copied := (graph.Quad{S: s, P: p, O: sets[t.O][i]}); allows(copied) {
						w.emit(copied)
					}
				}
			}
		}
	}
	return len(namesOf(w.sameAs)) == 1
}

// equalNodes returns the nodes that owl:sameAs connects with a node in either direction, itself included, sorted.
func (s *solver) equalNodes(node graph.ID) []graph.ID {
	names := []graph.ID{node}
	if !node.IsResource() {
		return names
	}
	seen := map[graph.ID]bool{node: true}
	for i := 0; i < len(names) && s.alive(); i++ {
		for _, other := range append(s.neighbours(names[i], s.sameAs, false), s.neighbours(names[i], s.sameAs, true)...) {
			if other.IsResource() && !seen[other] {
				names, seen[other] = append(names, other), true
			}
		}
		s.limitEqualNodes(len(names))
	}
	slices.Sort(names)
	return names
}

// limitEqualNodes names no node, since the writer who gets the error may not be allowed to see them.
func (j *job) limitEqualNodes(count int) {
	if count > maxEqualNodes {
		j.fail(fault.New(fault.LimitExceeded, "more than %d nodes would be owl:sameAs one another; look for a placeholder among "+
			"the values of a key or an inverse functional property, or for many values of a functional one", maxEqualNodes))
	}
}
