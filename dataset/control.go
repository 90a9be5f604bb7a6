package dataset

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// A Tx is a transaction on control records, which commit with the data but which no query can
// reach. It reads the state that it began on: its own changes do not show.
type Tx struct {
	dataset *Dataset
	tx      *transaction
	schema  *schema // nil without an ontology
}

// Control commits what a function does to a Tx, unless it returns an error. Other writes wait while
// it runs, so it must heed the Tx's context. It may be run more than once, and must not keep the Tx.
func (d *Dataset) Control(ctx context.Context, actor string, run func(*Tx) error) error {
	_, err := d.write(Write{Actor: actor}, &job{ctx: ctx, prompt: true}, func(tx *transaction) error {
		tx.heedsReservations = true
		return d.runTx(tx, run)
	})
	return err
}

// Inspect runs a function on a Tx that is then dropped. It holds up no writer.
func (d *Dataset) Inspect(ctx context.Context, run func(*Tx) error) error {
	view, err := d.view(ctx)
	if err != nil {
		return err
	}
	defer view.Release()
	return interrupted(d.runTx(newWorkingState(view).begin(ctx, ""), run))
}

func (d *Dataset) runTx(tx *transaction, run func(*Tx) error) error {
	s, err := d.installed(tx.records)
	if err != nil {
		return err
	}
	return run(&Tx{d, tx, s})
}

// Leads reports whether this node believes that it leads the dataset. Only a commit proves it.
func (d *Dataset) Leads() bool { return d.shard.Leads() }

// Context ends when the transaction must stop.
func (t *Tx) Context() context.Context { return t.tx.ctx }

// Time is the time of the transaction.
func (t *Tx) Time() time.Time { return t.tx.commit.Time }

// Get returns a record, or nil. The caller must not change it.
func (t *Tx) Get(key string) ([]byte, error) { return t.tx.records.Get(controlKeys + key) }

// Put sets a record, or deletes it if the value is empty.
func (t *Tx) Put(key string, value []byte) { t.tx.putRecord(controlKeys+key, value) }

// Scan visits the records whose keys begin with prefix, in order, until visit returns an error.
func (t *Tx) Scan(prefix string, visit func(key string, value []byte) error) error {
	return t.tx.records.Scan(controlKeys+prefix, func(record raftstore.Record) error {
		return visit(strings.TrimPrefix(record.Key, controlKeys), record.Value)
	})
}

// Snapshot returns all the data.
func (t *Tx) Snapshot() *graph.Snapshot { return t.tx.before }

// Visible returns what an actor may read, or nil if that is everything.
func (t *Tx) Visible(actor *policy.Actor) (*policy.View, error) {
	return t.schema.viewOf(t.tx.ctx, actor)
}

// ObjectVersion returns the version of an object, or 0 if the data says nothing of it.
func (t *Tx) ObjectVersion(node rdf.Term) (uint64, error) {
	if id, known := t.tx.before.Lookup(node); !known || !t.tx.before.Has(graph.Quad{S: id, G: graph.UnionGraph}) {
		return 0, nil
	}
	return objectVersion(t.tx.records, node)
}

// Governance is the installed ontology, compiled.
type Governance struct {
	Version   OntologyVersion
	Prefixes  *rdf.Prefixes
	Types     *objects.Schema
	Contracts *contracts.Set
	Policy    *policy.Bundle
}

// Governance fails if no ontology is installed.
func (t *Tx) Governance() (Governance, error) {
	s := t.schema
	if s == nil {
		return Governance{}, t.dataset.errNoOntology()
	}
	return Governance{s.version, s.prefixes, s.objects(), s.contracts, s.policy}, nil
}

// OntologyVersion returns the installed version of the ontology, and fails if there is none.
func (r *Reader) OntologyVersion() (OntologyVersion, error) {
	s, err := r.dataset.installed(r.view.Records)
	if s == nil {
		return OntologyVersion{}, cmp.Or(err, r.dataset.errNoOntology())
	}
	return s.version, nil
}

// Contracts returns the installed action contracts, which are nil if there is no ontology.
func (r *Reader) Contracts() (*contracts.Set, error) {
	s, err := r.dataset.installed(r.view.Records)
	if s == nil {
		return nil, err
	}
	return s.contracts, nil
}
