package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/validation/report"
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

	tokenHolders []namedActor
}

// Applied is the answer to an [Apply]. Its Report holds the results that the dataset did not have.
type Applied struct {
	Result
	Version OntologyVersion `json:"version"`
	// Diff compares the package with the one that was installed.
	Diff *ontology.Diff `json:"diff"`
	// Widens lists who may read more under this version than under the last.
	Widens []Widening `json:"widens,omitempty"`
	// Warnings are about the package itself, such as an import that is missing.
	Warnings []string `json:"warnings,omitempty"`
	// WouldRefuse says of a dry run that a real one would be refused.
	WouldRefuse bool `json:"wouldRefuse,omitempty"`
}

// Apply installs an ontology in a dataset, which it creates if needed.
func (c *Catalog) Apply(ctx context.Context, name string, a Apply) (applied Applied, err error) {
	a.DryRun = a.DryRun || a.Write.DryRun
	existing, err := c.getOrCreate(ctx, name, Options{}, func(d *Dataset) (keep bool, err error) {
		applied, err = d.Apply(ctx, a)
		applied.Created = !a.DryRun
		return !a.DryRun, err
	})
	if existing != nil {
		a.tokenHolders = c.readersOf(name)
		return existing.Apply(ctx, a)
	} else if err != nil {
		return Applied{}, err
	}
	return applied, nil
}

// Apply installs an ontology as one commit, unless the data would then have violations that it does
// not have now. The installed package, given again, changes nothing and runs no migration.
func (d *Dataset) Apply(ctx context.Context, a Apply) (Applied, error) {
	a.DryRun = a.DryRun || a.Write.DryRun
	for {
		applied, err := d.tryApply(ctx, a)
		if !errors.Is(err, errOvertaken) {
			return applied, err
		}
	}
}

// errOvertaken says that another version was installed while this one was being prepared.
var errOvertaken = errors.New("the installed ontology has changed")

func (d *Dataset) tryApply(ctx context.Context, a Apply) (Applied, error) {
	in, err := d.newInstallation(ctx, a)
	if err != nil {
		return Applied{}, err
	}
	if a.DryRun {
		return in.rehearse(ctx)
	}
	if in.applied.Result, err = d.write(a.Write, &job{ctx: ctx, bulk: true}, in.run); err != nil {
		return Applied{}, err
	}
	return in.applied, nil
}

// RollBack applies the package of an earlier version, as a new version. It ignores a.Package.
func (d *Dataset) RollBack(ctx context.Context, number int, a Apply) (Applied, error) {
	var err error
	if a.Package, _, err = d.Ontology(ctx, number); err != nil {
		return Applied{}, err
	}
	return d.Apply(ctx, a)
}

// RollBack is [Dataset.RollBack], which also names the holders of tokens whose access it widens.
func (c *Catalog) RollBack(ctx context.Context, name string, number int, a Apply) (Applied, error) {
	d, err := c.Get(name)
	if err != nil {
		return Applied{}, err
	}
	a.tokenHolders = c.readersOf(name)
	return d.RollBack(ctx, number, a)
}

// An installation is an Apply with all the work done that needs no data.
type installation struct {
	dataset   *Dataset
	request   Apply
	schema    *schema
	encoded   []byte
	migration *algebra.Update
	// previous is the installed version that the work was done against, and is zero if there is none.
	previous OntologyVersion
	diff     *ontology.Diff
	widens   []Widening
	applied  Applied
}

func (d *Dataset) newInstallation(ctx context.Context, a Apply) (*installation, error) {
	if a.Package == nil {
		return nil, fault.New(fault.InvalidArguments, "there is no ontology package to apply")
	}
	previous, previousPackage, err := d.installedPackage(ctx)
	if err != nil {
		return nil, err
	}
	pkg, err := a.successorOf(previousPackage)
	if err != nil {
		return nil, err
	}
	in := &installation{dataset: d, request: a}
	if in.encoded, err = pkg.MarshalBinary(); err != nil {
		return nil, err
	}
	// What is installed is what a restart will read, so a package that does not read back is refused.
	if in.request.Package, err = ontology.Unmarshal(in.encoded); err != nil {
		return nil, err
	}
	if in.schema, err = compile(in.request.Package, policy.Compile); err != nil {
		return nil, err
	}
	if err := in.schema.model.CheckComplete(); err != nil {
		return nil, err
	}
	if err := in.schema.contracts.CheckEnforceable(); err != nil {
		return nil, err
	}
	if a.Migration != "" {
		if in.migration, err = syntax.ParseUpdate(a.Migration, syntax.Options{}); err != nil {
			return nil, err
		}
	}
	in.diff = ontology.Compare(previousPackage, in.request.Package)
	in.schema.retire(previous)
	if previous == nil {
		return in, nil
	}
	in.previous = previous.version
	in.widens, err = widenings(ctx, previous.policy, in.schema.policy, a.tokenHolders, d.Options().AnonymousRead)
	return in, interrupted(err)
}

// installedPackage returns the installed ontology, compiled and as it was given, or nil for both.
func (d *Dataset) installedPackage(ctx context.Context) (*schema, *ontology.Package, error) {
	view, err := d.view(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer view.Release()
	s, err := d.installed(view.Records)
	if s == nil {
		return nil, nil, err
	}
	pkg, err := readPackage(view.Records, s.version)
	return s, pkg, err
}

// successorOf returns the whole package that is to follow the installed one, which may be nil.
func (a *Apply) successorOf(installed *ontology.Package) (*ontology.Package, error) {
	switch {
	case installed == nil:
		return a.Package.Whole(), nil
	case a.Package.IsPlain() && a.RemovePolicy:
		return installed.WithShapes(a.Package).WithoutPolicy(), nil
	case a.Package.IsPlain():
		return installed.WithShapes(a.Package), nil
	case installed.HasPolicy() && !a.Package.HasPolicy() && !a.RemovePolicy:
		return nil, fault.New(fault.Precondition("policy"), "the ontology was refused, as it has no policy and the installed one has: "+
			"every token in scope would read all the data; add the Rego files, or ask for that with --remove-policy")
	default:
		return a.Package, nil
	}
}

// rehearse runs the installation on a reader's state, so it keeps no writer waiting.
func (in *installation) rehearse(ctx context.Context) (Applied, error) {
	d := in.dataset
	view, err := d.view(ctx)
	if err != nil {
		return Applied{}, err
	}
	defer view.Release()
	if err := d.checkCondition(in.request.Write, view.Head); err != nil {
		return Applied{}, err
	}
	tx := newWorkingState(view).begin(ctx, in.request.Actor)
	err = in.run(tx)
	applied := in.applied
	if refusal, ok := errors.AsType[*ViolationError](err); ok {
		applied.WouldRefuse, tx.report = true, refusal.Report
	} else if err != nil {
		return Applied{}, interrupted(err)
	}
	applied.DryRun, applied.Commit, applied.Report = true, d.describe(view.Head), tx.report
	applied.Added, applied.Removed = tx.txn.Changes().Counts()
	if tx.changed {
		applied.Version.Commit = ""
	}
	return applied, nil
}

func (in *installation) run(tx *transaction) error {
	if err := in.addVersion(tx); err != nil || !tx.changed && in.request.Rewrite == nil {
		return err
	}
	in.replaceOntologyGraph(tx.txn)
	if rewrite := in.request.Rewrite; rewrite != nil {
		if err := rewrite(&Tx{in.dataset, tx, in.schema}, tx.txn); err != nil {
			return err
		}
	}
	if err := in.schema.reasoner.InferAll(tx.ctx, tx.txn); err != nil {
		return err
	}
	if err := in.migrate(tx); err != nil {
		return err
	}
	full, err := in.schema.validator.Validate(tx.ctx, tx.txn.Snapshot())
	if err != nil {
		return err
	}
	fresh, err := retrack(tx, full.Results)
	if err != nil {
		return err
	}
	if len(fresh) > 0 {
		if err := in.judge(tx, fresh, full.FocusNodes); err != nil {
			return err
		}
	}
	in.applied.Warnings = slices.Concat(in.schema.warnings, in.schema.retiredInUse(tx.txn.Snapshot()))
	in.remember()
	return nil
}

// judge refuses an ontology under which the data has new violations. Those that the ontology has by
// itself, as Brick does without its imports, are not the data's: they are only tracked and reported.
func (in *installation) judge(tx *transaction, fresh []report.Result, focusNodes int) error {
	tx.report = in.schema.report(fresh, focusNodes)
	if err := in.dataset.shorten(tx.report, tx, in.schema); err != nil {
		return err
	}
	if tx.report.Violations() == 0 || in.request.AcceptExisting || !in.dataset.enforces(in.schema) {
		return nil
	}
	own, err := in.ownResults(tx.ctx)
	if err != nil {
		return err
	}
	ofData := in.schema.report(slices.DeleteFunc(slices.Clone(fresh), func(r report.Result) bool { return own[r.Key] }), focusNodes)
	if ofData.Violations() > 0 {
		ofData.Prefixes = tx.report.Prefixes
		return refuse("the ontology was refused, as the data would have %w; mend the data, or accept it with --accept-existing", ofData)
	}
	tx.report.Notes = append(tx.report.Notes, "the ontology has these violations by itself, so they did not refuse it")
	return nil
}

// ownResults returns the keys of the results that the ontology has in an empty dataset.
func (in *installation) ownResults(ctx context.Context) (map[report.Key]bool, error) {
	txn := graph.Empty().Begin()
	in.replaceOntologyGraph(txn)
	if err := in.schema.reasoner.InferAll(ctx, txn); err != nil {
		return nil, err
	}
	alone, err := in.schema.validator.Validate(ctx, txn.Snapshot())
	if err != nil {
		return nil, err
	}
	keys := map[report.Key]bool{}
	for _, result := range alone.Results {
		keys[result.Key] = true
	}
	return keys, nil
}

// addVersion records the package as the next version, unless it is the installed one.
func (in *installation) addVersion(tx *transaction) error {
	pkg := in.request.Package
	var version OntologyVersion
	if _, err := getJSON(tx.records, installedKey, &version); err != nil {
		return err
	}
	if version.Commit != in.previous.Commit {
		return errOvertaken
	}
	in.applied = Applied{Version: version, Diff: in.diff, Widens: in.widens, Warnings: in.schema.warnings}
	if version.Hash == pkg.Hash() {
		return nil
	}
	commit := in.dataset.describe(tx.commit)
	version = OntologyVersion{
		Number: version.Number + 1, Name: pkg.Manifest.Name, Version: pkg.Manifest.Version, Hash: pkg.Hash(),
		Commit: commit.ID, Time: commit.Time, Actor: commit.Actor,
	}
	in.applied.Version, tx.changed = version, true
	tx.putRecord(packageKeys+version.Hash, in.encoded)
	return errors.Join(tx.putJSON(versionKey(version.Number), version), tx.putJSON(installedKey, version), tx.putJSON(retirementsKey, in.schema.retirements))
}

// remember saves the next write from compiling the package again. If this transaction is lost, the
// records will not match and the schema will not be used.
func (in *installation) remember() {
	if record, err := json.Marshal(in.applied.Version); err == nil && !in.request.DryRun {
		s := *in.schema
		s.record, s.version = record, in.applied.Version
		in.dataset.schema.Store(&s)
	}
}

func (in *installation) replaceOntologyGraph(txn *graph.Txn) {
	clearGraph(txn, OntologyGraph)
	for _, q := range in.request.Package.Quads() {
		q.G = OntologyGraph
		txn.InsertTerms(q)
	}
}

// migrate runs the migration as a step of its own, which the new shapes judge like any other write.
func (in *installation) migrate(tx *transaction) error {
	if in.migration == nil {
		return nil
	}
	before := tx.txn.Snapshot()
	step := before.Begin()
	if err := sparql.Update(tx.ctx, step, in.migration, in.dataset.updateOptions(sparql.Options{})); err != nil {
		return err
	}
	delta, err := in.schema.check(tx.ctx, before, step)
	if err != nil {
		return err
	}
	if err := tx.txn.ApplyPatch(step.AppendPatch(nil)); err != nil {
		return err
	}
	if delta.Violates() && in.dataset.enforces(in.schema) {
		return refuse("the ontology was refused, as its migration would add %w", in.schema.report(delta.Added, delta.FocusNodes))
	}
	return nil
}

// retrack replaces the tracked results, and returns those that were not tracked before.
func retrack(tx *transaction, results []report.Result) (fresh []report.Result, err error) {
	tracked := map[string]bool{}
	err = tx.records.Scan(violationKeys, func(record raftstore.Record) error {
		tracked[record.Key] = true
		tx.deleteRecord(record.Key)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		if !tracked[violationKey(result)] {
			fresh = append(fresh, result)
		}
		if err := tx.putJSON(violationKey(result), result); err != nil {
			return nil, err
		}
	}
	return fresh, nil
}
