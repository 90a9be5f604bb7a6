package dataset

import (
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/validation"
)

// Any subset of the promised changes may be committed, in any order, but they are validated all
// together. That says the same as validating each subset only while no two of them can affect one
// focus node, so neither a new reservation nor a write may bring that about.

// checkApart refuses the last of the reservations if it overlaps with another.
func (d *Dataset) checkApart(all reservations, tx *transaction) error {
	s, err := d.installed(tx.records)
	if err != nil || s == nil || !d.enforces(s) {
		return err
	}
	rival, err := all.overlap(tx.ctx, s, tx.before)
	if rival != nil {
		return errReserved(rival, "the change bears on the same shape and object as a promised one, so it cannot start")
	}
	return err
}

// checkKeptApart refuses a write that makes two reservations overlap.
func (all reservations) checkKeptApart(tx *transaction, s *schema) error {
	rival, err := all.overlap(tx.ctx, s, tx.txn.Snapshot())
	if rival == nil {
		return err
	}
	if already, err := all.overlap(tx.ctx, s, tx.before); err != nil || already != nil {
		return err
	}
	return errReserved(rival, "the write would make two promised changes depend on each other, so it cannot be made")
}

// overlap returns a reservation that can affect the same focus node as a later one, or nil.
func (all reservations) overlap(ctx context.Context, s *schema, state *graph.Snapshot) (*reservation, error) {
	if len(all) < 2 {
		return nil, nil
	}
	union, changes := state.Begin(), make([][]graph.Quad, len(all))
	for i, r := range all {
		alone, err := r.alone(ctx, s, state)
		if err != nil {
			return nil, err
		}
		data := alone.Snapshot()
		for changed := range validation.Changed(alone.Changes()) {
			q := data.Decode(changed)
			union.InsertTerms(q)
			changes[i] = append(changes[i], graph.Quad{S: union.Intern(q.S), P: union.Intern(q.P), O: union.Intern(q.O)})
		}
	}
	i, err := s.validator.Overlap(ctx, union.Snapshot(), changes)
	if i < 0 {
		return nil, interrupted(err)
	}
	return all[i], nil
}

// alone makes the promised change to a state, with what is inferred from it.
func (r *reservation) alone(ctx context.Context, s *schema, state *graph.Snapshot) (*graph.Txn, error) {
	txn := state.Begin()
	if err := r.applyTo(txn); err != nil || !s.validator.Infers() {
		return txn, err
	}
	return txn, s.validator.Infer(ctx, txn, state, validation.Changed(txn.Changes()))
}
