package commit

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset/reservation"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// An Ontology is a version to install. If it is the installed one, only the change's Edit is made.
type Ontology struct {
	*schema.Successor
	// AcceptExisting installs shapes that the data already violates.
	AcceptExisting bool
	// Migrate, if set, changes the data for the new version.
	Migrate func(context.Context, *graph.Txn) error
}

// replacesOntology reports whether all the data is to be judged anew.
func (e *Evaluation) replacesOntology() bool {
	return e.change.Ontology != nil && (e.Schema != e.installed || e.change.Edit != nil)
}

func (e *Evaluation) install(o *Ontology) (err error) {
	e.Schema, err = o.Install(e.Tx, e.installed, e.pipeline.Timeline.Describe(e.Commit))
	return err
}

// editForOntology makes the edits that come with a version.
func (e *Evaluation) editForOntology(o *Ontology) error {
	o.replaceGraph(e.Data)
	if e.change.Edit != nil {
		if err := e.change.Edit(e, e.Data); err != nil {
			return err
		}
	}
	if o.Migrate == nil {
		return nil
	}
	return e.migrate(o)
}

func (o *Ontology) replaceGraph(txn *graph.Txn) {
	ClearGraph(txn, OntologyGraph)
	for _, q := range o.Package.Quads() {
		q.G = OntologyGraph
		txn.InsertTerms(q)
	}
}

// migrate runs the migration on what the new version infers, as a step of its own, which the
// new shapes judge like any other write.
func (e *Evaluation) migrate(o *Ontology) error {
	if err := e.Schema.InferAll(e.Context, e.Data); err != nil {
		return err
	}
	before := e.Data.Snapshot()
	step := before.Begin()
	if err := o.Migrate(e.Context, step); err != nil {
		return err
	}
	delta, err := e.Schema.Try(e.Context, before, step)
	if err != nil {
		return err
	}
	editsOf(step).repeat(e.Data, false)
	if delta.Violates() && e.Enforced() != nil {
		return refuse("the ontology was refused, as its migration would add %w", e.Schema.Validator.Report(delta.Added, delta.FocusNodes).Bounded(maxReportedResults))
	}
	return nil
}

// judgeOntology replaces the tracked results, and refuses an ontology under which the data has new
// violations. Those that the ontology has by itself, as Brick does without its imports, are not the
// data's: they are only tracked and reported.
func (e *Evaluation) judgeOntology(o *Ontology, full *validation.Delta) error {
	fresh, err := e.retrack(full.Added)
	if err != nil || len(fresh) == 0 {
		return err
	}
	if e.Report, err = e.reportOn(fresh, full.FocusNodes); err != nil {
		return err
	}
	if e.Report.Violations() == 0 || o.AcceptExisting || e.Enforced() == nil {
		return nil
	}
	own, err := writer.Step[map[report.Key]bool]{
		Name: "own results", Compute: func() (map[report.Key]bool, error) { return e.ownResults(o) },
	}.Run(e.Tx)
	if err != nil {
		return err
	}
	ofData, err := e.reportOn(slices.DeleteFunc(slices.Clone(fresh), func(r report.Result) bool { return own[r.Key] }), full.FocusNodes)
	if err != nil {
		return err
	}
	if ofData.Violations() > 0 {
		return refuse("the ontology was refused, as the data would have %w; mend the data, or accept it with --accept-existing", ofData)
	}
	e.Report.Notes = append(e.Report.Notes, "the ontology has these violations by itself, so they did not refuse it")
	return nil
}

// checkObstacles refuses an ontology that would break what has been promised to an action.
func (e *Evaluation) checkObstacles() (err error) {
	e.Obstacles, err = Compute(e, "obstacles", nil, func() (reservation.Obstacles, error) {
		table, err := reservation.Open(e.Tx)
		if err != nil {
			return nil, err
		}
		return table.ObstaclesTo(reservation.Upgrade{From: e.installed, To: e.Schema, Enforced: e.Enforced() != nil, Rewrites: e.change.Edit != nil})
	})
	if err != nil || e.change.IgnoresReservations {
		return err
	}
	return e.Obstacles.Err()
}

// retrack replaces the tracked results, and returns those that were not tracked before.
func (e *Evaluation) retrack(results []report.Result) (fresh []report.Result, _ error) {
	tracked := map[string]bool{}
	err := e.Records.Scan(violationKeys, func(record raftstore.Record) error {
		tracked[record.Key] = true
		e.Delete(record.Key)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(results), func(r report.Result) bool { return tracked[violationKey(r)] }), e.track(results)
}

// ownResults returns the keys of the results that the ontology has in an empty dataset.
func (e *Evaluation) ownResults(o *Ontology) (map[report.Key]bool, error) {
	txn := graph.Empty().Begin()
	o.replaceGraph(txn)
	if err := e.Schema.InferAll(e.Context, txn); err != nil {
		return nil, err
	}
	alone, err := e.Schema.Validator.Validate(e.Context, txn.Snapshot())
	if err != nil {
		return nil, err
	}
	keys := map[report.Key]bool{}
	for _, result := range alone.Results {
		keys[result.Key] = true
	}
	return keys, nil
}
