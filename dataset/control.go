package dataset

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/objectversion"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
)

// controlKeys begins the keys of whatever the users of Tx keep.
const controlKeys = "control/"

// A Tx is a transaction on control records, which commit with the data but which no query can
// reach. It reads the state that it began on: its own changes do not show.
type Tx struct {
	dataset *Dataset
	e       *commit.Evaluation
}

// Control commits what a function does to a Tx, unless it returns an error. Other writes wait while
// it runs, so it must give what may be slow to [Compute]. It may be run more than once, and must not
// keep the Tx.
func (d *Dataset) Control(ctx context.Context, actor string, run func(*Tx) error) error {
	_, err := d.pipeline.Commit(ctx, d.controlChange(actor, run))
	return err
}

// ControlUrgently is Control for a small change that stops harm, such as the kill switch. It goes before
// all other writes, and is made even on a nearly full disk.
func (d *Dataset) ControlUrgently(ctx context.Context, actor string, run func(*Tx) error) error {
	change := d.controlChange(actor, run)
	change.Urgent = true
	_, err := d.pipeline.Commit(ctx, change)
	return err
}

// Compute returns the result of some work in a Tx, which must depend only on the ontology, on what it
// reads of the Tx, and on what input returns. If it is slow, the Tx is run again while other writes go
// on, and then once more in its turn, where this gives the result at once unless those reads have changed.
func Compute[T any](t *Tx, name string, input func() string, work func() (T, error)) (T, error) {
	return commit.Compute(t.e, name, input, work)
}

// Inspect runs a function on a Tx that is then dropped. It holds up no writer.
func (d *Dataset) Inspect(ctx context.Context, run func(*Tx) error) error {
	view, err := d.view(ctx)
	if err != nil {
		return err
	}
	defer view.Release()
	_, err = d.pipeline.Evaluate(writer.Begin(ctx, view, ""), d.controlChange("", run))
	return fault.Interrupted(err)
}

// controlChange changes no data itself. A draft that it adopts has been through the pipeline on its own.
func (d *Dataset) controlChange(actor string, run func(*Tx) error) *commit.Change {
	return &commit.Change{Actor: actor, IgnoresReservations: true, Finish: func(e *commit.Evaluation) error { return run(&Tx{d, e}) }}
}

// Context ends when the transaction must stop.
func (t *Tx) Context() context.Context { return t.e.Context }

// Abandoned reports whether this run of the Tx has ended, so that its errors say nothing of the data.
func (t *Tx) Abandoned() bool { return t.e.Abandoned() }

// Time is the time of the transaction.
func (t *Tx) Time() time.Time { return t.e.Commit.Time }

// Began is Time, but stays the same once the Tx has proved slow. It is the time to give to [Compute].
func (t *Tx) Began() time.Time { return t.e.Began() }

// Parent is the ID of the latest commit.
func (t *Tx) Parent() string { return t.dataset.pipeline.Timeline.Describe(t.e.Parent).ID }

// ParentCommit is the latest commit.
func (t *Tx) ParentCommit() Commit { return t.dataset.pipeline.Timeline.Describe(t.e.Parent) }

// CommitID returns the ID of the commit with a number, or nothing if the history does not have it.
func (t *Tx) CommitID(number uint64) (string, error) {
	if number < t.e.View.Oldest || number > t.e.View.Head.Number {
		return "", nil
	}
	stored, err := t.e.View.Commit(number)
	return t.dataset.pipeline.Timeline.Describe(stored).ID, err
}

// Dataset returns the dataset of the transaction.
func (t *Tx) Dataset() *Dataset { return t.dataset }

// Get returns a record, or nil. The caller must not change it.
func (t *Tx) Get(key string) ([]byte, error) { return t.e.Records.Get(controlKeys + key) }

// Record is [Tx.Get] on the latest state that the reader knows.
func (r *Reader) Record(key string) ([]byte, error) { return r.view.Records.Get(controlKeys + key) }

// Put sets a record, or deletes it if the value is empty.
func (t *Tx) Put(key string, value []byte) { t.e.Put(controlKeys+key, value) }

// Scan visits the records whose keys begin with prefix, in order, until visit returns an error.
func (t *Tx) Scan(prefix string, visit func(key string, value []byte) error) error {
	return t.e.Records.Scan(controlKeys+prefix, func(record raftstore.Record) error {
		return visit(strings.TrimPrefix(record.Key, controlKeys), record.Value)
	})
}

// Snapshot returns all the data.
func (t *Tx) Snapshot() *graph.Snapshot { return t.e.Before }

// Visible returns what an actor may read, or nil if that is everything.
func (t *Tx) Visible(actor *policy.Actor) (*policy.View, error) {
	return t.e.ViewOf(actor)
}

// ObjectVersion returns the version of an object, or 0 if the data says nothing of it.
func (t *Tx) ObjectVersion(node rdf.Term) (uint64, error) {
	if id, known := t.e.Before.Lookup(node); !known || !t.e.Before.Has(graph.Quad{S: id, G: graph.UnionGraph}) {
		return 0, nil
	}
	return objectversion.Latest(t.e.Records, node)
}

// ObjectVersionAt returns an object's version as an earlier commit left it, or 0 if it has changed
// too often since to tell. It needs no history.
func (t *Tx) ObjectVersionAt(node rdf.Term, commit uint64) (uint64, error) {
	return objectversion.At(t.e.Records, node, commit)
}

// Incarnation returns how often a node has been deleted.
func (t *Tx) Incarnation(node rdf.Term) (uint32, error) {
	return objectversion.Incarnation(t.e.Records, node)
}

// SetIncarnations makes the counts those of another dataset, of which this one is becoming a copy.
// The transaction's own deletions are then not counted.
func (t *Tx) SetIncarnations(incarnations iter.Seq2[rdf.Term, uint32]) error {
	t.e.SetsIncarnations = true
	return objectversion.SetIncarnations(t.e.Tx, incarnations)
}

// KeepIncarnations has the transaction's deletions not counted, as those of a copy that only gives up some objects.
func (t *Tx) KeepIncarnations() { t.e.SetsIncarnations = true }

// Governance is an ontology version, compiled.
type Governance struct {
	Version   OntologyVersion
	Prefixes  *rdf.Prefixes
	Types     *objects.Schema
	Contracts *contracts.Set
	// Policy is nil if the package has no Rego.
	Policy *policy.Bundle
	// Mappings are those of the package's sources.
	Mappings []ontology.MappingFile
}

func governanceOf(s *schema.Schema) Governance {
	if s == nil {
		return Governance{}
	}
	return Governance{s.Version, s.Prefixes(), s.Objects(), s.Contracts, s.Policy, s.Mappings}
}

// Governance returns the installed ontology. It fails with NOT_FOUND if there is none.
func (t *Tx) Governance() (Governance, error) {
	if t.e.Schema == nil {
		return Governance{}, t.dataset.errNoOntology()
	}
	return governanceOf(t.e.Schema), nil
}

// GovernanceOf returns a version of the ontology that has been replaced.
func (t *Tx) GovernanceOf(number int) (Governance, error) {
	s, err := t.e.EarlierSchema(number)
	return governanceOf(s), err
}
