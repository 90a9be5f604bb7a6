package vocab

import "github.com/onticdb/ontic/rdf"

// RDFS is the namespace of RDF Schema.
const RDFS = "http://www.w3.org/2000/01/rdf-schema#"

// The terms of RDF Schema.
var (
	RDFSClass         = rdf.IRI(RDFS + "Class")
	RDFSDatatype      = rdf.IRI(RDFS + "Datatype")
	RDFSLiteral       = rdf.IRI(RDFS + "Literal")
	RDFSResource      = rdf.IRI(RDFS + "Resource")
	RDFSSubClassOf    = rdf.IRI(RDFS + "subClassOf")
	RDFSSubPropertyOf = rdf.IRI(RDFS + "subPropertyOf")
	RDFSDomain        = rdf.IRI(RDFS + "domain")
	RDFSRange         = rdf.IRI(RDFS + "range")
	RDFSLabel         = rdf.IRI(RDFS + "label")
	RDFSComment       = rdf.IRI(RDFS + "comment")
	RDFSMember        = rdf.IRI(RDFS + "member")
	RDFSSeeAlso       = rdf.IRI(RDFS + "seeAlso")
	RDFSIsDefinedBy   = rdf.IRI(RDFS + "isDefinedBy")
)
