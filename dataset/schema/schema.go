// Package schema keeps a dataset's ontology versions, and compiles them for the commit path.
//
// Each version is a record that names a stored package. A [Schema] is such a package with its shapes,
// policy and contracts compiled. Which one is installed follows from the records alone, so a [Cache]
// is right after a change of leader and after a batch that was lost. A [Successor] is a version on
// its way in.
package schema

import (
	"context"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/reason"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

// A Schema is an ontology version, compiled. It is never changed. Its methods that say so take a nil
// Schema for a dataset without an ontology.
type Schema struct {
	Version   wire.OntologyVersion
	Model     *shapes.Model
	Validator *validation.Validator
	Contracts *contracts.Set
	// Policy is nil if the package has no Rego.
	Policy *policy.Bundle
	// Objects derives the object types when they are first needed.
	Objects    func() *objects.Schema
	ReportOnly bool
	Mappings   []ontology.MappingFile
	Contexts   rdfio.Contexts
	reasoner   *reason.Reasoner
	// idleAxioms is set only for a version that is on its way in.
	idleAxioms []string

	// These are set only for the installed version: its record, and what it keeps of earlier policies.
	record      []byte
	retirements []retirement
}

func compile(pkg *ontology.Package, compilePolicy func(*ontology.Package) (*policy.Bundle, error)) (*Schema, error) {
	model, err := pkg.Compile()
	if err != nil {
		return nil, err
	}
	s := &Schema{Model: model, Validator: validation.New(model), reasoner: reason.New(model), ReportOnly: pkg.Manifest.Mode == ontology.Report}
	s.Mappings, s.Contexts = pkg.Mappings(), pkg.Contexts()
	s.Objects = sync.OnceValue(func() *objects.Schema { return objects.NewSchema(model, pkg.Quads()) })
	if s.Policy, err = compilePolicy(pkg); err != nil {
		return nil, err
	}
	if s.Contracts, err = contracts.CompileWith(pkg, model, s.Objects); err != nil {
		return nil, err
	}
	return s, nil
}

// ViewOf returns what an actor may read. A nil schema and a nil actor restrict nothing.
func (s *Schema) ViewOf(ctx context.Context, actor *policy.Actor) (*policy.View, error) {
	if s == nil || actor == nil {
		return nil, nil
	}
	view, err := s.Policy.View(ctx, actor)
	return view, fault.Interrupted(err)
}

// Prefixes returns those of the ontology's files. A nil schema has none.
func (s *Schema) Prefixes() *rdf.Prefixes {
	if s == nil {
		return nil
	}
	return s.Model.Prefixes
}

// Infers reports whether the ontology has rules, RDFS or OWL on.
func (s *Schema) Infers() bool { return s.reasoner.Infers() }

// Adapt returns a later ontology's view for a state that this one governed.
func (s *Schema) Adapt(later *policy.View) *policy.View { return later.InferredBy(s.reasoner) }

// DependsOnStrata reports whether what the rules infer depends on how they are ordered and applied.
func (s *Schema) DependsOnStrata() bool { return s.reasoner.Negates() || s.reasoner.MakesNames() }

// Infer brings the inferred triples in txn up to date with some changes to an earlier state.
func (s *Schema) Infer(ctx context.Context, txn *graph.Txn, before *graph.Snapshot, changes ...*graph.Changes) error {
	return s.reasoner.Infer(ctx, txn, before, validation.Changed(changes...))
}

// TraceInference adds to a trace what inference from the changes in txn depends on. Drop txn afterwards.
func (s *Schema) TraceInference(ctx context.Context, txn *graph.Txn, before *graph.Snapshot, trace *shacl.Trace) error {
	return s.reasoner.Trace(ctx, txn, before, validation.Changed(txn.Changes()), trace)
}

// InferAll makes the inferred triples in txn right from scratch.
func (s *Schema) InferAll(ctx context.Context, txn *graph.Txn) error {
	return s.reasoner.InferAll(ctx, txn)
}

// Explain says why a triple holds in a snapshot, which may be filtered.
func (s *Schema) Explain(ctx context.Context, data *graph.Snapshot, triple rdf.Quad) (*report.Explanation, error) {
	return s.reasoner.Explain(ctx, data, triple)
}

// Explained adds to a report the proofs of the inferred triples that its results rest on, and returns it. The snapshot
// must show no more than the report's reader may see.
func (s *Schema) Explained(ctx context.Context, data *graph.Snapshot, r *report.Report) (*report.Report, error) {
	return r, fault.Interrupted(s.reasoner.ExplainResults(ctx, s.Validator, data, r))
}

// Try infers from the changes in a transaction that began on a state, and returns how they change the
// validation results.
func (s *Schema) Try(ctx context.Context, before *graph.Snapshot, txn *graph.Txn) (*validation.Delta, error) {
	if err := s.Infer(ctx, txn, before, txn.Changes()); err != nil {
		return nil, err
	}
	return s.Validator.Check(ctx, validation.Change{Before: before, After: txn.Snapshot(), Quads: validation.Changed(txn.Changes())})
}

// Confirmed returns the results of validating a view that also hold for all the data. They are
// worded from what the view shows, and none is an artefact of hiding.
func Confirmed(seen, actual []report.Result) []report.Result {
	keys := make(map[report.Key]bool, len(actual))
	for i := range actual {
		keys[actual[i].Key] = true
	}
	return slices.DeleteFunc(slices.Clone(seen), func(result report.Result) bool { return !keys[result.Key] })
}
