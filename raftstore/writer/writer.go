// Package writer puts the writes to one shard in order, and commits them in batches.
//
// A [Writer] takes the jobs that are waiting and evaluates them one after another, each in a [Tx] on
// the state that the last one left. It proposes their effects as one Raft entry, and answers them all
// when that is applied. If another entry came first, as after a change of leader, it evaluates the
// batch again. It knows nothing of what a job does.
package writer

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

// A batch stops taking transactions at any of these, so that its first does not wait for long.
const (
	maxBatchJobs  = 512
	maxBatchBytes = 1 << 20
	maxBatchTime  = 5 * time.Millisecond
)

const (
	// maxEvaluations bounds how often a batch is evaluated again because another came first.
	maxEvaluations = 64
	expiryInterval = time.Second
)

// Config holds the settings of a writer.
type Config struct {
	Logger *slog.Logger
	// Timeout is how long one job may keep the others waiting.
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
	// jobs has no buffer: a caller can give up while it waits, and not once its job is taken.
	jobs       chan *Job
	unanswered atomic.Int64 // jobs, taken or waiting
	running    context.Context
	stop       context.CancelFunc
	stopped    chan struct{}
}

// A Job is a write on its way through the writer.
type Job struct {
	// Actor is recorded with the commit.
	Actor string
	// Run may be called more than once. Only the last call counts.
	Run func(*Tx) error
	// Prompt marks a job that is known to heed its context, and so needs no goroutine of its own.
	Prompt bool
	// Bulk marks a load or an ontology. It has a batch to itself and a longer time limit.
	Bulk bool
	// DryRun marks a job that is evaluated in its turn like any other, and then left out.
	DryRun bool

	ctx  context.Context
	tx   *Tx
	err  error
	done chan struct{}
}

// Start starts the writer of a shard.
func Start(shard *raftstore.Shard, config Config) *Writer {
	w := &Writer{shard: shard, config: config, jobs: make(chan *Job), stopped: make(chan struct{})}
	w.running, w.stop = context.WithCancel(context.Background())
	go w.serve()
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

// Submit returns a job's transaction once it is committed.
func (w *Writer) Submit(ctx context.Context, j *Job) (*Tx, error) {
	schedule.Pause(ctx)
	j.ctx, j.done = schedule.Exempt(ctx), make(chan struct{})
	w.unanswered.Add(1)
	select {
	case w.jobs <- j:
		<-j.done
		return j.tx, fault.Interrupted(j.err)
	case <-ctx.Done():
		w.unanswered.Add(-1)
		return nil, fault.Interrupted(ctx.Err())
	case <-w.running.Done(): // The count is of no more use.
		return nil, ErrClosed()
	}
}

func (w *Writer) serve() {
	defer close(w.stopped)
	ticker := time.NewTicker(expiryInterval)
	defer ticker.Stop()
	for {
		select {
		case j := <-w.jobs:
			for j != nil {
				j = w.commit(j)
			}
		case <-ticker.C:
			if err := w.dropExpired(); err != nil && w.running.Err() == nil {
				w.config.Logger.Warn("old history was not dropped", "shard", w.shard.ID(), "error", err)
			}
		case <-w.running.Done():
			return
		}
	}
}

// A batch is the jobs that are committed together.
type batch struct {
	jobs []*Job
	most int  // that it may grow to
	next *Job // taken from the queue, but in need of a batch of its own
}

// commit takes a job and those that are waiting behind it through the log. Refusals wait for the
// commit too, since they may rest on an earlier transaction of the batch.
func (w *Writer) commit(first *Job) (next *Job) {
	// Jobs that come meanwhile are left for the next batch. Were they let in, all clients would soon
	// wait for one commit, and the writer would then sit idle until they came back.
	b := &batch{jobs: []*Job{first}, most: int(min(w.unanswered.Load(), maxBatchJobs))}
	err := raftstore.ErrConflict
	for try := 0; try < maxEvaluations && errors.Is(err, raftstore.ErrConflict); try++ {
		err = w.attempt(b)
	}
	switch {
	case errors.Is(err, raftstore.ErrConflict):
		err = fault.New(fault.Unavailable, "the write was not committed: the leader keeps changing")
	case errors.Is(err, context.Canceled) && !fault.Is(err, fault.Timeout):
		err = ErrClosed()
	}
	w.unanswered.Add(int64(-len(b.jobs)))
	for _, j := range b.jobs {
		if err != nil {
			j.err = err
		}
		close(j.done)
	}
	return b.next
}

func (w *Writer) attempt(b *batch) error {
	if err := w.awaitTurn(); err != nil {
		return err
	}
	if err := w.shard.Admit(w.running); err != nil {
		return err
	}
	view, err := w.shard.View()
	if err != nil {
		return err
	}
	defer view.Release()
	state := newWorkingState(view)
	started := time.Now()
	for i := 0; i < len(b.jobs); i++ { //nolint:intrange // The batch grows as it is evaluated.
		j := b.jobs[i]
		j.tx, j.err = w.evaluate(j, state)
		if j.err == nil && !j.DryRun {
			state.add(j.tx)
		}
		if i == len(b.jobs)-1 && state.size < maxBatchBytes && time.Since(started) < maxBatchTime {
			w.extend(b)
		}
	}
	if len(state.batch.Effects) == 0 {
		return w.confirm(view)
	}
	if !w.config.Catalog {
		if err := w.shard.CheckSpace(uint64(state.size)); err != nil {
			return err
		}
	}
	state.batch.KeepFrom = keepFromByCount(w.config.Retention(), view.Oldest, state.head.Number)
	return w.shard.Propose(w.running, view, &state.batch)
}

// awaitTurn returns when this replica may evaluate a batch.
func (w *Writer) awaitTurn() error {
	if err := w.shard.AwaitQuorum(w.running); err != nil || w.config.Catalog {
		return err
	}
	return w.shard.AwaitLead(w.running)
}

// extend adds a waiting job to the batch, if there is one and it may join.
func (w *Writer) extend(b *batch) {
	if b.next != nil || b.jobs[0].Bulk || len(b.jobs) >= b.most {
		return
	}
	select {
	case j := <-w.jobs:
		if j.Bulk {
			b.next = j
		} else {
			b.jobs = append(b.jobs, j)
		}
	default:
	}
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
