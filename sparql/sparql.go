// Package sparql evaluates SPARQL 1.2 queries on a snapshot, and updates in a transaction.
//
// Package syntax parses a text into the tree of package algebra. [Query] takes that tree and returns
// an [Answer], which is read as rows, a boolean or triples, or written in a format of package
// results. Reading it plans the query (internal/plan) and runs the plan on batches of term IDs
// (internal/exec, with package expr for expressions). [Prepare] keeps a plan for many runs, and
// [Update] applies an update. [Options] give the dataset, the limits and the ways to other endpoints.
//
// A query ends with a *fault.Error whose code is Timeout once its context's deadline has passed,
// and LimitExceeded once what it cannot spill to disk needs more than its memory budget. If the context is
// cancelled the error wraps context.Canceled.
package sparql

import (
	"context"
	"errors"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/exec"
	"github.com/onticdb/ontic/sparql/results"
)

// DefaultMemoryBudget is the memory, in bytes, that a query may use unless Options say otherwise or
// it is more than a quarter of [memory.Available].
const DefaultMemoryBudget = 1 << 30

// Options are the circumstances of a query or an update. The zero Options reach nothing outside the
// snapshot.
type Options struct {
	// DefaultGraphs and NamedGraphs are the dataset given by the SPARQL Protocol. Either replaces
	// FROM and FROM NAMED, and is an error beside USING or WITH.
	DefaultGraphs, NamedGraphs []rdf.Term
	// UnionDefaultGraph makes the default graph the union of all graphs, unless a dataset is given.
	// An update then deletes a triple for which it names no graph from all that are not protected,
	// and inserts beside what it deletes. Without this option or the next, the default graph of a
	// query is the snapshot's QueryGraph, and that of an update is the unnamed graph.
	UnionDefaultGraph bool
	// InferredGraph, unless zero, is an IRI whose graph makes the default graph with the unnamed one.
	InferredGraph rdf.Term
	// Memory bounds what the request holds. What does not fit goes to its Spill. See [DefaultMemoryBudget].
	Memory memory.Budget
	// Parallelism says when a request uses more cores than one. It changes no answer.
	Parallelism Parallelism
	// ExactCSV leaves out the apostrophe that keeps a spreadsheet from running text as a formula.
	ExactCSV bool
	// Prefixes, which may be nil, shorten the IRIs of a table or a plan. The query's own come first.
	Prefixes *rdf.Prefixes
	// Functions, unless nil, adds to the functions that can be called by IRI.
	Functions *Functions

	// Datasets, unless nil, is asked first about the endpoint of a SERVICE. It checks the caller's
	// rights, and returns nil for an endpoint that is not local.
	Datasets func(ctx context.Context, endpoint string) (*Local, error)
	// Services answers SERVICE for other endpoints. If it is nil they are forbidden.
	Services Services
	// Loader fetches documents for LOAD. If it is nil LOAD is forbidden.
	Loader Loader

	// Protected, unless nil, tells the named graphs that an update must not write. CLEAR and DROP of
	// ALL or NAMED pass over them.
	Protected func(graph rdf.Term) bool
	// Created, unless nil, tells the graphs that exist without a triple, because an earlier request created them.
	Created func(graph rdf.Term) (bool, error)
	// BoundedTxn says that an update's transaction bounds its own memory, so what is inserted does not count.
	BoundedTxn bool

	prepared bool // the query is a [Prepared] one
}

// Functions is a registry of the functions that a request can call by IRI. Its zero value has the built-in ones.
type Functions = expr.Functions

// Function is an extension function, for [Functions].
type Function = expr.Function

// Parallelism says when a request uses more cores than one.
type Parallelism = exec.Parallelism

// The choices.
const (
	WhenWorthwhile = exec.WhenWorthwhile // for work that has proved long, as far as cores are idle
	Serial         = exec.Serial
	Always         = exec.Always // also where it only costs time, for tests
)

// Local is a dataset that a SERVICE reads without HTTP.
type Local struct {
	Snapshot          *graph.Snapshot
	UnionDefaultGraph bool
	// Close, unless nil, is called when the query no longer needs the snapshot.
	Close func()
}

// Services sends queries to remote endpoints.
type Services interface {
	// Select returns the answer to the text of a SELECT query.
	Select(ctx context.Context, endpoint, query string) (*results.Document, error)
}

// Loader fetches RDF documents.
type Loader interface {
	// Load calls visit with each quad of a document. The quads may be borrowed.
	Load(ctx context.Context, iri string, visit func(rdf.Quad) error) error
}

// dataset returns the protocol's dataset if there is one, or else the request's own.
func (o *Options) dataset(own *algebra.Dataset) *algebra.Dataset {
	if len(o.DefaultGraphs)+len(o.NamedGraphs) == 0 {
		return own
	}
	return &algebra.Dataset{Default: o.DefaultGraphs, Named: o.NamedGraphs}
}

// defaultGraph returns the G of a pattern for which the request names no graph.
func (o *Options) defaultGraph(snapshot *graph.Snapshot) graph.ID {
	switch {
	case o.UnionDefaultGraph:
		return graph.UnionGraph
	case !o.InferredGraph.IsZero():
		return snapshot.DefaultWith(o.InferredGraph)
	default:
		return snapshot.QueryGraph()
	}
}

func (o *Options) budget() int64 {
	if o.Memory.Limit > 0 {
		return o.Memory.Limit
	}
	return min(DefaultMemoryBudget, memory.Available()/4)
}

// budgetIn returns Memory with its defaults.
func (o *Options) budgetIn(ctx context.Context) memory.Budget {
	budget := o.Memory.OrDefault(o.budget())
	if budget.Spill == nil {
		budget.Spill = spill.FromContext(ctx)
	}
	return budget
}

func (o *Options) newEnv(ctx context.Context, snapshot *graph.Snapshot, base string) *expr.Env {
	env := expr.NewEnv(snapshot, expr.Options{
		Base: base, Memory: o.budgetIn(ctx), RefuseBadPatterns: !o.prepared, Functions: o.Functions,
	})
	env.Watch(ctx) // compiling evaluates constants, which can be slow
	return env
}

// execOptions lets a quarter of the budget go to hash tables that only save time.
func (o *Options) execOptions(remote *endpoints) exec.Options {
	options := exec.Options{SpareBytes: o.budget() / 4, Remote: remote, Parallelism: o.Parallelism}
	if o.prepared { // Its caller runs many at once.
		options.Parallelism = Serial
	}
	return options
}

// asFault gives the errors of a context their codes.
func asFault(err error) error {
	if _, known := errors.AsType[*fault.Error](err); known {
		return err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the request ran past its time limit: %w", err)
	case errors.Is(err, context.Canceled):
		return fault.New(fault.Unavailable, "the request was stopped: %w", err)
	default:
		return err
	}
}
