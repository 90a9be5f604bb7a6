package dataset

import (
	"context"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/writer"
)

// A Rehearsal runs transactions one after another, each on the state that the last has left, and commits none.
// It holds up no writer, and is not safe for concurrent use.
type Rehearsal struct {
	dataset *Dataset
	last    *writer.Tx
}

// Rehearse begins a rehearsal on the latest state. The caller must close it.
func (d *Dataset) Rehearse(ctx context.Context) (*Rehearsal, error) {
	view, err := d.view(ctx)
	if err != nil {
		return nil, err
	}
	return &Rehearsal{d, writer.Begin(ctx, view, "")}, nil
}

// Control is [Dataset.Control], but only the rehearsal's later transactions see what it does.
func (r *Rehearsal) Control(ctx context.Context, actor string, run func(*Tx) error) error {
	tx, err := r.evaluate(ctx, actor, run)
	if err == nil {
		r.last = tx
	}
	return err
}

// Inspect is [Dataset.Inspect] on the state that the rehearsal has reached.
func (r *Rehearsal) Inspect(ctx context.Context, run func(*Tx) error) error {
	_, err := r.evaluate(ctx, "", run)
	return err
}

func (r *Rehearsal) evaluate(ctx context.Context, actor string, run func(*Tx) error) (*writer.Tx, error) {
	tx := r.last.Next()
	tx.Context = ctx
	_, err := r.dataset.pipeline.Evaluate(tx, r.dataset.controlChange(actor, run))
	return tx, fault.Interrupted(err)
}

// Close releases the state that the rehearsal began on.
func (r *Rehearsal) Close() { r.last.View.Release() }
