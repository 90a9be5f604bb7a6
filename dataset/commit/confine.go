package commit

import (
	"slices"

	"github.com/onticdb/ontic/dataset/objectversion"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation"
)

// A confinement is what an edit inserted through a restricted view. It may show its actor nothing else.
type confinement struct{ seen edits }

// editThroughView makes the edit on what the actor's view shows, and then repeats it on all the data.
func (e *Evaluation) editThroughView() (*confinement, error) {
	shown := e.Visible.Apply(e.Data.Snapshot())
	seen := shown.Begin()
	if err := e.edit(seen); err != nil {
		return nil, err
	}
	c := &confinement{editsOf(seen)}
	removed := intern(e.Data, decode(c.seen.terms, c.seen.changes.Removed()))
	for _, q := range removed {
		e.Data.Delete(q)
	}
	emptied := e.deleteHiddenParts(shown, c.seen.terms, removed)
	rest := e.Data.Snapshot()
	inserted := c.insertedIn(e.Data)
	for _, q := range inserted {
		e.Data.Insert(q)
	}
	if err := e.checkWrite(inserted); err != nil {
		return nil, err
	}
	return c, e.checkNewObjects(shown, rest, inserted, emptied)
}

func (c *confinement) insertedIn(txn *graph.Txn) []graph.Quad {
	return intern(txn, decode(c.seen.terms, c.seen.changes.Added()))
}

// deleteHiddenParts completes the deletion of the objects of which a writer has removed all that its
// view showed, so that a new object with the same ID inherits nothing.
//
// That reaches every graph, unless the write is one of whole graphs. An edit that deletes an object
// also removes the links to it, as it would without a view. The result holds the classes of the other
// objects that lost hidden quads.
func (e *Evaluation) deleteHiddenParts(before, after *graph.Snapshot, removed []graph.Quad) (classes map[graph.ID]bool) {
	whole := e.Data.Snapshot()
	isHidden := func(q graph.Quad) bool { return !before.Has(q) && !Protected(whole.Term(q.G)) }
	for _, object := range e.Deleted {
		objects.DeleteLinksTo(e.Data, object, isHidden)
		objects.DeleteDescription(e.Data, object, isHidden)
	}
	inReach := func(q graph.Quad) bool {
		name := whole.Term(q.G)
		return isHidden(q) && (e.change.Empties == nil || e.change.Empties(name) && e.Visible.ShowsGraph(name))
	}
	classes = map[graph.ID]bool{}
	rdfType, _ := whole.Lookup(vocab.RDFType)
	for _, q := range removed {
		if q.P == rdfType && !objectversion.IsAsserted(after, q.S) {
			classes[q.O] = classes[q.O] || objectversion.IsAsserted(whole, q.S) && !slices.Contains(e.Deleted, q.S)
			objects.DeleteDescription(e.Data, q.S, inReach)
		}
		// A blank node that has gone from the view may have had hidden properties too.
		if q.O.Kind() == rdf.KindBlank && !objectversion.IsAsserted(after, q.O) && !whole.Has(graph.Quad{O: q.O, G: graph.UnionGraph}) {
			objects.DeleteDescription(e.Data, q.O, inReach)
		}
	}
	return classes
}

// checkNewObjects refuses to make an object of an ID under which hidden quads lie, such as those of
// an object that has lost its type: the new object would inherit them. It also refuses what looks like
// a change of an object's ID, which would leave its hidden properties behind to be deleted.
func (e *Evaluation) checkNewObjects(shown, rest *graph.Snapshot, inserted []graph.Quad, deletedClasses map[graph.ID]bool) error {
	rdfType, _ := rest.Lookup(vocab.RDFType)
	for _, typing := range inserted {
		if typing.P != rdfType || objectversion.IsAsserted(shown, typing.S) {
			continue
		}
		switch {
		case e.wouldInherit(rest, typing.S):
			return policy.ErrOutsideView()
		case e.change.Empties == nil && deletedClasses[typing.O]:
			return fault.New(fault.Forbidden, "%w: it deletes an object that has hidden properties and makes another of its type, which would not get them; "+
				"if that is meant, do the two apart", policy.ErrOutsideView())
		}
	}
	return nil
}

// wouldInherit reports whether some data has quads about a node. A write of whole graphs means nothing
// about the graphs outside its view, so what those say of the node does not count.
func (e *Evaluation) wouldInherit(data *graph.Snapshot, node graph.ID) bool {
	for _, name := range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for q := range data.Match(graph.Quad{S: node, G: name}) {
			if term := data.Term(q.G); !Protected(term) && (e.change.Empties == nil || e.Visible.ShowsGraph(term)) {
				return true
			}
		}
	}
	return false
}

// checkWrite refuses a transaction that was made through a view and has effects outside it. It comes
// before validation, whose verdict would tell of hidden data, and again after inference.
func (e *Evaluation) checkWrite(inserted []graph.Quad) error {
	return e.Visible.CheckWrite(e.Context, e.Before, e.Data.Snapshot(), validation.Changed(e.Changes()...), inserted)
}

// seenChanges returns what the transaction changes in its actor's view.
func (e *Evaluation) seenChanges() (policy.Difference, error) {
	return e.Visible.Compare(e.Context, e.Before, e.Data.Snapshot(), validation.Changed(e.Changes()...))
}
