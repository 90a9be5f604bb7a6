// Package imports resolves owl:imports among local documents. An import is never fetched.
package imports

import (
	"fmt"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Resolve returns the quads of some documents and of all that they import, directly or not.
//
// The caller keeps the documents. Each round, unread returns the quads of those that it has not
// returned yet, and add is asked to add the document for each import that is still missing. If add
// reports true the import counts as provided, although its document may not declare that ontology.
func Resolve(unread func() ([]rdf.Quad, error), add func(iri rdf.Term) (bool, error)) ([]rdf.Quad, error) {
	var quads []rdf.Quad
	for searched := 0; ; {
		more, err := unread()
		quads = append(quads, more...)
		if err != nil || len(quads) == searched {
			return quads, err
		}
		searched = len(quads)
		for _, iri := range Missing(quads) {
			provided, err := add(iri)
			if err != nil {
				return nil, err
			}
			if provided {
				quads = append(quads, rdf.Quad{S: iri, P: vocab.RDFType, O: vocab.OWLOntology})
			}
		}
	}
}

// Missing returns the objects of owl:imports that the quads do not themselves provide. The
// vocabularies that are built in are never missing.
func Missing(quads []rdf.Quad) []rdf.Term {
	accounted := map[string]bool{}
	for _, namespace := range vocab.Prefixes().All() {
		accounted[Name(rdf.IRI(namespace))] = true
	}
	for _, q := range quads {
		if name := Provided(q); name != "" {
			accounted[name] = true
		}
	}
	var missing []rdf.Term
	for _, q := range quads {
		if q.P == vocab.OWLImports && q.O.IsIRI() && !accounted[Name(q.O)] {
			accounted[Name(q.O)] = true
			missing = append(missing, q.O)
		}
	}
	return missing
}

// Provided returns the Name of the ontology or version that a triple declares, or "".
func Provided(q rdf.Quad) string {
	switch {
	case q.P == vocab.RDFType && q.O == vocab.OWLOntology || q.P == vocab.SHDeclare:
		return Name(q.S)
	case q.P == vocab.OWLVersionIRI:
		return Name(q.O)
	default:
		return ""
	}
}

// Name is an ontology's IRI without a final # or /, on which authors do not agree.
func Name(iri rdf.Term) string { return strings.TrimRight(iri.Value(), "#/") }

// Warning words the absence of an import.
func Warning(missing rdf.Term) string {
	return fmt.Sprintf("owl:imports %s is not among the local files, and imports are never fetched", missing)
}
