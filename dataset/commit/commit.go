package commit

import (
	"context"

	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// Commit evaluates a change, and answers once it is durable.
func (p *Pipeline) Commit(ctx context.Context, change *Change) (wire.Result, error) {
	if spill.FromContext(ctx) == nil {
		ctx = spill.NewContext(ctx, p.Spill())
	}
	job := &writer.Job{
		Actor: change.Actor, Load: change.Load, Timeout: change.Timeout, DryRun: change.DryRun, Urgent: change.Urgent,
		// A policy that gives away too much must be mended even if the disk is nearly full.
		Bulk: change.Load != nil || change.Ontology != nil, UsesReserve: change.Ontology != nil,
	}
	staging := stager{shard: p.Shard, job: job}
	defer staging.close()
	var accepted *Evaluation
	var seen wire.Preview
	job.Run = func(tx *writer.Tx) (err error) {
		switch accepted, err = p.Evaluate(tx, change); {
		case err != nil && change.DryRun:
			return accepted.withSummary(err)
		case err != nil:
			return err
		case change.DryRun:
			seen, err = accepted.Summary()
			return err
		}
		if seen, err = accepted.countSeen(); err != nil || !tx.Outside() {
			return err
		}
		return staging.stageIfLarge(ctx, accepted)
	}
	if _, err := p.Writer.Submit(ctx, job); err != nil {
		return wire.Result{}, err
	}
	return accepted.result(seen), nil
}

// countSeen counts the quads that a change adds to a restricted view, and removes from it.
func (e *Evaluation) countSeen() (wire.Preview, error) {
	if e.Visible == nil || e.Load == nil && !e.Edited() {
		return wire.Preview{}, nil
	}
	return Compute(e, "seen", nil, func() (wire.Preview, error) {
		d, err := e.seenChanges()
		return wire.Preview{Added: len(d.Added), Removed: len(d.Removed)}, err
	})
}

// result returns the answer to an accepted change.
func (e *Evaluation) result(seen wire.Preview) wire.Result {
	result := wire.Result{DryRun: e.change.DryRun, Added: e.Commit.Added, Removed: e.Commit.Removed, Sample: seen.Sample, Report: e.Report()}
	if e.Visible != nil {
		result.Added, result.Removed = seen.Added, seen.Removed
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
