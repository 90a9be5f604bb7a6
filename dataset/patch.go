package dataset

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
)

// A Patch is a change of any size that has been worked out beforehand. Its blank nodes keep their labels.
type Patch struct {
	Write
	// Added and Removed are each read once, and must have no quad in common.
	Added, Removed Document
	// Finish makes more changes in the same commit, on top of those. It is given the state before the
	// patch, and may put records. It may be run more than once.
	Finish func(*Tx, *graph.Txn) error
}

// Patch commits a patch, at the speed of a load.
func (d *Dataset) Patch(ctx context.Context, p Patch) (Result, error) {
	return d.Load(ctx, Load{
		Write: p.Write, Documents: slices.Values([]Document{p.Added}), removed: p.Removed,
		finish: func(e *commit.Evaluation, txn *graph.Txn) error { return p.Finish(&Tx{d, e}, txn) },
	})
}
