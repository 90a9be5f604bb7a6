package writer

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/raftstore"
)

const (
	// timeSlice is how long a step may run in a turn while other jobs wait.
	timeSlice = 10 * time.Millisecond
	// idleSlices is how many slices it may take while none does. Leaving the turn wastes the work so far.
	idleSlices = 10
)

// errSlow ends a turn in which a step took too long, or would.
var errSlow = errors.New("the job must be evaluated outside the writer")

// A request asks for a job's turn. The job is evaluated on the goroutine that submitted it, so the
// writer can take the turn back at any moment: what the job goes on doing is done to a transaction
// that nobody reads.
type request struct {
	job *Job
	ctx context.Context
	// slice is how long each step may take. With zero, no step is begun that has no result yet.
	slice time.Duration
	// These say how the request is queued and batched.
	urgent, alone, usesReserve bool
	queued                     time.Time

	turns     chan *Tx
	evaluated chan error
	// stepBegan is when the running step began, as the time since queued, or zero.
	stepBegan atomic.Int64

	// The writer sets these before it closes answered.
	answered chan struct{}
	tx       *Tx
	err      error
}

// giveTurn has a request's job evaluated on a state, and reports whether the outcome stands. If not,
// the request says why.
func (w *Writer) giveTurn(r *request, state *workingState, othersInBatch bool) (stands bool) {
	r.tx, r.err = nil, r.ctx.Err()
	if r.err != nil {
		return false
	}
	w.stats.turns.Add(1)
	w.stats.waited.Add(int64(time.Since(r.queued)))
	ctx, cancel := context.WithTimeout(r.ctx, w.limitOf(r.job))
	defer cancel()
	state.revise()
	tx := state.begin(ctx, r.job.Actor)
	tx.evaluation = &evaluation{job: r.job, request: r, pending: [...][]raftstore.Effect{state.inFlight, state.batch.Effects}}
	if r.job.memos == nil && w.claims.hasSlowJob(r.job.Actor) {
		// Otherwise each of an actor's many slow jobs would take a slice from the others.
		r.slice = 0
	}
	tx.View.Retain()
	r.turns <- tx
	if finished := w.watch(ctx, r, othersInBatch); !finished {
		state.shared = true // The job may still be running, and reading the revision.
		return false
	}
	if r.err != nil {
		r.err = w.explain(r.ctx, ctx, r.job, r.err)
		_, held := errors.AsType[heldError](r.err)
		return !held && !errors.Is(r.err, errSlow)
	}
	r.tx = tx
	return true
}

// watch waits for the job to be evaluated, for as long as it may keep the turn.
func (w *Writer) watch(ctx context.Context, r *request, othersInBatch bool) (finished bool) {
	for {
		select {
		case r.err = <-r.evaluated:
			return true
		case <-w.watchdog.C:
			w.watchdog.Reset(timeSlice / 2)
		}
		allowed := r.slice
		if w.queue.hasUrgent() {
			allowed = min(allowed, timeSlice)
		} else if !othersInBatch && w.queue.len() == 0 {
			allowed *= idleSlices
		}
		switch began := time.Duration(r.stepBegan.Load()); {
		case ctx.Err() != nil, w.running.Err() != nil:
			r.err = w.explain(r.ctx, ctx, r.job, context.Canceled)
			return false
		case began > 0 && time.Since(r.queued)-began >= allowed:
			r.err = errSlow
			return false
		}
	}
}
