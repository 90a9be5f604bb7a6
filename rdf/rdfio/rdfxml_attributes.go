package rdfio

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/chars"
	"github.com/onticdb/ontic/rdf/vocab"
)

// xmlContext is what an element inherits.
type xmlContext struct {
	base, language string
	direction      rdf.Direction
	versioned      bool // rdf:version is in scope, which turns on the syntax of RDF 1.2
}

func (e *xmlElement) literal(text string) rdf.Term {
	switch {
	case e.language == "":
		return e.keep(append(append(e.values, byte(rdf.KindString)), text...))
	case e.versioned:
		return e.keep(rdf.AppendLangString(e.values, text, e.language, e.direction))
	default:
		return e.keep(rdf.AppendLangString(e.values, text, e.language, rdf.NoDirection))
	}
}

// An rdfReading is what an element's attributes mean in RDF/XML.
type rdfReading struct {
	xmlContext
	syntax     []xmlAttribute // rdf:about and its like
	properties []xmlAttribute
}

func isSyntaxAttribute(name string) bool {
	switch name {
	case "ID", "about", "nodeID", "resource", "datatype", "parseType", "annotation", "annotationNodeID":
		return true
	default:
		return false
	}
}

// These may lack a namespace (RDF/XML section 6.1.4).
var bareAttributes = []string{"ID", "about", "resource", "parseType", "type"}

// isReserved reports whether a name in the RDF namespace belongs to RDF/XML's own syntax, or is among also.
func isReserved(name string, also ...string) bool {
	switch name {
	case "RDF", "aboutEach", "aboutEachPrefix", "bagID":
		return true
	default:
		return isSyntaxAttribute(name) || slices.Contains(also, name)
	}
}

func (p *xmlParser) classify(e *xmlElement, inherited xmlContext) {
	e.rdfReading = rdfReading{inherited, e.syntax[:0], e.properties[:0]}
	for _, attribute := range e.attributes {
		if attribute.namespace == "" && slices.Contains(bareAttributes, attribute.local) {
			attribute.xmlName = newXMLName(attribute.written, vocab.RDF)
		}
		p.classifyAttribute(e, attribute)
	}
}

func (p *xmlParser) classifyAttribute(e *xmlElement, a xmlAttribute) {
	switch iri := a.term.Value(); {
	case isSyntaxAttribute(a.inRDF):
		e.syntax = append(e.syntax, a)
	case iri == xmlNamespace+"base":
		p.setBase(e, a.value)
	case iri == xmlNamespace+"lang":
		e.language = a.value
		if a.value != "" && !rdf.IsValidLanguage(a.value) {
			p.report(e.at.errorf(a.value, badLanguage))
		}
	case iri == itsNamespace+"dir":
		if e.direction = rdf.Direction(a.value); !e.direction.IsValid() {
			p.report(e.at.errorf(a.value, badLanguage))
		}
	case a.inRDF == "version":
		e.versioned = true
	case iri == itsNamespace+"version" || len(a.written) >= 3 && strings.EqualFold(a.written[:3], "xml"):
	case isReserved(a.inRDF, "Description", "li"):
		p.report(e.at.errorf(a.written, "not allowed as an attribute"))
	default:
		e.properties = append(e.properties, a)
	}
}

func (p *xmlParser) setBase(e *xmlElement, reference string) {
	if base := p.resolve(e, reference); base.IsIRI() {
		e.base = base.Value()
	} else {
		e.base = "refused:" + strconv.Itoa(e.at.line) // so that what is relative to it is not listed too
	}
	if len(e.base) > MaxNamespaceBytes {
		p.stop(e.at.overLimit(namespaceTooLong))
	}
}

// take removes a syntax attribute, so that refuseRest can refuse those that nothing took.
func (e *rdfReading) take(name string) (value string, ok bool) {
	for i, attribute := range e.syntax {
		if attribute.inRDF == name {
			e.syntax = slices.Delete(e.syntax, i, i+1)
			return attribute.value, true
		}
	}
	return "", false
}

func (p *xmlParser) refuseRest(e *xmlElement) {
	if len(e.syntax)+len(e.properties) == 0 {
		return
	}
	for _, attribute := range slices.Concat(e.syntax, e.properties) {
		p.report(e.at.errorf(attribute.written, "the attribute is not allowed here on %s", rdf.Excerpt(e.written)))
	}
}

func (p *xmlParser) resolve(e *xmlElement, reference string) rdf.Term {
	iri, ok := rdf.ResolveIRI(e.base, reference)
	if !ok {
		return p.refuse(e.at.errorf(reference, noBase))
	}
	p.charge(iri)
	if !rdf.IsValidIRI(iri) {
		return p.refuse(e.at.errorf(reference, badIRI))
	}
	return e.keep(append(append(e.values, byte(rdf.KindIRI)), iri...))
}

// nameTerm lists a namespace that makes no IRIs, or a name without one, only where it is first used.
func (p *xmlParser) nameTerm(e *xmlElement, name *xmlName) rdf.Term {
	if name.isIRI {
		return name.term
	}
	if cause := cmp.Or(name.namespace, name.written); !p.badNames[cause] {
		p.badNames[cause] = true
		p.report(e.at.errorf(name.written, "the name needs a namespace that is an absolute IRI"))
	}
	return name.term
}

// takeNode takes the attribute that names a node by IRI or else the one that names it by label,
// and returns the zero Term if there is neither.
func (p *xmlParser) takeNode(e *xmlElement, byIRI, byLabel string) rdf.Term {
	if reference, ok := e.take(byIRI); ok {
		return p.resolve(e, reference)
	}
	label, ok := e.take(byLabel)
	if !ok {
		return rdf.Term{}
	}
	if !chars.IsNCName(label) {
		return p.refuse(e.at.errorf(label, "rdf:%s must be an XML name", byLabel))
	}
	return p.blanks.labelled(label)
}

// takeID takes rdf:ID, and returns the zero Term if there is none.
func (p *xmlParser) takeID(e *xmlElement) rdf.Term {
	name, ok := e.take("ID")
	if !ok {
		return rdf.Term{}
	}
	if !chars.IsNCName(name) {
		return p.refuse(e.at.errorf(name, "rdf:ID must be an XML name"))
	}
	iri := p.resolve(e, "#"+name)
	if iri.IsIRI() && p.ids[iri] {
		p.report(e.at.errorf(name, "the rdf:ID is used twice"))
	}
	p.ids[iri.Clone()] = true
	return iri
}
