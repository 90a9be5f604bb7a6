package validation

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// A reach is the nodes and shapes that a walk has come to. Not all of them are targets.
type reach struct {
	roots       *rootSet
	source      *run    // knows the IDs of visits
	visits      []visit // by node
	everyTarget orderedSet[*shape]
}

func everything(roots *rootSet) *reach {
	all := &reach{roots: roots}
	for _, s := range roots.shapes {
		all.everyTarget.add(s)
	}
	return all
}

// everyShapeAt is the reach of some sorted nodes for all the roots.
func everyShapeAt(nodes []graph.ID, roots *rootSet, source *run) *reach {
	all := &frontier{roots: map[*shape]bool{}}
	for _, s := range roots.shapes {
		all.roots[s] = true
	}
	r := &reach{roots: roots, source: source}
	for _, node := range nodes {
		r.visits = append(r.visits, visit{all, node})
	}
	return r
}

func (r *reach) sort() {
	slices.SortFunc(r.visits, func(a, b visit) int { return cmp.Compare(a.node, b.node) })
}

// join adds another reach, of the same roots and source, to this one and returns it.
func (r *reach) join(other *reach) *reach {
	for _, s := range other.everyTarget.members {
		r.everyTarget.add(s)
	}
	if len(r.everyTarget.members) == len(r.roots.shapes) {
		return everything(r.roots)
	}
	r.visits = append(r.visits, other.visits...)
	r.sort()
	return r
}

func (r *reach) isEmpty() bool { return len(r.visits) == 0 && len(r.everyTarget.members) == 0 }

// byNode yields each node that was come to, with a test for the shapes that it was come to for.
func (r *reach) byNode(yield func(graph.ID, func(*shape) bool) bool) {
	var visits []visit
	wanted := func(s *shape) bool {
		return slices.ContainsFunc(visits, func(v visit) bool { return v.at.roots[s] }) && !r.everyTarget.has(s)
	}
	for start, end := 0, 0; start < len(r.visits); start = end {
		for end < len(r.visits) && r.visits[end].node == r.visits[start].node {
			end++
		}
		if visits = r.visits[start:end]; !yield(visits[0].node, wanted) {
			return
		}
	}
}

// jobs returns the part of the reach that is a target in a snapshot.
func (r *reach) jobs(in *run) []job {
	jobs := in.allTargets(r.everyTarget.members)
	positions := map[*shape]int{}
	var found orderedSet[*shape]
	for node, wanted := range r.byNode {
		if r.roots.needsTerms && in != r.source {
			node = in.id(r.source.main.borrow(0, node))
		}
		found.reset()
		if in.main.targeting(node, r.roots, wanted, &found); !in.main.alive() {
			break
		}
		for _, s := range found.members {
			i, known := positions[s]
			if !known {
				i, jobs = len(jobs), append(jobs, job{shape: s})
				positions[s] = i
			}
			jobs[i].nodes = append(jobs[i].nodes, node)
		}
	}
	return jobs
}
