package dataset

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// An Intent is a change to the data that a [Tx] may want to make.
type Intent struct {
	// Target is the object that the change is about. Its version rises even if no triple of it changes.
	Target rdf.Term
	// As, if set, is the actor in whose view a refusal is worded. The change itself is unrestricted.
	As *policy.Actor
	// Holder, if set, names the reservation whose change comes first. With a nil Make that change
	// waits for no other reservation: it was promised.
	Holder string
	Make   func(*graph.Txn) error
}

// A Draft is a change that has passed validation, and that its Tx may adopt, reserve or ignore.
type Draft struct {
	// Added and Removed leave out what is inferred.
	Added, Removed []rdf.Quad
	// Objects are the target, and then the other subjects of the change.
	Objects []rdf.Term

	tx *transaction
}

// Draft makes and validates a change apart from the transaction, so that a refusal can be recorded.
func (t *Tx) Draft(intent Intent) (*Draft, error) {
	tx := *t.tx
	tx.txn, tx.recordChanges, tx.report = tx.before.Begin(), nil, nil
	held, err := t.dataset.reserved(tx.records)
	if err != nil {
		return nil, err
	}
	own := held.of(intent.Holder)
	if own != nil {
		if err := tx.txn.ApplyPatch(own.Patch); err != nil {
			return nil, err
		}
	}
	if intent.Make != nil {
		if err := intent.Make(tx.txn); err != nil {
			return nil, err
		}
	}
	draft := newDraft(&tx, intent.Target)
	others := held.without(intent.Holder)
	if err := cmp.Or(checkChanges(tx.txn), t.dataset.setAudience(&tx, intent.As), others.checkFree(intent.Target)); err != nil {
		return nil, err
	}
	if err := t.dataset.validate(&tx); err != nil || own != nil && intent.Make == nil {
		return draft, err
	}
	return draft, t.dataset.respect(others, &tx)
}

func newDraft(tx *transaction, target rdf.Term) *Draft {
	d := &Draft{tx: tx, Objects: []rdf.Term{target}}
	data, seen := tx.txn.Snapshot(), map[rdf.Term]bool{target: true}
	for q := range tx.txn.Changes().Removed() {
		d.Removed = append(d.Removed, data.Decode(q))
	}
	for q := range tx.txn.Changes().Added() {
		d.Added = append(d.Added, data.Decode(q))
	}
	for _, q := range slices.Concat(d.Removed, d.Added) {
		if !seen[q.S] {
			d.Objects, seen[q.S] = append(d.Objects, q.S), true
		}
	}
	return d
}

// Snapshot returns the data as the change would leave it.
func (d *Draft) Snapshot() *graph.Snapshot { return d.tx.txn.Snapshot() }

// Adopt makes a draft the transaction's one change to the data. It returns the ID of the commit and
// the new versions of the draft's Objects.
func (t *Tx) Adopt(d *Draft) (commit string, versions []uint64, err error) {
	t.tx.txn, t.tx.changed = d.tx.txn, true
	t.tx.recordChanges = append(t.tx.recordChanges, d.tx.recordChanges...)
	t.tx.touch(d.Objects[0])
	t.tx.noteTouched()
	versions = make([]uint64, len(d.Objects))
	for i, node := range d.Objects {
		if versions[i], err = t.tx.versionAfter(node); err != nil {
			return "", nil, err
		}
	}
	return t.dataset.describe(t.tx.commit).ID, versions, nil
}
