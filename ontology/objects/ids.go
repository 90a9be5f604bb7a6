package objects

import (
	"strings"
	"unicode"

	"github.com/onticdb/ontic/rdf"
)

const (
	// idField stands for an object's ID among the names of its fields.
	idField = "id"
	// idPrefix is the ontology's prefix for the namespace of bare IDs.
	idPrefix           = "id"
	defaultIDNamespace = "urn:ontic:object:"
	blankPrefix        = "_:"
)

func idNamespace(prefixes *rdf.Prefixes) string {
	if namespace, ok := prefixes.Namespace(idPrefix); ok {
		return namespace
	}
	return defaultIDNamespace
}

// ID returns the ID of an IRI or a blank node. It depends on the ontology's prefixes and on no data.
func (s *Schema) ID(node rdf.Term) string {
	if local, ok := strings.CutPrefix(node.Value(), s.idNamespace); ok && node.IsIRI() && isBare(local) {
		return local
	}
	if node.IsBlank() {
		return blankPrefix + node.Value()
	}
	return string(s.appendIRI(nil, node.Value()))
}

// isBare reports whether an ID has no namespace of its own. A URL's path cannot hold "." or "..".
func isBare(id string) bool { return id != "" && id != "." && id != ".." && !strings.Contains(id, ":") }

// isBlankLabel admits only labels that every RDF syntax can write, as the store's own are.
func isBlankLabel(label string) bool {
	return isPlainName(label) && !strings.ContainsFunc(label, func(r rune) bool { return r > unicode.MaxASCII })
}

func (s *Schema) appendIRI(dst []byte, iri string) []byte {
	if prefix, local, ok := s.prefixes.Shorten(iri); ok {
		return append(append(append(dst, prefix...), ':'), local...)
	}
	if s.expand(iri).Value() != iri { // its scheme would be read as a prefix
		return append(append(append(dst, '<'), iri...), '>')
	}
	return append(dst, iri...)
}

// Node returns the node with an ID. It also takes any node's IRI or prefixed name.
func (s *Schema) Node(id string) (rdf.Term, error) {
	var node rdf.Term
	switch label, blank := strings.CutPrefix(id, blankPrefix); {
	case blank && isBlankLabel(label):
		return rdf.Blank(label), nil
	case isBare(id):
		node = rdf.IRI(s.idNamespace + id)
	default:
		node = s.expand(id)
	}
	if !rdf.IsValidIRI(node.Value()) {
		return node, invalid("%s is not an object ID: one is a name such as ord-4821, a prefixed name or an IRI, without spaces", quote(id))
	}
	return node, nil
}

// expand reads a prefixed name or an IRI, which may be in angle brackets.
func (s *Schema) expand(name string) rdf.Term {
	if strings.HasPrefix(name, "<") && strings.HasSuffix(name, ">") {
		return rdf.IRI(name[1 : len(name)-1])
	}
	prefix, local, prefixed := strings.Cut(name, ":")
	if namespace, bound := s.prefixes.Namespace(prefix); prefixed && bound && !strings.HasPrefix(local, "//") {
		return rdf.IRI(namespace + local)
	}
	return rdf.IRI(name)
}
