package reservation

import (
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore/writer"
)

// A Set is some of the reservations that stand.
type Set []*promise

// check refuses a transaction that would break a promise. enforced is nil if no shapes are enforced.
// disjoint says that the transaction was found to share no focus node with any reservation.
func (all Set) check(tx *writer.Tx, enforced *schema.Schema) (disjoint bool, err error) {
	if len(all) == 0 {
		return false, nil
	}
	if err := all.checkUntouched(tx); err != nil || enforced == nil {
		return false, err
	}
	if disjoint, err = all.disjointFrom(tx, enforced); err != nil || disjoint {
		return disjoint, err
	}
	if err := all.checkKeptDisjoint(tx, enforced); err != nil {
		return false, err
	}
	broken, err := all.violate(tx, enforced, tx.Data.Snapshot())
	if err != nil || !broken {
		return false, err
	}
	// A write is not held back for what it did not cause.
	if already, err := all.violate(tx, enforced, tx.Before); err != nil || already {
		return false, err
	}
	return false, errReserved(all[0].Holder, "the write would make a promised change break a shape, so it cannot be made")
}

func (all Set) checkUntouched(tx *writer.Tx) error {
	for r := range all.touchedBy(tx.Data.Snapshot(), tx.Changes()) {
		return errReserved(r.Holder, objectReserved)
	}
	return nil
}

// violate reports whether the promised changes would add a violation to a state.
func (all Set) violate(tx *writer.Tx, s *schema.Schema, state *graph.Snapshot) (bool, error) {
	trial := state.Begin()
	for _, r := range all {
		if err := trial.ApplyPatch(r.Patch); err != nil {
			return false, err
		}
	}
	delta, err := s.Try(tx.Context, state, trial)
	return err == nil && delta.Violates(), err
}
