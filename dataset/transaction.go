package dataset

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/validation/report"
)

const (
	// MaxUpdateBytes bounds the encoded change of one transaction. Loads have no such limit.
	MaxUpdateBytes = 1 << 30
	bulkTimeFactor = 10
	// stopGrace is how long a cancelled transaction has to return.
	stopGrace = time.Second

	// What a commit and a loaded quad are taken to add to the history, beside the patch.
	commitHistoryBytes = 128
	quadHistoryBytes   = 32
)

// A transaction is one evaluation of a job. It changes nothing outside itself.
type transaction struct {
	ctx     context.Context
	view    *raftstore.View
	before  *graph.Snapshot
	records raftstore.Records // without this transaction's changes; valid only while it runs
	parent  raftstore.Commit

	txn           *graph.Txn
	load          *raftstore.PreparedLoad // if set, txn is begun on the state that it leaves
	loaded        *graph.Changes          // what load changes
	recordChanges []raftstore.Record
	patch         []byte
	// commit is what the transaction becomes if it changed anything.
	commit  raftstore.Commit
	changed bool
	report  *report.Report
	// dryRun says that the transaction will not be committed.
	dryRun bool
	// heedsReservations says that the transaction has checked itself against them.
	heedsReservations bool
	// apart says that the change was found to share no focus node with any of them.
	apart bool
	// touched are the objects whose versions rise, and edited is the answer to a batch of edits.
	touched touched
	edited  []EditedObject
	// deletedObjects are those that edits delete, even if later edits make them again.
	deletedObjects []graph.ID
	// copiesIncarnations says that the transaction sets them, and so counts no deletion.
	copiesIncarnations bool
	// prefixes are those of the documents that the transaction loads.
	prefixes []prefix

	// audience, if set, is the restricted view of the actor who gets the answer, and seen is what the
	// transaction changes in it.
	audience *policy.View
	seen     policy.Difference
	// confined says that the changes were made through that view, where they inserted these quads.
	confined bool
	inserted []graph.Quad
}

// workingState is the state that a batch's transactions have reached.
type workingState struct {
	view    *raftstore.View
	graph   *graph.Snapshot
	records raftstore.Records
	// revision, once a transaction is added, changes records in place.
	revision *raftstore.Revision
	head     raftstore.Commit
	batch    raftstore.Batch
	size     int
}

func newWorkingState(view *raftstore.View) *workingState {
	return &workingState{view: view, graph: view.Graph, records: view.Records, head: view.Head}
}

func (s *workingState) begin(ctx context.Context, actor string) *transaction {
	// Times rise strictly even if the clock does not, so that a time names one commit.
	at := now()
	if !at.After(s.head.Time) {
		at = s.head.Time.Add(time.Microsecond)
	}
	nonce := rand.Uint64()
	return &transaction{
		ctx: ctx, view: s.view, before: s.graph, records: s.records, parent: s.head, txn: s.graph.Begin(),
		commit: raftstore.Commit{Number: s.head.Number + 1, Nonce: nonce, Time: at, Actor: actor},
	}
}

func (s *workingState) add(tx *transaction) {
	if !tx.changed && len(tx.recordChanges) == 0 {
		return
	}
	effect := raftstore.Effect{Records: tx.recordChanges}
	if tx.changed {
		effect.Commit, s.head, s.batch.Load = &tx.commit, tx.commit, tx.load
	}
	if tx.patch != nil {
		effect.Patch, effect.Txn, s.graph = tx.patch, tx.txn, tx.txn.Snapshot()
	}
	if s.revision == nil {
		s.revision = s.records.Revise()
		s.records = s.revision.Records
	}
	s.revision.Set(tx.recordChanges...)
	s.batch.Effects = append(s.batch.Effects, effect)
	s.size += effect.Size()
}

// seal encodes the transaction's change and completes its commit.
func (tx *transaction) seal() error {
	c := &tx.commit
	loaded := c.Added + c.Removed
	if added, removed := tx.txn.Changes().Counts(); added+removed > 0 {
		const typicalQuadBytes = 128
		tx.patch = tx.txn.AppendPatch(make([]byte, 0, min(added+removed, 64)*typicalQuadBytes))
		c.Added, c.Removed = c.Added+added, c.Removed+removed
	}
	tx.changed = tx.changed || c.Added+c.Removed > 0
	c.TotalBytes = tx.parent.TotalBytes + uint64(commitHistoryBytes+len(tx.patch)+loaded*quadHistoryBytes)
	if size := (&raftstore.Effect{Patch: tx.patch, Records: tx.recordChanges}).Size(); size > MaxUpdateBytes {
		return fault.New(fault.LimitExceeded, "the change takes %d MiB and the limit is %d MiB: split it, or use a load",
			size>>20, MaxUpdateBytes>>20)
	}
	return nil
}

// evaluate runs a job within its time limit.
func (w *writer) evaluate(j *job, state *workingState) (*transaction, error) {
	if err := j.ctx.Err(); err != nil {
		return nil, err
	}
	limit := w.config.WriteTimeout
	if j.bulk {
		limit *= bulkTimeFactor
	}
	ctx, cancel := context.WithTimeout(j.ctx, limit)
	defer cancel()
	tx := state.begin(ctx, j.actor)
	tx.dryRun = j.dryRun
	var err error
	defer context.AfterFunc(w.running, cancel)()
	if j.bulk || j.trusted || j.prompt {
		err = w.runSafely(j, tx)
	} else if err = w.runApart(j, tx); ctx.Err() != nil {
		state.revision = nil // The transaction may still be running, and reading that one.
	}
	switch {
	case err == nil:
		return tx, nil
	case w.running.Err() != nil:
		return nil, errClosed()
	case ctx.Err() != nil && j.ctx.Err() == nil:
		return nil, fault.New(fault.Timeout, "the write was stopped after %s and changed nothing: other writes wait while it runs", limit)
	default:
		return nil, err
	}
}

// runApart runs a caller's code on a goroutine that the writer can leave behind, in case that code
// does not heed its context. Whatever it goes on doing is done to a transaction that nobody reads.
func (w *writer) runApart(j *job, tx *transaction) error {
	result := make(chan error, 1)
	tx.view.Retain()
	go func() {
		defer tx.view.Release()
		result <- w.runSafely(j, tx)
	}()
	select {
	case err := <-result:
		return err
	case <-tx.ctx.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(stopGrace):
		w.config.Logger.Warn("a transaction did not stop and was left running", "shard", w.shard.ID(), "actor", j.actor)
	}
	return tx.ctx.Err()
}

func (w *writer) runSafely(j *job, tx *transaction) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			w.config.Logger.Error("a transaction panicked", "shard", w.shard.ID(), "panic", cause, "stack", string(debug.Stack()))
			err = fault.New(fault.Internal, "the write failed on an internal error and changed nothing: %v", cause)
		}
	}()
	if err := j.run(tx); err != nil {
		return err
	}
	if err := tx.raiseVersions(); err != nil {
		return err
	}
	return tx.seal()
}
