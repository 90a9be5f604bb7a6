package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsonld"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

// A jsonldSlot is where a value stands, which decides the statements that tie it to what is around it.
type jsonldSlot struct {
	graph              rdf.Term
	subject, predicate rdf.Term     // zero at the top of a graph
	key                *jsonldKey   // the property that the value is written under, if any
	list               *listBuilder // takes the value in the subject's stead
	index              *jsonldIndex

	graphs     graphWrapping
	reverse    bool
	wantsList  bool // what is not a list becomes one
	inMap      bool // under a key of an index, identifier or type map
	included   bool
	isDocument bool
}

// graphWrapping says which values of a property are put in graphs of their own.
type graphWrapping uint8

const (
	graphEach graphWrapping = iota + 1
	graphUnlessOne
)

// A jsonldIndex is what the key of a map gives each node under it: a name, or a statement.
type jsonldIndex struct{ id, predicate, object rdf.Term }

func (s jsonldSlot) isFree() bool { return s.subject.IsZero() }

// makesLists reports whether an array is a list, as every one under a list container is.
func (s jsonldSlot) makesLists() bool {
	return s.wantsList || s.list != nil && s.key.term.Container.Has(jsonld.ListContainer)
}

// slotKey returns what the slot's key means in a context, which may not be the one it was found in.
func (p *jsonldParser) slotKey(context *jsonld.Context, slot jsonldSlot, at jsontree.Value) *jsonldKey {
	if slot.key == nil || slot.key.context == context {
		return slot.key
	}
	return p.key(context, slot.key.name, at)
}

func (p *jsonldParser) emit(at jsontree.Value, q rdf.Quad) {
	p.at = at
	p.send(q)
}

// place puts a literal, or a node that is given by a string, in a slot.
func (p *jsonldParser) place(slot jsonldSlot, object rdf.Term, at jsontree.Value) {
	p.checkLength(object.Value(), at)
	if slot.graphs != 0 {
		p.enterGraph(slot, at) // where the object alone says nothing
	} else if !object.IsLiteral() || p.takesValue(slot, at) {
		p.link(slot, object, at)
	}
}

// takesValue reports whether a literal or a list can stand in a slot. One at the top of a graph is dropped.
func (p *jsonldParser) takesValue(slot jsonldSlot, at jsontree.Value) bool {
	switch {
	case slot.included:
		p.report(at.Errorf("invalid @included value: it must be a node"))
	case slot.reverse:
		p.report(at.Errorf("invalid reverse property value: it must be a node"))
	case slot.index != nil:
		p.report(at.Errorf("invalid value object: only a node can take what the key of this map says"))
	default:
		return !slot.isFree()
	}
	return false
}

func (p *jsonldParser) link(slot jsonldSlot, object rdf.Term, at jsontree.Value) {
	if slot.index != nil && !slot.index.predicate.IsZero() {
		p.emit(at, rdf.Quad{S: object, P: slot.index.predicate, O: slot.index.object, G: slot.graph})
	}
	switch {
	case slot.isFree():
	case slot.list != nil:
		p.at = at
		slot.list.add(object)
	case slot.wantsList && slot.reverse:
		p.report(at.Errorf("invalid reverse property value: it cannot be a list"))
	case slot.wantsList:
		items := p.beginList(slot)
		p.link(items, object, at)
		p.endList(slot, items.list, at)
	case slot.reverse:
		p.emit(at, rdf.Quad{S: object, P: slot.predicate, O: slot.subject, G: slot.graph})
	default:
		p.emit(at, rdf.Quad{S: slot.subject, P: slot.predicate, O: object, G: slot.graph})
	}
}

// unnamed returns the node for an object without @id.
func (p *jsonldParser) unnamed(slot jsonldSlot) rdf.Term {
	if slot.index != nil && !slot.index.id.IsZero() {
		return slot.index.id
	}
	return p.blanks.fresh()
}

// enterGraph puts a new graph in a slot, and returns the slot at its top.
func (p *jsonldParser) enterGraph(slot jsonldSlot, at jsontree.Value) jsonldSlot {
	name := p.unnamed(slot)
	p.link(slot, name, at)
	return jsonldSlot{graph: name}
}

func (p *jsonldParser) listOf(context *jsonld.Context, slot jsonldSlot, values jsontree.Value) {
	if slot.graphs != 0 {
		slot = p.enterGraph(slot, values)
	}
	if !p.takesValue(slot, values) {
		return
	}
	items := p.beginList(slot)
	for value := range values.Items() {
		p.item(context, items, value)
	}
	p.endList(slot, items.list, values)
}

// beginList returns the slot of the items of a list that will stand in another.
func (p *jsonldParser) beginList(slot jsonldSlot) jsonldSlot {
	graph := slot.graph
	emit := func(subject, predicate, object rdf.Term) {
		p.send(rdf.Quad{S: subject, P: predicate, O: object, G: graph})
	}
	return jsonldSlot{graph: graph, subject: slot.subject, key: slot.key, list: &listBuilder{blanks: &p.blanks, emit: emit}}
}

func (p *jsonldParser) endList(slot jsonldSlot, list *listBuilder, at jsontree.Value) {
	p.at, slot.wantsList = at, false
	p.link(slot, list.finish(), at)
}
