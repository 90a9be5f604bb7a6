package jsonld

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

// A Term is a term definition.
type Term struct {
	// Type is "", "@id", "@vocab", "@json", "@none" or a datatype's IRI.
	Type      string
	Container Container
	// Index is the property that the keys of an index map are values of, if any.
	Index   string
	Reverse bool

	iri                       string // or a keyword; "" if the term is defined as null
	prefix, protected         bool
	nest, language            string
	direction                 rdf.Direction
	hasLanguage, hasDirection bool
	context                   jsontree.Value
}

// HasContext reports whether the term, which may be nil, has a context of its own.
func (t *Term) HasContext() bool { return t != nil && t.context.Exists() }

// Tagging returns the language and the direction of the term's strings in a context.
func (t *Term) Tagging(c *Context) (language string, direction rdf.Direction) {
	language, direction = c.Language, c.Direction
	if t.hasLanguage {
		language = t.language
	}
	if t.hasDirection {
		direction = t.direction
	}
	return language, direction
}

// restates reports whether two definitions differ in no more than protection.
func (t Term) restates(other Term) bool {
	a, b := t.context, other.context
	t.context, t.protected = other.context, other.protected
	return t == other && (a.Source() == b.Source() || a.Canonical() == b.Canonical())
}

// Container is a set of the keywords that @container can have.
type Container uint8

// The containers.
const (
	ListContainer Container = 1 << iota
	SetContainer
	GraphContainer
	LanguageMap
	IndexMap
	IDMap
	TypeMap
)

// Has reports whether c has any of some.
func (c Container) Has(some Container) bool { return c&some != 0 }

func containerNamed(keyword string) Container {
	switch keyword {
	case "@list":
		return ListContainer
	case "@set":
		return SetContainer
	case "@graph":
		return GraphContainer
	case "@language":
		return LanguageMap
	case "@index":
		return IndexMap
	case "@id":
		return IDMap
	case "@type":
		return TypeMap
	default:
		return 0
	}
}

func parseContainer(value jsontree.Value) (container Container, failure *rdf.SyntaxError) {
	if value.Kind() == jsontree.Null {
		return 0, nil
	}
	for item := range value.Items() {
		one := containerNamed(item.Text())
		if one == 0 {
			return 0, item.Errorf("invalid container mapping: there is no such container")
		}
		container |= one
	}
	switch container &^ SetContainer {
	case 0, GraphContainer, LanguageMap, IndexMap, IDMap, TypeMap, GraphContainer | IDMap, GraphContainer | IndexMap:
	default:
		if container != ListContainer {
			return 0, value.Errorf("invalid container mapping: these containers cannot be combined")
		}
	}
	return container, nil
}
