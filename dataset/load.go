package dataset

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/dataset/prefixes"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// Load asks for documents to be added to a dataset, all or none.
type Load struct {
	Write
	// Documents is read once. Each document's blank nodes are new ones, unless a replaced graph has their like.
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

	// removed, if set, gives quads to remove. The load is then a [Patch], whose blank nodes keep their labels.
	removed Document
	// finish, if set, makes more changes in the same commit.
	finish func(*commit.Evaluation, *graph.Txn) error
}

// maxRestrictedLoad bounds a load under a restricted view, which is judged quad by quad.
const maxRestrictedLoad = 100_000

// Load loads into a dataset, which it creates if needed. A refusal or a dry run leaves none.
func (c *Catalog) Load(ctx context.Context, name string, l Load) (result Result, err error) {
	created, err := c.writeOrCreate(ctx, name, l.DryRun, func(d *Dataset) (err error) {
		result, err = d.Load(ctx, l)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	result.Created = created
	return result, nil
}

// Load adds documents as one validated commit. A large load is replicated while it is parsed, and
// is built and validated while other writes go on; they wait only for it to be made visible.
func (d *Dataset) Load(ctx context.Context, l Load) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(d.replica.Writer.Running(), func() { cancel(writer.ErrClosed()) })()
	result, err := d.load(ctx, l)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, fault.Interrupted(err)
}

func (d *Dataset) load(ctx context.Context, l Load) (Result, error) {
	for _, name := range l.Replace {
		if err := commit.CheckWritable(name); err != nil {
			return Result{}, err
		}
	}
	if restricted, err := d.restricts(ctx, l.As); err != nil {
		return Result{}, err
	} else if restricted {
		quads := graph.NewLoad(nil)
		if err := d.fill(ctx, quads, l, maxRestrictedLoad); err != nil {
			return Result{}, err
		}
		return d.pipeline.Commit(ctx, l.asEdit(quads))
	}
	stage := d.replica.Shard.NewStage(ctx)
	defer stage.Close()
	// Until the documents have been read, the load can still go to another member.
	if err := d.replica.Shard.AwaitLead(ctx); err != nil {
		return Result{}, err
	}
	change := l.change()
	quads := change.NewLoad(stage)
	if err := d.fill(ctx, quads, l, math.MaxInt); err != nil {
		return Result{}, err
	}
	replaced, err := d.countIn(quads.Replaced())
	if err != nil {
		return Result{}, err
	}
	if quads.Len()+replaced <= commit.MaxUnstaged && !stage.Proposed() && !quads.HasParts() {
		return d.pipeline.Commit(ctx, l.asEdit(quads))
	}
	if err := l.claim(quads.PeakBytes(replaced)); err != nil {
		return Result{}, err
	}
	change.Report(wire.LoadProgress{Phase: "building"})
	prepared, err := stage.Prepare(quads)
	if err != nil {
		return Result{}, err
	}
	defer prepared.Close()
	change.Report(wire.LoadProgress{Phase: "validating"})
	change.NeedsAllViolations = l.removed != nil
	change.Load, change.Prefixes, change.Edit = prepared, prefixes.ListOf(l.Prefixes), l.finish
	return d.pipeline.Commit(ctx, change)
}

// asEdit returns a small load as an ordinary transaction.
func (l *Load) asEdit(quads *graph.Load) *commit.Change {
	change := l.change()
	change.NeedsAllViolations = l.removed != nil
	change.Prefixes = prefixes.ListOf(l.Prefixes)
	if l.removed == nil {
		change.Empties = func(name rdf.Term) bool { return slices.Contains(quads.Replaced(), name) }
	}
	change.Edit = func(e *commit.Evaluation, txn *graph.Txn) error {
		for _, name := range quads.Replaced() {
			commit.ClearGraph(txn, name)
		}
		err := quads.Each(func(q rdf.Quad, removes bool) error {
			if removes {
				txn.DeleteTerms(q)
			} else {
				txn.InsertTerms(q)
			}
			return nil
		})
		if err != nil || l.finish == nil {
			return err
		}
		return l.finish(e, txn)
	}
	return change
}

// restricts reports whether an actor, who may be nil, writes under a restricted view.
func (d *Dataset) restricts(ctx context.Context, actor *policy.Actor) (bool, error) {
	if !d.As(actor).isRestricted() {
		return false, nil
	}
	return withLatest(WithFreshness(ctx, Freshness{Local: true}), d.As(actor), func(r *Reader) (bool, error) { return r.visible != nil, nil })
}

// fill reads the documents into quads, which it closes. They may have at most so many.
func (d *Dataset) fill(ctx context.Context, quads *graph.Load, l Load, most int) (err error) {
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
	matcher := d.newBlankMatcher(quads, &l)
	for document := range l.Documents {
		in := newIntake(matcher.Add, proceed, l.removed != nil)
		err := document(func(q rdf.Quad) error {
			most--
			if most < 0 {
				return fault.New(fault.LimitExceeded, "a load under a read policy may have up to %d quads", maxRestrictedLoad)
			}
			return in.add(q)
		})
		if err != nil {
			return err
		}
	}
	if err := matcher.finish(ctx); err != nil || l.removed == nil {
		return err
	}
	quads.StartRemoving()
	return l.removed(newIntake(quads.Add, proceed, true).add)
}

func (d *Dataset) countIn(graphs []rdf.Term) (size int, _ error) {
	view, err := d.replica.Shard.View()
	if err != nil {
		return 0, err
	}
	defer view.Release()
	for _, name := range graphs {
		if id, ok := commit.LookUpGraph(view.Graph, name); ok {
			size += view.Graph.Count(graph.Quad{G: id})
		}
	}
	return size, nil
}
