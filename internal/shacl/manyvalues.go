package shacl

import (
	"iter"

	"github.com/onticdb/ontic/graph"
)

// A node can have very many values on one path, as a tag has all that it tags. When two snapshots are compared, a value
// that the walk has not met gives the same results in both. So the constraints that judge each value alone pass over it.

// A narrowing says which values the checks of two snapshots may both pass over.
type narrowing struct {
	// touched has the nodes that the walk has met, and those of the changed triples, sorted.
	touched []graph.ID
	// targets are those that both snapshots have. Any other has results in just one.
	targets map[pair]bool
}

// NarrowTo has two evaluations leave out some results that they have in common. Their checks must be those of an Affected
// from a walk over the changed triples.
func NarrowTo(a *Affected, changed iter.Seq[graph.Quad], before, after *Evaluation) {
	n := &narrowing{touched: a.met, targets: map[pair]bool{}}
	if len(a.met) == 0 {
		return
	}
	for q := range changed {
		n.touched = append(n.touched, q.S, q.O)
	}
	n.touched = sortedSet(n.touched)
	earlier := map[pair]bool{}
	for _, j := range a.listedJobs(before) {
		for _, node := range j.Nodes {
			earlier[pair{j.Shape, node}] = !isLocal(node)
		}
	}
	for _, j := range a.listedJobs(after) {
		for _, node := range j.Nodes {
			n.targets[pair{j.Shape, node}] = earlier[pair{j.Shape, node}]
		}
	}
	before.narrowing, after.narrowing = n, n
}

func isLocal(id graph.ID) bool {
	_, local := id.Local()
	return local
}

// valuesToAdmit returns the values of a check that a constraint on single values has to judge.
func (c *Checker) valuesToAdmit(at *shapeCheck) []graph.ID {
	if !at.ofTarget || at.shape.path == nil || at.shape.path.only == nil || len(at.values) <= c.FewValues {
		return at.values
	}
	few, many := c.Eval.narrowing.touched, at.values
	if len(few) > len(many) {
		few, many = many, few
	}
	var values []graph.ID
	for _, node := range few {
		if contains(many, node) {
			values = append(values, node)
		}
	}
	return values
}
