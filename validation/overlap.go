package validation

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
)

// Overlap returns the index of a change that can affect a focus node which a later one can affect
// too, or -1. If there is none, what each change does to the results is the same whichever of the
// others are made.
//
// The changes are given as their added and removed quads, and union must hold all of those. Every
// state that some of the changes lead to is then part of it, so no route to a focus node is missed.
func (v *Validator) Overlap(ctx context.Context, union *graph.Snapshot, changes [][]graph.Quad) (int, error) {
	if len(v.checked.Shapes) == 0 {
		return -1, nil
	}
	in := v.program.Begin(ctx, union)
	defer in.End()
	taken := claims{nodes: map[claim]int{}, some: map[*shacl.Shape]int{}, all: map[*shacl.Shape]int{}}
	for i, quads := range changes {
		affected := v.checked.Affected(in, in, slices.Values(quads), nil)
		if err := in.Err(); err != nil {
			return -1, err
		}
		if earlier := taken.firstConflict(affected); earlier >= 0 {
			return earlier, nil
		}
		taken.add(affected, i)
	}
	return -1, nil
}

// Trace adds to a trace the reads that lead from some changed quads to the focus nodes that they can
// affect, and all that can be read from those. Another change overlaps with theirs only if it has a
// quad that matches. As for [Validator.Overlap], union must hold the added and the removed quads.
func (v *Validator) Trace(ctx context.Context, union *graph.Snapshot, changed []graph.Quad, trace *shacl.Trace) error {
	in := v.program.Begin(ctx, union)
	defer in.End()
	trace.Follow(in)
	v.checked.Affected(in, in, slices.Values(changed), nil)
	return in.Err()
}

type claim struct {
	shape *shacl.Shape
	node  graph.ID
}

// claims say which change has affected a node for a shape, some node for it, or all its targets.
type claims struct {
	nodes     map[claim]int
	some, all map[*shacl.Shape]int
}

func (c claims) firstConflict(r *shacl.Affected) int {
	for _, s := range r.EveryTarget() {
		if i, taken := c.some[s]; taken {
			return i
		}
	}
	for s, node := range r.Pairs {
		if i, taken := c.all[s]; taken {
			return i
		} else if i, taken := c.nodes[claim{s, node}]; taken {
			return i
		}
	}
	return -1
}

func (c claims) add(r *shacl.Affected, change int) {
	for _, s := range r.EveryTarget() {
		c.some[s], c.all[s] = change, change
	}
	for s, node := range r.Pairs {
		c.some[s], c.nodes[claim{s, node}] = change, change
	}
}
