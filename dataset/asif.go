package dataset

import (
	"context"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/validation"
)

// AsIfUpdated makes the reader show the data as its actor's update would leave it, inferred triples included. Nothing
// is committed. An update that would be refused is refused here in the same words. The reader must be a new one
// of the latest commit, and its commit and object versions stay those of that.
func (r *Reader) AsIfUpdated(ctx context.Context, update *algebra.Update, options sparql.Options) error {
	if err := r.checkPresent(); err != nil {
		return err
	}
	change := &commit.Change{As: r.access.actor, Empties: graphsEmptied(update), IgnoresReservations: true}
	change.Edit = updateEdit(update, r.access.dataset.updateOptions(options))
	e, err := r.pipeline.Evaluate(writer.Begin(ctx, r.view, ""), change)
	if err != nil {
		return fault.Interrupted(err)
	}
	r.snapshot = r.visible.Apply(e.Data.Snapshot())
	return nil
}

// AsIfChanged is [Reader.AsIfUpdated] for a change that has been judged already, such as that of an action request. Its
// actor may not be allowed to make it, so whatever else it would bring into the view stays hidden.
func (r *Reader) AsIfChanged(ctx context.Context, removed, added []rdf.Quad) error {
	if err := r.checkPresent(); err != nil {
		return err
	}
	s, err := r.schema()
	if err != nil {
		return err
	}
	before := r.view.Graph
	txn := before.Begin()
	for _, q := range removed {
		txn.DeleteTerms(q)
	}
	given := map[rdf.Quad]bool{}
	for _, q := range added {
		txn.InsertTerms(q)
		given[q] = true
	}
	if s.Infers() {
		if err := s.Infer(ctx, txn, before, txn.Changes()); err != nil {
			return fault.Interrupted(err)
		}
	}
	after := txn.Snapshot()
	if r.visible == nil {
		r.snapshot = after
		return nil
	}
	entering, err := r.visible.Compare(ctx, before, after, validation.Changed(txn.Changes()))
	if err != nil {
		return fault.Interrupted(err)
	}
	r.snapshot = withoutRevealed(r.snapshot, r.visible.Apply(after), entering.Added, given)
	return nil
}

// withoutRevealed removes from a later view the quads that have entered it, except those that were given and
// what is newly inferred about the nodes that are known.
func withoutRevealed(before, after *graph.Snapshot, entering []graph.Quad, given map[rdf.Quad]bool) *graph.Snapshot {
	named := map[rdf.Term]bool{}
	for q := range given {
		named[q.S], named[q.O] = true, true
	}
	whole := before.Unfiltered()
	isKnown := func(node graph.ID) bool {
		about := graph.Quad{S: node, G: graph.UnionGraph}
		return named[after.Term(node)] || before.Has(about) || !whole.Has(about)
	}
	txn := after.Begin()
	for _, q := range entering {
		decoded := after.Decode(q)
		if !given[decoded] && (decoded.G != InferredGraph || whole.Has(q) || !isKnown(q.S) || !isKnown(q.O)) {
			txn.Delete(q)
		}
	}
	return txn.Snapshot()
}

func (r *Reader) checkPresent() error {
	if r.past != nil {
		return fault.New(fault.InvalidArguments, "a change can be tried only on the latest commit")
	}
	return nil
}
