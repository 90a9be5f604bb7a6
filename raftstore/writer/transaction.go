package writer

import (
	"context"
	"encoding/json"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
)

const (
	// maxUpdateBytes bounds the encoded change of one transaction. Loads have no such limit.
	maxUpdateBytes = 1 << 30

	// What a commit and a loaded quad are taken to add to the history, beside the patch.
	commitHistoryBytes = 128
	quadHistoryBytes   = 32
)

// A Tx is one evaluation of a [Job]: in its turn, on the state that the jobs before it have left, or
// outside the writer, on a committed state. It changes nothing outside itself.
type Tx struct {
	// Context ends when the transaction must stop.
	Context context.Context
	// View is the committed state that the batch began on.
	View *raftstore.View
	// Parent is the latest commit, Before its data, and Records its records. Records does not show the
	// transaction's own changes, and is valid only while the transaction runs.
	Parent  raftstore.Commit
	Before  *graph.Snapshot
	Records raftstore.Records

	// Data takes the changes to the quads. If there is a Load, it begins on the state that the load
	// leaves, and Loaded is what the load changes.
	Data   *graph.Txn
	Load   *raftstore.PreparedLoad
	Loaded *graph.Changes
	// Commit is what the transaction becomes if it has Changed. A change to the quads sets that when the
	// job returns, and a job may set it to make a commit without one.
	Commit  raftstore.Commit
	Changed bool
	// ForgetsHistory makes the state that the transaction leaves the oldest that can be read.
	ForgetsHistory bool

	recordChanges []raftstore.Record
	rewrites      []*rewriteBase
	patch         []byte
	// evaluation is shared with the forks. It is nil for a transaction from Begin.
	evaluation *evaluation
}

// Begin returns a transaction on a committed state, outside any writer. It can never be committed.
func Begin(ctx context.Context, view *raftstore.View, actor string) *Tx {
	return newWorkingState(view).begin(ctx, actor)
}

// Packs reports whether Data bounds its own memory. That of a job does, since a large change leaves the writer for a
// tracked snapshot.
func (tx *Tx) Packs() bool { return tx.evaluation != nil }

// Put sets a record, or deletes it if the value is empty.
func (tx *Tx) Put(key string, value []byte) {
	tx.recordChanges = append(tx.recordChanges, raftstore.Record{Key: key, Value: value})
}

// PutJSON sets a record to a value's JSON.
func (tx *Tx) PutJSON(key string, value any) error {
	data, err := json.Marshal(value)
	tx.Put(key, data)
	return err
}

// Delete deletes a record.
func (tx *Tx) Delete(key string) { tx.Put(key, nil) }

// SetLoad makes the job's load the transaction's first change.
func (tx *Tx) SetLoad() error {
	load, loaded := tx.evaluation.job.Load, tx.evaluation.loaded
	if err := load.Check(tx.View); err != nil {
		return err
	}
	if !tx.Outside() {
		loaded = load.Txn()
	}
	if added, removed := loaded.Changes().Counts(); added+removed > 0 {
		tx.Load, tx.Loaded, tx.Data = load, loaded.Changes(), tx.evaluation.track(loaded.Snapshot()).Begin()
		tx.Commit.Added, tx.Commit.Removed = added, removed
	}
	return nil
}

// Edited reports whether Data has any change.
func (tx *Tx) Edited() bool {
	added, removed := tx.Data.Changes().Counts()
	return added+removed > 0
}

// Changes returns all that the transaction does to the quads: its load, if it has one, and its edits.
func (tx *Tx) Changes() []*graph.Changes {
	if tx.Load == nil {
		return []*graph.Changes{tx.Data.Changes()}
	}
	return []*graph.Changes{tx.Loaded, tx.Data.Changes()}
}

// Fork returns an empty transaction on the same state, in which a change can be tried.
func (tx *Tx) Fork() *Tx {
	return &Tx{
		Context: tx.Context, View: tx.View, Parent: tx.Parent, Before: tx.Before, Records: tx.Records,
		Data: tx.Before.Begin(), Commit: tx.Commit, evaluation: tx.evaluation,
	}
}

// Adopt takes over the changes of a fork, and makes a commit of them. The transaction must not have
// changed any quad itself.
func (tx *Tx) Adopt(fork *Tx) {
	tx.Data, tx.Changed = fork.Data, true
	tx.recordChanges = append(tx.recordChanges, fork.recordChanges...)
	tx.rewrites = append(tx.rewrites, fork.rewrites...)
}

// workingState is the state that a batch's transactions have reached.
type workingState struct {
	view    *raftstore.View
	graph   *graph.Snapshot
	records raftstore.Records
	// revision changes records in place, unless it is shared with a job that has lost its turn. It has the
	// records of the first revised effects.
	revision *raftstore.Revision
	revised  int
	shared   bool
	inFlight []raftstore.Effect
	head     raftstore.Commit
	batch    raftstore.Batch
	size     int
}

func newWorkingState(view *raftstore.View) *workingState {
	return &workingState{view: view, graph: view.Graph, records: view.Records, head: view.Head}
}

func (s *workingState) begin(ctx context.Context, actor string) *Tx {
	// Times rise strictly even if the clock does not, so that a time names one commit.
	at := Now()
	if !at.After(s.head.Time) {
		at = s.head.Time.Add(time.Microsecond)
	}
	return &Tx{
		Context: ctx, View: s.view, Before: s.graph, Records: s.records, Parent: s.head, Data: s.graph.Begin(),
		Commit: raftstore.Commit{Number: s.head.Number + 1, Nonce: rand.Uint64(), Time: at, Actor: actor},
	}
}

// hasEffect reports whether committing the transaction would change anything.
func (tx *Tx) hasEffect() bool {
	return tx.Changed || len(tx.recordChanges) > 0 || slices.ContainsFunc(tx.rewrites, (*rewriteBase).isLarge) || tx.Load != nil || tx.Edited()
}

func (s *workingState) add(tx *Tx) {
	if !tx.hasEffect() {
		return
	}
	effect := raftstore.Effect{Records: tx.recordChanges}
	if tx.Changed {
		effect.Commit, s.head, s.batch.Load = &tx.Commit, tx.Commit, tx.Load
	}
	if tx.ForgetsHistory {
		s.batch.KeepFrom = s.head.Number
	}
	if tx.patch != nil {
		effect.Patch, effect.Txn, s.graph = tx.patch, tx.Data, tx.Data.Snapshot()
	}
	for _, base := range tx.rewrites {
		if base.isLarge() { // The job is alone in its batch, so the revision need not show these.
			s.batch.Staged = append(s.batch.Staged, base.staged)
		}
	}
	s.batch.Effects = append(s.batch.Effects, effect)
	s.size += effect.Size()
}

// revise brings the records up to date with the effects. That is left until somebody reads them.
func (s *workingState) revise() {
	for ; s.revised < len(s.batch.Effects); s.revised++ {
		if s.revision == nil || s.shared {
			s.revision, s.shared = s.records.Revise(), false
			s.records = s.revision.Records
		}
		s.revision.Set(s.batch.Effects[s.revised].Records...)
	}
}

// seal encodes the transaction's change and completes its commit.
func (tx *Tx) seal() error {
	c := &tx.Commit
	loaded := c.Added + c.Removed
	if added, removed := tx.Data.Changes().Counts(); added+removed > 0 {
		undone := tx.countUndone()
		c.Added, c.Removed = c.Added+added-undone, c.Removed+removed-undone
		if !tx.Outside() {
			const typicalQuadBytes = 128
			tx.patch = tx.Data.AppendPatch(make([]byte, 0, min(added+removed, 64)*typicalQuadBytes))
		}
	}
	tx.Changed = tx.Changed || tx.Load != nil || c.Added+c.Removed > 0
	c.TotalBytes = tx.Parent.TotalBytes + uint64(commitHistoryBytes+len(tx.patch)+loaded*quadHistoryBytes)
	if size := (&raftstore.Effect{Patch: tx.patch, Records: tx.recordChanges}).Size(); size > maxUpdateBytes {
		return fault.New(fault.LimitExceeded, "the change takes %d MiB and the limit is %d MiB: split it, or use a load",
			size>>20, maxUpdateBytes>>20)
	}
	return nil
}

// countUndone returns how many of the load's changes the edits take back.
func (tx *Tx) countUndone() (undone int) {
	if tx.Load == nil {
		return 0
	}
	edits := tx.Data.Changes()
	for side, quads := range [...]iter.Seq[graph.Quad]{edits.Added(), edits.Removed()} {
		for q := range quads {
			if tx.Before.Has(q) == (side == 0) {
				undone++
			}
		}
	}
	return undone
}

// Now returns the time to the precision at which a commit's is stored.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
