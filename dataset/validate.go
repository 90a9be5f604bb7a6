package dataset

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// maxReportedResults bounds the report in the answer to a write. The rest are counted.
const maxReportedResults = 100

// A ViolationError is the cause of an [Error] with the code SHAPE_VIOLATION.
type ViolationError struct {
	// Report holds the results that the write would have added.
	Report *report.Report
}

func (e *ViolationError) Error() string { return e.Report.Summary() }

// refuse returns the error for a report, with a message in which %w stands for its summary.
func refuse(format string, r *report.Report) error {
	details, err := json.Marshal(r)
	if err != nil {
		return err
	}
	refusal := fault.New(fault.ShapeViolation, format, &ViolationError{r})
	refusal.Details = details
	return refusal
}

// validate runs the installed rules on a transaction's changes, and checks what they can affect.
func (d *Dataset) validate(tx *transaction) error {
	s, err := d.installed(tx.records)
	if err != nil || s == nil || !hasChanges(tx.txn) {
		return err
	}
	delta, err := s.check(tx.ctx, tx.before, tx.txn)
	if err == nil && s.reasoner.Infers() {
		err = tx.checkConfined()
	}
	if err != nil {
		return err
	}
	return d.judge(tx, s, delta)
}

func hasChanges(txn *graph.Txn) bool {
	added, removed := txn.Changes().Counts()
	return added+removed > 0
}

// judge refuses a transaction that adds a violation, and otherwise tracks the results it changes.
func (d *Dataset) judge(tx *transaction, s *schema, delta *validation.Delta) error {
	if len(delta.Added) > 0 {
		var err error
		if tx.report, err = tx.reportTo(s, delta); err != nil {
			return err
		}
	}
	if tx.report != nil {
		if err := d.shorten(tx.report, tx, s); err != nil {
			return err
		}
	}
	if delta.Violates() && d.enforces(s) {
		if tx.report == nil || tx.report.Violations() == 0 {
			return errHiddenViolation()
		}
		return refuse("the write was refused, as it would add %w", tx.report)
	}
	for _, result := range delta.Removed {
		tx.deleteRecord(violationKey(result))
	}
	for _, result := range slices.Concat(delta.Added, delta.Updated) {
		if err := tx.putJSON(violationKey(result), result); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dataset) enforces(s *schema) bool { return !s.reportOnly && !d.Options().ReportOnly }

func violationKey(result report.Result) string { return violationKeys + string(result.Key[:]) }

// Violations returns what a full validation against the installed ontology would, warnings included,
// from the results that each commit has kept up to date.
func (d *Dataset) Violations(ctx context.Context) (*report.Report, error) {
	return d.As(nil).Violations(ctx)
}

func (r *Reader) violations(ctx context.Context) (*report.Report, error) {
	d, view := r.dataset, r.view
	s, err := d.installed(view.Records)
	if err != nil {
		return nil, err
	} else if s == nil {
		return nil, d.errNoOntology()
	}
	results, err := scanJSON[report.Result](view.Records, violationKeys)
	if err != nil {
		return nil, err
	}
	if r.visible != nil {
		return r.redacted(ctx, s, results)
	}
	focusNodes, err := s.validator.CountFocusNodes(ctx, view.Graph)
	if err != nil {
		return nil, interrupted(err)
	}
	return s.validator.FullReport(results, focusNodes), nil
}
