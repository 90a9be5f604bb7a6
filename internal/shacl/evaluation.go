package shacl

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
)

// An Evaluation is the work on one snapshot. Its first failure stops every checker; what they return
// from then on means nothing, so the caller must ask Err before it uses any of it.
type Evaluation struct {
	*Program
	ctx  context.Context
	data *graph.Snapshot
	Main *Checker // of the goroutine that began the evaluation
	// superseded is set if the evaluation is compared with one on a later snapshot, which has more terms.
	superseded bool
	// OverBudget is set once a walk through the snapshot has run out of budget.
	OverBudget bool
	trace      *Trace     // or nil
	narrowing  *narrowing // or nil
	failure    atomic.Pointer[error]
	results    atomic.Int64

	withShapes sync.Once
	// shapesData is the data with the shapes graph beside it, for queries that read $shapesGraph.
	shapesData    *graph.Snapshot
	shapesOptions sparql.Options

	mutex    sync.Mutex
	locals   []rdf.Term // the terms that the snapshot lacks, by local ID
	localIDs map[rdf.Term]graph.ID
}

// Begin starts an evaluation. The caller must End it.
func (p *Program) Begin(ctx context.Context, data *graph.Snapshot) *Evaluation {
	e := &Evaluation{Program: p, ctx: ctx, data: data}
	e.fail(ctx.Err())
	e.Main = e.acquire()
	return e
}

// BeginChange starts the evaluations of a snapshot and of one that was derived from it.
func (p *Program) BeginChange(ctx context.Context, older, newer *graph.Snapshot) (before, after *Evaluation) {
	before, after = p.Begin(ctx, older), p.Begin(ctx, newer)
	before.superseded = true
	return before, after
}

// End releases the main checker.
func (e *Evaluation) End() { e.checkers.Put(e.Main) }

func (e *Evaluation) acquire() *Checker {
	c := e.checkers.Get().(*Checker)
	c.open(e)
	return c
}

// fail stops the evaluation, unless err is nil.
func (e *Evaluation) fail(err error) {
	if err != nil {
		e.failure.CompareAndSwap(nil, new(err))
	}
}

// Err returns the failure that stopped the evaluation, if any.
func (e *Evaluation) Err() error {
	failure := e.failure.Load()
	switch {
	case failure == nil:
		return nil
	case errors.Is(*failure, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "validation did not finish in time: %w", *failure)
	default:
		return *failure
	}
}

// Nested and pairwise constraints can give far more results than there are triples, so results are
// bounded, by a base plus a multiple of the graph's size.
const (
	baseResults      = 1_000_000
	resultsPerTriple = 2
)

// limitResults stops the evaluation if some more results would be too many.
func (e *Evaluation) limitResults(more int) {
	limit := baseResults
	if !e.data.IsFiltered() { // else its size would take a scan
		limit += resultsPerTriple * e.data.Size()
	}
	if int(e.results.Load())+more > limit && e.failure.Load() == nil {
		e.fail(fault.New(fault.LimitExceeded, "validation gives more than %d results", limit))
	}
}

// ID returns the ID of a term, a local one if the snapshot lacks it. The term may be borrowed.
func (e *Evaluation) ID(term rdf.Term) graph.ID {
	if id, found := e.data.Lookup(term); found {
		return id
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	id, found := e.localIDs[term]
	if !found {
		if e.localIDs == nil {
			e.localIDs = map[rdf.Term]graph.ID{}
		}
		id, term = graph.LocalID(term.Kind(), len(e.locals)), term.Clone()
		e.localIDs[term], e.locals = id, append(e.locals, term)
	}
	return id
}

// Term returns the term of an ID, which may be local.
func (e *Evaluation) Term(id graph.ID) rdf.Term {
	n, local := id.Local()
	if !local {
		return e.data.Term(id)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.locals[n]
}

// forEach calls work for the numbers below n, on several cores if parallel.
func (e *Evaluation) forEach(n int, parallel bool, work func(c *Checker, i int)) {
	if !parallel || e.trace != nil {
		for i := 0; i < n && e.Main.Alive(); i++ {
			work(e.Main, i)
		}
		return
	}
	var next atomic.Int64
	drain := func(c *Checker) {
		for i := int(next.Add(1)) - 1; i < n && c.Alive(); i = int(next.Add(1)) - 1 {
			work(c, i)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), runtime.NumCPU()) - 1 {
		workers.Go(func() {
			// No caller could recover from a panic on this goroutine.
			var err error
			defer func() {
				if err != nil {
					e.fail(err)
				}
			}()
			defer damage.Guard(&err)()
			ctx, end := schedule.Fork(e.ctx)
			defer end()
			c := e.acquire()
			c.ctx = ctx
			drain(c)
			e.checkers.Put(c)
		})
	}
	defer workers.Wait()
	defer schedule.Pause(e.ctx)
	drain(e.Main)
}

// A Job is some focus nodes of one shape, sorted.
type Job struct {
	Shape *Shape
	Nodes []graph.ID
}

// nodesPerChunk is enough work to be worth another core, and to make a cursor's seeks ascend.
const nodesPerChunk = 512

// Gather runs jobs in chunks and joins what the chunks return.
func Gather[T any](e *Evaluation, jobs []Job, work func(c *Checker, chunk Job) []T) []T {
	chunks, nodes := make([]Job, 0, len(jobs)), 0
	for _, j := range jobs {
		nodes += len(j.Nodes)
		for part := range slices.Chunk(j.Nodes, nodesPerChunk) {
			chunks = append(chunks, Job{j.Shape, part})
		}
	}
	outputs := make([][]T, len(chunks))
	e.forEach(len(chunks), nodes > nodesPerChunk, func(c *Checker, i int) { outputs[i] = work(c, chunks[i]) })
	return slices.Concat(outputs...)
}

// An Outcome is what checking some jobs found.
type Outcome struct {
	Findings   []*Finding
	FocusNodes int
}

// Check validates the focus nodes of some jobs.
func (e *Evaluation) Check(jobs []Job) Outcome {
	if len(jobs) == 0 {
		return Outcome{}
	}
	findings := Gather(e, jobs, (*Checker).checkJob)
	if e.failure.Load() != nil {
		return Outcome{}
	}
	return Outcome{Findings: findings, FocusNodes: CountNodes(jobs)}
}

// CountNodes returns the number of distinct nodes in some jobs.
func CountNodes(jobs []Job) int {
	var nodes []graph.ID
	dropRepeatsAt := 1 << 22 // Many shapes can have the same targets.
	for _, j := range jobs {
		if len(nodes) > dropRepeatsAt {
			nodes = sortedSet(nodes)
			dropRepeatsAt = max(dropRepeatsAt, 2*len(nodes))
		}
		nodes = append(nodes, j.Nodes...)
	}
	return len(sortedSet(nodes))
}
