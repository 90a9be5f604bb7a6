// Package commit is the one path that every write to a dataset takes.
//
// SPARQL updates, Graph Store writes, loads, object edits, actions and ontology changes each supply a
// [Change]. [Pipeline.Evaluate] takes it through the same steps in the same order, which this file
// shows from top to bottom. Each step keeps its own state in its own package or file.
//
// An evaluation reads one state and changes nothing but its own transaction. So it can run anywhere: in
// the writer's turn, on a snapshot outside the writer, and in a fork of the transaction that will record
// an action's outcome. All work that grows with the data or the change is in a [writer.Step], and so
// leaves the writer if it is slow. An edit is made again if what it read has changed meanwhile. The
// inference and validation of a large change only catch up with the commits that came in between.
package commit

import (
	"fmt"
	"time"

	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/dataset/objectversion"
	"github.com/onticdb/ontic/dataset/prefixes"
	"github.com/onticdb/ontic/dataset/reservation"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// A Pipeline commits changes to one dataset. It is safe for concurrent use.
type Pipeline struct {
	Shard    *raftstore.Shard
	Writer   *writer.Writer
	Timeline history.Timeline
	// Options returns the dataset's present settings.
	Options func() wire.DatasetOptions
	// Spill returns the space of a commit whose context has none.
	Spill func() *spill.Space
	// Journal, if set, is run for each accepted write to the data that is neither an action nor an ontology.
	Journal func(*Evaluation) error

	// These keep records decoded, for readers too.
	Schemas  schema.Cache
	Prefixes prefixes.Cache
}

// A Change is what a write supplies. Every field may be left out.
type Change struct {
	// Actor is recorded in the history.
	Actor string
	// As confines Edit, and the answer, to what the policy shows that actor.
	As *policy.Actor
	// IfCommit refuses the change unless it is the ID of the dataset's latest commit.
	IfCommit string
	// DryRun has Commit answer as it would, but commit nothing.
	DryRun bool
	// Urgent and Timeout are those of a [writer.Job].
	Urgent  bool
	Timeout time.Duration
	// ClaimMemory, if set, is told the most bytes that staging a large change will hold.
	ClaimMemory func(bytes int64) error
	// LoadMemory is the limit of [graph.PartBytes] for that, and Progress is told how far it has come.
	LoadMemory int64
	Progress   func(wire.LoadProgress)

	// Load is a staged load, and Ontology a new version. Either comes before Edit.
	Load     *raftstore.PreparedLoad
	Ontology *Ontology
	// Edit changes quads. It may be run more than once, and must not keep txn.
	Edit func(e *Evaluation, txn *graph.Txn) error
	// Input, if set, tells Edit from the other edits that one job tries. It is a [writer.Step]'s.
	Input func() string
	// Trusted gives Edit all the data. As then only chooses the view in which a refusal is worded.
	Trusted bool
	// Empties is set if Edit works on whole graphs and deletes no single triple. It tells which graphs
	// Edit empties or replaces.
	Empties func(name rdf.Term) bool
	// Target is an object whose version rises even if no triple of it changes.
	Target rdf.Term
	// Prefixes are those of the documents that the change loads.
	Prefixes prefixes.List
	// Holder names a reservation that is the change's own. IgnoresReservations passes over them all.
	Holder              string
	IgnoresReservations bool
	// NeedsAllViolations has a refusal hold them all, however many they are.
	NeedsAllViolations bool
	// Finish comes last, when the change has been accepted. It may write records.
	Finish func(*Evaluation) error
}

// An Evaluation is a change on its way through the steps, with what they have found so far.
type Evaluation struct {
	*writer.Tx
	// Schema is the ontology that judges the change, or nil.
	Schema *schema.Schema
	// Visible is what the change's actor may see, or nil if that is everything.
	Visible *policy.View
	// Rivals are the reservations that may share a focus node with the change.
	Rivals reservation.Set
	// Obstacles are the reservations that an ontology would break.
	Obstacles reservation.Obstacles
	// Affected holds the objects whose versions rise.
	Affected objectversion.Affected

	// Migrated is what an ontology's migration has done, in a dry run by an actor who sees all.
	Migrated *wire.Preview

	// Objects is where Edit may keep what its edits of objects came to, for Finish.
	Objects []objects.Edited
	// Deleted is where Edit notes the objects that it deletes, even if it makes them again.
	Deleted []graph.ID
	// SetsIncarnations is where Edit says that it sets them all, so that no deletion is counted.
	SetsIncarnations bool

	pipeline *Pipeline
	change   *Change
	// installed is the ontology before the change.
	installed *schema.Schema
	// These are the results of makeChange and infer, or nil.
	made     *madeChange
	inferred *inference
	// makeReport is nil if the change adds no validation result.
	makeReport func() *report.Report
}

// Evaluate takes a change through the steps. It returns how far it came even if a step refuses it.
func (p *Pipeline) Evaluate(tx *writer.Tx, change *Change) (*Evaluation, error) {
	e := &Evaluation{Tx: tx, pipeline: p, change: change}
	for _, step := range [...]func(*Evaluation) error{
		(*Evaluation).checkCondition,
		(*Evaluation).findView,
		(*Evaluation).makeChange,
		(*Evaluation).infer,
		(*Evaluation).validate,
		(*Evaluation).checkReservations,
		(*Evaluation).raiseVersions,
		(*Evaluation).finish,
	} {
		if err := step(e); err != nil {
			return e, err
		}
	}
	return e, nil
}

// checkCondition refuses a change that was made for another state.
func (e *Evaluation) checkCondition() error {
	if e.change.IfCommit == "" {
		return nil
	}
	if id := e.pipeline.Timeline.Describe(e.Parent).ID; id != e.change.IfCommit {
		return fault.New(fault.StaleVersion, "the dataset is at commit %s, not %q", id, e.change.IfCommit)
	}
	return nil
}

// findView finds the installed ontology, and what its policy lets the actor see.
func (e *Evaluation) findView() (err error) {
	if e.installed, err = e.pipeline.Schemas.Installed(e.Records); err != nil {
		return err
	}
	e.Schema = e.installed
	view, err := e.ViewOf(e.change.As)
	e.Visible = view.On(e.Before)
	return err
}

// ViewOf returns what an actor may read, or nil if that is everything. The first time, that takes Rego.
func (e *Evaluation) ViewOf(actor *policy.Actor) (*policy.View, error) {
	if e.Schema == nil || e.Schema.Policy == nil || actor == nil || actor.HasRole(policy.RoleAdmin) {
		return nil, nil
	}
	return writer.Step[*policy.View]{
		Name:    "view",
		Input:   func() string { return fmt.Sprintf("%s %q", e.ontologyInput(), *actor) },
		Compute: func() (*policy.View, error) { return e.Schema.ViewOf(e.Context, actor) },
	}.Run(e.Tx)
}

// makeChange puts the change in the transaction.
func (e *Evaluation) makeChange() (err error) {
	switch {
	case e.change.Ontology != nil:
		err = e.install(e.change.Ontology)
	case e.change.Load != nil:
		err = e.addLoad()
	}
	if err != nil || e.change.Edit == nil && !e.replacesOntology() {
		return err
	}
	e.made, err = writer.Step[*madeChange]{Name: "edit", Input: e.editInput, Compute: e.makeEdit, Restore: e.repeatEdit}.Run(e.Tx)
	return err
}

// infer brings the inferred triples up to date.
func (e *Evaluation) infer() (err error) {
	if !e.needsInference() {
		return nil
	}
	e.inferred, err = writer.Step[*inference]{
		Name: "infer", Input: e.inferenceInput, Compute: e.inferAnew, Restore: e.repeatInference, Update: e.updateInference,
	}.Run(e.Tx)
	if err != nil || e.made == nil || e.made.confinement == nil {
		return err
	}
	return e.Check("confine", nil, func() error { return e.checkWrite(e.made.confinement.insertedIn(e.Data)) })
}

// validate refuses a change that adds a violation, and otherwise tracks the results that it changes.
// It checks only what the change can affect, which for an ontology is everything.
func (e *Evaluation) validate() error {
	if !e.replacesOntology() && !e.changesJudgedData() {
		return nil
	}
	found, err := followChange(e, "validate", e.findResults, e.updateResults)
	switch {
	case err != nil:
		return err
	case e.replacesOntology():
		return e.judgeOntology(e.change.Ontology, found)
	default:
		return e.judge(found)
	}
}

// checkReservations refuses a change that would break what has been promised to an action.
func (e *Evaluation) checkReservations() error {
	changes := e.Load != nil || e.Edited()
	if e.Schema != e.installed {
		return e.checkObstacles()
	} else if !changes || e.change.IgnoresReservations && e.change.Holder == "" {
		return nil
	}
	table, err := reservation.Open(e.Tx)
	if err != nil || table.IsEmpty() {
		return err
	}
	e.Rivals, err = writer.Step[reservation.Set]{Name: "reservations", Input: e.reservationInput, Compute: e.findRivals}.Run(e.Tx)
	return err
}

// raiseVersions counts the change for each object that it changes or deletes. Until there is an
// ontology there are no objects.
func (e *Evaluation) raiseVersions() (err error) {
	if e.installed == nil {
		return nil
	}
	if e.Load != nil || e.Edited() {
		find := func() (objectversion.Affected, error) { return objectversion.Find(e.Tx), nil }
		update := func(a objectversion.Affected, since []rdf.Quad) (objectversion.Affected, error) {
			return a.Update(e.Tx, since), nil
		}
		if e.Affected, err = followChange(e, "versions", find, update); err != nil {
			return err
		}
	}
	e.Affected = e.Affected.With(e.change.Target, e.deletedTerms())
	raised, err := e.Affected.Raise(e.Tx)
	if err != nil || !raised || e.SetsIncarnations {
		return err
	}
	return e.Affected.CountDeletions(e.Tx)
}

// finish writes the records that come with the change.
func (e *Evaluation) finish() error {
	if journal := e.pipeline.Journal; journal != nil && !e.change.Trusted && e.change.Ontology == nil && (e.Load != nil || e.Edited()) {
		if err := journal(e); err != nil {
			return err
		}
	}
	if err := e.change.Prefixes.Keep(e.Tx); err != nil || e.change.Finish == nil {
		return err
	}
	return e.change.Finish(e)
}

// findRivals opens the table anew, so that what that reads is part of the step.
func (e *Evaluation) findRivals() (reservation.Set, error) {
	table, err := reservation.Open(e.Tx)
	switch {
	case err != nil:
		return nil, err
	case e.change.IgnoresReservations:
		return nil, table.Keep(e.Schema, e.change.Holder)
	default:
		return table.Check(e.Schema, e.Enforced() != nil, e.change.Holder)
	}
}

func (e *Evaluation) changesJudgedData() bool {
	return e.Schema != nil && (e.Load != nil || e.Edited())
}

// Enforced returns the schema if its violations refuse a change, and otherwise nil.
func (e *Evaluation) Enforced() *schema.Schema {
	if e.Schema == nil || e.Schema.ReportOnly || e.pipeline.Options().ReportOnly {
		return nil
	}
	return e.Schema
}
