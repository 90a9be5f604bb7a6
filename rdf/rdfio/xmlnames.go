package rdfio

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/chars"
	"github.com/onticdb/ontic/rdf/vocab"
)

const (
	xmlNamespace = "http://www.w3.org/XML/1998/namespace"
	itsNamespace = "http://www.w3.org/2005/11/its"

	maxRememberedNames = 4096

	repeatedAttribute = "the attribute is repeated"
)

// An xmlName is a resolved name. It keeps its prefix, which XML literals need.
type xmlName struct {
	written, prefix, local, namespace string

	term  rdf.Term // the namespace and the local name together, which may not be a valid IRI
	isIRI bool
	inRDF string // the rest of the IRI, if it is in the RDF namespace
}

func newXMLName(written, namespace string) *xmlName {
	name := &xmlName{written: strings.Clone(written), namespace: namespace}
	name.prefix, name.local = splitXMLName(name.written)
	name.term = rdf.IRI(namespace + name.local)
	name.isIRI = rdf.IsValidIRI(name.term.Value())
	if rest, ok := strings.CutPrefix(name.term.Value(), vocab.RDF); ok {
		name.inRDF = rest
	}
	return name
}

func splitXMLName(written string) (prefix, local string) {
	if prefix, local, ok := strings.Cut(written, ":"); ok && prefix != "" {
		return prefix, local
	}
	return "", written
}

// xmlNames resolves names by the namespaces in scope.
type xmlNames struct {
	bindings map[string]*xmlBinding // by prefix
	// Names repeat, and one that is remembered holds while its prefix has the same namespace.
	elements, attributes map[string]boundName
	unqualified          xmlBinding // of attributes without a prefix
}

// An xmlBinding has the namespaces of one prefix, innermost last.
type xmlBinding struct {
	namespaces []string
	declaredAt position // of the last element that declared it
}

func (b *xmlBinding) means(namespace string) bool {
	return len(b.namespaces) > 0 && b.namespaces[len(b.namespaces)-1] == namespace
}

type boundName struct {
	*xmlName
	binding *xmlBinding
}

func newXMLNames() xmlNames {
	return xmlNames{
		bindings: map[string]*xmlBinding{"": {namespaces: []string{""}}, "xml": {namespaces: []string{xmlNamespace}}},
		elements: map[string]boundName{}, attributes: map[string]boundName{}, unqualified: xmlBinding{namespaces: []string{""}},
	}
}

func (n *xmlNames) binding(prefix string) *xmlBinding {
	binding := n.bindings[prefix]
	if binding == nil {
		binding = new(xmlBinding)
		n.bindings[strings.Clone(prefix)] = binding
	}
	return binding
}

// declare binds a prefix until the element ends.
func (s *xmlScanner) declare(e *xmlElement, prefix, namespace string) {
	if len(namespace) > MaxNamespaceBytes {
		s.stop(s.at.overLimit(namespaceTooLong))
	}
	binding, namespace := s.names.binding(prefix), strings.Clone(namespace)
	if binding.declaredAt == e.at {
		s.stop(s.at.errorf(strings.TrimSuffix("xmlns:"+prefix, ":"), repeatedAttribute))
	}
	binding.declaredAt = e.at
	binding.namespaces, e.declares = append(binding.namespaces, namespace), append(e.declares, binding)
	if _, bound := s.prefixes.Namespace(prefix); !bound && rdf.IsValidIRI(namespace) {
		s.prefixes.Set(strings.Clone(prefix), namespace)
	}
}

func (s *xmlScanner) resolveName(written string, ofAttribute bool) *xmlName {
	remembered := s.names.elements
	if ofAttribute {
		remembered = s.names.attributes
	}
	if name, ok := remembered[written]; ok && name.binding.means(name.namespace) {
		return name.xmlName
	}
	prefix, local := splitXMLName(written)
	if !chars.IsNCName(local) || prefix != "" && !chars.IsNCName(prefix) {
		s.stop(s.at.errorf(written, "ill-formed XML: this is not a name"))
	}
	binding := s.names.binding(prefix)
	if prefix == "" && ofAttribute {
		binding = &s.names.unqualified
	} else if len(binding.namespaces) == 0 {
		s.report(s.at.errorf(written, "the prefix is not declared"))
		binding.namespaces = []string{standInNamespace(prefix)}
	}
	name := newXMLName(written, binding.namespaces[len(binding.namespaces)-1])
	s.charge(name.namespace)
	if len(remembered) == maxRememberedNames {
		clear(remembered)
	}
	remembered[name.written] = boundName{name, binding}
	return name
}

// standInNamespace lets a document be read on after a prefix that is not declared, which is so listed once.
func standInNamespace(prefix string) string {
	if prefix == "rdf" {
		return vocab.RDF
	}
	return "undeclared:" + prefix + "#"
}
