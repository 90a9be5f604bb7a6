package commit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/dataset/reservation"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/policy"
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
	Migrate func(*Evaluation, *graph.Txn) error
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
	if err := o.Migrate(e, step); err != nil {
		return err
	}
	if changes := step.Changes(); e.change.DryRun && e.Visible == nil {
		added, removed := changes.Counts()
		e.Migrated = new(previewOf(step.Snapshot(), changes.Removed(), changes.Added(), removed, added))
	}
	if err := e.Schema.Infer(e.Context, step, before, step.Changes()); err != nil {
		return err
	}
	delta, err := e.Schema.Validator.Check(e.Context, validation.Change{
		Before: before, After: step.Snapshot(), Quads: validation.Changed(step.Changes()), Bounded: true,
	})
	if err != nil {
		return err
	}
	editsOf(step).repeat(e.Data, false)
	if delta.Violates() && e.Enforced() != nil {
		r := e.Schema.Validator.Report(delta.Added, delta.FocusNodes)
		r.Omitted = delta.Omitted
		return refuse("the ontology was refused, as its migration would add %w", r.Bounded(maxReportedResults))
	}
	return nil
}

// RecordMigration notes the properties to which a change that installs a version gives values.
func (e *Evaluation) RecordMigration() error {
	if e.Schema == e.installed {
		return nil
	}
	migrated, err := Compute(e, "migrated", nil, func() (policy.Migrated, error) { return e.findMigrated(), nil })
	if err != nil || len(migrated) == 0 {
		return err
	}
	return schema.RecordMigration(e.Tx, e.Schema.Version.Number, migrated)
}

func (e *Evaluation) findMigrated() policy.Migrated {
	after, changed := e.Data.Snapshot(), map[graph.ID]bool{}
	isProtected := protectedIn(after)
	hasMoved := func(q graph.Quad) bool {
		for earlier := range e.Before.Match(graph.Quad{S: q.S, O: q.O, G: graph.UnionGraph}) {
			if !after.Has(graph.Quad{S: q.S, P: earlier.P, O: q.O, G: graph.UnionGraph}) {
				return true
			}
		}
		return false
	}
	for _, changes := range e.Changes() {
		for q := range changes.Added() {
			if !changed[q.P] && !isProtected(q) {
				changed[q.P] = !hasMoved(q)
			}
		}
	}
	migrated := policy.Migrated{}
	for predicate, isChanged := range changed {
		migrated[after.Term(predicate).Value()] = isChanged
	}
	return migrated
}

// judgeOntology replaces the tracked results, and refuses an ontology under which the data has new
// violations. Those that the ontology has by itself, as Brick does without its imports, are not the
// data's: they are only tracked and reported.
func (e *Evaluation) judgeOntology(o *Ontology, found foundResults) error {
	strict := !o.AcceptExisting && e.Enforced() != nil
	added, err := e.trackOntology(found)
	if err != nil {
		return err
	}
	reportOn, err := e.reporter(found.Omitted()...)
	if err != nil {
		return err
	}
	reportExcept := func(excused map[report.Key]bool) *report.Report {
		return reportOn(func(yield func(*report.Result) bool) {
			for result := range found.Added {
				if added.keys[result.Key] && !excused[result.Key] && !yield(result) {
					return
				}
			}
		}, found.FocusNodes)
	}
	if strict && len(added.suspects) > 0 {
		own, err := writer.Step[map[report.Key]bool]{
			Name: "own results", Compute: func() (map[report.Key]bool, error) { return e.ownResults(o) },
		}.Run(e.Tx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(added.suspects, func(key report.Key) bool { return !own[key] }) {
			return e.wordRefusal(func() error {
				r, err := e.Schema.Explained(e.Context, e.Data.Snapshot(), reportExcept(own))
				if err != nil {
					return err
				}
				return refuse("the ontology was refused, as the data would have %w; mend the data, or accept it with --accept-existing", r)
			})
		}
	}
	e.makeReport = func() *report.Report {
		r := reportExcept(nil)
		if strict && r != nil && r.Violations() > 0 {
			r.Notes = append(r.Notes, "the ontology has these violations by itself, so they did not refuse it")
		}
		return r
	}
	return nil
}

// checkOntology validates all the data under a new ontology.
func (e *Evaluation) checkOntology() (*validation.Delta, error) {
	delta, err := e.Schema.Validator.CheckAll(e.Context, e.Data.Snapshot())
	if !errors.Is(err, validation.ErrTooMany) {
		return delta, err
	}
	// Its own violations refuse nothing, so they must not hide one that does among the omitted.
	own, err := e.ownResults(e.change.Ontology)
	if err != nil {
		return nil, err
	}
	return e.Schema.Validator.CheckNew(e.Context, e.Data.Snapshot(), e.baseline(), own)
}

func (e *Evaluation) baseline() validation.Baseline {
	if e.installed == nil {
		return validation.Baseline{}
	}
	return validation.Baseline{Validator: e.installed.Validator, Data: e.Before}
}

// addedResults are those of an ontology that did not stand before it.
type addedResults struct {
	keys map[report.Key]bool
	// suspects are the violations among them, except those that an earlier evaluation has accepted.
	suspects []report.Key
}

func (a *addedResults) suspect(result *report.Result) {
	if result.Level() == report.Violation {
		a.suspects = append(a.suspects, result.Key)
	}
}

// trackOntology replaces the tracked results, or stops the tracking if they are too many. The records tell which of them
// are new, if they were up to date and are all replaced. Otherwise the installed ontology is asked.
func (e *Evaluation) trackOntology(found foundResults) (added addedResults, _ error) {
	tracking, err := isTracking(e.Records)
	switch {
	case err != nil:
		return added, err
	case found.IsPartial():
		e.stopTracking()
	case tracking:
		added.keys = found.untracked
		err := e.track(found, added.suspect)
		return added, err
	default:
		e.Delete(untrackedKey)
		if err := e.track(found, func(*report.Result) {}); err != nil {
			return added, err
		}
	}
	input := func() string {
		amended := slices.Sorted(recordKeys(found.Amended))
		return fmt.Sprint(found.Name(), sha256.Sum256([]byte(strings.Join(amended, ""))))
	}
	return Compute(e, "new results", input, func() (addedResults, error) {
		results, err := found.NewSince(e.Context, e.baseline())
		added := addedResults{keys: map[report.Key]bool{}}
		for _, result := range results {
			added.keys[result.Key] = true
			added.suspect(result)
		}
		return added, err
	})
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
