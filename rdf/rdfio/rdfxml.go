package rdfio

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An xmlParser follows the grammar in section 7.2 of RDF/XML. Each production is given an element
// that has just been opened, and reads it to its end.
type xmlParser struct {
	*Reader
	scanner *xmlScanner
	ids     map[rdf.Term]bool
	sink    func(rdf.Quad) error // the visitor, except inside a triple term
}

func newXMLParser(r *Reader) *xmlParser {
	return &xmlParser{Reader: r, scanner: newXMLScanner(r.source, &r.prefixes), ids: map[rdf.Term]bool{}, sink: r.deliver}
}

func (p *xmlParser) emit(e *rdfElement, subject, predicate, object rdf.Term) error {
	p.line = e.at.line
	return p.sink(rdf.Quad{S: subject, P: predicate, O: object})
}

func (p *xmlParser) document() error {
	roots := 0
	err := p.scanner.eachChild(func(root *xmlElement) error {
		if roots++; roots > 1 {
			return root.at.errorf(root.String(), "a document has only one root element")
		}
		return p.root(root)
	})
	if err == nil && roots == 0 {
		return p.scanner.expected("an XML element", "")
	}
	return err
}

func (p *xmlParser) root(element *xmlElement) error {
	context := xmlContext{base: p.options.Base}
	if element.iri() != vocab.RDF+"RDF" {
		isOntology := element.iri() == vocab.OWLOntology.Value()
		_, err := p.node(element, context)
		if failure, ok := asSyntaxError(err); ok && isOntology && failure.Reason != "" {
			failure.Reason = "this looks like OWL/XML, so save it as RDF/XML or Turtle; in RDF/XML " + failure.Reason
		}
		return err
	}
	e, err := classify(element, context)
	if err != nil {
		return err
	}
	if err := e.refuseRest(); err != nil {
		return err
	}
	return p.nodes(e, func(rdf.Term) error { return nil })
}

// nodes reads the children of parent as node elements.
func (p *xmlParser) nodes(parent *rdfElement, visit func(rdf.Term) error) error {
	return p.scanner.eachChild(func(child *xmlElement) error {
		node, err := p.node(child, parent.xmlContext)
		if err != nil {
			return err
		}
		return visit(node)
	})
}

func (p *xmlParser) node(element *xmlElement, inherited xmlContext) (subject rdf.Term, err error) {
	e, err := classify(element, inherited)
	if err != nil {
		return subject, err
	}
	if isReserved(e.iri(), "li") {
		return subject, e.at.errorf(e.String(), "not allowed as a node element")
	}
	if subject, err = p.takeID(e); err == nil && subject.IsZero() {
		subject, err = p.takeNode(e, "about", "nodeID")
	}
	if err != nil {
		return subject, err
	}
	if subject.IsZero() {
		subject = p.blanks.fresh()
	}
	if err := p.nodeType(e, subject); err != nil {
		return subject, err
	}
	if err := p.propertyAttributes(e, subject); err != nil {
		return subject, err
	}
	return subject, p.properties(e, subject)
}

func (p *xmlParser) nodeType(e *rdfElement, subject rdf.Term) error {
	if e.iri() == vocab.RDF+"Description" {
		return nil
	}
	class, err := e.nameTerm(e.xmlName)
	if err != nil {
		return err
	}
	return p.emit(e, subject, vocab.RDFType, class)
}

// propertyAttributes takes them all, and refuses any other attribute that is left.
func (p *xmlParser) propertyAttributes(e *rdfElement, subject rdf.Term) error {
	for _, attribute := range e.properties {
		object := e.literal(attribute.value)
		predicate, err := e.nameTerm(attribute.xmlName)
		if predicate == vocab.RDFType {
			object, err = e.resolve(attribute.value)
		}
		if err != nil {
			return err
		}
		if err := p.emit(e, subject, predicate, object); err != nil {
			return err
		}
	}
	e.properties = nil
	return e.refuseRest()
}

func (p *xmlParser) properties(parent *rdfElement, subject rdf.Term) error {
	members := 0
	return p.scanner.eachChild(func(child *xmlElement) error {
		e, err := classify(child, parent.xmlContext)
		if err != nil {
			return err
		}
		if isReserved(e.iri(), "Description") {
			return e.at.errorf(e.String(), "not allowed as a property element")
		}
		name := e.xmlName
		if name.iri() == vocab.RDF+"li" {
			members++
			name = xmlName{namespace: vocab.RDF, local: "_" + strconv.Itoa(members)}
		}
		predicate, err := e.nameTerm(name)
		if err != nil {
			return err
		}
		return p.property(e, subject, predicate)
	})
}

func (p *xmlParser) property(e *rdfElement, subject, predicate rdf.Term) error {
	statement, err := p.takeID(e)
	if err != nil {
		return err
	}
	reifier, err := p.takeNode(e, "annotation", "annotationNodeID")
	if err != nil {
		return err
	}
	object, err := p.object(e)
	if err != nil || object.IsZero() {
		return err
	}
	triples := [][3]rdf.Term{{subject, predicate, object}}
	if !statement.IsZero() {
		triples = append(triples, [][3]rdf.Term{
			{statement, vocab.RDFType, vocab.RDFStatement},
			{statement, vocab.RDFSubject, subject},
			{statement, vocab.RDFPredicate, predicate},
			{statement, vocab.RDFObject, object},
		}...)
	}
	if !reifier.IsZero() {
		triples = append(triples, [3]rdf.Term{reifier, vocab.RDFReifies, rdf.TripleTerm(subject, predicate, object)})
	}
	for _, t := range triples {
		if err := p.emit(e, t[0], t[1], t[2]); err != nil {
			return err
		}
	}
	return nil
}

// object reads the content of a property element. The zero Term means that it is to be ignored.
func (p *xmlParser) object(e *rdfElement) (object rdf.Term, err error) {
	if parseType, ok := e.take("parseType"); ok {
		return p.parsedObject(e, parseType)
	}
	text, child, err := p.scanner.content()
	switch {
	case err != nil:
		return object, err
	case child != nil && trimXMLSpace(text) != "":
		return object, child.at.errorf(child.String(), `an element amid text needs rdf:parseType="Literal"`)
	case child != nil:
		return p.nestedObject(e, child)
	}
	if reference, ok := e.take("datatype"); ok {
		return typedLiteral(e, text, reference)
	}
	if len(e.syntax)+len(e.properties) == 0 || trimXMLSpace(text) != "" {
		return e.literal(text), e.refuseRest()
	}
	if object, err = p.takeNode(e, "resource", "nodeID"); err != nil {
		return object, err
	}
	if object.IsZero() {
		object = p.blanks.fresh()
	}
	return object, p.propertyAttributes(e, object)
}

func typedLiteral(e *rdfElement, text, reference string) (rdf.Term, error) {
	datatype, err := e.resolve(reference)
	if err != nil {
		return rdf.Term{}, err
	}
	if needsLanguage(datatype) {
		return rdf.Term{}, e.at.errorf(reference, taggedDatatype)
	}
	return rdf.Typed(text, datatype), e.refuseRest()
}

func (p *xmlParser) nestedObject(e *rdfElement, child *xmlElement) (object rdf.Term, err error) {
	if err := e.refuseRest(); err != nil {
		return object, err
	}
	if object, err = p.node(child, e.xmlContext); err != nil {
		return object, err
	}
	return object, p.scanner.eachChild(func(extra *xmlElement) error {
		return extra.at.errorf(extra.String(), "a property element holds only one node")
	})
}

func (p *xmlParser) parsedObject(e *rdfElement, parseType string) (rdf.Term, error) {
	if err := e.refuseRest(); err != nil {
		return rdf.Term{}, err
	}
	switch parseType {
	case "Resource":
		node := p.blanks.fresh()
		return node, p.properties(e, node)
	case "Collection":
		return p.collection(e)
	case "Triple":
		return p.tripleTerm(e)
	default:
		var content strings.Builder
		err := p.scanner.canonicalContent(&content, map[string]string{})
		if err == nil && !utf8.ValidString(content.String()) { // encoding/xml does not check comments
			err = e.at.errorf(e.String(), "the text is not UTF-8")
		}
		return rdf.Typed(content.String(), vocab.RDFXMLLiteral), err
	}
}

func (p *xmlParser) collection(e *rdfElement) (rdf.Term, error) {
	list := listBuilder{blanks: &p.blanks, emit: func(s, predicate, o rdf.Term) error { return p.emit(e, s, predicate, o) }}
	if err := p.nodes(e, list.add); err != nil {
		return rdf.Term{}, err
	}
	return list.finish()
}

// tripleTerm ignores the element unless rdf:version is in scope, as RDF 1.2 XML Syntax requires.
func (p *xmlParser) tripleTerm(e *rdfElement) (triple rdf.Term, err error) {
	if !e.versioned {
		return triple, p.scanner.canonicalContent(new(strings.Builder), map[string]string{})
	}
	notOne := e.at.errorf(e.String(), `rdf:parseType="Triple" needs exactly one triple`)
	outer := p.sink
	p.sink = func(q rdf.Quad) error {
		if !triple.IsZero() {
			return notOne
		}
		triple = rdf.TripleTerm(q.S, q.P, q.O)
		return nil
	}
	err = p.nodes(e, func(rdf.Term) error { return nil })
	p.sink = outer
	if err == nil && triple.IsZero() {
		return triple, notOne
	}
	return triple, err
}
