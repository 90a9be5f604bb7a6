package dataset

import (
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

// setAudience makes a transaction answer to an actor, who may be nil.
func (d *Dataset) setAudience(tx *transaction, actor *policy.Actor) (err error) {
	tx.audience, err = d.As(actor).visible(tx.ctx, tx.records, tx.before)
	return err
}

// resultFor returns the answer to a transaction with a restricted audience.
func (d *Dataset) resultFor(tx *transaction) Result {
	commit, added, removed := tx.parent, len(tx.seen.Added), len(tx.seen.Removed)
	if tx.changed {
		commit = tx.commit
	}
	return Result{Commit: withCounts(d.describe(commit), added, removed), Changed: tx.changed, Added: added, Removed: removed, Report: tx.report}
}

// through makes a writer's changes. Under a restricted view they are made to what the view shows,
// and then repeated on the whole, which they must be the transaction's only changes to.
func (tx *transaction) through(change func(context.Context, *graph.Txn) error) error {
	if tx.audience == nil {
		return change(tx.ctx, tx.txn)
	}
	shown := tx.audience.Apply(tx.txn.Snapshot())
	seen := shown.Begin()
	if err := change(tx.ctx, seen); err != nil {
		return err
	}
	if err := checkChanges(seen); err != nil {
		return err
	}
	terms, changes := seen.Snapshot(), seen.Changes()
	repeat := func(quads iter.Seq[graph.Quad], apply func(graph.Quad) bool) (repeated []graph.Quad) {
		for q := range quads {
			t := terms.Decode(q)
			q = graph.Quad{S: tx.txn.Intern(t.S), P: tx.txn.Intern(t.P), O: tx.txn.Intern(t.O), G: tx.txn.Intern(t.G)}
			apply(q)
			repeated = append(repeated, q)
		}
		return repeated
	}
	removed := repeat(changes.Removed(), tx.txn.Delete)
	tx.deleteHiddenParts(shown, terms, removed)
	rest := tx.txn.Snapshot()
	tx.confined, tx.inserted = true, repeat(changes.Added(), tx.txn.Insert)
	if err := tx.checkConfined(); err != nil {
		return err
	}
	return tx.checkNewObjects(shown, rest)
}

// deleteHiddenParts completes the deletion of the objects of which a writer has removed all that its
// view showed, so that a new object with the same ID inherits nothing.
//
// An edit that deletes an object reaches every graph, and the links to it, as it would without a
// view. Other writes name their graphs, so they leave those alone that the view does not have.
func (tx *transaction) deleteHiddenParts(before, after *graph.Snapshot, removed []graph.Quad) {
	whole := tx.txn.Snapshot()
	isHidden := func(q graph.Quad) bool { return !before.Has(q) && !Protected(whole.Term(q.G)) }
	for _, object := range tx.deletedObjects {
		objects.DeleteLinksTo(tx.txn, object, isHidden)
		objects.DeleteDescription(tx.txn, object, isHidden)
	}
	inShownGraph := func(q graph.Quad) bool { return isHidden(q) && tx.audience.ShowsGraph(whole.Term(q.G)) }
	rdfType, _ := whole.Lookup(vocab.RDFType)
	for _, q := range removed {
		if q.P == rdfType && !isAsserted(after, q.S) {
			objects.DeleteDescription(tx.txn, q.S, inShownGraph)
		}
		// A blank node that has gone from the view may have had hidden properties too.
		if q.O.Kind() == rdf.KindBlank && !isAsserted(after, q.O) && !whole.Has(graph.Quad{O: q.O, G: graph.UnionGraph}) {
			objects.DeleteDescription(tx.txn, q.O, inShownGraph)
		}
	}
}

// checkNewObjects refuses to make an object of an ID under which hidden quads lie, such as those of
// an object that has lost its type. The new object would inherit them.
func (tx *transaction) checkNewObjects(shown, rest *graph.Snapshot) error {
	rdfType, _ := rest.Lookup(vocab.RDFType)
	for _, typing := range tx.inserted {
		if typing.P != rdfType || !isAsserted(rest, typing.S) || isAsserted(shown, typing.S) {
			continue
		}
		for _, name := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
			for q := range rest.Match(graph.Quad{S: typing.S, G: name}) {
				if term := rest.Term(q.G); !Protected(term) && tx.audience.ShowsGraph(term) {
					return policy.ErrOutsideView()
				}
			}
		}
	}
	return nil
}

// checkConfined refuses a transaction that was made through a view and has effects outside it. It
// comes before validation, whose verdict would tell of hidden data, and again after inference.
func (tx *transaction) checkConfined() error {
	if !tx.confined {
		return nil
	}
	return tx.audience.CheckWrite(tx.ctx, tx.before, tx.txn.Snapshot(), validation.Changed(tx.txn.Changes()), tx.inserted)
}

// reportTo returns the report on the results that a transaction adds, as its audience may see it.
// It is nil if there are none to show.
func (tx *transaction) reportTo(s *schema, delta *validation.Delta) (*report.Report, error) {
	if tx.audience == nil {
		return s.report(delta.Added, delta.FocusNodes), nil
	}
	after := tx.txn.Snapshot()
	d, err := tx.audience.Compare(tx.ctx, tx.before, after, validation.Changed(tx.txn.Changes()))
	if err != nil {
		return nil, err
	}
	seen, err := s.validator.Check(tx.ctx, validation.Change{
		Before: tx.audience.Apply(tx.before), After: tx.audience.Apply(after), Quads: slices.Values(slices.Concat(d.Added, d.Removed)),
	})
	if err != nil {
		return nil, err
	}
	if results := confirmed(seen.Added, delta.Added); len(results) > 0 {
		return s.report(results, seen.FocusNodes), nil
	}
	return nil, nil
}

func errHiddenViolation() error {
	return fault.New(fault.ShapeViolation, "the write was refused, as it would break a constraint on data that the read policy hides from you")
}

// countSeen notes what the transaction changes in its audience's view.
func (tx *transaction) countSeen() error {
	if tx.audience == nil {
		return nil
	}
	var err error
	tx.seen, err = tx.audience.Compare(tx.ctx, tx.before, tx.txn.Snapshot(), validation.Changed(tx.txn.Changes()))
	return err
}

// restricts reports whether a write is made under a restricted view.
func (d *Dataset) restricts(ctx context.Context, w Write) (bool, error) {
	if w.As == nil {
		return false, nil
	}
	view, err := d.shard.View()
	if err != nil {
		return false, err
	}
	defer view.Release()
	visible, err := d.As(w.As).visible(ctx, view.Records, view.Graph)
	return visible != nil, err
}

// maxRestrictedLoad bounds a load under a restricted view, which is judged quad by quad while other
// writes wait.
const maxRestrictedLoad = 100_000

func (d *Dataset) loadRestricted(ctx context.Context, l Load) (Result, error) {
	documents, count := l.Documents, 0
	bounded := func(document Document) Document {
		return func(add func(rdf.Quad) error) error {
			return document(func(q rdf.Quad) error {
				if count++; count > maxRestrictedLoad {
					return fault.New(fault.LimitExceeded, "a load under a read policy may have up to %d quads", maxRestrictedLoad)
				}
				return add(q)
			})
		}
	}
	if documents != nil {
		l.Documents = func(yield func(Document) bool) {
			documents(func(document Document) bool { return yield(bounded(document)) })
		}
	}
	quads := graph.NewLoad(nil)
	if err := fill(ctx, quads, l); err != nil {
		return Result{}, err
	}
	return d.loadSmall(ctx, l, quads)
}
