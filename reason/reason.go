// Package reason keeps the triples that follow from a dataset, by RDFS, OWL 2 RL and SHACL rules, in the
// graph named [Graph]. A [Reasoner] infers them from scratch, maintains them through a change, and explains them.
//
// All three kinds compile to one form of rule, whose body is a list of goals (rule.go). RDFS and OWL are tables
// of such rules (axioms.go, lists.go). SHACL rules are translated (translate.go), or else stay opaque and are
// evaluated for each focus node (opaque.go). Rules that negate are put in strata (strata.go).
//
// A solver joins goals on IDs (solver.go). It finds the rules that a triple can take part in as triggers, which
// are specialised to the axioms when they are first needed (entry.go, trigger.go). Inference is semi-naive, in
// rounds on all cores (infer.go, worker.go), with methods of their own for transitivity and for owl:sameAs
// (closure.go, equality.go).
//
// The solver does not use the query engine's planner and operators, but shares its cursors, counts and expressions. A plan is
// made for one snapshot and pays off over batches of rows. Here the snapshot changes with each round, and the usual join is
// a few lookups from one triple, of which the first solution is often enough. Proofs also need the triples behind a
// solution, and negation must pass over later strata. A rule that needs more than such joins is opaque, and runs in the
// query engine.
//
// A prover searches backward from a triple (prover.go). Maintenance uses it to delete only what has lost every proof
// (maintain.go), and so do explanations (explain.go) and read policies (entailment.go).
package reason

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/shapes"
)

// Graph names the graph of the triples that follow from the other graphs and are in none of them.
const Graph = "urn:ontic:inferred"

// Reasoner applies the rules of one model. It is safe for concurrent use, and worth keeping: it
// compiles the rules once, when they are first needed.
type Reasoner struct {
	infers, owl bool
	program     func() *program
}

// New returns the reasoner of a model. The model's options say which kinds of inference are on.
func New(model *shapes.Model) *Reasoner { return newReasoner(model, defaultTuning()) }

func newReasoner(model *shapes.Model, choices tuning) *Reasoner {
	hasRules := func(s *shapes.Shape) bool { return len(s.Rules) > 0 }
	return &Reasoner{
		infers:  model.RDFS || model.OWL || slices.ContainsFunc(model.Shapes, hasRules),
		owl:     model.OWL,
		program: sync.OnceValue(func() *program { return newProgram(model, choices) }),
	}
}

// Infers reports whether the model has rules, RDFS or OWL on.
func (r *Reasoner) Infers() bool { return r.infers }

// HasOWL reports whether the model has OWL on.
func (r *Reasoner) HasOWL() bool { return r.owl }

// Negates reports whether some rule reads anything negatively.
func (r *Reasoner) Negates() bool { return r.infers && r.program().strata > 1 }

// MakesNames reports whether some rule calls a function such as UUID.
func (r *Reasoner) MakesNames() bool { return r.infers && r.program().makesNames }

// Closure returns a snapshot with Graph made right from scratch. It is for a command, and not for a store: what outgrows
// the memory lies in temporary files until the process ends.
func (r *Reasoner) Closure(ctx context.Context, data *graph.Snapshot) (*graph.Snapshot, error) {
	if !r.infers {
		return data, nil
	}
	// A tracked transaction is never committed, so it can keep its quads compressed.
	txn := data.Tracked(graph.NewTracker(data, memory.Available())).Begin()
	err := r.InferAll(ctx, txn)
	return txn.Snapshot(), err
}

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
	return in.update(before, changed)
}
