package shapes

import (
	"fmt"
	"slices"

	"github.com/onticdb/ontic/internal/digraph"
)

// MaxNesting bounds a chain of shapes that refer to one another, with each cycle counted once.
// Validation recurses no deeper, whatever the data.
const MaxNesting = 1000

// findCycles sets Shape.Cycle and enforces MaxNesting.
func (c *compiler) findCycles() (err error) {
	all := make([]int, len(c.model.Shapes))
	references := make([][]int, len(all))
	for i, shape := range c.model.Shapes {
		all[i] = i
		for _, referred := range shape.references() {
			references[i] = append(references[i], referred.Index)
		}
	}
	depths := make([]int, len(all))
	digraph.Components(all, func(i int) []int { return references[i] }, func(component []int) {
		first, below := component[0], 0
		for _, i := range component {
			for _, referred := range references[i] {
				below = max(below, depths[referred])
			}
		}
		cyclic := len(component) > 1 || slices.Contains(references[first], first)
		for _, i := range component {
			depths[i] = below + 1
			if cyclic {
				c.model.Shapes[i].Cycle = first + 1
			}
		}
		if below == MaxNesting && err == nil {
			err = fmt.Errorf("shape %s: shapes are nested more than %d deep", c.locate(c.model.Shapes[first].Node), MaxNesting)
		}
	})
	return err
}
