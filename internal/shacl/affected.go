package shacl

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// Affected is the pairs of a node and a shape that a walk has reached. Not all the nodes are targets.
type Affected struct {
	roots       *RootSet
	source      *Evaluation // knows the IDs of visits
	visits      []visit     // by node
	everyTarget orderedSet[*Shape]
	met         []graph.ID // every node of the walk
}

// Everything returns all the targets of all the roots.
func Everything(roots *RootSet) *Affected {
	all := &Affected{roots: roots}
	for _, s := range roots.Shapes {
		all.everyTarget.add(s)
	}
	return all
}

// EveryShapeAt pairs each of some sorted nodes with all the roots.
func EveryShapeAt(nodes []graph.ID, roots *RootSet, source *Evaluation) *Affected {
	all := &stateSet{roots: map[*Shape]bool{}}
	for _, s := range roots.Shapes {
		all.roots[s] = true
	}
	a := &Affected{roots: roots, source: source}
	for _, node := range nodes {
		a.visits = append(a.visits, visit{all, node})
	}
	return a
}

// ShapeAt pairs a node with one of the roots.
func ShapeAt(node graph.ID, s *Shape, roots *RootSet, source *Evaluation) *Affected {
	return &Affected{roots: roots, source: source, visits: []visit{{&stateSet{roots: map[*Shape]bool{s: true}}, node}}}
}

func (a *Affected) sort() {
	slices.SortFunc(a.visits, func(a, b visit) int { return cmp.Compare(a.node, b.node) })
}

// Join adds the pairs of other, which has the same roots and source, and returns the union.
func (a *Affected) Join(other *Affected) *Affected {
	for _, s := range other.everyTarget.members {
		a.everyTarget.add(s)
	}
	if len(a.everyTarget.members) == len(a.roots.Shapes) {
		return Everything(a.roots)
	}
	a.visits = append(a.visits, other.visits...)
	a.sort()
	return a
}

// EveryTarget returns the shapes all of whose targets are affected.
func (a *Affected) EveryTarget() []*Shape { return a.everyTarget.members }

// Pairs yields each affected node with each shape for which it is affected, by ascending node.
func (a *Affected) Pairs(yield func(*Shape, graph.ID) bool) {
	for _, v := range a.visits {
		for s := range v.at.roots {
			if !yield(s, v.node) {
				return
			}
		}
	}
}

// Nodes returns the nodes of Pairs, sorted and without repeats.
func (a *Affected) Nodes() (nodes []graph.ID) {
	for node := range a.byNode {
		nodes = append(nodes, node)
	}
	return nodes
}

// Includes returns a test for whether the check that gave a finding is affected.
func (a *Affected) Includes() func(Origin) bool {
	byTerm := map[rdf.Term][]visit{}
	for _, v := range a.visits {
		node := a.source.Term(v.node)
		byTerm[node] = append(byTerm[node], v)
	}
	return func(from Origin) bool {
		return a.everyTarget.has(from.Shape) || slices.ContainsFunc(byTerm[from.Node], func(v visit) bool { return v.at.roots[from.Shape] })
	}
}

// Origins yields Pairs with the nodes as terms.
func (a *Affected) Origins(yield func(Origin) bool) {
	for s, node := range a.Pairs {
		if !yield(Origin{s, a.source.Term(node)}) {
			return
		}
	}
}

// IsEmpty reports whether nothing is affected.
func (a *Affected) IsEmpty() bool { return len(a.visits) == 0 && len(a.everyTarget.members) == 0 }

// byNode yields each affected node, with a test for the shapes for which it is affected.
func (a *Affected) byNode(yield func(graph.ID, func(*Shape) bool) bool) {
	var visits []visit
	wanted := func(s *Shape) bool {
		return slices.ContainsFunc(visits, func(v visit) bool { return v.at.roots[s] }) && !a.everyTarget.has(s)
	}
	for start, end := 0, 0; start < len(a.visits); start = end {
		for end < len(a.visits) && a.visits[end].node == a.visits[start].node {
			end++
		}
		if visits = a.visits[start:end]; !yield(visits[0].node, wanted) {
			return
		}
	}
}

// Jobs returns the affected nodes that are targets in a snapshot.
func (a *Affected) Jobs(in *Evaluation) (jobs []Job) {
	for batch := range a.Batches(in) {
		jobs = append(jobs, batch...)
	}
	return jobs
}

// listedJobs is Jobs without the shapes all of whose targets are affected.
func (a *Affected) listedJobs(in *Evaluation) (jobs []Job) {
	positions := map[*Shape]int{}
	var found orderedSet[*Shape]
	for node, wanted := range a.byNode {
		if a.roots.needsTerms && in != a.source {
			node = in.ID(a.source.Main.borrow(0, node))
		}
		found.reset()
		in.Main.addTargeting(node, a.roots, wanted, &found)
		if !in.Main.Alive() {
			break
		}
		for _, s := range found.members {
			i, known := positions[s]
			if !known {
				i, jobs = len(jobs), append(jobs, Job{Shape: s})
				positions[s] = i
			}
			jobs[i].Nodes = append(jobs[i].Nodes, node)
		}
	}
	return jobs
}
