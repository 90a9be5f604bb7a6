package service

import (
	"context"
	"iter"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/wire"
)

// Write holds the fields of a [dataset.Write] that a caller may choose. Its actor is not among them.
type Write struct {
	IfCommit string
	DryRun   bool
	Progress func(wire.LoadProgress)
}

// A Document passes its quads to add.
type Document = dataset.Document

// Load is a [dataset.Load] in the caller's name.
type Load struct {
	Write
	Documents     iter.Seq[Document]
	Replace       []rdf.Term
	ReplaceLoaded bool
	Prefixes      *rdf.Prefixes
}

func (c *Caller) write(w Write) dataset.Write {
	return dataset.Write{
		Actor: c.token.Actor, As: c.actor(), IfCommit: w.IfCommit, DryRun: w.DryRun, Progress: w.Progress,
		ClaimLoadMemory: c.claimLoad, LoadMemory: int64(c.node.largestLoad()),
	}
}

func (c *Caller) load(l Load) dataset.Load {
	return dataset.Load{Write: c.write(l.Write), Documents: l.Documents, Replace: l.Replace, ReplaceLoaded: l.ReplaceLoaded, Prefixes: l.Prefixes}
}

// A Writer changes a dataset in a caller's name, and only within what the policy shows that caller.
type Writer struct {
	caller  *Caller
	dataset *dataset.Dataset
}

// Writer needs [wire.ToWrite].
func (c *Caller) Writer(name string) (Writer, error) {
	d, err := c.open(wire.ToWrite, name)
	return Writer{c, d}, err
}

// Update runs a SPARQL update. Each evaluation of it has the time limit of [Dataset.Query]. A timeout
// that was asked for bounds them all together.
func (w Writer) Update(ctx context.Context, write Write, timeout time.Duration, update *algebra.Update, options sparql.Options) (wire.Result, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	limited := w.caller.write(write)
	limited.Timeout = w.caller.node.limits.QueryTimeout
	return w.dataset.Update(ctx, limited, update, options)
}

// ApplyChanges commits additions and removals that come in order.
func (w Writer) ApplyChanges(ctx context.Context, write Write, changes Changes) (wire.Result, error) {
	return w.dataset.ApplyChanges(ctx, w.caller.write(write), changes)
}

// Revert undoes a commit. One that installed an ontology needs the right to install one.
func (w Writer) Revert(ctx context.Context, write Write, commit string, skipConflicts bool) (wire.Reverted, error) {
	install := func(ctx context.Context, a dataset.Apply) (wire.Applied, error) {
		if _, err := w.caller.Installer(w.dataset.Name()); err != nil {
			return wire.Applied{}, err
		}
		return w.caller.node.actions.Install(ctx, w.dataset, a, 0)
	}
	return w.dataset.Revert(ctx, dataset.Revert{Write: w.caller.write(write), Commit: commit, SkipConflicts: skipConflicts, Install: install})
}

// EditObjects puts, patches and deletes objects in one commit.
func (w Writer) EditObjects(ctx context.Context, write Write, edits []wire.Edit) (wire.ObjectsResult, error) {
	return w.dataset.EditObjects(ctx, w.caller.write(write), edits)
}

// Load adds documents in one commit.
func (w Writer) Load(ctx context.Context, l Load) (wire.Result, error) {
	return w.dataset.Load(ctx, w.caller.load(l))
}

// A Loader adds documents to a dataset in one commit.
type Loader interface {
	Load(ctx context.Context, l Load) (wire.Result, error)
}

// Loader needs [wire.ToWrite]. With [wire.ToManageDataset] it creates the dataset if there is none.
func (c *Caller) Loader(name string) (Loader, error) {
	if admin, err := c.DatasetAdmin(name); err == nil {
		return admin, nil
	}
	return c.Writer(name)
}
