package jsonld

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

// defineTerm defines a term once, if the local context has it.
func (l *localContext) defineTerm(name string) *rdf.SyntaxError {
	value, local := l.entries[name]
	done, begun := l.defined[name]
	switch {
	case !local || done:
		return nil
	case begun:
		return value.Name().Errorf("cyclic IRI mapping: the term is defined through itself")
	case name == "":
		return value.Name().Errorf("invalid term definition: a term cannot be empty")
	case IsKeyword(name) && (name != "@type" || !onlyMakesASet(value)):
		return value.Name().Errorf("keyword redefinition: a keyword cannot be a term")
	case l.depth == l.options.MaxDepth:
		return value.Name().OverLimit("a term is defined through more than %d others", l.depth)
	}
	previous := l.result.Term(name)
	l.result.set(name, nil)
	l.defined[name] = false
	l.depth++
	term, failure := (&definition{localContext: l, name: name, value: value}).read()
	l.depth--
	l.defined[name] = true
	if failure == nil && previous != nil && previous.protected && l.scope != PropertyScoped {
		if failure := l.spend(value, len(previous.context.Source())); failure != nil {
			return failure
		}
		if term == nil || !term.restates(*previous) {
			return value.Name().Errorf("protected term redefinition: an earlier context defines the term otherwise")
		}
		term = previous
	}
	l.result.set(name, term)
	return failure
}

// onlyMakesASet reports whether a definition is one that @type may be given.
func onlyMakesASet(value jsontree.Value) (valid bool) {
	for keyword, setting := range value.Members() {
		if valid = keyword == "@protected" || keyword == "@container" && setting.Text() == "@set"; !valid {
			break
		}
	}
	return valid
}

// expand first defines the local terms that a string may use.
func (l *localContext) expand(text string) (string, *rdf.SyntaxError) {
	if looksLikeKeyword(text) {
		return l.result.Expand(text, Vocabulary), nil
	}
	failure := l.defineTerm(text)
	if prefix, _, ok := splitCompact(text); ok && failure == nil {
		failure = l.defineTerm(prefix)
	}
	return l.result.Expand(text, Vocabulary), failure
}

// A definition is one term's entry in a local context, while it is read.
type definition struct {
	*localContext
	name  string
	value jsontree.Value
	term  Term
}

// read returns nil for a definition that is ignored, as it may be meant for a later JSON-LD.
func (d *definition) read() (*Term, *rdf.SyntaxError) {
	target := d.value
	switch d.value.Kind() {
	case jsontree.Null, jsontree.String:
	case jsontree.Object:
		if target = d.value.Get("@reverse"); target.Exists() {
			d.term.Reverse = true
		} else {
			target = d.value.Get("@id")
		}
	default:
		return nil, d.value.Errorf("invalid term definition: it must be a string, an object or null")
	}
	if isFutureKeyword(d.name) || isFutureKeyword(target.Text()) {
		return nil, nil
	}
	d.term.protected = d.protected
	if failure := d.setIRI(target); failure != nil {
		return nil, failure
	}
	for keyword, value := range d.value.Members() {
		if failure := d.set(keyword, value); failure != nil {
			return nil, failure
		}
	}
	term := d.term
	if term.Container.Has(TypeMap) && term.Type == "" {
		term.Type = "@id"
	}
	return &term, d.check(&term)
}

func isFutureKeyword(text string) bool { return looksLikeKeyword(text) && !IsKeyword(text) }

func (d *definition) setIRI(target jsontree.Value) (failure *rdf.SyntaxError) {
	switch {
	case target.Kind() == jsontree.Null && !d.term.Reverse:
		return nil
	case target.Exists() && target.Kind() != jsontree.String:
		return target.Errorf("invalid IRI mapping: it must be a string")
	case !target.Exists() || target.Text() == d.name && !d.term.Reverse:
		return d.setImpliedIRI()
	}
	if d.term.iri, failure = d.expand(target.Text()); failure != nil {
		return failure
	}
	switch iri := d.term.iri; {
	case iri == "@context":
		return target.Errorf("invalid keyword alias: @context cannot have one")
	case !isIdentifier(iri) && (d.term.Reverse || !IsKeyword(iri)):
		return target.Errorf("invalid IRI mapping: it does not expand to an absolute IRI")
	case !strings.ContainsAny(d.name, ":/"):
		endsInDelimiter := strings.ContainsAny(iri[len(iri)-1:], ":/?#[]@")
		d.term.prefix = d.value.Kind() == jsontree.String && (endsInDelimiter || strings.HasPrefix(iri, "_:"))
	case !d.term.Reverse && (strings.Contains(d.name, "/") || strings.Contains(strings.Trim(d.name, ":"), ":")):
		d.defined[d.name] = true
		if own, failure := d.expand(d.name); failure != nil {
			return failure
		} else if own != iri {
			return target.Errorf("invalid IRI mapping: a term that is itself an IRI cannot stand for another")
		}
	}
	return nil
}

// setImpliedIRI is for a term that stands for what its own name expands to.
func (d *definition) setImpliedIRI() *rdf.SyntaxError {
	d.term.iri = d.result.Expand(d.name, Vocabulary)
	if prefix, suffix, ok := splitCompact(d.name); ok {
		if failure := d.defineTerm(prefix); failure != nil {
			return failure
		}
		if term := d.result.Term(prefix); term != nil {
			d.term.iri = term.iri + suffix
		}
	}
	if !isIdentifier(d.term.iri) && d.name != "@type" {
		return d.value.Name().Errorf("invalid IRI mapping: the term needs an @id, or its context a @vocab")
	}
	return nil
}

func (d *definition) set(keyword string, value jsontree.Value) (failure *rdf.SyntaxError) {
	if (keyword == "@language" || keyword == "@direction") && d.value.Get("@type").Exists() {
		return nil // a term with a type, even @none, does not tag its strings
	}
	switch term := &d.term; keyword {
	case "@id", "@reverse":
	case "@protected":
		term.protected, failure = parseFlag(value, false)
	case "@prefix":
		term.prefix, failure = parseFlag(value, false)
	case "@container":
		term.Container, failure = parseContainer(value)
	case "@context":
		term.context = value
	case "@language":
		term.hasLanguage = true
		term.language, failure = parseLanguage(value, "invalid language mapping")
	case "@direction":
		term.hasDirection = true
		term.direction, failure = ParseDirection(value)
	case "@type":
		return d.setType(value)
	case "@index":
		return d.setIndex(value)
	case "@nest":
		if term.nest = value.Text(); value.Kind() != jsontree.String || IsKeyword(term.nest) && term.nest != "@nest" {
			return value.Errorf("invalid @nest value: it must be a term or @nest")
		}
	default:
		return value.Name().Errorf("invalid term definition: it cannot have this key")
	}
	return failure
}

func (d *definition) setType(value jsontree.Value) (failure *rdf.SyntaxError) {
	if d.term.Type, failure = d.expand(value.Text()); failure != nil {
		return failure
	}
	switch t := d.term.Type; {
	case value.Kind() != jsontree.String:
	case t == "@id" || t == "@vocab" || t == "@json" || t == "@none":
		return nil
	case rdf.IsAbsoluteIRI(t):
		return d.checkLength(value, t)
	}
	return value.Errorf("invalid type mapping: it must be @id, @vocab, @json, @none or an absolute IRI")
}

func (d *definition) setIndex(value jsontree.Value) *rdf.SyntaxError {
	d.term.Index = value.Text()
	iri, failure := d.expand(d.term.Index)
	if failure == nil && (value.Kind() != jsontree.String || !rdf.IsAbsoluteIRI(iri)) {
		return value.Errorf("invalid term definition: @index must name a property")
	}
	return failure
}

// check refuses entries that do not go together.
func (d *definition) check(term *Term) *rdf.SyntaxError {
	has := func(keyword string) bool { return d.value.Get(keyword).Exists() }
	var problem string
	switch {
	case term.Reverse && (has("@id") || has("@nest") || term.Container.Has(^(SetContainer | IndexMap))):
		problem = "invalid reverse property: it cannot have @id, @nest or a container other than @set and @index"
	case term.Container.Has(TypeMap) && term.Type != "@id" && term.Type != "@vocab":
		problem = "invalid type mapping: that of a type map must be @id or @vocab"
	case has("@index") && !term.Container.Has(IndexMap):
		problem = "invalid term definition: @index needs the container @index"
	case has("@prefix") && strings.ContainsAny(d.name, ":/") || term.prefix && IsKeyword(term.iri):
		problem = "invalid term definition: an IRI or a keyword's alias cannot have @prefix"
	default:
		return d.checkLength(d.value, term.iri)
	}
	return d.value.Name().Errorf("%s", problem)
}
