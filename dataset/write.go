package dataset

import (
	"context"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/reservation"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// The graphs that a dataset keeps for itself. They can be read like any other, but not written.
var (
	OntologyGraph = commit.OntologyGraph
	InferredGraph = commit.InferredGraph
)

// Protected reports whether a graph is one that the dataset keeps for itself.
func Protected(name rdf.Term) bool { return commit.Protected(name) }

// The causes of an [Error] that say more.
type (
	// A ViolationError is the cause of a SHAPE_VIOLATION, and holds its report.
	ViolationError = commit.ViolationError
	// A ReservedError is the cause of the retryable refusal of a write that a reservation rules out.
	ReservedError = reservation.Error
)

// Write holds what every kind of write has.
type Write struct {
	// Actor is recorded in the history.
	Actor string
	// As, if set, confines the write, and the answer to it, to what the policy shows that actor.
	As *policy.Actor
	// IfCommit, if set, refuses the write unless it is the ID of the dataset's latest commit.
	IfCommit string
	// DryRun judges the write and answers as it would, refusals included, but commits nothing.
	DryRun bool
	// Timeout, if it is shorter than [Config.WriteTimeout], takes its place. A slow write is evaluated
	// again if others change what it has read, and this bounds each evaluation.
	Timeout time.Duration
	// ClaimLoadMemory, if set, is told now and then the most bytes that a load, or any other large
	// change, will hold. Its error ends the write.
	ClaimLoadMemory func(bytes int64) error
	// LoadMemory bounds what a load, or any other large change, holds while it is built. The rest goes to disk.
	// The default follows the memory of the process.
	LoadMemory int64
	// Progress, if set, is told now and then how far such a build has come.
	Progress func(wire.LoadProgress)
}

func (w Write) claim(bytes int64) error {
	if w.ClaimLoadMemory == nil {
		return nil
	}
	return w.ClaimLoadMemory(bytes)
}

// change returns the empty change with the write's author and conditions.
func (w Write) change() *commit.Change {
	return &commit.Change{
		Actor: w.Actor, As: w.As, IfCommit: w.IfCommit, DryRun: w.DryRun, Timeout: w.Timeout,
		ClaimMemory: w.ClaimLoadMemory, LoadMemory: w.LoadMemory, Progress: w.Progress,
	}
}

// Transact commits the changes that a function makes to a transaction, if they add no violation.
// It may be run more than once, and must not keep txn. If it is slow, other writes go on meanwhile.
func (d *Dataset) Transact(ctx context.Context, w Write, edit func(context.Context, *graph.Txn) error) (Result, error) {
	change := w.change()
	change.Edit = func(e *commit.Evaluation, txn *graph.Txn) error { return runAbandonably(e, txn, edit) }
	return d.pipeline.Commit(ctx, change)
}

// runAbandonably runs a program's own edit on a goroutine that is left behind at the time limit, in case
// the edit does not heed its context. Whatever it goes on doing is done to a transaction that nobody reads.
func runAbandonably(e *commit.Evaluation, txn *graph.Txn, edit func(context.Context, *graph.Txn) error) error {
	ctx, view, result := e.Context, e.View, make(chan error, 1)
	view.Retain()
	go func() {
		defer view.Release()
		result <- damage.Catch(func() error { return edit(ctx, txn) })
	}()
	limit, _ := ctx.Deadline()
	select {
	case err := <-result:
		return err
	case <-time.After(time.Until(limit)):
		return fault.New(fault.Timeout, "the edit did not stop at its time limit, and changed nothing")
	}
}
