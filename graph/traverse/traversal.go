// Package traverse answers Cayley's query languages, Gizmo and its dialect of GraphQL.
//
// Gizmo is parsed, never run as JavaScript. Each move along an edge is a Cayley path on package
// cayleystore. The steps between moves are a lazy pipeline here, because Cayley's own iterators
// for them have no memory bound, and what its Limit and Skip keep depends on the plan.
package traverse

import (
	"context"
	"errors"

	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/cayleystore"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
)

// Limits on every query.
const (
	MaxQueryBytes       = 1 << 20
	DefaultMemoryBudget = 256 << 20

	maxDepth = 32   // of brackets
	maxSteps = 1000 // in a Gizmo chain with its variables written out, or a GraphQL query
)

// Options are the settings of one query.
type Options struct {
	// Prefixes are known to the query, beside rdf, rdfs, xsd, owl and sh.
	Prefixes *rdf.Prefixes
	// Base resolves relative IRIs. Without one they are errors.
	Base string
	// Memory bounds the answer and what is held to compute it.
	Memory memory.Budget
}

// entryBytes is charged for each node or tag that a step holds.
const entryBytes = 64

// A traversal is one query's execution. It keeps its first error, which ends every sequence of rows.
type traversal struct {
	ctx        context.Context
	task       *schedule.Task // of ctx
	steps      int
	snapshot   *graph.Snapshot
	store      *cayleystore.Store
	union      *cayleystore.Store // for the moves that name no label
	predicates map[quad.IRI]graph.ID
	budget     memory.Budget
	held       int64
	err        error
}

func newTraversal(ctx context.Context, snapshot *graph.Snapshot, options Options) *traversal {
	return &traversal{
		ctx: ctx, task: schedule.From(ctx), snapshot: snapshot, store: cayleystore.New(snapshot), union: cayleystore.NewUnion(snapshot),
		predicates: map[quad.IRI]graph.ID{}, budget: options.Memory.OrDefault(DefaultMemoryBudget),
	}
}

func (r *traversal) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

const stepsPerYield = 64

// ok reports whether the traversal may go on: nothing has failed, and its context has not ended.
func (r *traversal) ok() bool {
	r.steps++
	if r.steps%stepsPerYield == 0 || r.task.Due() {
		r.fail(r.task.Yield(r.ctx))
	}
	r.fail(r.ctx.Err())
	return r.err == nil
}

// charge accounts for memory, and reports whether the traversal may go on.
func (r *traversal) charge(bytes int) bool {
	r.held += int64(bytes)
	if r.held > r.budget.Limit {
		r.fail(fault.New(fault.LimitExceeded, "the traversal needs more than its memory budget of %d bytes; narrow it or limit its results", r.budget.Limit))
	} else {
		r.fail(r.budget.Report(r.held))
	}
	return r.ok()
}

// A memoryHold is the memory that one step has charged, and gives back when it ends.
type memoryHold struct {
	traversal *traversal
	bytes     int64
}

func (l *memoryHold) hold(entries int) bool {
	l.bytes += int64(entries) * entryBytes
	return l.traversal.charge(entries * entryBytes)
}

func (l *memoryHold) release() { l.traversal.held -= l.bytes }

// finish returns the answer, unless it may be incomplete.
func (r *traversal) finish(answer []byte) ([]byte, error) {
	switch {
	case r.ok():
		return answer, nil
	case errors.Is(r.err, context.DeadlineExceeded):
		return nil, fault.New(fault.Timeout, "the traversal ran out of time: %w", r.err)
	default:
		return nil, r.err
	}
}
