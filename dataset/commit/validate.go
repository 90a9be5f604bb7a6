package commit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// maxReportedResults bounds the report in the answer to a write. The rest are counted.
const maxReportedResults = 100

// violationKeys are the records of the validation results that stand, by the result's key.
const violationKeys = "violation/"

// untrackedKey has a record while those are out of date, since one commit had too many results for the memory.
// Only an ontology with few enough takes it away.
const untrackedKey = "untracked"

func isTracking(stored raftstore.Records) (bool, error) {
	record, err := stored.Get(untrackedKey)
	return record == nil, err
}

func (e *Evaluation) stopTracking() { e.Put(untrackedKey, []byte("true")) }

// recordKeys yields the keys of some results' records.
func recordKeys(results iter.Seq[report.Key]) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range results {
			if !yield(violationKeys + string(key[:])) {
				return
			}
		}
	}
}

// Tracked returns the validation results that the commits have kept up to date. It fails with [validation.ErrTooMany]
// if they have not, or if there are more than the most.
func Tracked(stored raftstore.Records, most int) (results []report.Result, _ error) {
	if tracking, err := isTracking(stored); !tracking || err != nil {
		return nil, cmp.Or(err, validation.ErrTooMany)
	}
	err := stored.Scan(violationKeys, func(record raftstore.Record) error {
		if len(results) == most {
			return validation.ErrTooMany
		}
		results = append(results, report.Result{})
		return records.Decode(record.Key, record.Value, &results[len(results)-1])
	})
	return results, err
}

// A ViolationError is the cause of an error with the code SHAPE_VIOLATION.
type ViolationError struct {
	// Report holds the results that the write would have added.
	Report *report.Report
	// All has those too that the report only counts, unless they are too many for the memory.
	All []report.Result
}

func (e *ViolationError) Error() string { return e.Report.Summary() }

// refuse returns the error for a report, with a message in which %w stands for its summary.
func refuse(format string, r *report.Report, all ...report.Result) error {
	details, err := json.Marshal(r)
	if err != nil {
		return err
	}
	refusal := fault.New(fault.ShapeViolation, format, &ViolationError{r, all})
	refusal.Details = details
	return refusal
}

// foundResults is what a change does to the validation results. For an ontology, they are all new.
type foundResults struct {
	*validation.Amendable
	// untracked is an ontology's. It says which of the results had no record when last looked at.
	untracked map[report.Key]bool
}

func (e *Evaluation) findResults() (found foundResults, err error) {
	var delta *validation.Delta
	if e.replacesOntology() {
		found.untracked = map[report.Key]bool{}
		delta, err = e.checkOntology()
	} else {
		delta, err = e.Schema.Validator.Check(e.Context, e.changeOf(validation.Changed(e.Changes()...)))
	}
	if err == nil {
		found.Amendable = validation.NewAmendable(delta)
	}
	return found, err
}

// changeOf bounds no change under a view, whose answer is worded from all the results.
func (e *Evaluation) changeOf(quads iter.Seq[graph.Quad]) validation.Change {
	enforced, needsAll := e.Enforced() != nil, e.change.NeedsAllViolations
	return validation.Change{
		Before: e.Before, After: e.Data.Snapshot(), Quads: quads,
		Refusable: enforced && e.Visible == nil && !needsAll, Bounded: e.Visible == nil, AllViolations: enforced && needsAll,
	}
}

// updateResults checks again only what other commits have touched.
func (e *Evaluation) updateResults(found foundResults, changed []rdf.Quad) (_ foundResults, err error) {
	quads := slices.Values(intern(e.Data, slices.Values(changed)))
	if e.replacesOntology() {
		found.Amendable, err = e.Schema.Validator.RecheckAll(e.Context, found.Amendable, e.Data.Snapshot(), quads)
	} else {
		found.Amendable, err = e.Schema.Validator.Recheck(e.Context, found.Amendable, e.changeOf(quads))
	}
	if errors.Is(err, validation.ErrTooMany) {
		return e.findResults()
	}
	return found, err
}

// Report returns the validation results that the change adds, as far as its actor may see them, or nil.
// It looks at them all, so it is not for the writer's turn.
func (e *Evaluation) Report() *report.Report {
	if e.makeReport == nil {
		return nil
	}
	return e.makeReport()
}

// judge refuses a transaction that adds a violation, and otherwise tracks the results that it changes.
func (e *Evaluation) judge(found foundResults) error {
	if found.IsEmpty() && !found.IsPartial() {
		return nil
	}
	seen, err := e.seenResults(found.Amendable)
	if err != nil {
		return err
	}
	reportOn, err := e.reporter(found.Omitted()...)
	if err != nil {
		return err
	}
	if !found.Violates() || e.Enforced() == nil {
		e.makeReport = func() *report.Report { return reportOn(seen()) }
		return e.trackChange(found)
	}
	return e.wordRefusal(func() error {
		added, focusNodes := seen()
		r := reportOn(added, focusNodes)
		if r == nil || r.Violations() == 0 {
			return fault.New(fault.ShapeViolation, "the write was refused, as it would break a constraint on data that the read policy hides from you")
		}
		if _, err := e.Schema.Explained(e.Context, e.Visible.Apply(e.Data.Snapshot()), r); err != nil {
			return err
		}
		return refuse("the write was refused, as it would add %w", r, copies(added)...)
	})
}

func copies(results iter.Seq[*report.Result]) (list []report.Result) {
	for result := range results {
		list = append(list, *result)
	}
	return list
}

// wordRefusal makes a step of that work, as a refusal may be about very many results. The step is never
// used twice: its error ends the job, unless the job loses its turn first.
func (e *Evaluation) wordRefusal(refusal func() error) error {
	return e.Check("refusal", func() string { return fmt.Sprint(newName()) }, refusal)
}

func (e *Evaluation) trackChange(found foundResults) error {
	switch tracking, err := isTracking(e.Records); {
	case !tracking || err != nil:
		return err
	case found.IsPartial():
		e.stopTracking()
		return nil
	default:
		return e.track(found, nil)
	}
}

// track brings the records of the results up to date. An ontology's replace all others, and visit is
// called with those of them that are looked at and have no record yet.
func (e *Evaluation) track(found foundResults, visit func(*report.Result)) error {
	replaces := e.replacesOntology()
	return e.Rewrite(writer.Rewrite{
		Prefix: violationKeys, Name: found.Name(), Count: found.Len(), All: replaces,
		Keys: recordKeys(found.Keys), Amended: recordKeys(found.Amended),
		Value: func(key string, old []byte) ([]byte, error) {
			result, mentioned := found.Lookup(report.Key([]byte(key[len(violationKeys):])))
			switch {
			case !mentioned && !replaces:
				return old, nil
			case result == nil:
				return nil, nil
			case replaces:
				found.untracked[result.Key] = old == nil
				if old == nil {
					visit(result)
				}
			}
			return json.Marshal(result)
		},
	})
}

// seenResults returns a function that gives those of the added results that the change's actor may see,
// worded from its view.
func (e *Evaluation) seenResults(all *validation.Amendable) (func() (added iter.Seq[*report.Result], focusNodes int), error) {
	if e.Visible == nil || !all.Adds() {
		return func() (iter.Seq[*report.Result], int) { return all.Added, all.FocusNodes }, nil
	}
	seen, err := Compute(e, "seen results", nil, func() (*validation.Delta, error) {
		d, err := e.seenChanges()
		if err != nil {
			return nil, err
		}
		return e.Schema.Validator.Check(e.Context, validation.Change{
			Before: e.Visible.Apply(e.Before), After: e.Visible.Apply(e.Data.Snapshot()), Quads: slices.Values(slices.Concat(d.Added, d.Removed)),
		})
	})
	return func() (iter.Seq[*report.Result], int) {
		confirmed := schema.Confirmed(seen.Added, all.Delta().Added)
		return func(yield func(*report.Result) bool) {
			for i := range confirmed {
				if !yield(&confirmed[i]) {
					return
				}
			}
		}, seen.FocusNodes
	}, err
}

// reporter returns a function that makes a report of bounded size, with the prefixes that the change's
// writer knows, or nil if there are no results. The function does not use the transaction.
func (e *Evaluation) reporter(omitted ...report.Omission) (func(results iter.Seq[*report.Result], focusNodes int) *report.Report, error) {
	known, err := e.pipeline.Prefixes.Known(e.Records, e.Schema.Prefixes())
	return func(results iter.Seq[*report.Result], focusNodes int) *report.Report {
		r := report.NewBounded(results, maxReportedResults, focusNodes, known, omitted...)
		if len(r.Results) == 0 {
			return nil
		}
		if len(e.change.Prefixes) > 0 {
			r.Prefixes = e.change.Prefixes.After(known)
		}
		return r
	}, err
}
