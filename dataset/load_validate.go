package dataset

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/validation"
)

// earlyResults are what a load would have done to the results, at some point since it was prepared.
type earlyResults struct {
	schema *schema
	delta  *validation.Delta
	// concurrent is what other commits had changed by then. A later commit may undo some of it, so
	// that it is no longer among the concurrent changes, yet differs from what was validated.
	concurrent *graph.Changes
}

// validateEarly does the bulk of a load's validation outside the writer's turn. It refuses nothing,
// as a commit that comes before the load's may supply what is missing.
func (d *Dataset) validateEarly(ctx context.Context, prepared *raftstore.PreparedLoad) (early earlyResults, err error) {
	var view *raftstore.View
	var loaded *graph.Txn
	release := func() {
		if view != nil {
			view.Release()
		}
	}
	defer release()
	// A moment in the writer's turn fixes the state, the load on it and the changes, all at one commit.
	_, err = d.writer.submit(&job{ctx: ctx, bulk: true, run: func(tx *transaction) (err error) {
		if early.schema, err = d.installed(tx.records); early.schema == nil || early.schema.reasoner.Infers() {
			early.schema = nil
			return err
		}
		release()
		view, loaded, early.concurrent = tx.view, prepared.Txn(), prepared.Concurrent()
		view.Retain()
		return nil
	}})
	if err != nil || early.schema == nil {
		return earlyResults{}, err
	}
	early.delta, err = early.schema.validator.Check(ctx, validation.Change{
		Before: view.Graph, After: loaded.Snapshot(), Quads: validation.Changed(loaded.Changes()),
	})
	return early, err
}

func (d *Dataset) validateInTurn(tx *transaction, loaded *graph.Txn, early earlyResults) error {
	if tx.load == nil {
		return d.validate(tx)
	}
	s, err := d.installed(tx.records)
	if err != nil || s == nil {
		return err
	}
	var delta *validation.Delta
	if s == early.schema && !hasChanges(tx.txn) {
		delta, err = s.validator.Recheck(tx.ctx, early.delta, validation.Change{
			Before: tx.before, After: loaded.Snapshot(), Quads: validation.Changed(early.concurrent, tx.load.Concurrent()),
		})
	} else {
		delta, err = s.check(tx.ctx, tx.before, tx.txn, loaded.Changes())
	}
	if err != nil {
		return err
	}
	return d.judge(tx, s, delta)
}
