package writer

import (
	"context"
	"errors"
	"slices"
	"sync"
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

// A request asks for a job's turn.
type request struct {
	job *Job
	ctx context.Context
	// slice is how long each step may take. With zero, no step is begun that has no result yet.
	slice time.Duration
	// These say how the request is queued and batched.
	urgent, alone, usesReserve bool
	queued                     time.Time

	// stepBegan is when the running step began, as the time since queued, or zero.
	stepBegan atomic.Int64

	// The writer sets these before it closes answered, which it never does while the job runs.
	answered chan struct{}
	tx       *Tx
	err      error
}

// A round gives each request of a batch its turn. The jobs run one after another on the evaluator's goroutine, and so
// stay on one core. The writer's own goroutine watches, and can take a turn back at any moment: it leaves that
// evaluator to the job, whose transaction nobody reads, and starts another for the rest of the round.
type round struct {
	batch   *batch
	state   *workingState
	ahead   *flight
	started time.Time
	// next is the place in the batch of the request whose turn it is.
	next int
	done chan struct{}

	// mu guards running, which is nil between turns. Whoever clears it goes on with the round.
	mu      sync.Mutex
	running *turn
}

type turn struct {
	request       *request
	ctx           context.Context
	cancel        context.CancelFunc
	othersInBatch bool
}

// evaluate gives each request of a batch its turn, and adds those that are waiting while there is room.
// A request that must come again leaves the batch at once.
func (w *Writer) evaluate(b *batch, state *workingState, ahead *flight) {
	r := &round{batch: b, state: state, ahead: ahead, started: time.Now(), done: make(chan struct{})}
	w.rounds <- r
	for {
		select {
		case <-r.done:
			return
		case <-w.watchdog.C:
			if w.watchdog.Reset(timeSlice / 2); w.takeBackTurn(r) {
				go w.serveRounds()
				w.rounds <- r
			}
		}
	}
}

// serveRounds is the evaluator. It ends with the writer, or with a job whose turn has been taken back.
func (w *Writer) serveRounds() {
	for r := range w.rounds {
		for r.next < len(r.batch.requests) || w.addToBatch(r) {
			if kept := w.giveTurn(r); !kept {
				return
			}
		}
		close(r.done)
	}
}

// addToBatch reports whether it has added a waiting request to a batch whose others have had their turns.
func (w *Writer) addToBatch(r *round) bool {
	b := r.batch
	if len(b.requests) == 0 || len(b.requests) == maxBatchJobs || r.state.size >= maxBatchBytes {
		return false
	}
	if len(b.requests) < b.most && time.Since(r.started) < maxBatchTime || w.queuedBefore(r.ahead) {
		if next := w.queue.take(func(next *request) bool { return !next.alone }); next != nil {
			b.requests = append(b.requests, next)
			return true
		}
	}
	return false
}

// giveTurn evaluates the next job of a round. It reports false, once the job has ended, if the turn was taken back.
func (w *Writer) giveTurn(round *round) (kept bool) {
	r, state := round.batch.requests[round.next], round.state
	if r.tx, r.err = nil, r.ctx.Err(); r.err != nil {
		round.dropNext()
		close(r.answered)
		return true
	}
	w.stats.turns.Add(1)
	w.stats.waited.Add(int64(time.Since(r.queued)))
	t := &turn{request: r, othersInBatch: len(round.batch.requests) > 1 || round.ahead != nil}
	t.ctx, t.cancel = context.WithTimeout(r.ctx, w.limitOf(r.job))
	defer t.cancel()
	state.revise()
	tx := state.begin(t.ctx, r.job.Actor)
	tx.evaluation = &evaluation{job: r.job, request: r, pending: [...][]raftstore.Effect{state.inFlight, state.batch.Effects}}
	if r.job.memos == nil && w.claims.hasSlowJob(r.job.Actor) {
		// Otherwise each of an actor's many slow jobs would take a slice from the others.
		r.slice = 0
	}
	tx.View.Retain()
	round.replaceTurn(nil, t)
	err := w.run(r.job, tx)
	tx.View.Release()
	if !round.replaceTurn(t, nil) {
		close(r.answered)
		return false
	}
	if err != nil {
		r.err = w.explain(r.ctx, t.ctx, r.job, err)
	} else if r.tx = tx; !r.job.DryRun {
		state.add(tx)
	}
	if _, held := errors.AsType[heldError](r.err); held || errors.Is(r.err, errSlow) {
		round.dropNext()
		close(r.answered)
	} else {
		round.next++
	}
	return true
}

func (r *round) replaceTurn(old, with *turn) (replaced bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if replaced = r.running == old; replaced {
		r.running = with
	}
	return replaced
}

func (r *round) dropNext() { r.batch.requests = slices.Delete(r.batch.requests, r.next, r.next+1) }

// takeBackTurn ends the running turn if its job may not keep it, and reports whether it did.
func (w *Writer) takeBackTurn(round *round) bool {
	round.mu.Lock()
	defer round.mu.Unlock()
	t := round.running
	if t == nil {
		return false
	}
	r, allowed := t.request, t.request.slice
	if w.queue.hasUrgent() {
		allowed = min(allowed, timeSlice)
	} else if !t.othersInBatch && w.queue.len() == 0 {
		allowed *= idleSlices
	}
	switch began := time.Duration(r.stepBegan.Load()); {
	case t.ctx.Err() != nil, w.running.Err() != nil:
		r.err = w.explain(r.ctx, t.ctx, r.job, context.Canceled)
	case began > 0 && time.Since(r.queued)-began >= allowed:
		r.err = errSlow
	default:
		return false
	}
	t.cancel()
	round.dropNext()
	round.running, round.state.shared = nil, true // The job may still be reading the revision.
	return true
}
