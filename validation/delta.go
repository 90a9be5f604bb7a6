package validation

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation/report"
)

// Change is a step from one snapshot to another that transactions have derived from it.
type Change struct {
	Before, After *graph.Snapshot
	// Quads yields the added and the removed quads alike, in any order, as often as it is asked.
	// Yielding more than has changed costs only time.
	Quads iter.Seq[graph.Quad]
	// Refusable says that a new violation refuses the change. Once there is one, results that are too many
	// for the memory are only counted.
	Refusable bool
	// Bounded allows a partial delta, if the results before or after the change are too many for the memory.
	// AllViolations has even that list every new violation.
	Bounded, AllViolations bool
}

// Changed yields the added and the removed quads of some transactions.
func Changed(changes ...*graph.Changes) iter.Seq[graph.Quad] {
	return func(yield func(graph.Quad) bool) {
		for _, c := range changes {
			for _, quads := range [...]iter.Seq[graph.Quad]{c.Added(), c.Removed()} {
				for q := range quads {
					if !yield(q) {
						return
					}
				}
			}
		}
	}
}

// Delta is what a change does to the results of a full validation. To keep the current results by
// Key, delete Removed and put Added and Updated.
type Delta struct {
	// Added are the results that are new, and those that the change has made worse: with another
	// value too many, with more values missing, or with a new cause under sh:node or sh:and.
	Added []report.Result
	// Updated are the results that remain and are no worse, but whose words have changed.
	Updated []report.Result
	Removed []report.Result
	// Omitted counts the added results that Added lacks. See [Change.Refusable].
	Omitted []report.Omission
	// Partial says that Updated and Removed are not known either, so the current results cannot be kept by it.
	Partial bool
	// FocusNodes is the number of nodes checked after the change.
	FocusNodes int

	origins map[report.Key]shacl.Origin
}

// Violates reports whether the change adds a sh:Violation.
func (d *Delta) Violates() bool {
	return slices.ContainsFunc(d.Added, func(r report.Result) bool { return r.Level() == report.Violation })
}

// Check validates the focus nodes that a change can affect, before it and after it. Its cost
// follows the change; where that would exceed the cost of a full validation, it does one.
func (v *Validator) Check(ctx context.Context, change Change) (*Delta, error) {
	if len(v.checked.Shapes) == 0 {
		return new(Delta), nil
	}
	before, after := v.program.BeginChange(ctx, change.Before, change.After)
	defer before.End()
	defer after.End()
	var affected *shacl.Affected
	if growth := change.After.Size() - change.Before.Size(); growth > shacl.WalkBudget(after, before) {
		affected = shacl.Everything(v.checked)
	} else {
		affected = v.checked.Affected(after, before, change.Quads, nil)
		shacl.NarrowTo(affected, change.Quads, before, after)
	}
	delta, err := compare(before, after, affected, change.Refusable, v.mostIf(change.Bounded))
	if errors.Is(err, ErrTooMany) {
		return v.checkPartly(ctx, change, affected)
	}
	return delta, err
}

func (v *Validator) mostIf(bounded bool) int {
	if bounded {
		return v.mostInDelta()
	}
	return math.MaxInt
}

// CheckAll is [Validator.Validate] as the Delta from no results at all. It may fail with [ErrTooMany].
func (v *Validator) CheckAll(ctx context.Context, data *graph.Snapshot) (*Delta, error) {
	after := v.program.Begin(ctx, data)
	defer after.End()
	return compare(nil, after, shacl.Everything(v.checked), false, v.mostInDelta())
}

// affectedByOthers finds the focus nodes that other commits have affected, with the change or without.
func (v *Validator) affectedByOthers(before, after *shacl.Evaluation, quads iter.Seq[graph.Quad]) *shacl.Affected {
	subClassOf := after.ID(vocab.RDFSSubClassOf)
	for q := range quads {
		// The old hierarchy is no longer at hand to say which classes a node has left.
		if q.P == subClassOf {
			return shacl.Everything(v.checked)
		}
	}
	return v.checked.Affected(after, before, quads, nil).Join(v.checked.Affected(before, after, quads, nil))
}

// checkUntil is [shacl.Evaluation.CheckEach], but ends after the batch that leaves too much held.
func checkUntil(e *shacl.Evaluation, affected *shacl.Affected, isFull func() bool, visit func(*shacl.Finding)) (focusNodes int) {
	for jobs := range affected.Batches(e) {
		outcome := e.Check(jobs)
		for _, f := range outcome.Findings {
			visit(f)
		}
		if focusNodes += outcome.FocusNodes; isFull() {
			break
		}
	}
	return focusNodes
}

// compare checks the affected focus nodes in both snapshots. With a nil before, all results are new. It fails with
// [ErrTooMany] if it would hold more than the most.
func compare(before, after *shacl.Evaluation, affected *shacl.Affected, refusable bool, most int) (*Delta, error) {
	var was []*shacl.Finding
	gone := map[report.Key]*shacl.Finding{}
	delta, listed, refused := new(Delta), listing{most: after.BatchSize}, false
	isFull := func() bool { return !refused && len(was)+len(delta.Added) > most }
	if before != nil {
		checkUntil(before, affected, isFull, func(f *shacl.Finding) { was, gone[f.Key] = append(was, f), f })
	}
	if isFull() {
		return nil, ErrTooMany
	}
	delta.FocusNodes = checkUntil(after, affected, isFull, func(f *shacl.Finding) {
		if earlier := gone[f.Key]; earlier == nil || f.WorseThan(earlier) {
			if !refused || listed.takes(f.Group) {
				delta.add(&delta.Added, f.Result, f.Origin)
			}
			refused = refused || refusable && f.Level() == report.Violation
		} else if !sameWords(f.Result, earlier.Result) {
			delta.add(&delta.Updated, f.Result, f.Origin)
		}
		delete(gone, f.Key)
	})
	if err := cmp.Or(after.Err(), cmp.Or(before, after).Err()); err != nil {
		return nil, err
	}
	if isFull() {
		return nil, ErrTooMany
	}
	delta.Omitted = listed.omissions()
	for _, f := range was {
		if gone[f.Key] != nil {
			delta.add(&delta.Removed, f.Result, f.Origin)
		}
	}
	return delta, nil
}

func (d *Delta) add(list *[]report.Result, result report.Result, from shacl.Origin) {
	if d.origins == nil {
		d.origins = map[report.Key]shacl.Origin{}
	}
	*list, d.origins[result.Key] = append(*list, result), from
}

func sameWords(a, b report.Result) bool {
	return a.Focus == b.Focus && a.Value == b.Value && a.Shape == b.Shape && a.Path.String() == b.Path.String() &&
		a.Message == b.Message && slices.Equal(a.Messages, b.Messages) && slices.Equal(a.Annotations, b.Annotations) &&
		slices.EqualFunc(a.Causes, b.Causes, sameWords)
}
