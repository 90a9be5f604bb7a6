package commit

import (
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// maxReportedResults bounds the report in the answer to a write. The rest are counted.
const maxReportedResults = 100

// violationKeys are the records of the validation results that stand, by the result's key.
const violationKeys = "violation/"

func violationKey(result report.Result) string { return violationKeys + string(result.Key[:]) }

// Tracked returns the validation results that the commits have kept up to date.
func Tracked(stored raftstore.Records) ([]report.Result, error) {
	return records.Scan[report.Result](stored, violationKeys)
}

// A ViolationError is the cause of an error with the code SHAPE_VIOLATION.
type ViolationError struct {
	// Report holds the results that the write would have added.
	Report *report.Report
	// All has those too that the report only counts.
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

// findResults returns what the change does to the validation results. For an ontology, they are all new.
func (e *Evaluation) findResults() (*validation.Delta, error) {
	if e.replacesOntology() {
		return e.Schema.Validator.CheckAll(e.Context, e.Data.Snapshot())
	}
	return e.Schema.Validator.Check(e.Context, validation.Change{Before: e.Before, After: e.Data.Snapshot(), Quads: validation.Changed(e.Changes()...)})
}

// updateResults checks again only what other commits have touched.
func (e *Evaluation) updateResults(earlier *validation.Delta, changed []rdf.Quad) (*validation.Delta, error) {
	quads := slices.Values(intern(e.Data, slices.Values(changed)))
	if e.replacesOntology() {
		return e.Schema.Validator.RecheckAll(e.Context, earlier, e.Data.Snapshot(), quads)
	}
	return e.Schema.Validator.Recheck(e.Context, earlier, validation.Change{Before: e.Before, After: e.Data.Snapshot(), Quads: quads})
}

// judge refuses a transaction that adds a violation, and otherwise tracks the results that it changes.
func (e *Evaluation) judge(delta *validation.Delta) error {
	added, focusNodes, err := e.seenResults(delta)
	if err == nil && len(added) > 0 {
		e.Report, err = e.reportOn(added, focusNodes)
	}
	switch refused := delta.Violates() && e.Enforced() != nil; {
	case err != nil:
		return err
	case refused && (e.Report == nil || e.Report.Violations() == 0):
		return fault.New(fault.ShapeViolation, "the write was refused, as it would break a constraint on data that the read policy hides from you")
	case refused:
		return refuse("the write was refused, as it would add %w", e.Report, added...)
	}
	for _, result := range delta.Removed {
		e.Delete(violationKey(result))
	}
	return e.track(slices.Concat(delta.Added, delta.Updated))
}

func (e *Evaluation) track(results []report.Result) error {
	for _, result := range results {
		if err := e.PutJSON(violationKey(result), result); err != nil {
			return err
		}
	}
	return nil
}

// seenResults returns those of the added results that the change's actor may see, worded from its view.
func (e *Evaluation) seenResults(delta *validation.Delta) (added []report.Result, focusNodes int, _ error) {
	if e.Visible == nil || len(delta.Added) == 0 {
		return delta.Added, delta.FocusNodes, nil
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
	if err != nil {
		return nil, 0, err
	}
	return schema.Confirmed(seen.Added, delta.Added), seen.FocusNodes, nil
}

// reportOn returns a report of bounded size, with the prefixes that the change's writer knows.
func (e *Evaluation) reportOn(results []report.Result, focusNodes int) (_ *report.Report, err error) {
	r := e.Schema.Validator.Report(results, focusNodes).Bounded(maxReportedResults)
	r.Prefixes, err = e.pipeline.Prefixes.Known(e.Records, e.Schema.Prefixes())
	if len(e.change.Prefixes) > 0 {
		r.Prefixes = e.change.Prefixes.After(r.Prefixes)
	}
	return r, err
}
