package shapes

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// MissingImports returns the objects of owl:imports that the quads do not themselves provide. The
// vocabularies that are built in are never missing.
func MissingImports(quads []rdf.Quad) []rdf.Term {
	accounted := map[string]bool{}
	for _, namespace := range vocab.Prefixes().All() {
		accounted[OntologyName(rdf.IRI(namespace))] = true
	}
	for _, q := range quads {
		if name := ProvidedOntology(q); name != "" {
			accounted[name] = true
		}
	}
	var missing []rdf.Term
	for _, q := range quads {
		if q.P == vocab.OWLImports && q.O.IsIRI() && !accounted[OntologyName(q.O)] {
			accounted[OntologyName(q.O)] = true
			missing = append(missing, q.O)
		}
	}
	return missing
}

// ProvidedOntology returns the OntologyName of the ontology or version that a triple declares, or "".
func ProvidedOntology(q rdf.Quad) string {
	switch {
	case q.P == vocab.RDFType && q.O == vocab.OWLOntology || q.P == vocab.SHDeclare:
		return OntologyName(q.S)
	case q.P == vocab.OWLVersionIRI:
		return OntologyName(q.O)
	default:
		return ""
	}
}

// OntologyName is an ontology's IRI without a final # or /, on which authors do not agree.
func OntologyName(iri rdf.Term) string { return strings.TrimRight(iri.Value(), "#/") }

// ImportWarning words the absence of an import.
func ImportWarning(missing rdf.Term) string {
	return fmt.Sprintf("owl:imports %s is not among the local files, and imports are never fetched", missing)
}
