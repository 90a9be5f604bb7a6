package graph

import (
	"iter"
	"slices"
)

// Changes is the net difference between two snapshots. Its IDs decode in the later one.
type Changes struct {
	quads  [sideCount][]Quad
	layers []*layer // instead of quads, for a load or a very large transaction
}

// Added returns the quads that only the later snapshot has.
func (c *Changes) Added() iter.Seq[Quad] { return c.side(added) }

// Removed returns the quads that only the earlier snapshot has.
func (c *Changes) Removed() iter.Seq[Quad] { return c.side(removed) }

// Counts returns the lengths of Added and Removed.
func (c *Changes) Counts() (additions, removals int) {
	if c.layers == nil {
		return len(c.quads[added]), len(c.quads[removed])
	}
	sum := sumOf(c.layers, false)
	additions, removals = sum.total(added), sum.total(removed)
	if len(c.layers) < 2 || removals == 0 {
		return additions, removals
	}
	// A load's last layer is small, and some of its entries cancel those of the others.
	built, correction := c.layers[:len(c.layers)-1], &Changes{layers: c.layers[len(c.layers)-1:]}
	for side := range sideCount {
		for q := range correction.side(side) {
			if slices.ContainsFunc(built, func(l *layer) bool { return l.weight(q) == -weightOf(side) }) {
				additions, removals = additions-1, removals-1
			}
		}
	}
	return additions, removals
}

func (c *Changes) side(side int) iter.Seq[Quad] {
	if c.layers == nil {
		return slices.Values(c.quads[side])
	}
	sum := sumOf(c.layers, side == removed)
	if sum.total(added) == 0 {
		return slices.Values([]Quad(nil))
	}
	return sum.quads()
}

// sumOf returns a state whose quads are those that some layers add or, if negated, remove.
func sumOf(layers []*layer, negated bool) *state {
	var st state
	for _, l := range layers {
		st.layers = append(st.layers, signedLayer{layer: l, negated: negated})
	}
	return &st
}

// A journal lists effective changes, so those to one quad alternate between the sides.
type journal [sideCount][]Quad

func (j *journal) append(other *journal) {
	for side := range sideCount {
		j[side] = append(j[side], other[side]...)
	}
}

func (j *journal) net() *Changes {
	if len(j[added]) == 0 || len(j[removed]) == 0 {
		return &Changes{quads: *j}
	}
	balance := make(map[Quad]int, len(j[added])+len(j[removed]))
	for side, quads := range j {
		for _, q := range quads {
			balance[q] += weightOf(side)
		}
	}
	var net Changes
	for side, quads := range j {
		for _, q := range quads {
			if balance[q] == weightOf(side) {
				net.quads[side] = append(net.quads[side], q)
				delete(balance, q)
			}
		}
	}
	return &net
}

func weightOf(side int) int { return 1 - 2*side }
