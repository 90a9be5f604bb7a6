package dataset

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// maxSmallLoad is the number of quads up to which a load is cheaper as an ordinary transaction.
const maxSmallLoad = 4096

// Load asks for documents to be added to a dataset, all or none.
type Load struct {
	Write
	// Documents is read once. Each document's blank nodes are new ones.
	Documents iter.Seq[Document]
	// Replace lists graphs that lose every quad which is not loaded. The zero Term is the default
	// graph.
	Replace []rdf.Term
	// ReplaceLoaded replaces every graph in which the documents have a quad. It refuses documents that
	// have none at all.
	ReplaceLoaded bool
	// Prefixes are kept with the dataset, where their names are still free. They are read after the
	// documents, which may add to them.
	Prefixes *rdf.Prefixes

	// finish, if set, makes more changes in the same commit, to other graphs than the load's.
	finish func(context.Context, *graph.Txn) error
}

func (l *Load) finishIn(ctx context.Context, txn *graph.Txn) error {
	if l.finish == nil {
		return nil
	}
	return l.finish(ctx, txn)
}

func (l *Load) claim(bytes int64) error {
	if l.ClaimLoadMemory == nil {
		return nil
	}
	return l.ClaimLoadMemory(bytes)
}

// Load loads into a dataset, which it creates if needed. A refusal or a dry run leaves none.
func (c *Catalog) Load(ctx context.Context, name string, l Load) (result Result, err error) {
	existing, err := c.getOrCreate(ctx, name, Options{}, func(d *Dataset) (keep bool, err error) {
		result, err = d.Load(ctx, l)
		result.Created = !l.DryRun
		return !l.DryRun, err
	})
	if existing != nil {
		return existing.Load(ctx, l)
	} else if err != nil {
		return Result{}, err
	}
	return result, nil
}

// Load adds documents as one validated commit. A large load is replicated while it is parsed, and
// is built and validated while other writes go on; they wait only for it to be made visible.
func (d *Dataset) Load(ctx context.Context, l Load) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(d.writer.running, func() { cancel(errClosed()) })()
	result, err := d.load(ctx, l)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, interrupted(err)
}

func (d *Dataset) load(ctx context.Context, l Load) (Result, error) {
	for _, name := range l.Replace {
		if err := checkWritable(name); err != nil {
			return Result{}, err
		}
	}
	if restricted, err := d.restricts(ctx, l.Write); err != nil {
		return Result{}, err
	} else if restricted {
		return d.loadRestricted(ctx, l)
	}
	stage := d.shard.NewStage(ctx)
	defer stage.Close()
	// Until the documents have been read, the load can still go to another member.
	if err := d.shard.AwaitLead(ctx); err != nil {
		return Result{}, err
	}
	quads := graph.NewLoad(stage)
	if err := fill(ctx, quads, l); err != nil {
		return Result{}, err
	}
	replaced, err := d.countIn(quads.Replaced())
	if err != nil {
		return Result{}, err
	}
	if quads.Len()+replaced <= maxSmallLoad && !stage.Proposed() {
		return d.loadSmall(ctx, l, quads)
	}
	if err := l.claim(quads.PeakBytes(replaced)); err != nil {
		return Result{}, err
	}
	prepared, err := stage.Prepare(quads)
	if err != nil {
		return Result{}, err
	}
	defer prepared.Close()
	early, err := d.validateEarly(ctx, prepared)
	if err != nil {
		return Result{}, err
	}
	return d.commitLoad(ctx, l, prepared, early)
}

// fill reads the documents into quads, and closes it.
func fill(ctx context.Context, quads *graph.Load, l Load) (err error) {
	defer func() {
		if closeErr := quads.Close(); err == nil {
			err = closeErr
		}
		if err == nil && l.ReplaceLoaded && quads.Len() == 0 {
			err = fault.New(fault.InvalidArguments, "the documents are empty, so they name no graph to replace")
		}
	}()
	for _, name := range l.Replace {
		quads.ReplaceGraph(name)
	}
	if l.ReplaceLoaded {
		quads.ReplaceLoadedGraphs()
	}
	if l.Documents == nil {
		return nil
	}
	proceed := func() error { return cmp.Or(ctx.Err(), l.claim(quads.PeakBytes(0))) }
	for document := range l.Documents {
		if err := document(newIntake(quads, proceed).add); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dataset) countIn(graphs []rdf.Term) (size int, _ error) {
	view, err := d.shard.View()
	if err != nil {
		return 0, err
	}
	defer view.Release()
	for _, name := range graphs {
		if id, ok := lookupGraph(view.Graph, name); ok {
			size += view.Graph.Count(graph.Quad{G: id})
		}
	}
	return size, nil
}

func (d *Dataset) loadSmall(ctx context.Context, l Load, quads *graph.Load) (Result, error) {
	// The transaction can outlive this call if it runs out of time, so it copies what is the caller's.
	prefixes := listPrefixes(l.Prefixes)
	return d.write(l.Write, &job{ctx: ctx}, func(tx *transaction) error {
		tx.prefixes = prefixes
		err := tx.through(func(ctx context.Context, txn *graph.Txn) error {
			for _, name := range quads.Replaced() {
				clearGraph(txn, name)
			}
			for q := range quads.Quads() {
				txn.InsertTerms(q)
			}
			return l.finishIn(ctx, txn)
		})
		if err != nil {
			return err
		}
		if err := d.validate(tx); err != nil {
			return err
		}
		return keepPrefixes(tx)
	})
}

func (d *Dataset) commitLoad(ctx context.Context, l Load, prepared *raftstore.PreparedLoad, early earlyResults) (Result, error) {
	return d.write(l.Write, &job{ctx: ctx, bulk: true}, func(tx *transaction) error {
		if tx.audience != nil {
			return fault.New(fault.Unavailable, "the read policy changed during the load, which changed nothing")
		}
		if err := prepared.Check(tx.view); err != nil {
			return err
		}
		tx.prefixes = listPrefixes(l.Prefixes)
		loaded := prepared.Txn()
		if added, removed := loaded.Changes().Counts(); added+removed > 0 {
			tx.load, tx.loaded, tx.txn = prepared, loaded.Changes(), loaded.Snapshot().Begin()
			tx.commit.Added, tx.commit.Removed = added, removed
		}
		if err := l.finishIn(tx.ctx, tx.txn); err != nil {
			return err
		}
		if err := d.validateInTurn(tx, loaded, early); err != nil {
			return err
		}
		return keepPrefixes(tx)
	})
}

func lookupGraph(data *graph.Snapshot, name rdf.Term) (graph.ID, bool) {
	if name.IsZero() {
		return graph.DefaultGraph, true
	}
	return data.Lookup(name)
}

func clearGraph(txn *graph.Txn, name rdf.Term) {
	data := txn.Snapshot()
	if id, ok := lookupGraph(data, name); ok {
		for q := range data.Match(graph.Quad{G: id}) {
			txn.Delete(q)
		}
	}
}
