package commit

import (
	"context"

	"github.com/onticdb/ontic/dataset/history"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// Commit evaluates a change in the writer's turn, and answers once it is durable.
func (p *Pipeline) Commit(ctx context.Context, change *Change) (wire.Result, error) {
	var accepted *Evaluation
	var seen policy.Difference
	_, err := p.Writer.Submit(ctx, &writer.Job{
		Actor: change.Actor, DryRun: change.DryRun, Bulk: change.Load != nil || change.Ontology != nil, Prompt: change.Edit == nil,
		Run: func(tx *writer.Tx) error {
			e, err := p.Evaluate(tx, change)
			var d policy.Difference
			if err == nil && e.Visible != nil {
				d, err = e.seenChanges()
			}
			// An evaluation that the writer has given up on fails with its context, and so never gets here.
			if err == nil {
				accepted, seen = e, d
			}
			return err
		},
	})
	if err != nil {
		return wire.Result{}, err
	}
	return accepted.result(seen), nil
}

// result returns the answer to an accepted change, given what it changes in a restricted view.
func (e *Evaluation) result(seen policy.Difference) wire.Result {
	result := wire.Result{DryRun: e.change.DryRun, Added: e.Commit.Added, Removed: e.Commit.Removed, Report: e.Report}
	if e.Visible != nil {
		result.Added, result.Removed = len(seen.Added), len(seen.Removed)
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
