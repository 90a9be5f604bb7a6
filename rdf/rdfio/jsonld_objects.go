package rdfio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf/internal/jsonld"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

type jsonldMember struct {
	key   *jsonldKey
	value jsontree.Value
}

func (m jsonldMember) exists() bool { return m.key != nil }

// isNull is false for the JSON literal null.
func (m jsonldMember) isNull() bool {
	return m.value.Kind() == jsontree.Null && m.key.term.Type != "@json"
}

// A jsonldObject is a JSON object whose keys have been given their meanings.
type jsonldObject struct {
	typeContext *jsonld.Context // that of its types, which is without their own contexts
	first, end  int             // its members in the parser's, with those under @nest

	id, class, value, language, direction, index, list, set, graph, reverse jsonldMember

	classes    int // the members that mean @type, of which class is the last
	properties int // the members that only a node can have, @id and @graph apart
}

func (o *jsonldObject) isGraph() bool {
	return o.graph.exists() && o.properties == 0 && !o.class.exists()
}

// open applies an object's contexts and finds its members. It reports whether the object can be
// read. The caller drops the members from the parser's in either case.
func (p *jsonldParser) open(o *jsonldObject, context *jsonld.Context, slot jsonldSlot, object jsontree.Value) bool {
	if !p.enter(o, context, slot, object) {
		return false
	}
	for o.end = o.first; o.end < len(p.members); o.end++ { // @nest adds to them
		p.classify(o, p.members[o.end])
	}
	return true
}

// enter is the part of open that can be done twice without listing an error twice.
func (p *jsonldParser) enter(o *jsonldObject, context *jsonld.Context, slot jsonldSlot, object jsontree.Value) bool {
	o.first = len(p.members)
	property := p.slotKey(context, slot, object)
	if context.Previous != nil && !p.keepsTypeScope(context, slot, object) {
		context = context.Previous
	}
	if property != nil {
		context = p.applied(p.contexts.ApplyTerm(context, property.term, jsonld.PropertyScoped))
	}
	if local := object.Get("@context"); local.Exists() && context != nil {
		context, p.linked = p.applied(p.contexts.Apply(context, local)), true
	}
	o.typeContext = context
	if context == nil {
		return false
	}
	p.gather(context, object)
	if context = p.typeScoped(context, p.members[o.first:]); context == nil {
		return false
	} else if context != o.typeContext {
		p.dropMembers(o.first)
		p.gather(context, object)
	}
	return true
}

// discountVoid takes back an object's properties if all of them expand to null, since they must not
// make a node of a graph, a list or a value.
func (p *jsonldParser) discountVoid(o *jsonldObject) {
	if o.properties == 0 || !o.graph.exists() && !o.value.exists() && !o.list.exists() && !o.set.exists() && !o.language.exists() {
		return
	}
	for i := o.first; i < o.end; i++ {
		switch member := p.members[i]; member.key.keyword {
		case "", "@included", "@reverse":
			if !member.isNull() && !p.isVoid(member) {
				return
			}
		}
	}
	o.properties = 0
}

// isVoid reports whether a property's value is an object that expansion drops: one with a null
// @value, or with nothing but @language.
func (p *jsonldParser) isVoid(property jsonldMember) bool {
	const maps = jsonld.LanguageMap | jsonld.IndexMap | jsonld.IDMap | jsonld.TypeMap
	key := property.key
	if key.keyword != "" || property.value.Kind() != jsontree.Object || key.term.Type == "@json" || key.term.Container.Has(maps) {
		return false
	}
	var o jsonldObject
	defer p.contexts.Release(p.contexts.Held())
	defer p.dropMembers(len(p.members))
	if !p.enter(&o, key.context, jsonldSlot{key: key}, property.value) {
		return false
	}
	members := p.members[o.first:]
	return len(members) == 1 && members[0].key.keyword == "@language" || p.isNullValue(o.typeContext, members)
}

// isNullValue reports whether members are those of a value object whose value is null.
func (p *jsonldParser) isNullValue(typeContext *jsonld.Context, members []jsonldMember) (isNull bool) {
	for _, member := range members {
		switch member.key.keyword {
		case "@value":
			isNull = member.value.Kind() == jsontree.Null
		case "@type":
			if p.expand(typeContext, member.value.Text(), member.value, jsonld.Vocabulary) == "@json" {
				return false
			}
		case "@language", "@direction", "@index":
		default:
			return false
		}
	}
	return isNull
}

// dropMembers clears them too, since each keeps its context alive.
func (p *jsonldParser) dropMembers(first int) {
	p.members = slices.Delete(p.members, first, len(p.members))
}

// keepsTypeScope reports whether an object is still in the scope of the enclosing node's types.
func (p *jsonldParser) keepsTypeScope(context *jsonld.Context, slot jsonldSlot, object jsontree.Value) bool {
	if slot.inMap && !slot.key.term.Container.Has(jsonld.IDMap) {
		return true
	}
	members, keyword := 0, ""
	for name, value := range object.Members() {
		if keyword = p.key(context, name, value).keyword; keyword == "@value" || keyword == "@list" && slot.inMap {
			return true
		}
		members++
	}
	return members == 1 && keyword == "@id"
}

func (p *jsonldParser) gather(context *jsonld.Context, object jsontree.Value) {
	for name, value := range object.Members() {
		switch key := p.key(context, name, value); {
		case name == "@context":
		case key.iri != "" || key.keyword != "":
			p.members, p.linked = append(p.members, jsonldMember{key, value}), true
		case !p.firstUnmapped.Exists():
			p.firstUnmapped = value
		}
	}
}

// typeScoped applies the contexts of an object's types, in the order of their keys and names.
func (p *jsonldParser) typeScoped(context *jsonld.Context, members []jsonldMember) *jsonld.Context {
	type scopedType struct {
		key, name string
		term      *jsonld.Term
	}
	var types []scopedType
	for _, member := range members {
		if member.key.keyword != "@type" {
			continue
		}
		for class := range member.value.Items() {
			if term := context.Term(class.Text()); term.HasContext() {
				types = append(types, scopedType{member.key.name, class.Text(), term})
			}
		}
	}
	slices.SortFunc(types, func(a, b scopedType) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.name, b.name))
	})
	for i := 0; i < len(types) && context != nil; i++ {
		context = p.applied(p.contexts.ApplyTerm(context, types[i].term, jsonld.TypeScoped))
	}
	return context
}

func (p *jsonldParser) classify(o *jsonldObject, member jsonldMember) {
	switch member.key.keyword {
	case "", "@included":
		if !member.isNull() {
			o.properties++
		}
	case "@nest":
		p.unnest(member)
	case "@type":
		o.class = member
		o.classes++
	case "@id":
		p.keepKind(&o.id, member, jsontree.String, "invalid @id value: it must be a string")
	case "@language":
		p.keepKind(&o.language, member, jsontree.String, "invalid language-tagged string: its language must be a string")
	case "@index":
		p.keepKind(&o.index, member, jsontree.String, "invalid @index value: it must be a string")
	case "@reverse":
		p.keepKind(&o.reverse, member, jsontree.Object, "invalid @reverse value: it must be an object")
		o.properties++
	case "@direction":
		if _, failure := jsonld.ParseDirection(member.value); failure != nil {
			p.report(failure)
		} else if member.value.Kind() != jsontree.Null {
			p.keep(&o.direction, member)
		}
	case "@value":
		p.keep(&o.value, member)
	case "@list":
		p.keep(&o.list, member)
	case "@set":
		p.keep(&o.set, member)
	case "@graph":
		p.keep(&o.graph, member)
	}
}

// keepKind keeps a keyword's member if its value is of the right kind.
func (p *jsonldParser) keepKind(kept *jsonldMember, member jsonldMember, kind jsontree.Kind, otherwise string) {
	if member.value.Kind() == kind {
		p.keep(kept, member)
	} else {
		p.report(member.value.Errorf("%s", otherwise))
	}
}

func (p *jsonldParser) keep(kept *jsonldMember, member jsonldMember) {
	if kept.exists() {
		p.report(member.value.Name().Errorf("colliding keywords: another key also means %s", member.key.keyword))
	}
	*kept = member
}

func (p *jsonldParser) unnest(member jsonldMember) {
	context := p.applied(p.contexts.ApplyTerm(member.key.context, member.key.term, jsonld.PropertyScoped))
	if context == nil {
		return
	}
	for nested := range member.value.Items() {
		first := len(p.members)
		p.gather(context, nested)
		isValue := slices.ContainsFunc(p.members[first:], func(m jsonldMember) bool { return m.key.keyword == "@value" })
		if isValue || nested.Kind() != jsontree.Object {
			p.report(nested.Errorf("invalid @nest value: it must be an object of properties"))
			p.dropMembers(first)
		}
	}
}
