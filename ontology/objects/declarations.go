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

// WhereUsed takes a filter on a type, and returns one that applies it only to the objects in which it
// would read a value of a chosen field, and that matches all others. A field is chosen by the class
// that has it, which is zero if that is not known. The result is nil if f reads no such field.
func (f *Filter) WhereUsed(t *Type, chosen func(class, predicate rdf.Term) bool) *Filter {
	uses := f.root.uses(t, chosen)
	if uses == nil {
		return nil
	}
	return &Filter{combine(anyOf, f.root, combine(negation, uses))}
}

// uses returns the condition that a chosen field has a value somewhere that c looks, or nil.
func (c *condition) uses(t *Type, chosen func(class, predicate rdf.Term) bool) *condition {
	if c.kind == someValue {
		owner := t.Class
		if c.field.Inverse {
			owner = rdf.Term{}
		}
		if chosen(owner, c.field.Predicate) {
			return some(c.field, combine(allOf))
		}
		t = c.field.target()
	}
	var parts []*condition
	for _, part := range c.parts {
		if uses := part.uses(t, chosen); uses != nil {
			parts = append(parts, uses)
		}
	}
	if parts == nil {
		return nil
	}
	return some(c.field, combine(anyOf, parts...))
}
