// Package vocab names the terms of the standard vocabularies. Treat its variables as constants.
package vocab

import "github.com/onticdb/ontic/rdf"

// RDF is the namespace of RDF.
const RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

// The terms of RDF that Ontic names.
var (
	RDFType          = rdf.IRI(RDF + "type")
	RDFFirst         = rdf.IRI(RDF + "first")
	RDFRest          = rdf.IRI(RDF + "rest")
	RDFNil           = rdf.IRI(RDF + "nil")
	RDFProperty      = rdf.IRI(RDF + "Property")
	RDFStatement     = rdf.IRI(RDF + "Statement")
	RDFSubject       = rdf.IRI(RDF + "subject")
	RDFPredicate     = rdf.IRI(RDF + "predicate")
	RDFObject        = rdf.IRI(RDF + "object")
	RDFReifies       = rdf.IRI(RDF + "reifies")
	RDFLangString    = rdf.IRI(RDF + "langString")
	RDFDirLangString = rdf.IRI(RDF + "dirLangString")
	RDFXMLLiteral    = rdf.IRI(RDF + "XMLLiteral")
	RDFJSON          = rdf.IRI(RDF + "JSON")
)
