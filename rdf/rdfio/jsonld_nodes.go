package rdfio

import (
	"cmp"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsonld"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
	"github.com/onticdb/ontic/rdf/vocab"
)

// item reads any JSON value that stands in a slot.
func (p *jsonldParser) item(context *jsonld.Context, slot jsonldSlot, value jsontree.Value) {
	held := p.contexts.Held()
	switch kind := value.Kind(); {
	case p.err != nil || kind == jsontree.Null:
	case kind == jsontree.Object:
		first := len(p.members)
		p.object(context, slot, value)
		p.dropMembers(first)
	case kind == jsontree.Array && slot.makesLists():
		p.listOf(context, slot, value)
	case kind == jsontree.Array:
		slot.isDocument = false
		for item := range value.Items() {
			p.item(context, slot, item)
		}
	case slot.key == nil:
		p.place(slot, rdf.String(""), value)
	default:
		key := p.slotKey(context, slot, value)
		if context = p.applied(p.contexts.ApplyTerm(context, key.term, jsonld.PropertyScoped)); context != nil {
			p.place(slot, p.scalar(p.slotKey(context, slot, value), value), value)
		}
	}
	p.contexts.Release(held)
}

func (p *jsonldParser) object(context *jsonld.Context, slot jsonldSlot, value jsontree.Value) {
	var o jsonldObject
	if !p.open(&o, context, slot, value) {
		return
	}
	p.discountVoid(&o)
	isBare := o.properties == 0 && !o.class.exists() && !o.graph.exists()
	switch {
	case o.value.exists():
		if literal := p.valueObject(&o); !literal.IsZero() {
			p.place(slot, literal, value)
		}
	case (o.list.exists() || o.set.exists()) && (!isBare || o.id.exists() || o.language.exists() || o.list.exists() == o.set.exists()):
		p.report(value.Errorf("invalid set or list object: beside @set or @list it can have only @index"))
	case o.list.exists():
		slot.key = p.slotKey(o.list.key.context, slot, value)
		p.listOf(o.list.key.context, slot, o.list.value)
	case o.set.exists():
		slot.key, slot.inMap = p.slotKey(o.set.key.context, slot, value), false
		p.item(o.set.key.context, slot, o.set.value)
	case isBare && o.language.exists() && !o.id.exists():
	case isBare && slot.isFree(): // it says nothing
	case slot.isDocument && o.isGraph() && !o.id.exists() && !o.index.exists():
		p.item(o.graph.key.context, jsonldSlot{}, o.graph.value)
	default:
		p.node(&o, slot, value)
	}
}

func (p *jsonldParser) node(o *jsonldObject, slot jsonldSlot, at jsontree.Value) {
	if slot.graphs == graphEach || slot.graphs == graphUnlessOne && !o.isGraph() {
		slot = p.enterGraph(slot, at)
	}
	var subject rdf.Term
	if o.id.exists() {
		subject = p.identifier(o.id.key.context, o.id.value, jsonld.Base)
	} else {
		subject = p.unnamed(slot)
	}
	p.link(slot, subject, at)
	for i := o.first; i < o.end && p.err == nil; i++ {
		switch member := p.members[i]; member.key.keyword {
		case "":
			p.property(slot.graph, subject, member, false)
		case "@type":
			p.classes(o.typeContext, slot.graph, subject, member.value)
		case "@graph":
			p.item(member.key.context, jsonldSlot{graph: subject}, member.value)
		case "@included":
			p.item(member.key.context, jsonldSlot{graph: slot.graph, included: true}, member.value)
		case "@reverse":
			p.reverseProperties(slot.graph, subject, member)
		}
	}
}

func (p *jsonldParser) classes(context *jsonld.Context, graph, subject rdf.Term, value jsontree.Value) {
	for class := range value.Items() {
		if class.Kind() == jsontree.String {
			p.emit(class, rdf.Quad{S: subject, P: vocab.RDFType, O: p.identifier(context, class, jsonld.Vocabulary|jsonld.Base), G: graph})
		} else {
			p.report(class.Errorf("invalid type value: it must be a string or an array of strings"))
		}
	}
}

func (p *jsonldParser) reverseProperties(graph, subject rdf.Term, reverse jsonldMember) {
	var o jsonldObject
	if p.open(&o, reverse.key.context, jsonldSlot{}, reverse.value) {
		for i := o.first; i < o.end; i++ {
			if member := p.members[i]; member.key.keyword == "" {
				p.property(graph, subject, member, true)
			} else {
				p.report(member.value.Name().Errorf("invalid reverse property map: it cannot have keywords"))
			}
		}
	}
	p.dropMembers(o.first)
}

func (p *jsonldParser) property(graph, subject rdf.Term, member jsonldMember, reverse bool) {
	key, value, container := member.key, member.value, member.key.term.Container
	if member.isNull() {
		return
	}
	slot := jsonldSlot{graph: graph, key: key, reverse: reverse != key.term.Reverse, wantsList: container.Has(jsonld.ListContainer)}
	if !key.isPlaceholder {
		slot.subject, slot.predicate = subject, p.predicate(key, value.Name())
	}
	if container&^jsonld.SetContainer == jsonld.GraphContainer {
		slot.graphs = graphEach
	}
	switch isObject := value.Kind() == jsontree.Object; {
	case key.term.Type == "@json":
		p.place(slot, jsonLiteral(value), value)
	case isObject && container.Has(jsonld.LanguageMap):
		p.languageMap(slot, value)
	case isObject && container.Has(jsonld.IndexMap|jsonld.IDMap|jsonld.TypeMap):
		p.nodeMap(slot, value)
	default:
		p.item(key.context, slot, value)
	}
}

func (p *jsonldParser) predicate(key *jsonldKey, at jsontree.Value) rdf.Term {
	if key.predicate.IsZero() {
		return p.iri(key.iri, at)
	}
	return key.predicate
}

// nodeMap reads an object whose keys are indexes, identifiers or types.
//
// Steps 13.8.3.1 to 13.8.3.3 disagree on whether a map of identifiers leaves the scope of the node's
// types. Its nodes leave it but keep the property's term, which is how compaction writes them.
func (p *jsonldParser) nodeMap(slot jsonldSlot, object jsontree.Value) {
	container := slot.key.term.Container
	slot.inMap = true
	if container.Has(jsonld.GraphContainer) {
		slot.graphs = graphUnlessOne
	}
	held := p.contexts.Held()
	for name, values := range object.Members() {
		p.contexts.Release(held)
		slot.index = p.mapIndex(slot.key, values.Name())
		if container.Has(jsonld.TypeMap) {
			p.ofType(slot, name, values)
		} else {
			p.item(slot.key.context, slot, values)
		}
	}
}

// ofType reads the values under one key of a type map.
func (p *jsonldParser) ofType(slot jsonldSlot, class string, values jsontree.Value) {
	outer := slot.key.context
	inner := cmp.Or(outer.Previous, outer)
	isTypeScoped := inner.Term(slot.key.name) != outer.Term(slot.key.name)
	if inner = p.applied(p.contexts.ApplyTerm(inner, inner.Term(class), jsonld.Embedded)); inner == nil {
		return
	}
	for value := range values.Items() {
		if isTypeScoped && value.Kind() == jsontree.String {
			p.item(outer, slot, value) // only there is the term known that makes it a node
		} else {
			p.item(inner, slot, value)
		}
	}
}

// mapIndex returns nil for a key of a map that says nothing in RDF.
func (p *jsonldParser) mapIndex(property *jsonldKey, name jsontree.Value) *jsonldIndex {
	context, term := property.context, property.term
	switch {
	case term.Container.Has(jsonld.IndexMap) && term.Index == "":
		return nil
	case p.expand(context, name.Text(), name, jsonld.Vocabulary) == "@none":
		return nil
	case term.Container.Has(jsonld.IDMap):
		return &jsonldIndex{id: p.identifier(context, name, jsonld.Base)}
	case term.Container.Has(jsonld.TypeMap):
		return &jsonldIndex{predicate: vocab.RDFType, object: p.identifier(context, name, jsonld.Vocabulary|jsonld.Base)}
	default:
		key := p.key(context, term.Index, name)
		return &jsonldIndex{predicate: p.predicate(key, name), object: p.scalar(key, name)}
	}
}
