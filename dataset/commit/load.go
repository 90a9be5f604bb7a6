package commit

import (
	"context"

	"github.com/onticdb/ontic/dataset/schema"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/validation"
)

// A Load is a large load that has been replicated and built while other writes went on.
type Load struct {
	prepared *raftstore.PreparedLoad
	// validatedBy is the ontology under which delta is what the load would have done to the results, at
	// some point since it was prepared. It is nil if the load has not been validated.
	validatedBy *schema.Schema
	delta       *validation.Delta
	// concurrent is what other commits had changed by then. A later commit may undo some of it, so
	// that it is no longer among the concurrent changes, yet differs from what was validated.
	concurrent *graph.Changes
}

// ValidateEarly does the bulk of a load's validation outside the writer's turn. It refuses nothing,
// as a commit that comes before the load's may supply what is missing.
func (p *Pipeline) ValidateEarly(ctx context.Context, prepared *raftstore.PreparedLoad) (*Load, error) {
	l := &Load{prepared: prepared}
	var view *raftstore.View
	var loaded *graph.Txn
	release := func() {
		if view != nil {
			view.Release()
		}
	}
	defer release()
	// A moment in the writer's turn fixes the state, the load on it and the changes, all at one commit.
	_, err := p.Writer.Submit(ctx, &writer.Job{Bulk: true, Run: func(tx *writer.Tx) error {
		installed, err := p.Schemas.Installed(tx.Records)
		if installed == nil || installed.Infers() {
			l.validatedBy = nil
			return err
		}
		release()
		view, loaded, l.concurrent, l.validatedBy = tx.View, prepared.Txn(), prepared.Concurrent(), installed
		view.Retain()
		return nil
	}})
	if err != nil || l.validatedBy == nil {
		return l, err
	}
	l.delta, err = l.validatedBy.Validator.Check(ctx, validation.Change{
		Before: view.Graph, After: loaded.Snapshot(), Quads: validation.Changed(loaded.Changes()),
	})
	return l, err
}

func (e *Evaluation) addLoad(l *Load) error {
	if e.Visible != nil {
		return fault.New(fault.Unavailable, "the read policy changed during the load, which changed nothing")
	}
	if err := l.prepared.Check(e.View); err != nil {
		return err
	}
	e.SetLoad(l.prepared)
	return nil
}

// revalidate checks again only what other commits have touched since the load was validated.
func (e *Evaluation) revalidate(l *Load) (*validation.Delta, error) {
	return e.Schema.Validator.Recheck(e.Context, l.delta, validation.Change{
		Before: e.Before, After: e.Data.Snapshot(), Quads: validation.Changed(l.concurrent, l.prepared.Concurrent()),
	})
}
