// Package reservation keeps promises that a change can be committed later.
//
// An action that calls an outside service reserves its change first, so that the service cannot
// succeed while the commit fails. While a reservation stands, no write may change its objects, make its
// change break a shape, or replace the ontology.
package reservation

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
)

// maxReservations bounds the work that reservations add to every write.
const maxReservations = 1000

// The keys of the records.
const (
	listKey     = "reservations" // the list of their holders
	promiseKeys = "reservation/" // by holder
)

// A promise is the record of one reservation.
type promise struct {
	Holder string `json:"holder"`
	Target []byte `json:"target"` // a term's key
	Patch  []byte `json:"patch"`

	record  []byte
	changed []rdf.Quad // by the patch, either way
}

func decodePromise(record raftstore.Record) (*promise, error) {
	r := &promise{record: record.Value}
	if err := records.Decode(record.Key, record.Value, r); err != nil {
		return nil, err
	}
	return r, graph.ReadPatch(r.Patch, func(_ bool, q rdf.Quad) error {
		r.changed = append(r.changed, q)
		return nil
	})
}

// objects yields the reserved objects, some more than once.
func (r *promise) objects(yield func(rdf.Term) bool) {
	more := yield(rdf.Borrow(r.Target))
	for i := 0; more && i < len(r.changed); i++ {
		more = yield(r.changed[i].S)
	}
}

// A Set is the reservations that stand, oldest first. It is never changed.
type Set []*promise

// A Cache keeps the last set that it decoded, with the record that lists it. It is safe for concurrent use.
type Cache struct{ last atomic.Pointer[decoded] }

type decoded struct {
	record []byte
	all    Set
}

// holderList is the record that lists the reservations. The nonce tells it from a list of the same holders that was lost.
type holderList struct {
	Nonce   uint64   `json:"nonce"`
	Holders []string `json:"holders"`
}

// An Error is the cause of the retryable error for a write that a reservation rules out.
type Error struct{ Holder string }

func (e *Error) Error() string {
	return fmt.Sprintf("request %s is executing or waits to be settled", e.Holder)
}

func errReserved(r *promise, what string) error {
	return fault.New(fault.Unavailable, "%s while %w; try again when it has ended", what, &Error{r.Holder})
}

// Load returns the reservations in some records.
func (c *Cache) Load(stored raftstore.Records) (Set, error) {
	record, err := stored.Get(listKey)
	if err != nil || record == nil {
		return nil, err
	}
	table := cmp.Or(c.last.Load(), &decoded{})
	if bytes.Equal(table.record, record) {
		return table.all, nil
	}
	var list holderList
	if err := records.Decode(listKey, record, &list); err != nil {
		return nil, err
	}
	known := make(map[string]*promise, len(table.all))
	for _, r := range table.all {
		known[r.Holder] = r
	}
	all := make(Set, len(list.Holders))
	for i, holder := range list.Holders {
		own := raftstore.Record{Key: promiseKeys + holder}
		if own.Value, err = stored.Get(own.Key); err != nil {
			return nil, err
		}
		all[i] = known[holder]
		if all[i] == nil || !bytes.Equal(all[i].record, own.Value) {
			if all[i], err = decodePromise(own); err != nil {
				return nil, err
			}
		}
	}
	c.last.Store(&decoded{record, all})
	return all, nil
}

// PatchOf returns the change that is promised to a holder, if it has a reservation.
func (all Set) PatchOf(holder string) (patch []byte, held bool) {
	if i := slices.IndexFunc(all, func(r *promise) bool { return r.Holder == holder }); i >= 0 {
		return all[i].Patch, true
	}
	return nil, false
}

// Without returns the reservations of the other holders.
func (all Set) Without(holder string) Set {
	return slices.DeleteFunc(slices.Clone(all), func(r *promise) bool { return r.Holder == holder })
}

// Holders returns the holders, oldest first.
func (all Set) Holders() []string {
	holders := make([]string, len(all))
	for i, r := range all {
		holders[i] = r.Holder
	}
	return holders
}

const objectReserved = "an object that the write changes is reserved"

// CheckFree refuses a node that is reserved.
func (all Set) CheckFree(node rdf.Term) error {
	for _, r := range all {
		for object := range r.objects {
			if object == node {
				return errReserved(r, objectReserved)
			}
		}
	}
	return nil
}

// A Change is what a holder is promised. It leaves out what is inferred.
type Change struct {
	Target         rdf.Term
	Added, Removed []rdf.Quad
}

// Reserve adds a reservation. It is refused if it overlaps with another under the shapes of enforced,
// unless that is nil. A transaction reserves or releases at most once.
func (all Set) Reserve(tx *writer.Tx, holder string, change Change, enforced *schema.Schema) error {
	if len(all) >= maxReservations {
		return fault.New(fault.Unavailable, "%d requests are executing or wait to be settled, which is the limit", len(all))
	}
	explicit := tx.Before.Begin()
	for _, q := range change.Removed {
		explicit.DeleteTerms(q)
	}
	for _, q := range change.Added {
		explicit.InsertTerms(q)
	}
	own := &promise{Holder: holder, Target: []byte(change.Target.Key()), Patch: explicit.AppendPatch(nil), changed: slices.Concat(change.Removed, change.Added)}
	all = append(slices.Clip(all), own)
	if enforced != nil {
		if rival, err := all.overlap(tx.Context, enforced, tx.Before); err != nil {
			return err
		} else if rival != nil {
			return errReserved(rival, "the change bears on the same shape and object as a promised one, so it cannot start")
		}
	}
	return errors.Join(tx.PutJSON(promiseKeys+holder, own), all.store(tx))
}

// Release ends a holder's reservation.
func (all Set) Release(tx *writer.Tx, holder string) error {
	tx.Delete(promiseKeys + holder)
	return all.Without(holder).store(tx)
}

func (all Set) store(tx *writer.Tx) error {
	if len(all) == 0 {
		tx.Delete(listKey)
		return nil
	}
	return tx.PutJSON(listKey, holderList{tx.Commit.Nonce, all.Holders()})
}

// CheckNone refuses a change of ontology while any reservation stands.
func (all Set) CheckNone() error {
	if len(all) > 0 {
		return errReserved(all[0], "the ontology cannot change")
	}
	return nil
}

// Check refuses a transaction that would break a promise. enforced is nil if no shapes are enforced.
// disjoint says that the transaction was found to share no focus node with any reservation.
func (all Set) Check(tx *writer.Tx, enforced *schema.Schema) (disjoint bool, err error) {
	if len(all) == 0 || tx.Load == nil && !tx.Edited() {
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
	return false, errReserved(all[0], "the write would make a promised change break a shape, so it cannot be made")
}

func (all Set) checkUntouched(tx *writer.Tx) error {
	after, byID := tx.Data.Snapshot(), make(map[graph.ID]*promise, len(all))
	for _, r := range all {
		for node := range r.objects {
			if id, known := after.Lookup(node); known {
				byID[id] = r
			}
		}
	}
	for q := range validation.Changed(tx.Changes()...) {
		if r := byID[q.S]; r != nil {
			return errReserved(r, objectReserved)
		}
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
