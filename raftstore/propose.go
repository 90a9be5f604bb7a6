package raftstore

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// ErrConflict is returned by [Shard.Propose] when another batch followed the view first. The batch
// has not been applied and never will be.
var ErrConflict = errors.New("another batch was applied first")

// errOutcomeUnknown is not retryable: the write may yet commit, and would then be made twice.
func errOutcomeUnknown(cause error) error {
	return fault.New(fault.Timeout, "the write may or may not have been committed (%w); check before repeating it", cause)
}

// A proposal is this replica's batch in flight. Whoever takes it from machine.proposal owns its
// outcome, so the machine never uses the transactions of a proposer that has given up.
type proposal struct {
	id      uint64
	batch   *Batch
	files   *replicaFiles // what the batch was evaluated on
	outcome chan error
	// recent is that layer of the records on which the batch was proposed.
	recent *layer
	ahead  atomic.Pointer[recordsAhead]
}

// recordsAhead is what a batch makes of the recent records, worked out while its entry is being synced.
// It is only ever a head start: without it, applying the entry does the same.
type recordsAhead struct{ before, after *layer }

func (p *proposal) recordsAhead() *recordsAhead {
	if p == nil {
		return nil
	}
	return p.ahead.Load()
}

// workAhead uses the time for which the proposer only waits. It has a goroutine of its own because it yields, and on busy
// cores may not run again for tens of milliseconds.
func (m *machine) workAhead(p *proposal) {
	if p.batch.Load != nil || len(p.batch.Staged) > 0 || p.ahead.Load() != nil {
		return
	}
	runtime.Gosched() // Raft's goroutines go first, as they start the sync.
	if m.proposal.Load() != p {
		return
	}
	shared := *p.recent // Copy writes to its receiver, which readers share.
	after := shared.Copy()
	for i := range p.batch.Effects {
		p.batch.Effects[i].eachRecord("", func(record Record) { after.Set(record.Key, record.Value) })
	}
	p.ahead.Store(&recordsAhead{p.recent, after})
}

func (p *proposal) resolve(outcome error) {
	if p != nil {
		p.outcome <- outcome
	}
}

func (m *machine) claimProposal(id uint64) *proposal {
	if p := m.proposal.Load(); p != nil && p.id == id && m.proposal.CompareAndSwap(p, nil) {
		return p
	}
	return nil
}

func randomID() uint64 { return rand.Uint64N(1<<64-1) + 1 }

// Propose commits a batch that was evaluated on view, and returns once this replica has applied it.
// One goroutine at a time may call it. An error other than a [fault.Timeout] means that the batch
// will never be applied.
func (s *Shard) Propose(ctx context.Context, view *View, batch *Batch) error {
	if batch.Load != nil {
		batch.loadStages = batch.Load.stages
	}
	p := &proposal{id: randomID(), batch: batch, files: view.files, recent: view.Records.recent, outcome: make(chan error, 1)}
	batch.id, batch.files = p.id, p.files
	const headerBytes = 64
	header := appendNumbers(make([]byte, 0, headerBytes+batch.size()), entryBatch, view.batch, p.id)
	entry := batch.append(header)
	if len(entry) <= maxEntryBytes {
		return s.submit(ctx, p, entry)
	}
	stage := s.NewStage(ctx)
	defer stage.Close()
	if _, err := stage.Write(entry[len(header):]); err != nil {
		return err
	}
	if err := stage.finish(); err != nil {
		return err
	}
	return s.submit(ctx, p, appendNumbers(nil, entryStagedBatch, view.batch, p.id, uint64(stage.ref.id), stage.ref.size))
}

// submit proposes an entry until the machine has seen its ID, or another batch in its place. An
// attempt that timed out may still commit, but of all the copies only the first finds its parent.
func (s *Shard) submit(ctx context.Context, p *proposal, entry []byte) (err error) {
	if !s.node.standalone() {
		defer func() {
			if err == nil {
				s.lastCommit.Store(new(time.Now()))
			}
		}()
	}
	s.machine.proposal.Store(p)
	inDoubt := false
	cause := errors.New("no quorum answered")
	for deadline := time.Now().Add(requestTimeout); time.Now().Before(deadline); {
		deposed := s.leadership.changed()
		if request, err := s.node.host.Propose(s.session, entry, attemptTimeout); err == nil {
			go s.machine.workAhead(p)
			select {
			case <-deposed:
				inDoubt = true
			case outcome := <-p.outcome:
				return outcome
			case result := <-request.ResultC():
				inDoubt = inDoubt || !result.Dropped()
			}
		} else if !transient(err) {
			cause = err
			break
		}
		if s.machine.proposal.Load() != p {
			break
		}
		// Without a quorum the outcome will not be known soon.
		if err := cmp.Or(s.pause(ctx), s.awaitLeader(ctx)); err != nil {
			cause = err
			break
		}
	}
	if !s.machine.proposal.CompareAndSwap(p, nil) {
		return <-p.outcome
	}
	if inDoubt {
		return errOutcomeUnknown(cause)
	}
	return fault.New(fault.Unavailable, "the write was not committed: %w", cause)
}

// proposeChunk commits a chunk entry. Its offset makes a second copy harmless.
func (s *Shard) proposeChunk(ctx context.Context, entry []byte) error {
	for deadline := time.Now().Add(requestTimeout); time.Now().Before(deadline); {
		if err := s.AwaitLead(ctx); err != nil {
			return err
		}
		request, err := s.node.host.Propose(s.session, entry, attemptTimeout)
		if err != nil && !transient(err) {
			return errStopped()
		}
		if err == nil {
			switch result := <-request.ResultC(); {
			case result.Completed() && result.GetResult().Value == chunkHeld:
				return nil
			case result.Completed():
				return cmp.Or(s.Failure(), errStageExpired())
			}
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return fault.New(fault.Unavailable, "the write was not committed: no quorum answered")
}
