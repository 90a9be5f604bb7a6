package vocab

import "github.com/onticdb/ontic/rdf"

// RDFS is the namespace of RDF Schema.
const RDFS = "http://www.w3.org/2000/01/rdf-schema#"

// The terms of RDF Schema that Ontic names.
var (
	RDFSClass         = rdf.IRI(RDFS + "Class")
	RDFSLiteral       = rdf.IRI(RDFS + "Literal")
	RDFSSubClassOf    = rdf.IRI(RDFS + "subClassOf")
	RDFSSubPropertyOf = rdf.IRI(RDFS + "subPropertyOf")
	RDFSDomain        = rdf.IRI(RDFS + "domain")
	RDFSRange         = rdf.IRI(RDFS + "range")
	RDFSLabel         = rdf.IRI(RDFS + "label")
	RDFSComment       = rdf.IRI(RDFS + "comment")
)
