package shapes

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// isAxiom picks the triples of Model.Axioms.
func isAxiom(t rdf.Quad) bool {
	switch t.P {
	case vocab.RDFSSubClassOf, vocab.RDFSSubPropertyOf, vocab.RDFSDomain, vocab.RDFSRange, vocab.RDFFirst, vocab.RDFRest:
		return true
	case vocab.RDFType:
		return t.O.IsIRI() && strings.HasPrefix(t.O.Value(), vocab.OWL)
	default:
		return strings.HasPrefix(t.P.Value(), vocab.OWL)
	}
}
