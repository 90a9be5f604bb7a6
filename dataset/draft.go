package dataset

import (
	"fmt"
	"iter"
	"slices"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/reservation"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// An Intent is a change to the data that a [Tx] may want to make.
type Intent struct {
	// Target is the object that the change is about. Its version rises even if no triple of it changes.
	Target rdf.Term
	// Action, if set, names the contract that no ontology may change while the change is reserved.
	Action string
	// As, if set, is the actor in whose view a refusal is worded. The change itself is unrestricted.
	As *policy.Actor
	// Holder, if set, names the reservation whose change comes first. With a nil Make that change
	// waits for no other reservation: it was promised.
	Holder string
	Make   func(*graph.Txn) error
	// Input, if set, returns all that Make depends on but for the data and the ontology, as far as that
	// can differ between two runs of the Tx. See [Compute].
	Input func() string
}

// A Draft is a change that has passed validation, and that its Tx may adopt, reserve or ignore.
type Draft struct {
	// Added and Removed leave out what is inferred.
	Added, Removed []rdf.Quad
	// Objects are the target, and then the other subjects of the change.
	Objects []rdf.Term

	action string
	e      *commit.Evaluation
}

// Draft takes a change through the pipeline apart from the transaction, so that a refusal can be recorded.
func (t *Tx) Draft(intent Intent) (*Draft, error) {
	table, err := reservation.Open(t.e.Tx)
	if err != nil {
		return nil, err
	}
	promised, held, err := table.PatchOf(intent.Holder)
	if err != nil {
		return nil, err
	}
	if err := table.CheckFree(intent.Target, intent.Holder); err != nil {
		return nil, err
	}
	e, err := t.e.Try(&commit.Change{
		As: intent.As, Trusted: true, Target: intent.Target, Holder: intent.Holder, IgnoresReservations: held && intent.Make == nil,
		Input: func() string {
			if intent.Input == nil {
				return fmt.Sprint(held, intent.Make != nil)
			}
			return fmt.Sprint(held, intent.Make != nil) + intent.Input()
		},
		Edit: func(_ *commit.Evaluation, txn *graph.Txn) (err error) {
			if held {
				err = txn.ApplyPatch(promised)
			}
			if err == nil && intent.Make != nil {
				err = intent.Make(txn)
			}
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	return newDraft(intent, e), nil
}

func newDraft(intent Intent, e *commit.Evaluation) *Draft {
	data, changes := e.Data.Snapshot(), e.Data.Changes()
	explicit := func(quads iter.Seq[graph.Quad]) (list []rdf.Quad) {
		for q := range quads {
			if decoded := data.Decode(q); decoded.G != InferredGraph {
				list = append(list, decoded)
			}
		}
		return list
	}
	d := &Draft{Added: explicit(changes.Added()), Removed: explicit(changes.Removed()), Objects: []rdf.Term{intent.Target}, action: intent.Action, e: e}
	seen := map[rdf.Term]bool{intent.Target: true}
	for _, q := range slices.Concat(d.Removed, d.Added) {
		if !seen[q.S] {
			d.Objects, seen[q.S] = append(d.Objects, q.S), true
		}
	}
	return d
}

// Check runs a test of the data as the change would leave it. It is [Compute] for a draft.
func (d *Draft) Check(name string, input func() string, test func(*graph.Snapshot) error) error {
	return d.e.Check(name, input, func() error { return test(d.Snapshot()) })
}

// Snapshot returns the data as the change would leave it.
func (d *Draft) Snapshot() *graph.Snapshot { return d.e.Data.Snapshot() }

// Adopt makes a draft the transaction's one change to the data. It returns the ID of the commit and
// the new versions of the draft's Objects.
func (t *Tx) Adopt(d *Draft) (commit string, versions []uint64, err error) {
	t.e.Adopt(d.e.Tx)
	versions = make([]uint64, len(d.Objects))
	for i, node := range d.Objects {
		if versions[i], err = d.e.Affected.VersionAfter(d.e.Records, node); err != nil {
			return "", nil, err
		}
	}
	return t.dataset.pipeline.Timeline.Describe(t.e.Commit).ID, versions, nil
}

// Holders returns the holders of the reservations, in no useful order.
func (t *Tx) Holders() ([]string, error) {
	table, err := reservation.Open(t.e.Tx)
	if err != nil {
		return nil, err
	}
	return table.Holders()
}

// CheckFree returns an error with a [ReservedError] if a node is reserved.
func (t *Tx) CheckFree(node rdf.Term) error {
	table, err := reservation.Open(t.e.Tx)
	if err != nil {
		return err
	}
	return table.CheckFree(node, "")
}

// Reserve promises a draft to a holder. A transaction reserves or releases at most once.
func (t *Tx) Reserve(holder string, d *Draft) error {
	table, err := reservation.Open(t.e.Tx)
	if err != nil {
		return err
	}
	change := reservation.Change{Action: d.action, Target: d.Objects[0], Added: d.Added, Removed: d.Removed, Entailed: d.e.Data, Rivals: d.e.Rivals}
	return table.Reserve(holder, change, t.e.Schema)
}

// Release ends a holder's reservation.
func (t *Tx) Release(holder string) error {
	table, err := reservation.Open(t.e.Tx)
	if err != nil {
		return err
	}
	return table.Release(holder)
}

// TidyReservations indexes those of format 1. If there are none at all, it spares writes the search.
func (t *Tx) TidyReservations() error {
	table, err := reservation.Open(t.e.Tx)
	if err != nil {
		return err
	}
	return table.Tidy(t.e.Schema)
}
