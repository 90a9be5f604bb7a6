package rdfio

import (
	"slices"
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

func (c xmlContext) literal(text string) rdf.Term {
	switch {
	case c.language == "":
		return rdf.String(text)
	case c.versioned:
		return rdf.LangString(text, c.language, c.direction)
	default:
		return rdf.LangString(text, c.language, rdf.NoDirection)
	}
}

// An rdfElement is an element whose attributes are sorted by what they mean in RDF/XML.
type rdfElement struct {
	*xmlElement
	xmlContext
	syntax     []xmlAttribute // rdf:about and its like
	properties []xmlAttribute
}

var (
	syntaxAttributes = []string{"ID", "about", "nodeID", "resource", "datatype", "parseType", "annotation", "annotationNodeID"}
	withdrawnNames   = []string{"RDF", "aboutEach", "aboutEachPrefix", "bagID"}
	// These may lack a namespace (RDF/XML section 6.1.4).
	bareAttributes = []string{"ID", "about", "resource", "parseType", "type"}
)

// isReserved reports whether an IRI belongs to RDF/XML's own syntax, or is one of the RDF names in also.
func isReserved(iri string, also ...string) bool {
	name, inRDF := strings.CutPrefix(iri, vocab.RDF)
	return inRDF && (slices.Contains(syntaxAttributes, name) || slices.Contains(withdrawnNames, name) || slices.Contains(also, name))
}

func classify(element *xmlElement, inherited xmlContext) (*rdfElement, error) {
	e := &rdfElement{xmlElement: element, xmlContext: inherited}
	for _, attribute := range element.attributes {
		if attribute.namespace == "" && slices.Contains(bareAttributes, attribute.local) {
			attribute.namespace = vocab.RDF
		}
		if err := e.classifyAttribute(attribute); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *rdfElement) classifyAttribute(a xmlAttribute) error {
	switch iri := a.iri(); {
	case iri == xmlNamespace+"base":
		return e.setBase(a.value)
	case iri == xmlNamespace+"lang":
		if e.language = a.value; a.value != "" && !rdf.IsValidLanguage(a.value) {
			return e.at.errorf(a.value, badLanguage)
		}
	case iri == itsNamespace+"dir":
		if e.direction = rdf.Direction(a.value); !e.direction.IsValid() {
			return e.at.errorf(a.value, badLanguage)
		}
	case iri == vocab.RDF+"version":
		e.versioned = true
	case iri == itsNamespace+"version" || strings.HasPrefix(strings.ToLower(a.String()), "xml"):
	case a.namespace == vocab.RDF && slices.Contains(syntaxAttributes, a.local):
		e.syntax = append(e.syntax, a)
	case isReserved(iri, "Description", "li"):
		return e.at.errorf(a.String(), "not allowed as an attribute")
	default:
		e.properties = append(e.properties, a)
	}
	return nil
}

func (e *rdfElement) setBase(reference string) error {
	base, err := e.resolve(reference)
	if e.base = base.Value(); len(e.base) > MaxNamespaceBytes {
		return e.at.overLimit(namespaceTooLong)
	}
	return err
}

// take removes a syntax attribute, so that refuseRest can refuse those that nothing took.
func (e *rdfElement) take(name string) (value string, ok bool) {
	i := slices.IndexFunc(e.syntax, func(a xmlAttribute) bool { return a.local == name })
	if i < 0 {
		return "", false
	}
	value = e.syntax[i].value
	e.syntax = slices.Delete(e.syntax, i, i+1)
	return value, true
}

func (e *rdfElement) refuseRest() error {
	if rest := slices.Concat(e.syntax, e.properties); len(rest) > 0 {
		return e.at.errorf(rest[0].String(), "the attribute is not allowed here on %s", rdf.Excerpt(e.String()))
	}
	return nil
}

func (e *rdfElement) resolve(reference string) (rdf.Term, error) {
	iri, ok := rdf.ResolveIRI(e.base, reference)
	if !ok {
		return rdf.Term{}, e.at.errorf(reference, noBase)
	}
	if !rdf.IsValidIRI(iri) {
		return rdf.Term{}, e.at.errorf(reference, badIRI)
	}
	return rdf.IRI(iri), nil
}

const badIRI = "an IRI cannot contain spaces, control characters or any of <>\"{}|^`\\"

func (e *rdfElement) nameTerm(name xmlName) (rdf.Term, error) {
	if !rdf.IsValidIRI(name.iri()) {
		return rdf.Term{}, e.at.errorf(name.String(), "the name needs a namespace that is an absolute IRI")
	}
	return rdf.IRI(name.iri()), nil
}

// takeNode takes the attribute that names a node by IRI or else the one that names it by label,
// and returns the zero Term if there is neither.
func (p *xmlParser) takeNode(e *rdfElement, byIRI, byLabel string) (rdf.Term, error) {
	if reference, ok := e.take(byIRI); ok {
		return e.resolve(reference)
	}
	label, ok := e.take(byLabel)
	if !ok {
		return rdf.Term{}, nil
	}
	if !chars.IsNCName(label) {
		return rdf.Term{}, e.at.errorf(label, "rdf:%s must be an XML name", byLabel)
	}
	return p.blanks.labelled(label), nil
}

// takeID takes rdf:ID, and returns the zero Term if there is none.
func (p *xmlParser) takeID(e *rdfElement) (rdf.Term, error) {
	name, ok := e.take("ID")
	if !ok {
		return rdf.Term{}, nil
	}
	if !chars.IsNCName(name) {
		return rdf.Term{}, e.at.errorf(name, "rdf:ID must be an XML name")
	}
	iri, err := e.resolve("#" + name)
	if p.ids[iri] {
		return rdf.Term{}, e.at.errorf(name, "the rdf:ID is used twice")
	}
	p.ids[iri] = true
	return iri, err
}
