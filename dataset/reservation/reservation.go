// Package reservation keeps promises that a change can be committed later.
//
// An action that calls an outside service reserves its change first, so that the service cannot
// succeed while the commit fails. While a reservation stands, no write may change its objects or make
// its change break a shape, and no ontology may do either or change its contract (ontology.go).
//
// A [Set] of reservations checks a write at a cost that grows with the set (check.go, overlap.go). So
// the records also index the triples that each promise changes (index.go), and a write is checked only
// against the promises that its inference and validation could read (related.go).
package reservation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
)

// The keys of the records.
const (
	summaryKey  = "reservations"
	promiseKeys = "reservation/" // by holder
	indexKeys   = "reserved/"
)

// A promise is the record of one reservation.
type promise struct {
	Holder string `json:"holder"`
	Action string `json:"action,omitempty"`
	Target []byte `json:"target"` // a term's key
	Patch  []byte `json:"patch"`
	// Entailed is Patch with what inference would make of it on the present state, if there is inference.
	Entailed []byte `json:"entailed,omitempty"`

	changed []rdf.Quad // by Patch, either way
	indexed []rdf.Quad // by Entailed, or else by Patch
}

func decodePromise(record raftstore.Record) (*promise, error) {
	r := new(promise)
	if err := records.Decode(record.Key, record.Value, r); err != nil {
		return nil, err
	}
	return r, r.readPatches()
}

func (r *promise) readPatches() (err error) {
	r.changed, err = quadsOf(r.Patch)
	r.indexed = r.changed
	if err == nil && r.Entailed != nil {
		r.indexed, err = quadsOf(r.Entailed)
	}
	return err
}

func quadsOf(patch []byte) (quads []rdf.Quad, err error) {
	err = graph.ReadPatch(patch, func(_ bool, q rdf.Quad) error {
		quads = append(quads, q)
		return nil
	})
	return quads, err
}

// objects yields the reserved objects, some more than once.
func (r *promise) objects(yield func(rdf.Term) bool) {
	more := yield(rdf.Borrow(r.Target))
	for i := 0; more && i < len(r.changed); i++ {
		more = yield(r.changed[i].S)
	}
}

// An Error is the cause of the retryable error for a write that a reservation rules out.
type Error struct{ Holder string }

func (e *Error) Error() string {
	return fmt.Sprintf("request %s is executing or waits to be settled", e.Holder)
}

func errReserved(holder, what string) error {
	return fault.New(fault.Unavailable, "%s while %w; try again when it has ended", what, &Error{holder})
}

const objectReserved = "an object that the write changes is reserved"

// A Table is the reservations that stand, as one transaction reads and changes them. The transaction
// reserves or releases at most once.
type Table struct {
	tx *writer.Tx
	summary
}

// A summary is the one record that every write reads. It does not change with each reservation, or a
// slow write that has read it could never be confirmed while requests come and go. It is absent only
// if there are no reservations.
type summary struct {
	// Predicates has the IRI of every predicate in the index, and may have more.
	Predicates []string `json:"predicates"`
	// Unindexed lists reservations that format 1 stored. Until [Table.Tidy] has indexed them, every
	// write is checked against all.
	Unindexed []string `json:"holders,omitempty"`

	exists bool
}

// Open returns the table of a transaction.
func Open(tx *writer.Tx) (*Table, error) {
	t := &Table{tx: tx}
	var err error
	t.exists, err = records.Get(tx.Records, summaryKey, &t.summary)
	return t, err
}

// IsEmpty reports whether there is surely no reservation.
func (t *Table) IsEmpty() bool { return !t.exists }

// get returns a holder's promise, or nil.
func (t *Table) get(holder string) (*promise, error) {
	value, err := t.tx.Records.Get(promiseKeys + holder)
	if err != nil || value == nil {
		return nil, err
	}
	return decodePromise(raftstore.Record{Key: promiseKeys + holder, Value: value})
}

// allBut returns the reservations of the other holders.
func (t *Table) allBut(holder string) (all Set, err error) {
	err = t.tx.Records.Scan(promiseKeys, func(record raftstore.Record) error {
		r, err := decodePromise(record)
		if err == nil && r.Holder != holder {
			all = append(all, r)
		}
		return err
	})
	return all, err
}

// PatchOf returns the change that is promised to a holder, if it has a reservation.
func (t *Table) PatchOf(holder string) (patch []byte, held bool, _ error) {
	if holder == "" {
		return nil, false, nil
	}
	r, err := t.get(holder)
	if err != nil || r == nil {
		return nil, false, err
	}
	return r.Patch, true, nil
}

// Holders returns the holders, in no useful order.
func (t *Table) Holders() (holders []string, err error) {
	err = t.tx.Records.Scan(promiseKeys, func(record raftstore.Record) error {
		holders = append(holders, strings.TrimPrefix(record.Key, promiseKeys))
		return nil
	})
	return holders, err
}

// CheckFree refuses a node that is reserved, unless for a certain holder.
func (t *Table) CheckFree(node rdf.Term, holder string) error {
	if !t.exists {
		return nil
	}
	s := t.newSearch(holder)
	if err := s.addHolderOf(node); err != nil {
		return err
	}
	others, err := s.result()
	for _, r := range others {
		if slices.Contains(slices.Collect(r.objects), node) {
			return errReserved(r.Holder, objectReserved)
		}
	}
	return err
}

// A Change is what a holder is promised.
type Change struct {
	// Action names the contract that must stay as it is.
	Action string
	Target rdf.Term
	// Added and Removed leave out what is inferred, which Entailed has too.
	Added, Removed []rdf.Quad
	Entailed       *graph.Txn
	// Rivals are what [Table.Check] returned for the change.
	Rivals Set
}

// Reserve adds a reservation. It is refused if it overlaps with a rival under the shapes of a schema.
func (t *Table) Reserve(holder string, change Change, s *schema.Schema) error {
	explicit := t.tx.Before.Begin()
	for _, q := range change.Removed {
		explicit.DeleteTerms(q)
	}
	for _, q := range change.Added {
		explicit.InsertTerms(q)
	}
	own := &promise{Holder: holder, Action: change.Action, Target: []byte(change.Target.Key()), Patch: explicit.AppendPatch(nil)}
	if s != nil && s.Infers() {
		own.Entailed = change.Entailed.AppendPatch(nil)
	}
	if err := own.readPatches(); err != nil {
		return err
	}
	rival, err := change.Rivals.overlapWith(own, t.tx, s)
	if err != nil {
		return err
	}
	if rival != nil {
		return errReserved(rival.Holder, "the change bears on the same shape and object as a promised one, so it cannot start")
	}
	return t.put(own)
}

// Release ends a holder's reservation.
func (t *Table) Release(holder string) error {
	r, err := t.get(holder)
	if r != nil {
		t.remove(r)
	}
	return err
}

// Tidy indexes the reservations of format 1. If there are none at all it drops the summary, after which
// a write reads nothing more.
func (t *Table) Tidy(s *schema.Schema) error {
	if !t.exists {
		return nil
	}
	errSome := errors.New("there is a reservation")
	if err := t.tx.Records.Scan(promiseKeys, func(raftstore.Record) error { return errSome }); !errors.Is(err, errSome) {
		t.tx.Delete(summaryKey)
		return err
	}
	if len(t.Unindexed) == 0 {
		return nil
	}
	all, err := t.allBut("")
	if err != nil {
		return err
	}
	t.Unindexed = nil
	for _, r := range all {
		if err := t.put(r); err != nil {
			return err
		}
	}
	if _, err := t.updateEntailed(all, s); err != nil {
		return err
	}
	return t.tx.PutJSON(summaryKey, t.summary)
}
