package dataset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
)

// maxReservations bounds the work that reservations add to every write.
const maxReservations = 1000

// A reservation is the promise that a change can be committed later. While it stands, no write may
// change its objects, make its change break a shape, or replace the ontology.
type reservation struct {
	Holder string `json:"holder"`
	Target []byte `json:"target"` // a term's key
	Patch  []byte `json:"patch"`

	record  []byte
	changed []rdf.Quad // by the patch, either way
}

func decodeReservation(record raftstore.Record) (*reservation, error) {
	r := &reservation{record: record.Value}
	if err := decodeRecord(record, r); err != nil {
		return nil, err
	}
	return r, graph.ReadPatch(r.Patch, func(_ bool, q rdf.Quad) error {
		r.changed = append(r.changed, q)
		return nil
	})
}

// objects yields the reserved objects, some more than once.
func (r *reservation) objects(yield func(rdf.Term) bool) {
	more := yield(rdf.Borrow(r.Target))
	for i := 0; more && i < len(r.changed); i++ {
		more = yield(r.changed[i].S)
	}
}

type reservations []*reservation

// A reservationTable is the reservations, decoded, with the record that lists them.
type reservationTable struct {
	record []byte
	all    reservations
}

// reservationList is that record. The nonce tells it from a list of the same holders that was lost.
type reservationList struct {
	Nonce   uint64   `json:"nonce"`
	Holders []string `json:"holders"`
}

// A ReservedError is the cause of the retryable [Error] for a write that a reservation rules out.
type ReservedError struct{ Holder string }

func (e *ReservedError) Error() string {
	return fmt.Sprintf("request %s is executing or waits to be settled", e.Holder)
}

func errReserved(r *reservation, what string) error {
	return fault.New(fault.Unavailable, "%s while %w; try again when it has ended", what, &ReservedError{r.Holder})
}

func (d *Dataset) reserved(records raftstore.Records) (reservations, error) {
	record, err := records.Get(reservationsKey)
	if err != nil || record == nil {
		return nil, err
	}
	table := cmp.Or(d.reservations.Load(), &reservationTable{})
	if bytes.Equal(table.record, record) {
		return table.all, nil
	}
	var list reservationList
	if err := decodeRecord(raftstore.Record{Key: reservationsKey, Value: record}, &list); err != nil {
		return nil, err
	}
	decoded := make(map[string]*reservation, len(table.all))
	for _, r := range table.all {
		decoded[r.Holder] = r
	}
	all := make(reservations, len(list.Holders))
	for i, holder := range list.Holders {
		stored := raftstore.Record{Key: reservationKeys + holder}
		if stored.Value, err = records.Get(stored.Key); err != nil {
			return nil, err
		}
		if all[i] = decoded[holder]; all[i] == nil || !bytes.Equal(all[i].record, stored.Value) {
			if all[i], err = decodeReservation(stored); err != nil {
				return nil, err
			}
		}
	}
	d.reservations.Store(&reservationTable{record, all})
	return all, nil
}

func (all reservations) of(holder string) *reservation {
	if i := slices.IndexFunc(all, func(r *reservation) bool { return r.Holder == holder }); i >= 0 {
		return all[i]
	}
	return nil
}

func (all reservations) without(holder string) reservations {
	return slices.DeleteFunc(slices.Clone(all), func(r *reservation) bool { return r.Holder == holder })
}

func (all reservations) holders() []string {
	holders := make([]string, len(all))
	for i, r := range all {
		holders[i] = r.Holder
	}
	return holders
}

const objectReserved = "an object that the write changes is reserved"

func (all reservations) checkFree(node rdf.Term) error {
	for _, r := range all {
		for object := range r.objects {
			if object == node {
				return errReserved(r, objectReserved)
			}
		}
	}
	return nil
}

// Holders returns the holders of the reservations, oldest first.
func (t *Tx) Holders() ([]string, error) {
	all, err := t.dataset.reserved(t.tx.records)
	return all.holders(), err
}

// Reserve promises a draft to a holder. A transaction reserves or releases at most once.
func (t *Tx) Reserve(holder string, d *Draft) error {
	all, err := t.dataset.reserved(t.tx.records)
	if err != nil {
		return err
	}
	if len(all) >= maxReservations {
		return fault.New(fault.Unavailable, "%d requests are executing or wait to be settled, which is the limit", len(all))
	}
	explicit := t.tx.before.Begin()
	for _, q := range d.Removed {
		explicit.DeleteTerms(q)
	}
	for _, q := range d.Added {
		explicit.InsertTerms(q)
	}
	promise := &reservation{Holder: holder, Target: []byte(d.Objects[0].Key()), Patch: explicit.AppendPatch(nil)}
	promise.changed = slices.Concat(d.Removed, d.Added)
	if all = append(slices.Clip(all), promise); !d.tx.apart {
		if err := t.dataset.checkApart(all, t.tx); err != nil {
			return err
		}
	}
	if err := t.tx.putJSON(reservationKeys+holder, promise); err != nil {
		return err
	}
	return t.listHolders(all.holders())
}

// Release ends a holder's reservation.
func (t *Tx) Release(holder string) error {
	all, err := t.dataset.reserved(t.tx.records)
	if err != nil {
		return err
	}
	t.tx.deleteRecord(reservationKeys + holder)
	return t.listHolders(all.without(holder).holders())
}

func (t *Tx) listHolders(holders []string) (err error) {
	var record []byte
	if len(holders) > 0 {
		record, err = json.Marshal(reservationList{t.tx.commit.Nonce, holders})
	}
	t.tx.putRecord(reservationsKey, record)
	return err
}

// checkReservations refuses a write that would break the promise of a reservation.
func (d *Dataset) checkReservations(tx *transaction) error {
	if tx.heedsReservations {
		return nil
	}
	all, err := d.reserved(tx.records)
	if err != nil || len(all) == 0 {
		return err
	}
	if slices.ContainsFunc(tx.recordChanges, func(r raftstore.Record) bool { return r.Key == installedKey }) {
		return errReserved(all[0], "the ontology cannot change")
	}
	return d.respect(all, tx)
}

func (d *Dataset) respect(all reservations, tx *transaction) error {
	if len(all) == 0 || tx.load == nil && !hasChanges(tx.txn) {
		return nil
	}
	if err := all.checkUntouched(tx); err != nil {
		return err
	}
	s, err := d.installed(tx.records)
	if err != nil || s == nil || !d.enforces(s) {
		return err
	}
	if tx.apart, err = all.apartFrom(tx, s); err != nil || tx.apart {
		return err
	}
	if err := all.checkKeptApart(tx, s); err != nil {
		return err
	}
	broken, err := all.violate(tx, s, tx.txn.Snapshot())
	if err != nil || !broken {
		return err
	}
	// A write is not held back for what it did not cause.
	if already, err := all.violate(tx, s, tx.before); err != nil || already {
		return err
	}
	return errReserved(all[0], "the write would make a promised change break a shape, so it cannot be made")
}

func (all reservations) checkUntouched(tx *transaction) error {
	after, byID := tx.txn.Snapshot(), make(map[graph.ID]*reservation, len(all))
	for _, r := range all {
		for node := range r.objects {
			if id, known := after.Lookup(node); known {
				byID[id] = r
			}
		}
	}
	changes := []*graph.Changes{tx.txn.Changes()}
	if tx.load != nil {
		changes = append(changes, tx.loaded)
	}
	for q := range validation.Changed(changes...) {
		if r := byID[q.S]; r != nil {
			return errReserved(r, objectReserved)
		}
	}
	return nil
}

// violate reports whether the promised changes would add a violation to a state.
func (all reservations) violate(tx *transaction, s *schema, state *graph.Snapshot) (bool, error) {
	trial := state.Begin()
	for _, r := range all {
		if err := trial.ApplyPatch(r.Patch); err != nil {
			return false, err
		}
	}
	delta, err := s.check(tx.ctx, state, trial)
	return err == nil && delta.Violates(), err
}
