package validation

import (
	"context"
	"errors"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/validation/report"
)

// ErrTooMany says that the results of a check would not fit in memory.
var ErrTooMany = errors.New("the validation results are too many for the memory")

// A Baseline is an earlier state, with the validator that judged it or nil. It tells which results stood there by
// validating their targets again, so it holds nothing, however many they are.
type Baseline struct {
	Validator *Validator
	Data      *graph.Snapshot
}

// findingsAt returns those of some targets, under all shapes.
func (b Baseline) findingsAt(ctx context.Context, targets []rdf.Term) (map[report.Key]*shacl.Finding, error) {
	if b.Validator == nil || len(targets) == 0 {
		return nil, nil
	}
	eval := b.Validator.program.Begin(ctx, b.Data)
	defer eval.End()
	nodes := make([]graph.ID, len(targets))
	for i, target := range targets {
		nodes[i] = eval.ID(target)
	}
	slices.Sort(nodes)
	found := map[report.Key]*shacl.Finding{}
	eval.CheckEach(shacl.EveryShapeAt(slices.Compact(nodes), b.Validator.checked, eval), func(f *shacl.Finding) { found[f.Key] = f })
	return found, eval.Err()
}

// eachAgainst validates a batch at a time. It visits each finding with the baseline's of the same key, or nil.
func (v *Validator) eachAgainst(
	ctx context.Context, b Baseline, data *graph.Snapshot, affected *shacl.Affected, visit func(f, earlier *shacl.Finding),
) (focusNodes int, _ error) {
	eval := v.program.Begin(ctx, data)
	defer eval.End()
	for jobs := range affected.Batches(eval) {
		outcome := eval.Check(jobs)
		var targets []rdf.Term
		for _, f := range outcome.Findings {
			targets = append(targets, f.Origin.Node)
		}
		earlier, err := b.findingsAt(ctx, slices.Compact(targets))
		if err != nil {
			return 0, err
		}
		for _, f := range outcome.Findings {
			visit(f, earlier[f.Key])
		}
		focusNodes += outcome.FocusNodes
	}
	return focusNodes, eval.Err()
}

// checkPartly returns the partial delta of a change.
func (v *Validator) checkPartly(ctx context.Context, change Change, affected *shacl.Affected) (_ *Delta, err error) {
	delta, listed := &Delta{Partial: true}, listing{most: v.program.BatchSize}
	delta.FocusNodes, err = v.eachAgainst(ctx, Baseline{v, change.Before}, change.After, affected, func(f, earlier *shacl.Finding) {
		isAdded := earlier == nil || f.WorseThan(earlier)
		if isAdded && (change.AllViolations && f.Level() == report.Violation || listed.takes(f.Group)) {
			delta.add(&delta.Added, f.Result, f.Origin)
		}
	})
	delta.Omitted = listed.omissions()
	return delta, err
}

// CheckNew is [Validator.CheckAll] for results of any number. Its delta is partial, and adds only those that did not
// stand in a baseline. Of them, those with the listed keys are never omitted, and take no other's place.
func (v *Validator) CheckNew(ctx context.Context, data *graph.Snapshot, b Baseline, alwaysListed map[report.Key]bool) (_ *Delta, err error) {
	delta, listed := &Delta{Partial: true}, listing{most: v.program.BatchSize}
	delta.FocusNodes, err = v.eachAgainst(ctx, b, data, shacl.Everything(v.checked), func(f, earlier *shacl.Finding) {
		if earlier == nil && (alwaysListed[f.Key] || listed.takes(f.Group)) {
			delta.add(&delta.Added, f.Result, f.Origin)
		}
	})
	delta.Omitted = listed.omissions()
	return delta, err
}

// NewSince returns those of the added results that did not stand in a baseline.
func (a *Amendable) NewSince(ctx context.Context, b Baseline) ([]*report.Result, error) {
	var targets []rdf.Term
	for result := range a.Added {
		targets = append(targets, a.entryOf(result.Key).origin.Node)
	}
	stood, err := b.findingsAt(ctx, targets)
	return slices.DeleteFunc(slices.Collect(a.Added), func(result *report.Result) bool { return stood[result.Key] != nil }), err
}

// ValidateView is [Validator.ValidateBounded] for a filtered snapshot. It gives only the results that also hold for all
// the data, so they are worded from what the view shows, and none is an artefact of hiding.
func (v *Validator) ValidateView(ctx context.Context, view *graph.Snapshot) (*report.Report, error) {
	var results []report.Result
	listed := &listing{most: v.MostListed()}
	focusNodes, err := v.eachAgainst(ctx, Baseline{v, view.Unfiltered()}, view, shacl.Everything(v.checked), func(f, actual *shacl.Finding) {
		if actual != nil && listed.takes(f.Group) {
			results = append(results, f.Result)
		}
	})
	if err != nil {
		return nil, err
	}
	return v.reportListed(results, focusNodes, listed), nil
}
