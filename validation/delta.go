package validation

import (
	"cmp"
	"context"
	"iter"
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
	if growth := change.After.Size() - change.Before.Size(); growth > shacl.WalkBudget(after, before) {
		return compare(before, after, shacl.Everything(v.checked))
	}
	return compare(before, after, v.checked.Affected(after, before, change.Quads, nil))
}

// CheckAll is [Validator.Validate] as the Delta from no results at all.
func (v *Validator) CheckAll(ctx context.Context, data *graph.Snapshot) (*Delta, error) {
	after := v.program.Begin(ctx, data)
	defer after.End()
	return compare(nil, after, shacl.Everything(v.checked))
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

// compare checks the affected focus nodes in both snapshots. With a nil before, all results are new.
func compare(before, after *shacl.Evaluation, affected *shacl.Affected) (*Delta, error) {
	var was shacl.Outcome
	if before != nil {
		was = before.Check(affected.Jobs(before))
	}
	is := after.Check(affected.Jobs(after))
	if err := cmp.Or(after.Err(), cmp.Or(before, after).Err()); err != nil {
		return nil, err
	}
	delta := &Delta{FocusNodes: is.FocusNodes}
	gone := make(map[report.Key]*shacl.Finding, len(was.Findings))
	for _, f := range was.Findings {
		gone[f.Key] = f
	}
	for _, f := range is.Findings {
		if earlier := gone[f.Key]; earlier == nil || f.WorseThan(earlier) {
			delta.add(&delta.Added, f.Result, f.Origin)
		} else if !sameWords(f.Result, earlier.Result) {
			delta.add(&delta.Updated, f.Result, f.Origin)
		}
		delete(gone, f.Key)
	}
	for _, f := range was.Findings {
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
