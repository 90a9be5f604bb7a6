package rdf

import (
	"iter"
	"slices"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

// Prefixes maps prefix names to namespaces, in order of declaration. The zero value is an empty
// table, and a nil pointer reads as one.
type Prefixes struct {
	order      []string
	namespaces map[string]string // by name
	names      map[string]string // by namespace: the name that Shorten gives
	lengths    []int             // the distinct lengths of the namespaces, ascending
}

// Set binds a name, given without its colon. A name that Turtle could not write is ignored.
func (p *Prefixes) Set(name, namespace string) {
	if !chars.IsPrefix(name) {
		return
	}
	if p.namespaces == nil {
		p.namespaces, p.names = map[string]string{}, map[string]string{}
	}
	if previous, bound := p.namespaces[name]; !bound {
		p.order = append(p.order, name)
	} else if p.names[previous] == name {
		delete(p.names, previous)
	}
	p.namespaces[name] = namespace
	if _, named := p.names[namespace]; !named {
		p.names[namespace] = name
	}
	if i, found := slices.BinarySearch(p.lengths, len(namespace)); !found {
		p.lengths = slices.Insert(p.lengths, i, len(namespace))
	}
}

// Merge adds the bindings of other whose names are still free.
func (p *Prefixes) Merge(other *Prefixes) {
	for name, namespace := range other.All() {
		if _, bound := p.Namespace(name); !bound {
			p.Set(name, namespace)
		}
	}
}

// Namespace returns what a name is bound to.
func (p *Prefixes) Namespace(name string) (namespace string, ok bool) {
	if p == nil {
		return "", false
	}
	namespace, ok = p.namespaces[name]
	return namespace, ok
}

// Len returns the number of names.
func (p *Prefixes) Len() int {
	if p == nil {
		return 0
	}
	return len(p.order)
}

// All yields each name and its namespace, in order of first declaration.
func (p *Prefixes) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i := range p.Len() {
			if !yield(p.order[i], p.namespaces[p.order[i]]) {
				return
			}
		}
	}
}

// Shorten splits an IRI at its longest bound namespace, if the rest is a local name that needs no
// escapes. A namespace itself stays whole, since some readers mistake a name that ends in its colon.
func (p *Prefixes) Shorten(iri string) (name, local string, ok bool) {
	if p == nil {
		return "", "", false
	}
	fitting, _ := slices.BinarySearch(p.lengths, len(iri))
	for _, length := range slices.Backward(p.lengths[:fitting]) {
		if name, bound := p.names[iri[:length]]; bound && chars.IsLocalName(iri[length:]) {
			return name, iri[length:], true
		}
	}
	return "", "", false
}
