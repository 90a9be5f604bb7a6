package validation

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
)

// A run is the work on one snapshot. Its first failure stops every checker; what they return from
// then on means nothing, so the caller must ask err before it uses any of it.
type run struct {
	*Validator
	ctx  context.Context
	data *graph.Snapshot
	main *checker // of the goroutine that began the run
	// superseded is set if the run is compared with one on a later snapshot, which has more terms.
	superseded bool
	// gaveWay is set once a walk through the snapshot has run out of budget.
	gaveWay bool
	failure atomic.Pointer[error]
	results atomic.Int64

	withShapes sync.Once
	// shapesData is the data with the shapes graph beside it, for queries that read $shapesGraph.
	shapesData    *graph.Snapshot
	shapesOptions sparql.Options

	mutex    sync.Mutex
	locals   []rdf.Term // the terms that the snapshot lacks, by local ID
	localIDs map[rdf.Term]graph.ID
}

func (v *Validator) begin(ctx context.Context, data *graph.Snapshot) *run {
	r := &run{Validator: v, ctx: ctx, data: data}
	r.fail(ctx.Err())
	r.main = r.acquire()
	return r
}

func (r *run) end() { r.checkers.Put(r.main) }

func (r *run) acquire() *checker {
	c := r.checkers.Get().(*checker)
	c.open(r)
	return c
}

// fail stops the run, unless err is nil.
func (r *run) fail(err error) {
	if err != nil {
		r.failure.CompareAndSwap(nil, new(err))
	}
}

func (r *run) err() error {
	failure := r.failure.Load()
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

// limitResults stops the run if some more results would be too many.
func (r *run) limitResults(more int) {
	limit := baseResults
	if !r.data.IsFiltered() { // else its size would take a scan
		limit += resultsPerTriple * r.data.Len()
	}
	if int(r.results.Load())+more > limit && r.failure.Load() == nil {
		r.fail(fault.New(fault.LimitExceeded, "validation gives more than %d results", limit))
	}
}

// id returns the ID of a term, a local one if the snapshot lacks it. The term may be borrowed.
func (r *run) id(term rdf.Term) graph.ID {
	if id, found := r.data.Lookup(term); found {
		return id
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	id, found := r.localIDs[term]
	if !found {
		if r.localIDs == nil {
			r.localIDs = map[rdf.Term]graph.ID{}
		}
		id, term = graph.LocalID(term.Kind(), len(r.locals)), term.Clone()
		r.localIDs[term], r.locals = id, append(r.locals, term)
	}
	return id
}

func (r *run) term(id graph.ID) rdf.Term {
	n, local := id.Local()
	if !local {
		return r.data.Term(id)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.locals[n]
}

// each calls work for the numbers below n, on several cores if parallel.
func (r *run) each(n int, parallel bool, work func(c *checker, i int)) {
	if !parallel {
		for i := 0; i < n && r.main.alive(); i++ {
			work(r.main, i)
		}
		return
	}
	var next atomic.Int64
	drain := func(c *checker) {
		for i := int(next.Add(1)) - 1; i < n && c.alive(); i = int(next.Add(1)) - 1 {
			work(c, i)
		}
	}
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(func() {
			// No caller could recover from a panic on this goroutine.
			defer func() {
				if cause := recover(); cause != nil {
					r.fail(fault.New(fault.Internal, "validation failed: %v", cause))
				}
			}()
			c := r.acquire()
			drain(c)
			r.checkers.Put(c)
		})
	}
	defer workers.Wait()
	drain(r.main)
}

// A job is some focus nodes of one shape, sorted.
type job struct {
	shape *shape
	nodes []graph.ID
}

// nodesPerChunk is enough work to be worth another core, and to make a cursor's seeks ascend.
const nodesPerChunk = 512

// gather runs jobs in chunks and joins what the chunks return.
func gather[T any](r *run, jobs []job, work func(c *checker, chunk job) []T) []T {
	chunks, nodes := make([]job, 0, len(jobs)), 0
	for _, j := range jobs {
		nodes += len(j.nodes)
		for part := range slices.Chunk(j.nodes, nodesPerChunk) {
			chunks = append(chunks, job{j.shape, part})
		}
	}
	outputs := make([][]T, len(chunks))
	r.each(len(chunks), nodes > nodesPerChunk, func(c *checker, i int) { outputs[i] = work(c, chunks[i]) })
	return slices.Concat(outputs...)
}

// An outcome is what checking some jobs found.
type outcome struct {
	findings   []*finding
	focusNodes int
}

func (r *run) check(jobs []job) outcome {
	if len(jobs) == 0 {
		return outcome{}
	}
	findings := gather(r, jobs, (*checker).checkJob)
	if r.failure.Load() != nil {
		return outcome{}
	}
	return outcome{findings: findings, focusNodes: countNodes(jobs)}
}

func countNodes(jobs []job) int {
	var nodes []graph.ID
	dropRepeatsAt := 1 << 22 // Many shapes can have the same targets.
	for _, j := range jobs {
		if len(nodes) > dropRepeatsAt {
			nodes = sortedSet(nodes)
			dropRepeatsAt = max(dropRepeatsAt, 2*len(nodes))
		}
		nodes = append(nodes, j.nodes...)
	}
	return len(sortedSet(nodes))
}
