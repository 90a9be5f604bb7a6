package writer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/raftstore"
)

// bulkTimeFactor multiplies the time limit of a bulk job.
const bulkTimeFactor = 10

// A Job is a write on its way through the writer.
type Job struct {
	// Actor is recorded with the commit.
	Actor string
	// Run may be called more than once, but never twice at a time. Only the last call counts.
	Run func(*Tx) error
	// Load is what [Tx.SetLoad] adds. A Run outside the writer may replace or supplement it for the later ones.
	Load *raftstore.PreparedLoad
	// Timeout, if it is shorter than the writer's, bounds each evaluation in its place.
	Timeout time.Duration
	// Bulk marks a load or an ontology. It starts outside the writer, and has a longer time limit.
	Bulk bool
	// Urgent marks a job that stops harm, such as the kill switch. It goes before all others, and waits
	// for no claim and no checkpoint.
	Urgent bool
	// UsesReserve lets a small change be committed on a nearly full disk. Urgent implies it.
	UsesReserve bool
	// DryRun marks a job that is evaluated like any other, and then left out.
	DryRun bool

	// order tells which of two jobs was submitted first.
	order uint64
	// memos holds the results of the steps, and views and trackers the states that those refer to. They are nil
	// until the job has been outside.
	memos    map[memoKey]*memo
	views    []*raftstore.View
	trackers []*graph.Tracker
	claim    *claim
	// rewrites holds the large rewrites of records that have been accepted outside, by prefix.
	rewrites       map[string]*rewriteBase
	releaseJournal func()
	// began is the time of the first evaluation outside.
	began time.Time
}

// A job has a setback when an evaluation outside the writer takes more than half as long as the one
// before. Those that only catch up with other commits get shorter, and soon fit in a turn. Those that an
// earlier slow job has caused do not count: there are only so many, and no claim would have helped. For the
// rest, each of these numbers of setbacks makes the next attempt surer.
const (
	claimUpdatesAfter = 1 // Its claim takes in what the steps read to catch up.
	claimAllAfter     = 3 // Its claim takes in all the quads.
	longerSlicesAfter = 4 // Its time slice doubles with each further one.
)

// Submit returns a job's transaction once it is committed.
func (w *Writer) Submit(ctx context.Context, j *Job) (*Tx, error) {
	j.order = w.stats.jobs.Add(1)
	defer w.finish(j)
	tx, err := w.submit(ctx, j)
	return tx, fault.Interrupted(err)
}

func (w *Writer) submit(ctx context.Context, j *Job) (*Tx, error) {
	var last time.Duration
	var outside *Tx
	for setbacks := 0; ; {
		if !j.Bulk || j.memos != nil {
			tx, err := w.takeTurn(ctx, j, timeSlice<<max(setbacks-longerSlicesAfter, 0))
			if !errors.Is(err, errSlow) {
				return tx, err
			}
		}
		if outside != nil {
			w.stats.conflicts.Add(1)
			w.claim(j, setbacks >= claimUpdatesAfter, setbacks >= claimAllAfter)
			if err := w.awaitEarlierClaims(ctx, j, outside); err != nil {
				return nil, err
			}
		}
		excused := outside == nil || j.claim.overtaken.Swap(false)
		// What changes nothing was right at the moment of its snapshot, and needs no turn.
		tx, took, err := w.evaluateUnheld(ctx, j)
		if err != nil || j.DryRun || !tx.hasEffect() {
			return tx, err
		}
		if !excused && took > last/2 {
			setbacks++
		}
		last, outside = took, tx
	}
}

// evaluateUnheld evaluates a job outside the writer until no claim holds it, and says how long that last took.
func (w *Writer) evaluateUnheld(ctx context.Context, j *Job) (*Tx, time.Duration, error) {
	for {
		began := time.Now()
		tx, err := w.evaluateOutside(ctx, j)
		held, isHeld := errors.AsType[heldError](err)
		if !isHeld {
			return tx, time.Since(began), err
		}
		// Without a claim of its own, all that wait for one job would go on together.
		w.claim(j, false, false)
		if err := w.awaitEarlierClaims(ctx, j, held.tx); err != nil {
			return nil, 0, err
		}
	}
}

// awaitEarlierClaims returns when no claim is in the way of what a job did outside the writer. Its next
// evaluation would have to wait for them anyway, and would most likely be out of date by then.
func (w *Writer) awaitEarlierClaims(ctx context.Context, j *Job, outside *Tx) error {
	for {
		err := damage.Catch(func() error { return w.claims.check(j, outside) })
		held, isHeld := errors.AsType[heldError](err)
		if !isHeld {
			return err
		}
		if err := w.await(ctx, held); err != nil {
			return err
		}
	}
}

func (w *Writer) await(ctx context.Context, held heldError) error {
	w.stats.held.Add(1)
	schedule.Pause(ctx)
	select {
	case <-held.until:
		return nil
	case <-ctx.Done():
		return fault.New(fault.Timeout, "the write changed nothing: it was still waiting for a slower one that reads what it changes (%w)", ctx.Err())
	}
}

// takeTurn has a job evaluated in its turn and committed, unless it proves slow. While an earlier job's
// claim is in its way, it waits outside the writer.
func (w *Writer) takeTurn(ctx context.Context, j *Job, slice time.Duration) (*Tx, error) {
	schedule.Pause(ctx)
	for {
		r := &request{
			job: j, ctx: schedule.Exempt(ctx), slice: slice, queued: time.Now(),
			urgent: j.Urgent, usesReserve: j.Urgent || j.UsesReserve, alone: j.Urgent || j.UsesReserve || j.Load != nil || len(j.rewrites) > 0,
			answered: make(chan struct{}),
		}
		if err := w.follow(r); err != nil {
			return nil, err
		}
		if errors.Is(r.err, errSlow) && r.slice > 0 {
			w.claims.noteSlow(j)
		}
		held, isHeld := errors.AsType[heldError](r.err)
		if !isHeld {
			return r.tx, r.err
		}
		if err := w.await(ctx, held); err != nil {
			return nil, err
		}
	}
}

// follow queues a request, and returns when it is answered. A caller can give up while it waits, but
// not once the request has been taken.
func (w *Writer) follow(r *request) error {
	w.queue.add(r)
	cancelled, closed := r.ctx.Done(), w.running.Done()
	for {
		select {
		case <-r.answered:
			return nil
		case <-cancelled:
			if w.queue.withdraw(r) {
				return r.ctx.Err()
			}
			cancelled = nil
		case <-closed:
			if w.queue.withdraw(r) {
				return ErrClosed()
			}
			closed = nil
		}
	}
}

// evaluateOutside evaluates a job on a state that has every acknowledged write, and keeps the results
// of its steps.
func (w *Writer) evaluateOutside(ctx context.Context, j *Job) (*Tx, error) {
	w.stats.outside.Add(1)
	ev := &evaluation{job: j, claims: &w.claims}
	if j.releaseJournal == nil {
		j.releaseJournal = w.shard.KeepJournal()
	}
	view, err := w.latest(ctx, ev)
	if err != nil {
		return nil, err
	}
	if j.memos == nil {
		j.memos = map[memoKey]*memo{}
	}
	ev.tracker = graph.NewTracker(view.Graph, memory.Available())
	j.views, j.trackers = append(j.views, view), append(j.trackers, ev.tracker)
	limited, cancel := context.WithTimeout(ctx, w.limitOf(j))
	defer cancel()
	defer context.AfterFunc(w.running, cancel)()
	state := newWorkingState(view)
	state.graph = ev.track(state.graph)
	tx := state.begin(limited, j.Actor)
	tx.evaluation = ev
	if j.began.IsZero() {
		j.began = tx.Commit.Time
	}
	ev.beginReads(tx)
	if err := w.run(j, tx); err != nil {
		return nil, w.explain(ctx, limited, j, err)
	}
	return tx, nil
}

// latest returns the state for an evaluation outside the writer, and puts the job's load on it.
func (w *Writer) latest(ctx context.Context, ev *evaluation) (view *raftstore.View, err error) {
	if err := w.awaitLead(ctx); err != nil {
		return nil, err
	}
	if view, err = w.shard.Read(ctx); err != nil || ev.job.Load == nil {
		return view, err
	}
	view.Release()
	err = damage.Catch(func() (err error) {
		view, ev.loaded, err = ev.job.Load.View()
		return err
	})
	return view, err
}

func (w *Writer) run(j *Job, tx *Tx) error {
	err := damage.Catch(func() error {
		err := j.Run(tx)
		if err = cmp.Or(tx.evaluation.failure, err, tx.Context.Err()); err != nil {
			return err
		}
		if err := tx.seal(); err != nil {
			return err
		}
		if tx.Outside() {
			return w.stageRewrites(j, tx)
		}
		return w.claims.check(j, tx)
	})
	if errors.Is(err, damage.ErrPanic) {
		w.config.Logger.Error("a transaction panicked", "shard", w.shard.ID(), "error", err)
		return fault.New(fault.Internal, "the write failed on an internal error and changed nothing")
	}
	return err
}

func (w *Writer) limitOf(j *Job) time.Duration {
	limit := w.config.Timeout
	if j.Bulk {
		limit *= bulkTimeFactor
	}
	return min(limit, cmp.Or(j.Timeout, limit))
}

// explain returns the error of an evaluation, given the context of its job and its own.
func (w *Writer) explain(ofJob, own context.Context, j *Job, err error) error {
	switch {
	case w.running.Err() != nil:
		return ErrClosed()
	case own.Err() != nil && ofJob.Err() == nil:
		return fault.New(fault.Timeout, "the write was stopped after %s and changed nothing", w.limitOf(j))
	case errors.Is(err, context.Canceled) && ofJob.Err() != nil && !fault.Is(err, fault.Timeout):
		return ofJob.Err()
	default:
		return err
	}
}

// finish lets go of all that a job holds.
func (w *Writer) finish(j *Job) {
	if j.releaseJournal != nil {
		j.releaseJournal()
	}
	if j.memos == nil && j.claim == nil {
		return
	}
	for _, base := range j.rewrites {
		base.close()
	}
	w.claims.release(j)
	for _, view := range j.views {
		view.Release()
	}
	for _, tracker := range j.trackers {
		tracker.Close()
	}
}
