package shapes

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// An expectation is a syntax rule on the value of a SHACL property, worded for an error message.
type expectation string

const (
	anyTerm   expectation = "an RDF term"
	anIRI     expectation = "an IRI"
	aResource expectation = "an IRI or a blank node"
	aLiteral  expectation = "a well-formed literal"
	aString   expectation = "a string"
	aText     expectation = "a string, with or without a language tag"
	aBoolean  expectation = "true or false"
	aCount    expectation = "an integer that is not negative"
	aNodeKind expectation = "sh:IRI, sh:BlankNode, sh:Literal, sh:BlankNodeOrIRI, sh:BlankNodeOrLiteral or sh:IRIOrLiteral"
)

func (e expectation) admits(t rdf.Term) bool {
	switch e {
	case anIRI:
		return t.IsIRI()
	case aResource:
		return t.IsResource()
	case aLiteral:
		return t.IsLiteral() && xsd.Valid(t)
	case aString:
		return t.Kind() == rdf.KindString
	case aText:
		return t.Kind() == rdf.KindString || t.Kind() == rdf.KindLangString
	case aBoolean:
		return t.Datatype() == vocab.XSDBoolean && xsd.Valid(t)
	case aCount:
		return count(t) >= 0
	case aNodeKind:
		return AdmitsKind(t, rdf.KindIRI) || AdmitsKind(t, rdf.KindBlank) || AdmitsKind(t, rdf.KindString)
	default:
		return true
	}
}

func (c *compiler) expect(predicate, value rdf.Term, e expectation) error {
	if e.admits(value) {
		return nil
	}
	return fmt.Errorf("%s must be %s, not %s", c.name(predicate), e, c.name(value))
}

// count returns the value of an integer literal, or a negative number. The types derived from
// xsd:integer are taken too, since shapes made from OWL cardinalities have them.
func count(t rdf.Term) int {
	datatype, isXSD := strings.CutPrefix(t.Datatype().Value(), vocab.XSD)
	integral := strings.HasSuffix(strings.ToLower(datatype), "integer") || datatype == "int" || datatype == "long"
	if !isXSD || !integral || !xsd.Valid(t) {
		return -1
	}
	n, _ := strconv.ParseFloat(t.Value(), 64)
	return int(max(-1, min(n, math.MaxInt32)))
}

// AdmitsKind reports whether a value of sh:nodeKind admits terms of a kind.
func AdmitsKind(nodeKind rdf.Term, kind rdf.Kind) bool {
	switch {
	case kind == rdf.KindIRI:
		return nodeKind == vocab.SHIRI || nodeKind == vocab.SHBlankNodeOrIRI || nodeKind == vocab.SHIRIOrLiteral
	case kind == rdf.KindBlank:
		return nodeKind == vocab.SHBlankNode || nodeKind == vocab.SHBlankNodeOrIRI || nodeKind == vocab.SHBlankNodeOrLiteral
	case kind.IsLiteral():
		return nodeKind == vocab.SHLiteral || nodeKind == vocab.SHIRIOrLiteral || nodeKind == vocab.SHBlankNodeOrLiteral
	default:
		return false
	}
}
