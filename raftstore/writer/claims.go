package writer

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onticdb/ontic/rdf"
)

// A claim keeps what a slow job reads from being changed by the jobs that were submitted after it. As a
// job only ever waits for an earlier one, none can wait for ever.
type claim struct {
	order uint64
	ended chan struct{}
	// overtaken is set when an earlier job that has been outside the writer ends.
	overtaken atomic.Bool

	mu sync.Mutex
	// updates says that the reads of a [Step.Update] count too, and all that every quad does.
	updates, all bool
	reads        []*reads
}

// claims are those of a writer's jobs.
type claims struct {
	mu     sync.Mutex
	active []*claim // It is replaced, never changed.
	slow   []*Job   // They have outlasted a time slice, and have not ended.
}

// claim makes or widens a job's claim. When it returns, no batch is left that was evaluated without it.
func (w *Writer) claim(j *Job, updates, all bool) {
	c := j.claim
	if c == nil {
		c = &claim{order: j.order, ended: make(chan struct{})}
		j.claim = c
		w.claims.mu.Lock()
		w.claims.active = append(slices.Clip(w.claims.active), c)
		w.claims.mu.Unlock()
	}
	c.mu.Lock()
	c.updates, c.all, c.reads = updates, all, nil
	for _, m := range j.memos {
		c.reads = append(c.reads, m.reads)
		c.all = c.all || m.reads.historyGone
	}
	c.mu.Unlock()
	w.committing.Lock()
	defer w.committing.Unlock()
}

// add takes in the reads of a step, as it makes them. A nil claim takes in nothing.
func (c *claim) add(r *reads) {
	if c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.reads = append(c.reads, r)
	}
}

func (c *claims) noteSlow(j *Job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.slow, j) {
		c.slow = append(c.slow, j)
	}
}

func (c *claims) hasSlowJob(actor string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.slow, func(j *Job) bool { return j.Actor == actor })
}

// release ends a job's claim. When it returns, nobody looks at the job's reads.
func (c *claims) release(j *Job) {
	c.mu.Lock()
	c.slow = slices.DeleteFunc(c.slow, func(other *Job) bool { return other == j })
	c.active = slices.DeleteFunc(slices.Clone(c.active), func(other *claim) bool { return other == j.claim })
	for _, later := range c.active {
		if later.order > j.order {
			later.overtaken.Store(true)
		}
	}
	c.mu.Unlock()
	if j.claim == nil {
		return
	}
	j.claim.mu.Lock()
	defer j.claim.mu.Unlock()
	j.claim.reads, j.claim.all = nil, false
	close(j.claim.ended)
}

// A heldError ends an evaluation whose transaction must wait until a claim has ended.
type heldError struct {
	tx    *Tx
	until <-chan struct{}
}

func (heldError) Error() string { return "the job waits for a slower one" }

// check returns a heldError if an earlier job's claim keeps a transaction from being committed.
//
// A load passes. A shard prepares one at a time, so the claim's owner may be waiting for this one to end.
// Edits that are to become a load are checked before they do: see [Tx.CheckClaims].
func (c *claims) check(j *Job, tx *Tx) error {
	if j.Urgent || j.DryRun || j.Load != nil {
		return nil
	}
	c.mu.Lock()
	active := c.active
	c.mu.Unlock()
	for _, other := range active {
		if other.order < j.order && other.covers(tx) {
			return heldError{tx, other.ended}
		}
	}
	return nil
}

// CheckClaims is for a job outside the writer that has no load and is about to make its edits one. If it
// returns the error, it is evaluated again once the earlier jobs that read what it changes have ended.
func (tx *Tx) CheckClaims() error { return tx.evaluation.claims.check(tx.evaluation.job, tx) }

// covers reports whether a transaction without a load changes anything that is claimed. One outside the
// writer may be very large, so the claim is locked for a change at a time.
func (c *claim) covers(tx *Tx) bool {
	for _, changed := range tx.recordChanges {
		if c.hasRead(false, func(r *reads) bool { return r.records.Covers(changed.Key) }) {
			return true
		}
	}
	return tx.eachEdit(func(_ bool, q rdf.Quad) error {
		if c.hasRead(true, func(r *reads) bool { return r.quads.Covers(q) }) {
			return errCovered
		}
		return nil
	}) != nil
}

func (c *claim) hasRead(isQuad bool, covers func(*reads) bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return isQuad && c.all || slices.ContainsFunc(c.reads, func(r *reads) bool { return (c.updates || !r.ofUpdate) && covers(r) })
}
