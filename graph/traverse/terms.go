package traverse

import (
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Queries and answers spell a term as in N-Triples, except that a plain string stands for itself,
// as in Cayley, unless it could be taken for another term.

func looksLikeTerm(text string) bool {
	return strings.HasPrefix(text, "<") || strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "_:")
}

func spell(term rdf.Term) string {
	if term.Kind() == rdf.KindString && !looksLikeTerm(term.Value()) {
		return term.Value()
	}
	return term.String()
}

func (r *run) appendNode(dst []byte, node graph.ID) []byte {
	return rdf.AppendQuoted(dst, spell(r.snapshot.Term(node)))
}

// spelled returns the term that a string in a query, at an offset, stands for.
func (s *scanner) spelled(at int, text string) rdf.Term {
	if !looksLikeTerm(text) {
		return rdf.String(text)
	}
	if iri, ok := strings.CutSuffix(text[1:], ">"); ok && text[0] == '<' && !strings.HasPrefix(iri, "<") {
		return s.resolved(at, iri)
	}
	term, err := rdfio.ParseTerm(text)
	if err != nil {
		s.refuse(at, `a string that begins with <, " or _: must be a term in N-Triples syntax`)
	}
	return term
}

// named returns the IRI for a prefixed name or an IRI reference.
func (s *scanner) named(at int, name string) rdf.Term {
	prefix, local, prefixed := strings.Cut(name, ":")
	if namespace, known := s.prefixes.Namespace(prefix); prefixed && known && !strings.HasPrefix(local, "//") {
		name = namespace + local
	}
	return s.resolved(at, name)
}

func (s *scanner) resolved(at int, reference string) rdf.Term {
	iri, _ := rdf.ResolveIRI(s.base, reference)
	if !rdf.IsValidIRI(iri) {
		s.refuse(at, "this is neither an absolute IRI nor a name with a known prefix")
	}
	s.spend(at, len(iri))
	return rdf.IRI(iri)
}

// spend bounds what prefixes and variables can make of a short query.
func (s *scanner) spend(at, bytes int) {
	if s.expanded += bytes; s.expanded > 16*MaxQueryBytes {
		s.overLimit(at, "written out, the query is longer than 16 MiB")
	}
}

// numberTerm reads a number as Turtle does.
func numberTerm(lexical string) rdf.Term {
	switch {
	case strings.ContainsAny(lexical, "eE"):
		return rdf.Typed(lexical, vocab.XSDDouble)
	case strings.Contains(lexical, "."):
		return rdf.Typed(lexical, vocab.XSDDecimal)
	default:
		return rdf.Typed(lexical, vocab.XSDInteger)
	}
}
