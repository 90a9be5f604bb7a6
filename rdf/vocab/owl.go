package vocab

import "github.com/onticdb/ontic/rdf"

// OWL is the namespace of OWL.
const OWL = "http://www.w3.org/2002/07/owl#"

// The terms of OWL that Ontic names.
var (
	OWLClass              = rdf.IRI(OWL + "Class")
	OWLOntology           = rdf.IRI(OWL + "Ontology")
	OWLObjectProperty     = rdf.IRI(OWL + "ObjectProperty")
	OWLDatatypeProperty   = rdf.IRI(OWL + "DatatypeProperty")
	OWLImports            = rdf.IRI(OWL + "imports")
	OWLSameAs             = rdf.IRI(OWL + "sameAs")
	OWLInverseOf          = rdf.IRI(OWL + "inverseOf")
	OWLIntersectionOf     = rdf.IRI(OWL + "intersectionOf")
	OWLPropertyChainAxiom = rdf.IRI(OWL + "propertyChainAxiom")
	OWLHasKey             = rdf.IRI(OWL + "hasKey")
	OWLSymmetricProperty  = rdf.IRI(OWL + "SymmetricProperty")
	OWLVersionIRI         = rdf.IRI(OWL + "versionIRI")
)
