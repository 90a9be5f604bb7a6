package validation

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/shapes"
)

// Conforms reports whether one node conforms to one of the model's shapes, whatever its targets.
// It is an error if that shape cannot be checked in full.
func (v *Validator) Conforms(ctx context.Context, data *graph.Snapshot, shape *shapes.Shape, node graph.ID) (bool, error) {
	if len(v.model.Unchecked) > 0 {
		if err := shape.CheckComplete(); err != nil {
			return false, err
		}
	}
	run := v.begin(ctx, data)
	defer run.end()
	found := run.check([]job{{v.shapes[shape.Index], []graph.ID{node}}})
	return len(found.findings) == 0, run.err()
}
