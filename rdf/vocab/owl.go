package vocab

import "github.com/onticdb/ontic/rdf"

// OWL is the namespace of OWL.
const OWL = "http://www.w3.org/2002/07/owl#"

// The terms of OWL.
var (
	OWLClass              = rdf.IRI(OWL + "Class")
	OWLThing              = rdf.IRI(OWL + "Thing")
	OWLOntology           = rdf.IRI(OWL + "Ontology")
	OWLObjectProperty     = rdf.IRI(OWL + "ObjectProperty")
	OWLDatatypeProperty   = rdf.IRI(OWL + "DatatypeProperty")
	OWLAnnotationProperty = rdf.IRI(OWL + "AnnotationProperty")
	OWLFunctionalProperty = rdf.IRI(OWL + "FunctionalProperty")
	OWLNamedIndividual    = rdf.IRI(OWL + "NamedIndividual")
	OWLRestriction        = rdf.IRI(OWL + "Restriction")
	OWLImports            = rdf.IRI(OWL + "imports")
	OWLVersionIRI         = rdf.IRI(OWL + "versionIRI")
	OWLVersionInfo        = rdf.IRI(OWL + "versionInfo")
	OWLInverseOf          = rdf.IRI(OWL + "inverseOf")
	OWLEquivalentClass    = rdf.IRI(OWL + "equivalentClass")
	OWLEquivalentProperty = rdf.IRI(OWL + "equivalentProperty")
	OWLSameAs             = rdf.IRI(OWL + "sameAs")
	OWLDeprecated         = rdf.IRI(OWL + "deprecated")
)
