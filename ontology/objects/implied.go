package objects

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A Comparison is a test that some value of a field passes, in every object that meets a filter.
type Comparison struct {
	// Field is a field's name, or "id".
	Field    string
	Operator algebra.Func
	Value    rdf.Term
}

// ImpliedComparisons returns some of what a filter implies, for choosing the objects that are worth testing. It
// takes the values that are compared with a date or a date-time to be date-times with a zone.
func (f *Filter) ImpliedComparisons() []Comparison { return f.root.appendImplied(nil, nil) }

// appendImplied takes the field whose value the condition is about, or nil for the object itself.
func (c *condition) appendImplied(implied []Comparison, of *Field) []Comparison {
	name := idField
	if of != nil {
		name = of.Name
	}
	switch {
	case c.moment != nil && c.moment.exact:
		return append(implied, Comparison{name, c.moment.operator, c.moment.term()})
	case c.moment != nil:
		return c.moment.looseBounds(vocab.XSDDateTime).appendImplied(implied, of)
	case c.kind == allOf:
		for _, part := range c.parts {
			implied = part.appendImplied(implied, of)
		}
	case c.kind == someValue && of == nil:
		return c.parts[0].appendImplied(implied, c.field)
	case c.kind == oneOf && len(c.terms) == 1:
		return append(implied, Comparison{name, algebra.FuncEqual, c.terms[0]})
	case c.kind == comparison:
		return append(implied, Comparison{name, c.operator, c.terms[0]})
	}
	return implied
}
