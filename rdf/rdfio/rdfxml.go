package rdfio

import (
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An xmlParser follows the grammar in section 7.2 of RDF/XML. Each production is given an element
// that has just been opened, and reads it to its end.
type xmlParser struct {
	*xmlScanner
	ids      map[rdf.Term]bool
	badNames map[string]bool
	// quoted takes the triples inside a triple term, and is nil outside one.
	quoted *quotedTriples
}

type quotedTriples struct {
	last  rdf.Quad
	count int
}

func readRDFXML(r *Reader) error {
	p := &xmlParser{xmlScanner: newXMLScanner(r), ids: map[rdf.Term]bool{}, badNames: map[string]bool{}}
	if root := p.child(); root == nil {
		p.stop(p.expected("an XML element", ""))
	} else {
		p.root(root)
	}
	if extra := p.child(); extra != nil {
		p.stop(extra.at.errorf(extra.written, "a document has only one root element"))
	}
	return p.err
}

func (p *xmlParser) emit(e *xmlElement, subject, predicate, object rdf.Term) {
	q := rdf.Quad{S: subject, P: predicate, O: object}
	if p.quoted != nil {
		p.quoted.last = q.Clone()
		p.quoted.count++
		return
	}
	p.line = e.at.line
	p.send(q)
}

func (p *xmlParser) root(e *xmlElement) {
	context := xmlContext{base: p.options.Base}
	if e.namespace == trixNamespace {
		p.stop(e.at.errorf(e.written, "this is TriX, which is not read; save it as TriG or N-Quads"))
		return
	}
	if e.term == vocab.OWLOntology {
		p.diagnosis = "this looks like OWL/XML, so save it as RDF/XML or Turtle; in RDF/XML "
	}
	if e.inRDF != "RDF" {
		p.node(e, context)
		return
	}
	p.classify(e, context)
	p.refuseRest(e)
	p.nodes(e)
}

// nodes reads the children of parent as node elements.
func (p *xmlParser) nodes(parent *xmlElement) {
	for child := p.child(); child != nil; child = p.child() {
		p.node(child, parent.xmlContext)
	}
}

func (p *xmlParser) node(e *xmlElement, inherited xmlContext) rdf.Term {
	p.classify(e, inherited)
	if isReserved(e.inRDF, "li") {
		return p.refuseElement(e, "not allowed as a node element")
	}
	subject := p.takeID(e)
	if subject.IsZero() {
		subject = p.takeNode(e, "about", "nodeID")
	}
	if subject.IsZero() {
		subject = p.blanks.fresh()
	}
	if e.inRDF != "Description" {
		p.emit(e, subject, vocab.RDFType, p.nameTerm(e, e.xmlName))
	}
	p.propertyAttributes(e, subject)
	p.properties(e, subject)
	return subject
}

// refuseElement passes over an element whose content has no meaning where it stands.
func (p *xmlParser) refuseElement(e *xmlElement, reason string) rdf.Term {
	standIn := p.refuse(e.at.errorf(e.written, "%s", reason))
	p.skipTo(e.depth)
	return standIn
}

// propertyAttributes takes them all, and refuses any other attribute that is left.
func (p *xmlParser) propertyAttributes(e *xmlElement, subject rdf.Term) {
	for _, attribute := range e.properties {
		if predicate := p.nameTerm(e, attribute.xmlName); predicate == vocab.RDFType {
			p.emit(e, subject, predicate, p.resolve(e, attribute.value))
		} else {
			p.emit(e, subject, predicate, e.literal(attribute.value))
		}
	}
	e.properties = e.properties[:0]
	p.refuseRest(e)
}

func (p *xmlParser) properties(parent *xmlElement, subject rdf.Term) {
	members := 0
	for e := p.child(); e != nil; e = p.child() {
		switch p.classify(e, parent.xmlContext); {
		case isReserved(e.inRDF, "Description"):
			p.refuseElement(e, "not allowed as a property element")
		case e.inRDF == "li":
			members++
			p.property(e, subject, rdf.IRI(vocab.RDF+"_"+strconv.Itoa(members)))
		default:
			p.property(e, subject, p.nameTerm(e, e.xmlName))
		}
	}
}

func (p *xmlParser) property(e *xmlElement, subject, predicate rdf.Term) {
	statement := p.takeID(e)
	reifier := p.takeNode(e, "annotation", "annotationNodeID")
	object := p.object(e)
	if object.IsZero() {
		return
	}
	p.emit(e, subject, predicate, object)
	if !statement.IsZero() {
		p.emit(e, statement, vocab.RDFType, vocab.RDFStatement)
		p.emit(e, statement, vocab.RDFSubject, subject)
		p.emit(e, statement, vocab.RDFPredicate, predicate)
		p.emit(e, statement, vocab.RDFObject, object)
	}
	if !reifier.IsZero() {
		p.emit(e, reifier, vocab.RDFReifies, rdf.TripleTerm(subject, predicate, object))
	}
}

// object reads the content of a property element. The zero Term means that it is to be ignored.
func (p *xmlParser) object(e *xmlElement) rdf.Term {
	if parseType, ok := e.take("parseType"); ok {
		p.refuseRest(e)
		return p.parsedObject(e, parseType)
	}
	text, child := p.content()
	switch {
	case child != nil && !isXMLSpace(text):
		standIn := p.refuseElement(child, `an element amid text needs rdf:parseType="Literal"`)
		p.skipTo(e.depth)
		return standIn
	case child != nil:
		p.refuseRest(e)
		return p.nestedObject(e, child)
	}
	if reference, ok := e.take("datatype"); ok {
		return p.typedLiteral(e, text, reference)
	}
	if len(e.syntax)+len(e.properties) == 0 || !isXMLSpace(text) {
		p.refuseRest(e)
		return e.literal(text)
	}
	object := p.takeNode(e, "resource", "nodeID")
	if object.IsZero() {
		object = p.blanks.fresh()
	}
	p.propertyAttributes(e, object)
	return object
}

func (p *xmlParser) typedLiteral(e *xmlElement, text, reference string) rdf.Term {
	datatype := p.resolve(e, reference)
	if needsLanguage(datatype) {
		p.report(e.at.errorf(reference, taggedDatatype))
	}
	p.refuseRest(e)
	return e.keep(rdf.AppendTyped(e.values, text, datatype))
}

func (p *xmlParser) nestedObject(e, child *xmlElement) rdf.Term {
	object := p.node(child, e.xmlContext)
	if extra := p.child(); extra != nil {
		p.report(extra.at.errorf(extra.written, "a property element holds only one node"))
		p.node(extra, e.xmlContext)
		p.nodes(e)
	}
	return object
}

func (p *xmlParser) parsedObject(e *xmlElement, parseType string) rdf.Term {
	switch parseType {
	case "Resource":
		node := p.blanks.fresh()
		p.properties(e, node)
		return node
	case "Collection":
		return p.collection(e)
	case "Triple":
		return p.tripleTerm(e)
	default:
		var content strings.Builder
		p.canonicalContent(&content, map[string]string{})
		return rdf.Typed(content.String(), vocab.RDFXMLLiteral)
	}
}

func (p *xmlParser) collection(e *xmlElement) rdf.Term {
	list := listBuilder{blanks: &p.blanks, emit: func(s, predicate, o rdf.Term) { p.emit(e, s, predicate, o) }}
	for child := p.child(); child != nil; child = p.child() {
		list.add(p.node(child, e.xmlContext))
	}
	return list.finish()
}

// tripleTerm ignores the element unless rdf:version is in scope, as RDF 1.2 XML Syntax requires.
func (p *xmlParser) tripleTerm(e *xmlElement) rdf.Term {
	if !e.versioned {
		p.skipTo(e.depth)
		return rdf.Term{}
	}
	outer, inner := p.quoted, new(quotedTriples)
	p.quoted = inner
	p.nodes(e)
	p.quoted = outer
	if inner.count != 1 {
		return p.refuse(e.at.errorf(e.written, `rdf:parseType="Triple" needs exactly one triple`))
	}
	return rdf.TripleTerm(inner.last.S, inner.last.P, inner.last.O)
}
