package commit

import (
	"context"

	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// Commit evaluates a change, and answers once it is durable.
func (p *Pipeline) Commit(ctx context.Context, change *Change) (wire.Result, error) {
	job := &writer.Job{
		Actor: change.Actor, Load: change.Load, Timeout: change.Timeout, DryRun: change.DryRun, Urgent: change.Urgent,
		// A policy that gives away too much must be mended even if the disk is nearly full.
		Bulk: change.Load != nil || change.Ontology != nil, UsesReserve: change.Ontology != nil,
	}
	staging := stager{shard: p.Shard, job: job}
	defer staging.close()
	var accepted *Evaluation
	var seen seenCounts
	job.Run = func(tx *writer.Tx) (err error) {
		if accepted, err = p.Evaluate(tx, change); err != nil {
			return err
		}
		if seen, err = accepted.countSeen(); err != nil || !tx.Outside() || change.DryRun {
			return err
		}
		return staging.stageIfLarge(ctx, accepted)
	}
	if _, err := p.Writer.Submit(ctx, job); err != nil {
		return wire.Result{}, err
	}
	return accepted.result(seen), nil
}

// seenCounts are the quads that a change adds to a restricted view, and removes from it.
type seenCounts struct{ added, removed int }

func (e *Evaluation) countSeen() (seenCounts, error) {
	if e.Visible == nil || e.Load == nil && !e.Edited() {
		return seenCounts{}, nil
	}
	return Compute(e, "seen", nil, func() (seenCounts, error) {
		d, err := e.seenChanges()
		return seenCounts{len(d.Added), len(d.Removed)}, err
	})
}

// result returns the answer to an accepted change.
func (e *Evaluation) result(seen seenCounts) wire.Result {
	result := wire.Result{DryRun: e.change.DryRun, Added: e.Commit.Added, Removed: e.Commit.Removed, Report: e.Report()}
	if e.Visible != nil {
		result.Added, result.Removed = seen.added, seen.removed
	}
	latest, added, removed := e.Parent, 0, 0
	if e.Changed && !e.change.DryRun {
		result.Changed, latest, added, removed = true, e.Commit, result.Added, result.Removed
	}
	result.Commit = e.pipeline.Timeline.Describe(latest)
	if e.Visible != nil {
		result.Commit = history.Counting(result.Commit, added, removed)
	}
	return result
}
