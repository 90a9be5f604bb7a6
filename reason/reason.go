// Package reason keeps the triples that follow from a dataset, by RDFS and by SHACL rules, in the
// graph named [Graph]. A [Reasoner] infers them from scratch, or maintains them through a change.
//
// The footprint of each rule is the predicates that it reads and writes (footprint.go). From these
// the rules are stratified (strata.go) and put into stages (schedule.go). Inference from scratch
// applies the stages until nothing new follows (infer.go). Maintenance deletes and rederives, stage
// by stage (maintain.go), and falls back on inference from scratch if the rules have no strata or
// the change affects most of the graph.
//
// Targets, conditions and queries are evaluated by the code that validation uses, which also finds
// the focus nodes that a changed triple can affect.
package reason

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/shapes"
)

// Graph names the graph of the triples that follow from the other graphs and are in none of them.
const Graph = "urn:ontic:inferred"

// Reasoner applies the rules of one model. It is safe for concurrent use, and worth keeping: it
// compiles the rules once, when they are first needed.
type Reasoner struct {
	infers   bool
	schedule func() *schedule
}

// New returns the reasoner of a model. The model's options say which kinds of inference are on.
func New(model *shapes.Model) *Reasoner {
	hasRules := func(s *shapes.Shape) bool { return len(s.Rules) > 0 }
	if !model.RDFS && !slices.ContainsFunc(model.Shapes, hasRules) {
		return &Reasoner{schedule: func() *schedule { return new(schedule) }}
	}
	return &Reasoner{infers: true, schedule: sync.OnceValue(func() *schedule { return newSchedule(shacl.NewProgram(model)) })}
}

// Infers reports whether the model has rules or RDFS inference.
func (r *Reasoner) Infers() bool { return r.infers }

// InferAll makes Graph right from scratch. After an error, drop the transaction.
func (r *Reasoner) InferAll(ctx context.Context, txn *graph.Txn) error {
	return r.newInference(ctx, txn).recompute()
}

// Infer brings Graph up to date in a transaction that holds a change. The graph must have
// been right before the change. After an error, drop the transaction.
func (r *Reasoner) Infer(ctx context.Context, txn *graph.Txn, before *graph.Snapshot, changed iter.Seq[graph.Quad]) error {
	return r.Trace(ctx, txn, before, changed, nil)
}

// Trace is Infer, and adds what that depends on to a trace. If it depends on everything, the
// transaction is left unfinished.
func (r *Reasoner) Trace(ctx context.Context, txn *graph.Txn, before *graph.Snapshot, changed iter.Seq[graph.Quad], trace *shacl.Trace) error {
	if !r.Infers() {
		return nil
	}
	in := r.newInference(ctx, txn)
	in.trace = trace
	triples := slices.Collect(changed)
	if before.Size() == 0 || slices.ContainsFunc(triples, in.mentionsRuleBlank) {
		return in.recompute()
	}
	if in.stratified {
		return in.maintain(before, triples)
	}
	concerned, err := in.concerns(before, triples)
	if err != nil || !concerned {
		return err
	}
	return in.recompute()
}
