// Package validation evaluates SHACL on a snapshot, in full or for a change, and keeps inferred
// triples up to date. The data graph is the union of all the snapshot's graphs.
//
// There is one checker. Incremental validation only chooses the focus nodes to give it, by walking
// back from each changed triple through an automaton of the reads that a check can make.
package validation

import (
	"context"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// Validator checks snapshots against one model. It is safe for concurrent use, and worth keeping:
// it does once all the work that grows with the number of shapes.
type Validator struct {
	*program
	checked   *rootSet
	inference func() *schedule
	checkers  sync.Pool
	// leastBudget is the number of steps that a walk may take however small the graph.
	leastBudget int
}

// New returns the validator of a model.
func New(model *shapes.Model) *Validator {
	p := newProgram(model)
	v := &Validator{program: p, inference: sync.OnceValue(p.schedule), leastBudget: 4096}
	var roots []*shape
	for _, s := range p.shapes {
		if len(s.targets) > 0 && len(s.constraints) > 0 {
			roots = append(roots, s)
		}
	}
	v.checked = newRootSet(p, roots, (*automaton).addCheck)
	v.checkers.New = func() any { return newChecker(p) }
	return v
}

// Validate checks every target of every shape, on all cores.
func (v *Validator) Validate(ctx context.Context, data *graph.Snapshot) (*report.Report, error) {
	run := v.begin(ctx, data)
	defer run.end()
	found := run.check(run.allTargets(v.checked.shapes))
	if err := run.err(); err != nil {
		return nil, err
	}
	return v.FullReport(resultsOf(found.findings), found.focusNodes), nil
}

// FullReport is Report for all the results of a data graph. It says what could not be checked, and
// its notes say if nothing was, and what the shapes say to no effect.
func (v *Validator) FullReport(results []report.Result, focusNodes int) *report.Report {
	r := v.Report(results, focusNodes)
	r.Unchecked, r.RulesNotRun = slices.Clone(v.model.Unchecked), v.model.RulesNotRun
	r.Conforms = r.Conforms && len(r.Unchecked) == 0
	if len(v.checked.shapes) == 0 {
		r.Notes = append(r.Notes, "nothing was checked: no active shape has both a target and a constraint")
	} else if focusNodes == 0 {
		r.Notes = append(r.Notes, "nothing was checked: no node of the data is the target of a shape")
	}
	r.Notes = append(r.Notes, v.model.Warnings...)
	return r
}

// CountFocusNodes returns the number of nodes that Validate would check.
func (v *Validator) CountFocusNodes(ctx context.Context, data *graph.Snapshot) (int, error) {
	run := v.begin(ctx, data)
	defer run.end()
	count := countNodes(run.allTargets(v.checked.shapes))
	return count, run.err()
}

// Report sorts results into a report that has the model's prefixes.
func (v *Validator) Report(results []report.Result, focusNodes int) *report.Report {
	return report.New(results, focusNodes, v.model.Prefixes)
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
	for class, superclasses := range v.model.Superclasses {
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
