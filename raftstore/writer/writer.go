// Package writer puts the writes to one shard in order, and commits them in batches.
//
// A [Writer] gives the jobs that are waiting a turn each, the actors in rotation. In its turn a job is
// evaluated in a [Tx] on the state that the last one left. The writer proposes their effects as one Raft
// entry, and answers them all when that is applied. If another entry came first, as after a change of
// leader, it evaluates the batch again. Meanwhile it starts on the next batch (flight.go). It knows nothing of what a job does.
//
// A turn is always short. A job marks the work that may be slow as a [Step], and loses its turn if a
// step outlasts a time slice. It is then evaluated outside the writer, on a snapshot, and each step's
// result is kept with what the step read. In the job's next turn a step whose reads still hold gives
// that result at once. So every commit is evaluated, in effect, on the state just before it, and the
// results are serialisable. If the reads no longer hold, the job goes outside again, this time with a
// claim on them: later jobs that would change them wait, so a slow job is not starved.
//
// A job that changes very many records gives them as a [Rewrite]. They are worked out and replicated
// outside the writer, and its turn only corrects the few that others have changed since.
//
// submit.go follows a job through all that. This file is the writer's own loop.
package writer

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

// A batch stops taking transactions at any of these, so that its first does not wait for long.
const (
	maxBatchJobs  = 512
	maxBatchBytes = 1 << 20
	maxBatchTime  = 5 * time.Millisecond
)

// maxReserveBytes is the largest change that may use the disk's reserve. It has room for a new policy, which
// is stored with its whole package.
const maxReserveBytes = 16 << 20

// maxEvaluations bounds how often a batch is evaluated again because another came first.
const maxEvaluations = 64

// Config holds the settings of a writer.
type Config struct {
	Logger *slog.Logger
	// Timeout is how long one evaluation of a job may take.
	Timeout time.Duration
	// Retention returns the present bounds of the shard's history.
	Retention func() wire.HistoryRetention
	// Catalog marks the writer of the catalog's shard. That is written from any member: its writes are
	// few, Raft forwards them, and the check of the parent puts them in order. It is also written on a
	// nearly full disk, where an operator must still be able to drop a dataset or revoke a token.
	Catalog bool
}

// A Writer is the one way to change a shard. It is safe for concurrent use.
type Writer struct {
	shard  *raftstore.Shard
	config Config

	queue  queue
	claims claims
	stats  counters
	// committing is held for reading from the first turn of a batch until it has been applied.
	committing sync.RWMutex
	// flight belongs to the writer's goroutine, and is nil unless a batch has been launched and not settled.
	flight *flight
	// rounds takes work to the evaluator (turn.go).
	rounds chan *round
	// watchdog wakes the writer while a job has its turn. It is set again only when a turn finds that it has
	// gone off, since setting it for each turn would wake a thread each time.
	watchdog         *time.Timer
	retentionChanged chan struct{}

	running context.Context
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start starts the writer of a shard.
func Start(shard *raftstore.Shard, config Config) *Writer {
	w := &Writer{
		shard: shard, config: config, queue: newQueue(), rounds: make(chan *round), watchdog: time.NewTimer(0),
		retentionChanged: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	w.running, w.stop = context.WithCancel(context.Background())
	go w.serve()
	go w.serveRounds()
	return w
}

// Close refuses the jobs that are waiting, and returns when the writer has stopped.
func (w *Writer) Close() {
	w.stop()
	<-w.stopped
}

// Running returns a context that ends when the writer is closed.
func (w *Writer) Running() context.Context { return w.running }

// ErrClosed returns the error for work on a shard whose writer has been closed.
func ErrClosed() error {
	return fault.New(fault.Unavailable, "the dataset has been dropped or closed")
}

func (w *Writer) serve() {
	defer close(w.stopped)
	defer close(w.rounds)
	defer w.settle()
	expiry := time.NewTimer(minExpiryInterval)
	defer expiry.Stop()
	var changed <-chan struct{}
	for w.running.Err() == nil {
		select {
		case <-w.queue.ready:
			if first := w.queue.take(func(*request) bool { return true }); first != nil {
				w.commit(w.newBatch(first))
			}
		case <-w.flight.ended():
			w.settle()
		case <-expiry.C:
			w.settle()
			var wait time.Duration
			wait, changed = w.expire()
			expiry.Reset(wait)
		case <-changed:
			changed = nil
			expiry.Reset(minExpiryInterval)
		case <-w.retentionChanged:
			expiry.Reset(0)
		case <-w.running.Done():
		}
	}
}

// A batch is the requests that are committed together.
type batch struct {
	requests    []*request
	most        int // that it may grow to, unless it has to wait for another batch anyway
	alone       bool
	evaluations int
}

func (w *Writer) newBatch(first *request) *batch {
	if first.alone {
		return &batch{requests: []*request{first}, most: 1, alone: true}
	}
	// Jobs that come meanwhile are left for the next batch. Were they let in, all clients would soon
	// wait for one commit, and the writer would then sit idle until they came back.
	return &batch{requests: []*request{first}, most: min(1+w.queue.len(), maxBatchJobs)}
}

// commit takes a batch through the log, or leaves it in flight. Refusals wait for the commit too, since
// they may rest on an earlier transaction of the batch.
func (w *Writer) commit(b *batch) {
	err := raftstore.ErrConflict
	for b.evaluations < maxEvaluations && errors.Is(err, raftstore.ErrConflict) {
		b.evaluations++
		err = w.attempt(b)
	}
	if !errors.Is(err, errInFlight) {
		b.answer(err)
	}
}

func (b *batch) answer(err error) {
	switch {
	case errors.Is(err, raftstore.ErrConflict):
		err = fault.New(fault.Unavailable, "the write was not committed: the leader keeps changing")
	case errors.Is(err, context.Canceled) && !fault.Is(err, fault.Timeout):
		err = ErrClosed()
	}
	for _, r := range b.requests {
		if err != nil {
			r.err = err
		}
		close(r.answered)
	}
}

func (w *Writer) attempt(b *batch) (err error) {
	if len(b.requests) == 0 {
		return nil
	}
	ahead := w.flight
	if b.alone || !ahead.canBeFollowed() {
		ahead = nil
		w.settle()
		if err := w.awaitLead(w.running); err != nil {
			return err
		}
	}
	if !b.requests[0].urgent {
		if err := w.shard.Admit(w.running); err != nil {
			return err
		}
	}
	w.committing.RLock()
	var views []*raftstore.View
	release := func() {
		for _, view := range views {
			view.Release()
		}
	}
	defer func() {
		if !errors.Is(err, errInFlight) {
			w.committing.RUnlock()
			release()
		}
	}()
	state, err := w.firstState(ahead)
	if err != nil {
		return err
	}
	view, current := state.view, true
	views = append(views, view)
	if w.evaluate(b, state, ahead); len(b.requests) == 0 {
		return nil
	}
	if ahead != nil {
		if view, err = w.outcome(ahead); err != nil {
			return err
		}
		views, current = append(views, view), view.Graph.Is(ahead.state.graph)
		w.settle()
	}
	if len(state.batch.Effects) == 0 {
		return w.confirm(view)
	}
	if err := w.checkSpace(b, state.size); err != nil {
		return err
	}
	state.batch.KeepFrom = max(state.batch.KeepFrom, keepFromByCount(w.config.Retention(), view.Oldest, state.head.Number))
	if b.alone || len(b.requests) == 1 && w.queue.len() == 0 { // Nobody else seems to be writing.
		return w.shard.Propose(w.running, view, &state.batch)
	}
	state.revise()
	w.launch(&flight{batch: b, state: state, view: view, release: release, current: current})
	return errInFlight
}

// firstState returns the state for a batch's first turn. The caller releases its view.
func (w *Writer) firstState(ahead *flight) (*workingState, error) {
	if ahead != nil {
		return ahead.next(), nil
	}
	view, err := w.shard.View()
	if err != nil {
		return nil, err
	}
	return newWorkingState(view), nil
}

func (w *Writer) checkSpace(b *batch, size int) error {
	if w.config.Catalog || b.requests[0].usesReserve && size <= maxReserveBytes {
		return nil
	}
	return w.shard.CheckSpace(uint64(size))
}

// queuedBefore waits until a job is queued or a flight has ended, and reports whether the job came first.
func (w *Writer) queuedBefore(ahead *flight) bool {
	for ahead.canBeFollowed() {
		if w.queue.len() > 0 {
			return true
		}
		select {
		case <-w.queue.ready:
			if w.queue.len() > 0 {
				signal(w.queue.ready) // The job may not be taken now.
			}
		case <-ahead.done:
		}
	}
	return false
}

// awaitLead returns when this replica may evaluate jobs.
func (w *Writer) awaitLead(ctx context.Context) error {
	if err := w.shard.AwaitQuorum(ctx); err != nil || w.config.Catalog {
		return err
	}
	return w.shard.AwaitLead(ctx)
}

// confirm checks that answers which needed no entry did not come from a deposed leader's state.
func (w *Writer) confirm(view *raftstore.View) error {
	latest, err := w.shard.Read(w.running)
	if err != nil {
		return err
	}
	defer latest.Release()
	if !latest.Same(view) {
		return raftstore.ErrConflict
	}
	return nil
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
