package objects

import (
	"iter"
	"slices"

	"github.com/onticdb/ontic/rdf"
)

// Declarations returns each type with the predicates that it declares itself, in no order. It does
// not work out what types inherit, so it is cheap on a large ontology.
func (s *Schema) Declarations() iter.Seq2[*Type, rdf.Term] {
	return func(yield func(*Type, rdf.Term) bool) {
		for _, t := range s.types {
			for e, f := range t.declared {
				if !e.inverse && !f.forbidden && !yield(t, e.predicate) {
					return
				}
			}
		}
	}
}

// Declares reports whether the type has a field with a predicate. An inverse link counts only if a
// shape spells it out: one that mirrors another type's link is that type's declaration.
func (t *Type) Declares(predicate rdf.Term, inverse bool) bool {
	e := edge{predicate, inverse}
	if t.fields().byEdge[e] == nil {
		return false
	}
	return !inverse || slices.ContainsFunc(t.ancestors(), func(ancestor *Type) bool {
		return ancestor.declared[e] != nil && len(ancestor.declared[e].sources) == 0
	})
}

// WhereUsed returns a filter that applies f only to the objects in which f would read a value of a
// chosen predicate, and that matches all others. It returns nil if f reads no such predicate.
func (f *Filter) WhereUsed(chosen func(predicate rdf.Term) bool) *Filter {
	uses := f.root.uses(chosen)
	if uses == nil {
		return nil
	}
	return &Filter{combine(anyOf, f.root, combine(negation, uses))}
}

// uses returns the condition that a chosen predicate has a value somewhere that c looks, or nil.
func (c *condition) uses(chosen func(rdf.Term) bool) *condition {
	if c.kind == someValue && chosen(c.field.Predicate) {
		return some(c.field, combine(allOf))
	}
	var parts []*condition
	for _, part := range c.parts {
		if uses := part.uses(chosen); uses != nil {
			parts = append(parts, uses)
		}
	}
	if parts == nil {
		return nil
	}
	return some(c.field, combine(anyOf, parts...))
}
