package dataset

import (
	"context"
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/validation/report"
)

// The graphs that a dataset keeps for itself. They can be read like any other, but not written.
var (
	OntologyGraph = rdf.IRI(ontology.GraphIRI)
	InferredGraph = rdf.IRI(reason.Graph)
)

// Protected reports whether a graph is one that the dataset keeps for itself.
func Protected(name rdf.Term) bool { return name == OntologyGraph || name == InferredGraph }

// Write holds what every kind of write has.
type Write struct {
	// Actor is recorded in the history.
	Actor string
	// As, if set, confines the write, and the answer to it, to what the policy shows that actor.
	As *policy.Actor
	// IfCommit, if set, refuses the write unless it is the ID of the dataset's latest commit.
	IfCommit string
	// DryRun judges the write and answers as it would, refusals included, but commits nothing.
	DryRun bool
	// ClaimLoadMemory, if set, is told now and then the most bytes that a load, or the emptying of a
	// large graph, will hold. Its error ends the write.
	ClaimLoadMemory func(bytes int64) error
}

// Result is the answer to a write that was accepted.
type Result struct {
	// Commit is the write's own, or the latest if the write changed nothing.
	Commit  Commit `json:"commit"`
	Changed bool   `json:"changed"`
	// Created says that the write made the dataset.
	Created bool `json:"created,omitempty"`
	// Added and Removed count the quads that really came and went, inferred ones included.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// DryRun says that the counts and the report are those of a write that was not committed.
	DryRun bool `json:"dryRun,omitempty"`
	// Report holds the new results that did not refuse the write, if there are any.
	Report *report.Report `json:"report,omitempty"`
}

// Transact commits the changes that a function makes to a transaction, if they add no violation.
// Other writes wait while it runs. It may be run more than once, and must not keep txn.
func (d *Dataset) Transact(ctx context.Context, w Write, change func(context.Context, *graph.Txn) error) (Result, error) {
	return d.write(w, &job{ctx: ctx}, func(tx *transaction) error { return d.change(tx, change) })
}

// change makes a writer's changes and validates them.
func (d *Dataset) change(tx *transaction, change func(context.Context, *graph.Txn) error) error {
	if err := tx.through(change); err != nil {
		return err
	}
	if err := checkChanges(tx.txn); err != nil {
		return err
	}
	return d.validate(tx)
}

// write takes a job through the writer, under the conditions of w.
func (d *Dataset) write(w Write, j *job, run func(*transaction) error) (Result, error) {
	tx, err := d.submit(w, j, run)
	if err != nil {
		return Result{}, err
	}
	return d.resultOf(tx), nil
}

func (d *Dataset) submit(w Write, j *job, run func(*transaction) error) (*transaction, error) {
	j.actor, j.dryRun = w.Actor, w.DryRun
	j.run = func(tx *transaction) error {
		if err := d.checkCondition(w, tx.parent); err != nil {
			return err
		}
		if err := d.setAudience(tx, w.As); err != nil {
			return err
		}
		if err := run(tx); err != nil {
			return err
		}
		if err := d.checkReservations(tx); err != nil {
			return err
		}
		return tx.countSeen()
	}
	return d.writer.submit(j)
}

func (d *Dataset) resultOf(tx *transaction) Result {
	result := d.resultIfCommitted(tx)
	if tx.dryRun {
		result.DryRun, result.Changed, result.Commit = true, false, d.describe(tx.parent)
		if tx.audience != nil {
			result.Commit = result.Commit.counting(0, 0)
		}
	}
	return result
}

func (d *Dataset) resultIfCommitted(tx *transaction) Result {
	if tx.audience != nil {
		return d.resultFor(tx)
	}
	if !tx.changed {
		return Result{Commit: d.describe(tx.parent), Report: tx.report}
	}
	return Result{Commit: d.describe(tx.commit), Changed: true, Added: tx.commit.Added, Removed: tx.commit.Removed, Report: tx.report}
}

func (d *Dataset) checkCondition(w Write, head raftstore.Commit) error {
	if w.IfCommit == "" {
		return nil
	}
	if id := d.describe(head).ID; id != w.IfCommit {
		return fault.New(fault.StaleVersion, "the dataset is at commit %s, not %q", id, w.IfCommit)
	}
	return nil
}

// checkChanges refuses changes to protected graphs, and quads that RDF does not allow.
func checkChanges(txn *graph.Txn) error {
	data, changes := txn.Snapshot(), txn.Changes()
	allowed := graph.DefaultGraph
	for _, quads := range []iter.Seq[graph.Quad]{changes.Added(), changes.Removed()} {
		for q := range quads {
			if !wellFormed(q.S.Kind(), q.P.Kind(), q.O.Kind(), q.G.Kind()) {
				return errIllFormed(data.Decode(q))
			}
			if q.G != allowed && q.G != graph.DefaultGraph {
				if err := checkWritable(data.Term(q.G)); err != nil {
					return err
				}
				allowed = q.G
			}
		}
	}
	return nil
}

func wellFormed(s, p, o, g rdf.Kind) bool {
	return (s == rdf.KindIRI || s == rdf.KindBlank) && p == rdf.KindIRI && o != rdf.KindNone &&
		(g == rdf.KindNone || g == rdf.KindIRI || g == rdf.KindBlank)
}

func errIllFormed(q rdf.Quad) error {
	return fault.New(fault.InvalidArguments, "RDF does not allow the quad %v %v %v %v", q.S, q.P, q.O, q.G)
}

func checkWritable(name rdf.Term) error {
	if Protected(name) {
		return fault.New(fault.Forbidden, "the graph %v cannot be written: it follows from the installed ontology", name)
	}
	return nil
}
