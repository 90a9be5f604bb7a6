package writer

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
)

const (
	bulkTimeFactor = 10
	// stopGrace is how long a cancelled transaction has to return.
	stopGrace = time.Second
)

// evaluate runs a job within its time limit.
func (w *Writer) evaluate(j *Job, state *workingState) (*Tx, error) {
	if err := j.ctx.Err(); err != nil {
		return nil, err
	}
	limit := w.config.Timeout
	if j.Bulk {
		limit *= bulkTimeFactor
	}
	ctx, cancel := context.WithTimeout(j.ctx, limit)
	defer cancel()
	tx := state.begin(ctx, j.Actor)
	var err error
	defer context.AfterFunc(w.running, cancel)()
	if j.Bulk || j.Prompt {
		err = w.runSafely(j, tx)
	} else {
		err = w.runAbandonably(j, tx)
		if ctx.Err() != nil {
			state.revision = nil // The transaction may still be running, and reading that one.
		}
	}
	switch {
	case err == nil:
		return tx, nil
	case w.running.Err() != nil:
		return nil, ErrClosed()
	case ctx.Err() != nil && j.ctx.Err() == nil:
		return nil, fault.New(fault.Timeout, "the write was stopped after %s and changed nothing: other writes wait while it runs", limit)
	default:
		return nil, err
	}
}

// runAbandonably runs a caller's code on a goroutine that the writer can leave behind, in case that code
// does not heed its context. Whatever it goes on doing is done to a transaction that nobody reads.
func (w *Writer) runAbandonably(j *Job, tx *Tx) error {
	result := make(chan error, 1)
	tx.View.Retain()
	go func() {
		defer tx.View.Release()
		result <- w.runSafely(j, tx)
	}()
	select {
	case err := <-result:
		return err
	case <-tx.Context.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(stopGrace):
		w.config.Logger.Warn("a transaction did not stop and was left running", "shard", w.shard.ID(), "actor", j.Actor)
	}
	return tx.Context.Err()
}

func (w *Writer) runSafely(j *Job, tx *Tx) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if known, _ := cause.(error); damage.In(known) {
			err = known
		} else if cause != nil {
			w.config.Logger.Error("a transaction panicked", "shard", w.shard.ID(), "panic", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Internal, "the write failed on an internal error and changed nothing: %v", cause)
		}
	}()
	if err := j.Run(tx); err != nil {
		return err
	}
	return tx.seal()
}
