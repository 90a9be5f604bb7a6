package validation

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// Overlap returns the index of a change that can affect a focus node which a later one can affect
// too, or -1. If there is none, what each change does to the results is the same whichever of the
// others are made.
//
// The changes are given as their added and removed quads, and union must hold all of those. Every
// state that some of the changes lead to is then part of it, so no route to a focus node is missed.
func (v *Validator) Overlap(ctx context.Context, union *graph.Snapshot, changes [][]graph.Quad) (int, error) {
	if len(v.checked.shapes) == 0 {
		return -1, nil
	}
	in := v.begin(ctx, union)
	defer in.end()
	taken := claims{nodes: map[claim]int{}, some: map[*shape]int{}, all: map[*shape]int{}}
	for i, quads := range changes {
		w := newWalk(v.checked, in, in)
		w.seedReads(slices.Values(quads))
		reached := w.finish()
		if err := in.err(); err != nil {
			return -1, err
		}
		if earlier := taken.rival(reached); earlier >= 0 {
			return earlier, nil
		}
		taken.add(reached, i)
	}
	return -1, nil
}

type claim struct {
	shape *shape
	node  graph.ID
}

// claims say which change has reached a node for a shape, some node for it, or all its targets.
type claims struct {
	nodes     map[claim]int
	some, all map[*shape]int
}

func (c claims) rival(r *reach) int {
	for _, s := range r.everyTarget.members {
		if i, taken := c.some[s]; taken {
			return i
		}
	}
	for _, v := range r.visits {
		for s := range v.at.roots {
			if i, taken := c.all[s]; taken {
				return i
			} else if i, taken := c.nodes[claim{s, v.node}]; taken {
				return i
			}
		}
	}
	return -1
}

func (c claims) add(r *reach, change int) {
	for _, s := range r.everyTarget.members {
		c.some[s], c.all[s] = change, change
	}
	for _, v := range r.visits {
		for s := range v.at.roots {
			c.some[s], c.nodes[claim{s, v.node}] = change, change
		}
	}
}
