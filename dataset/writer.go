package dataset

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

// A batch stops taking transactions at any of these, so that its first does not wait for long.
const (
	maxBatchJobs  = 512
	maxBatchBytes = 1 << 20
	maxBatchTime  = 5 * time.Millisecond
)

const (
	// maxEvaluations bounds how often a batch is evaluated again because another came first.
	maxEvaluations       = 64
	housekeepingInterval = time.Second
)

// A writer is a shard's one commit path. It evaluates the waiting transactions in order, each on
// the state that the last one left, proposes their effects as one entry, and then answers them all.
type writer struct {
	shard     *raftstore.Shard
	config    Config
	retention func() Retention
	// jobs has no buffer: a caller can give up while it waits, and not once its job is taken.
	jobs       chan *job
	unanswered atomic.Int64 // jobs, taken or waiting
	running    context.Context
	stop       context.CancelFunc
	stopped    chan struct{}
}

// A job is a transaction on its way through the writer.
type job struct {
	ctx   context.Context
	actor string
	// run may be called more than once. Only the last call counts.
	run func(*transaction) error
	// trusted marks this package's own small transactions, which need no watching and no disk space.
	trusted bool
	// prompt marks a transaction that is known to heed its context, and so needs no watching.
	prompt bool
	// bulk marks a load or an ontology. It has a batch to itself and a longer time limit.
	bulk bool
	// dryRun marks a transaction that is evaluated in its turn like any other, and then left out.
	dryRun bool

	tx   *transaction
	err  error
	done chan struct{}
}

func startWriter(shard *raftstore.Shard, cfg Config, retention func() Retention) *writer {
	w := &writer{shard: shard, config: cfg, retention: retention, jobs: make(chan *job), stopped: make(chan struct{})}
	w.running, w.stop = context.WithCancel(context.Background())
	go w.serve()
	return w
}

func (w *writer) close() {
	w.stop()
	<-w.stopped
}

// submit returns a job's transaction once it is committed.
func (w *writer) submit(j *job) (*transaction, error) {
	j.done = make(chan struct{})
	if err := w.hand(j); err != nil {
		return nil, err
	}
	<-j.done
	return j.tx, interrupted(j.err)
}

func (w *writer) hand(j *job) error {
	w.unanswered.Add(1)
	select {
	case w.jobs <- j:
		return nil
	case <-j.ctx.Done():
		w.unanswered.Add(-1)
		return interrupted(j.ctx.Err())
	case <-w.running.Done(): // The count is of no more use.
		return errClosed()
	}
}

func (w *writer) serve() {
	defer close(w.stopped)
	ticker := time.NewTicker(housekeepingInterval)
	defer ticker.Stop()
	for {
		select {
		case j := <-w.jobs:
			for j != nil {
				j = w.commit(j)
			}
		case <-ticker.C:
			if err := w.keepHouse(); err != nil && w.running.Err() == nil {
				w.config.Logger.Warn("old history was not dropped", "shard", w.shard.ID(), "error", err)
			}
		case <-w.running.Done():
			return
		}
	}
}

// A group is the jobs of one batch.
type group struct {
	jobs []*job
	most int  // that it may grow to
	next *job // taken from the queue, but in need of a batch of its own
}

// commit takes a job and those that are waiting behind it through the log. Refusals wait for the
// commit too, since they may rest on an earlier transaction of the batch.
func (w *writer) commit(first *job) (next *job) {
	// Jobs that come meanwhile are left for the next batch. Were they let in, all clients would soon
	// wait for one commit, and the writer would then sit idle until they came back.
	g := &group{jobs: []*job{first}, most: int(min(w.unanswered.Load(), maxBatchJobs))}
	err := raftstore.ErrConflict
	for try := 0; try < maxEvaluations && errors.Is(err, raftstore.ErrConflict); try++ {
		err = w.attempt(g)
	}
	switch {
	case errors.Is(err, raftstore.ErrConflict):
		err = fault.New(fault.Unavailable, "the write was not committed: the leader keeps changing")
	case errors.Is(err, context.Canceled) && !fault.Is(err, fault.Timeout):
		err = errClosed()
	}
	w.unanswered.Add(int64(-len(g.jobs)))
	for _, j := range g.jobs {
		if err != nil {
			j.err = err
		}
		close(j.done)
	}
	return g.next
}

func (w *writer) attempt(g *group) error {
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
	for i := 0; i < len(g.jobs); i++ { //nolint:intrange // The group grows as it is evaluated.
		j := g.jobs[i]
		if j.tx, j.err = w.evaluate(j, state); j.err == nil && !j.dryRun {
			state.add(j.tx)
		}
		if i == len(g.jobs)-1 && state.size < maxBatchBytes && time.Since(started) < maxBatchTime {
			w.extend(g)
		}
	}
	if len(state.batch.Effects) == 0 {
		return w.confirm(view)
	}
	if !g.jobs[0].trusted {
		if err := w.shard.CheckSpace(uint64(state.size)); err != nil {
			return err
		}
	}
	state.batch.KeepFrom = keepFromByCount(w.retention(), view.Oldest, state.head.Number)
	return w.shard.Propose(w.running, view, &state.batch)
}

// awaitTurn returns when this replica may evaluate a batch. The catalog is written from any member:
// its writes are few, Raft forwards them, and the check of the parent puts them in order.
func (w *writer) awaitTurn() error {
	if err := w.shard.AwaitQuorum(w.running); err != nil || w.shard.ID() == catalogShard {
		return err
	}
	return w.shard.AwaitLead(w.running)
}

// extend adds a waiting job to the group, if there is one and it may join.
func (w *writer) extend(g *group) {
	if g.next != nil || g.jobs[0].bulk || len(g.jobs) >= g.most {
		return
	}
	select {
	case j := <-w.jobs:
		if j.bulk {
			g.next = j
		} else {
			g.jobs = append(g.jobs, j)
		}
	default:
	}
}

// confirm checks that answers which needed no entry did not come from a deposed leader's state.
func (w *writer) confirm(view *raftstore.View) error {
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

// keepHouse drops the history that is past retention, and the stages that no load will finish.
func (w *writer) keepHouse() error {
	for w.shard.Leads() {
		view, err := w.shard.View()
		if err != nil {
			return err
		}
		batch := &raftstore.Batch{Expire: w.shard.AbandonedStages(view)}
		batch.KeepFrom, err = keepFrom(w.retention(), view, time.Now())
		needed := err == nil && (batch.KeepFrom > view.Oldest || len(batch.Expire) > 0)
		if needed {
			err = w.shard.Propose(w.running, view, batch)
		}
		view.Release()
		if err != nil && !errors.Is(err, raftstore.ErrConflict) || batch.KeepFrom < view.Oldest+maxDropsPerEntry {
			return err
		}
	}
	return nil
}
