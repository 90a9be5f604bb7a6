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

func formatTerm(term rdf.Term) string {
	if term.Kind() == rdf.KindString && !looksLikeTerm(term.Value()) {
		return term.Value()
	}
	return term.String()
}

func (r *traversal) appendNode(dst []byte, node graph.ID) []byte {
	return rdf.AppendQuoted(dst, formatTerm(r.snapshot.Term(node)))
}

// parseTerm returns the term that a string in a query, at an offset, stands for.
func (s *scanner) parseTerm(at int, text string) rdf.Term {
	if !looksLikeTerm(text) {
		return rdf.String(text)
	}
	if iri, ok := strings.CutSuffix(text[1:], ">"); ok && text[0] == '<' && !strings.HasPrefix(iri, "<") {
		return s.resolveIRI(at, iri)
	}
	term, err := rdfio.ParseTerm(text)
	if err != nil {
		s.refuse(at, `a string that begins with <, " or _: must be a term in N-Triples syntax`)
	}
	return term
}

// resolveName returns the IRI for a prefixed name or an IRI reference.
func (s *scanner) resolveName(at int, name string) rdf.Term {
	prefix, local, prefixed := strings.Cut(name, ":")
	namespace, known := s.prefixes.Namespace(prefix)
	switch {
	case !prefixed || strings.HasPrefix(local, "/") && !known || strings.HasPrefix(local, "//"):
	case known:
		name = namespace + local
	case !isScheme(prefix) && !strings.ContainsAny(prefix, "/?#"):
		// It would pass for an IRI, and match nothing.
		s.refuse(at, "this prefix is not known; if the name is a whole IRI, write it between < and >")
	}
	return s.resolveIRI(at, name)
}

// datatype is named for a name that may be between < and >, where it needs no known prefix.
func (s *scanner) datatype(at int, text string) rdf.Term {
	name := strings.Trim(text, "<>")
	prefix, _, _ := strings.Cut(name, ":")
	if _, known := s.prefixes.Namespace(prefix); name != text && !known {
		return s.resolveIRI(at, name)
	}
	return s.resolveName(at, name)
}

// isScheme reports whether a prefix is a common scheme of IRIs that have no slash after the colon.
func isScheme(prefix string) bool {
	switch strings.ToLower(prefix) {
	case "urn", "mailto", "tag", "tel", "did", "data", "doi", "info", "geo", "ark":
		return true
	default:
		return false
	}
}

func (s *scanner) resolveIRI(at int, reference string) rdf.Term {
	iri, _ := rdf.ResolveIRI(s.base, reference)
	if !rdf.IsValidIRI(iri) {
		s.refuse(at, "this is neither an absolute IRI nor a name with a known prefix")
	}
	s.countExpansion(at, len(iri))
	return rdf.IRI(iri)
}

// countExpansion bounds what prefixes and variables can make of a short query.
func (s *scanner) countExpansion(at, bytes int) {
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
