package reservation

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
)

// Any subset of the promised changes may be committed, in any order, but they are validated all
// together. That says the same as validating each subset only while no two of them can affect one
// focus node, so neither a new reservation nor a write may bring that about.

// checkKeptDisjoint refuses a write that makes two reservations overlap.
func (all Set) checkKeptDisjoint(tx *writer.Tx, s *schema.Schema) error {
	rival, err := all.overlap(tx.Context, s, tx.Data.Snapshot())
	if rival == nil {
		return err
	}
	if already, err := all.overlap(tx.Context, s, tx.Before); err != nil || already != nil {
		return err
	}
	return errReserved(rival.Holder, "the write would make two promised changes depend on each other, so it cannot be made")
}

// disjointFrom reports whether a write and the reservations are all known to be disjoint. The write can
// then neither bring two together nor change what one does to the results, and one walk has shown it.
func (all Set) disjointFrom(tx *writer.Tx, s *schema.Schema) (bool, error) {
	if tx.Load != nil || s.Infers() {
		return false, nil
	}
	union := tx.Data.Snapshot().Begin()
	for q := range tx.Data.Changes().Removed() {
		union.Insert(q)
	}
	changes := make([][]graph.Quad, 0, len(all)+1)
	for _, r := range all {
		changes = append(changes, include(union, r.changed))
	}
	changes = append(changes, slices.Collect(validation.Changed(tx.Data.Changes())))
	rival, err := s.Validator.Overlap(tx.Context, union.Snapshot(), changes)
	return rival < 0 && err == nil, fault.Interrupted(err)
}

// overlapWith is overlap for a new promise. It runs the rules on each promise, and so is a step.
func (all Set) overlapWith(own *promise, tx *writer.Tx, s *schema.Schema) (*promise, error) {
	if len(all) == 0 {
		return nil, nil
	}
	return writer.Step[*promise]{
		Name: "overlap",
		// The new promise is named by its change, since a proposal that is overtaken gets another ID.
		Input: func() string {
			input := sized.Append(sized.Append(nil, s.Version.Commit), own.Patch)
			for _, r := range all {
				input = sized.Append(sized.Append(input, r.Holder), r.Patch)
			}
			return string(input)
		},
		Compute: func() (*promise, error) { return append(slices.Clip(all), own).overlap(tx.Context, s, tx.Before) },
	}.Run(tx)
}

// overlap returns a reservation that can affect the same focus node as a later one, or nil.
func (all Set) overlap(ctx context.Context, s *schema.Schema, state *graph.Snapshot) (*promise, error) {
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
	i, err := s.Validator.Overlap(ctx, union.Snapshot(), changes)
	if i < 0 {
		return nil, fault.Interrupted(err)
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
func (r *promise) changedWithInference(ctx context.Context, s *schema.Schema, state *graph.Snapshot) (changed []rdf.Quad, err error) {
	if !s.Infers() {
		return r.changed, nil
	}
	txn, err := r.entail(ctx, s, state)
	if err != nil {
		return nil, err
	}
	after := txn.Snapshot()
	for q := range validation.Changed(txn.Changes()) {
		changed = append(changed, after.Decode(q))
	}
	return changed, nil
}

// entail returns a transaction that has made the promised change on a state, and inferred from it.
func (r *promise) entail(ctx context.Context, s *schema.Schema, state *graph.Snapshot) (*graph.Txn, error) {
	txn := state.Begin()
	if err := txn.ApplyPatch(r.Patch); err != nil {
		return nil, err
	}
	return txn, s.Infer(ctx, txn, state, txn.Changes())
}
