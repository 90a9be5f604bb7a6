// Package validation evaluates SHACL on a snapshot, in full or for a change. The data graph is the
// union of all the snapshot's graphs. Package reason adds the inferred triples to it beforehand.
//
// A [Validator] is made from a compiled shapes.Model. [Validator.Validate] checks every target and
// returns a report. [Validator.Check] takes a [Change] and returns the [Delta] of the results, at a
// cost that follows the change and not the graph.
//
// Both eval the same checks. Incremental validation only chooses the focus nodes, by walking back
// from each changed triple through an automaton of the reads that a check can make.
package validation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/validation/report"
)

// Validator checks snapshots against one model. It is safe for concurrent use, and worth keeping:
// it does once all the work that grows with the number of shapes.
type Validator struct {
	program *shacl.Program
	checked *shacl.RootSet // the shapes that have both a target and a constraint
}

// New returns the validator of a model.
func New(model *shapes.Model) *Validator {
	p := shacl.NewProgram(model)
	roots := slices.DeleteFunc(slices.Clone(p.Shapes), func(s *shacl.Shape) bool { return len(s.Targets) == 0 || len(s.Constraints) == 0 })
	return &Validator{program: p, checked: shacl.NewRootSet(p, roots, (*shacl.ReadAutomaton).AddCheck)}
}

// Validate checks every target of every shape, on all cores.
func (v *Validator) Validate(ctx context.Context, data *graph.Snapshot) (*report.Report, error) {
	return v.validate(ctx, data, &listing{most: math.MaxInt})
}

// ValidateBounded is Validate for data of any size. If the results are too many for the memory, it lists some of
// each constraint, and counts the rest as omitted.
func (v *Validator) ValidateBounded(ctx context.Context, data *graph.Snapshot) (*report.Report, error) {
	return v.validate(ctx, data, &listing{most: v.MostListed()})
}

// MostListed returns about how many results a report may list. It is all that its caller holds.
func (v *Validator) MostListed() int { return 8 * v.program.BatchSize }

// mostInDelta is fewer, since a commit also indexes them and makes a record of each.
func (v *Validator) mostInDelta() int { return 2 * v.program.BatchSize }

func (v *Validator) validate(ctx context.Context, data *graph.Snapshot, listed *listing) (*report.Report, error) {
	eval := v.program.Begin(ctx, data)
	defer eval.End()
	var results []report.Result
	focusNodes := eval.CheckEach(shacl.Everything(v.checked), func(f *shacl.Finding) {
		if listed.takes(f.Group) {
			results = append(results, f.Result)
		}
	})
	if err := eval.Err(); err != nil {
		return nil, err
	}
	return v.reportListed(results, focusNodes, listed), nil
}

func (v *Validator) reportListed(results []report.Result, focusNodes int, listed *listing) *report.Report {
	r := v.FullReport(results, focusNodes)
	if r.Omitted = listed.omissions(); len(r.Omitted) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("the results are too many for the memory: %d were kept, and the rest only counted", len(results)))
	}
	return r
}

// FullReport is Report for all the results of a data graph. It says what could not be checked, and
// its notes say if nothing was, and what the shapes say to no effect.
func (v *Validator) FullReport(results []report.Result, focusNodes int) *report.Report {
	r := v.Report(results, focusNodes)
	r.Unchecked, r.RulesNotRun = slices.Clone(v.program.Model.Unchecked), v.program.Model.RulesNotRun
	r.Consistency = v.program.Model.OWL
	r.Conforms = r.Conforms && len(r.Unchecked) == 0
	if len(v.checked.Shapes) == 0 {
		r.Notes = append(r.Notes, "nothing was checked: no active shape has both a target and a constraint")
	} else if focusNodes == 0 && !r.Consistency {
		r.Notes = append(r.Notes, "nothing was checked: no node of the data is the target of a shape")
	}
	r.Notes = append(r.Notes, v.program.Model.Warnings...)
	return r
}

// Functions returns the model's SHACL functions, for queries to call.
func (v *Validator) Functions() *sparql.Functions { return v.program.Functions }

// CountFocusNodes returns the number of nodes that Validate would check.
func (v *Validator) CountFocusNodes(ctx context.Context, data *graph.Snapshot) (int, error) {
	eval := v.program.Begin(ctx, data)
	defer eval.End()
	count := 0
	for jobs := range shacl.Everything(v.checked).Batches(eval) {
		count += shacl.CountNodes(jobs)
	}
	return count, eval.Err()
}

// Report sorts results into a report that has the model's prefixes.
func (v *Validator) Report(results []report.Result, focusNodes int) *report.Report {
	return report.New(results, focusNodes, v.program.Model.Prefixes)
}

// UnseenSubclass finds a statement "subclass rdfs:subClassOf superclass" that the shapes graph has
// and the data lacks, although the data uses the subclass. SHACL reads the hierarchy from the data
// alone (section 3.2), which is seldom what the author of such shapes expects.
func (v *Validator) UnseenSubclass(data *graph.Snapshot) (subclass, superclass rdf.Term, found bool) {
	has := func(s, p, o rdf.Term) bool {
		subject, subjectKnown := data.Lookup(s)
		predicate, predicateKnown := data.Lookup(p)
		object, objectKnown := data.Lookup(o)
		return (subjectKnown || s.IsZero()) && predicateKnown && objectKnown &&
			data.Has(graph.Quad{S: subject, P: predicate, O: object, G: graph.UnionGraph})
	}
	for class, superclasses := range v.program.Model.Superclasses {
		used := has(rdf.Term{}, vocab.RDFType, class) || has(rdf.Term{}, vocab.RDFSSubClassOf, class)
		if !used || found && class.Key() > subclass.Key() {
			continue
		}
		if i := slices.IndexFunc(superclasses, func(super rdf.Term) bool { return !has(class, vocab.RDFSSubClassOf, super) }); i >= 0 {
			subclass, superclass, found = class, superclasses[i], true
		}
	}
	return subclass, superclass, found
}

// Conforms reports whether one node conforms to one of the model's shapes, whatever its targets.
// It is an error if that shape cannot be checked in full.
func (v *Validator) Conforms(ctx context.Context, data *graph.Snapshot, shape *shapes.Shape, node graph.ID) (bool, error) {
	if len(v.program.Model.Unchecked) > 0 {
		if err := shape.CheckComplete(); err != nil {
			return false, err
		}
	}
	eval := v.program.Begin(ctx, data)
	defer eval.End()
	found := eval.Check([]shacl.Job{{Shape: v.program.Shapes[shape.Index], Nodes: []graph.ID{node}}})
	return len(found.Findings) == 0, eval.Err()
}
