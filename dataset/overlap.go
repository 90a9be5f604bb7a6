package dataset

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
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

// apartFrom reports whether a write and the reservations are all known to be apart. The write can
// then neither bring two together nor change what one does to the results, and one walk has shown it.
func (all reservations) apartFrom(tx *transaction, s *schema) (bool, error) {
	if tx.load != nil || s.reasoner.Infers() {
		return false, nil
	}
	union := tx.txn.Snapshot().Begin()
	for q := range tx.txn.Changes().Removed() {
		union.Insert(q)
	}
	changes := make([][]graph.Quad, 0, len(all)+1)
	for _, r := range all {
		changes = append(changes, include(union, r.changed))
	}
	changes = append(changes, slices.Collect(validation.Changed(tx.txn.Changes())))
	rival, err := s.validator.Overlap(tx.ctx, union.Snapshot(), changes)
	return rival < 0 && err == nil, interrupted(err)
}

// overlap returns a reservation that can affect the same focus node as a later one, or nil.
func (all reservations) overlap(ctx context.Context, s *schema, state *graph.Snapshot) (*reservation, error) {
	if len(all) < 2 {
		return nil, nil
	}
	union, changes := state.Begin(), make([][]graph.Quad, len(all))
	for i, r := range all {
		changed, err := r.changedWithInference(ctx, s, state)
		if err != nil {
			return nil, err
		}
		changes[i] = include(union, changed)
	}
	i, err := s.validator.Overlap(ctx, union.Snapshot(), changes)
	if i < 0 {
		return nil, interrupted(err)
	}
	return all[i], nil
}

// include puts quads in a transaction, and returns their IDs.
func include(txn *graph.Txn, quads []rdf.Quad) []graph.Quad {
	ids := make([]graph.Quad, len(quads))
	for i, q := range quads {
		ids[i] = graph.Quad{S: txn.Intern(q.S), P: txn.Intern(q.P), O: txn.Intern(q.O), G: txn.Intern(q.G)}
		txn.Insert(ids[i])
	}
	return ids
}

// changedWithInference returns the quads that the promised change alone would add to a state or remove.
func (r *reservation) changedWithInference(ctx context.Context, s *schema, state *graph.Snapshot) (changed []rdf.Quad, err error) {
	if !s.reasoner.Infers() {
		return r.changed, nil
	}
	txn := state.Begin()
	if err := txn.ApplyPatch(r.Patch); err != nil {
		return nil, err
	}
	if err := s.reasoner.Infer(ctx, txn, state, validation.Changed(txn.Changes())); err != nil {
		return nil, err
	}
	after := txn.Snapshot()
	for q := range validation.Changed(txn.Changes()) {
		changed = append(changed, after.Decode(q))
	}
	return changed, nil
}
