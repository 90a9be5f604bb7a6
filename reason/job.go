package reason

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
)

// A job is what the solvers of one inference or one proof have in common. Its first failure stops them
// all, and what they have found then means nothing.
//
// Nothing that was read from a snapshot outlives the job, so its result follows from its reads.
type job struct {
	*program
	ctx     context.Context
	trace   *shacl.Trace // or nil
	failure atomic.Pointer[error]

	mutex    sync.Mutex
	locals   []rdf.Term // the terms that some snapshot lacked, by local ID
	localIDs map[rdf.Term]graph.ID
}

func (p *program) newJob(ctx context.Context) *job {
	j := &job{program: p, ctx: ctx, localIDs: map[rdf.Term]graph.ID{}}
	j.fail(ctx.Err())
	return j
}

// fail stops the job, unless err is nil.
func (j *job) fail(err error) {
	if err != nil {
		j.failure.CompareAndSwap(nil, new(err))
	}
}

func (j *job) failed() bool { return j.failure.Load() != nil }

func (j *job) err() error {
	failure := j.failure.Load()
	switch {
	case failure == nil:
		return nil
	case errors.Is(*failure, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "inference did not finish in time: %w", context.DeadlineExceeded)
	default:
		return *failure
	}
}

func (j *job) localID(term rdf.Term) graph.ID {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	id, known := j.localIDs[term]
	if !known {
		id, term = graph.LocalID(term.Kind(), len(j.locals)), term.Clone()
		j.localIDs[term], j.locals = id, append(j.locals, term)
	}
	return id
}

// termIn returns the term of an ID, which may be local.
func (j *job) termIn(terms *graph.Snapshot, id graph.ID) rdf.Term {
	n, local := id.Local()
	if !local {
		return terms.Term(id)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.locals[n]
}

func isLocal(id graph.ID) bool {
	_, local := id.Local()
	return local
}
