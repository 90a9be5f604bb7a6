package dataset

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

// Apply asks for a package to become a dataset's next ontology version.
type Apply struct {
	Write
	// Package, if it is plain, replaces the shapes of the installed one and keeps the rest.
	Package *ontology.Package
	// RemovePolicy allows a version without Rego to follow one with it, and takes the Rego out of what
	// a plain package keeps. Every token in scope then reads all the data.
	RemovePolicy bool
	// AcceptExisting installs shapes that the data already violates. It does not excuse violations
	// that the migration adds.
	AcceptExisting bool
	// DryRun changes nothing, and answers with what would happen. So does that of Write.
	DryRun bool
	// Migration is a SPARQL update that runs in the same commit.
	Migration string
	// Rewrite, if set, changes the data and the records in the same commit, even if the package is the
	// installed one. It must leave the protected graphs alone, and may be run more than once.
	Rewrite func(*Tx, *graph.Txn) error
	// ForgetHistory drops all that came before the commit from the history, in the same step.
	ForgetHistory bool
	// Preview, if set, is run by a dry run on the state that a new version would leave.
	Preview func(*Tx) error

	// unrestored has the properties, by IRI, in which a revert leaves some values of the migration that it undoes.
	unrestored map[string]bool
}

// Apply installs an ontology in a dataset, which it creates if needed.
func (c *Catalog) Apply(ctx context.Context, name string, a Apply) (applied Applied, err error) {
	created, err := c.writeOrCreate(ctx, name, a.DryRun || a.Write.DryRun, func(d *Dataset) (err error) {
		applied, err = d.Apply(ctx, a)
		return err
	})
	if err != nil {
		return Applied{}, err
	}
	applied.Created = created
	return applied, nil
}

// Apply installs an ontology as one commit, unless the data would then have violations that it does
// not have now, or it would break a reservation. The installed package, given again, changes nothing and
// runs no migration.
func (d *Dataset) Apply(ctx context.Context, a Apply) (Applied, error) {
	if a.Package == nil {
		return Applied{}, fault.New(fault.InvalidArguments, "there is no ontology package to apply")
	}
	if a.Package.IsPlain() && len(a.Package.Quads()) == 0 {
		return Applied{}, fault.New(fault.InvalidArguments, "the files are empty, so they hold no ontology to apply")
	}
	a.DryRun = a.DryRun || a.Write.DryRun
	for {
		applied, err := d.tryApply(ctx, a)
		if !errors.Is(err, schema.ErrOvertaken) {
			return applied, fault.Interrupted(err)
		}
	}
}

// RollBack applies the package of an earlier version, as a new version. It ignores a.Package.
func (d *Dataset) RollBack(ctx context.Context, number int, a Apply) (_ Applied, err error) {
	if a.Package, _, err = d.Ontology(ctx, number); err != nil {
		return Applied{}, err
	}
	return d.Apply(ctx, a)
}

func (d *Dataset) tryApply(ctx context.Context, a Apply) (applied Applied, err error) {
	view, err := d.view(ctx)
	if err != nil {
		return Applied{}, err
	}
	release := sync.OnceFunc(view.Release)
	defer release()
	next, err := d.pipeline.Schemas.Prepare(view.Records, a.Package, a.RemovePolicy)
	if err != nil {
		return Applied{}, err
	}
	change, err := d.installation(a, next)
	if err != nil {
		return Applied{}, err
	}
	applied.Diff = next.Diff
	if applied.Widens, err = next.Widenings(ctx, d.tokenHolders(), d.Options().AnonymousRead); err != nil {
		return Applied{}, err
	}
	changesData := a.Migration != "" || a.Rewrite != nil
	restored := func(property string) bool { return changesData && !a.unrestored[property] }
	if err := next.CheckRollback(ctx, view.Records, restored, d.tokenHolders(), d.Options().AnonymousRead); err != nil {
		return Applied{}, err
	}
	if a.DryRun {
		return d.previewApply(writer.Begin(ctx, view, a.Actor), change, applied, a.Preview)
	}
	release() // The commit may take minutes, for which the view would keep old files.
	change.Finish = func(e *commit.Evaluation) error {
		e.ForgetsHistory = a.ForgetHistory
		applied.Version, applied.Warnings = e.Schema.Version, e.Schema.Warnings(e.Data.Snapshot())
		if !e.Outside() {
			d.pipeline.Schemas.Remember(e.Schema)
		}
		if !changesData {
			return nil
		}
		return e.RecordMigration()
	}
	result, err := d.pipeline.Commit(ctx, change)
	if err != nil {
		return Applied{}, err
	}
	applied.Result = result
	return applied, nil
}

// installation returns the change that installs a version.
func (d *Dataset) installation(a Apply, next *schema.Successor) (*commit.Change, error) {
	change := a.change()
	change.Ontology = &commit.Ontology{Successor: next, AcceptExisting: a.AcceptExisting}
	if a.Rewrite != nil {
		change.Edit = func(e *commit.Evaluation, txn *graph.Txn) error { return a.Rewrite(&Tx{d, e}, txn) }
	}
	if a.Migration == "" {
		return change, nil
	}
	migration, err := syntax.ParseUpdate(a.Migration, syntax.Options{})
	change.Ontology.Migrate = func(e *commit.Evaluation, txn *graph.Txn) error {
		return sparql.Update(e.Context, txn, migration, d.updateOptions(sparql.Options{BoundedTxn: e.Packs()}))
	}
	return change, err
}

// previewApply evaluates an installation on a reader's state, so it keeps no writer waiting.
func (d *Dataset) previewApply(tx *writer.Tx, change *commit.Change, applied Applied, preview func(*Tx) error) (Applied, error) {
	change.IgnoresReservations, change.DryRun = true, true
	e, err := d.pipeline.Evaluate(tx, change)
	applied.Report, applied.WaitsFor = e.Report(), e.Obstacles
	if refusal, ok := errors.AsType[*ViolationError](err); ok {
		applied.WouldRefuse, applied.Report = true, refusal.Report
	} else if err != nil {
		return Applied{}, err
	}
	applied.DryRun, applied.Commit = true, d.pipeline.Timeline.Describe(tx.Parent)
	applied.Version, applied.Warnings = e.Schema.Version, e.Schema.Warnings(tx.Data.Snapshot())
	summary, err := e.Summary()
	if err != nil {
		return Applied{}, err
	}
	applied.Added, applied.Removed, applied.Sample, applied.Migration = summary.Added, summary.Removed, summary.Sample, e.Migrated
	if tx.Changed {
		applied.Version.Commit = ""
	}
	if tx.Changed && !applied.WouldRefuse && preview != nil {
		_, err = e.Preview(d.controlChange("", preview))
		return applied, err
	}
	return applied, nil
}

// tokenHolders returns an actor for each token that may read the dataset.
func (d *Dataset) tokenHolders() (actors []*policy.Actor) {
	for _, token := range d.catalog.Tokens.List() {
		if token.Covers(d.Name()) && (token.Expires.IsZero() || token.Expires.After(time.Now())) {
			actors = append(actors, Identity(&token.Grant))
		}
	}
	return actors
}
