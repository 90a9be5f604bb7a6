package objects

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A Demand is a comparison that some value of a field passes, in every object that meets a filter.
type Demand struct {
	// Field is a field's name, or "id".
	Field    string
	Operator algebra.Func
	Value    rdf.Term
}

// Demands returns some of what a filter implies, for choosing the objects that are worth testing. It
// takes the values that are compared with a date or a date-time to be date-times with a zone.
func (f *Filter) Demands() []Demand { return f.root.appendDemands(nil, nil) }

// appendDemands takes the field whose value the condition is about, or nil for the object itself.
func (c *condition) appendDemands(demands []Demand, of *Field) []Demand {
	name := idField
	if of != nil {
		name = of.Name
	}
	switch {
	case c.moment != nil && c.moment.exact:
		return append(demands, Demand{name, c.moment.operator, c.moment.term()})
	case c.moment != nil:
		return c.moment.roughly(vocab.XSDDateTime).appendDemands(demands, of)
	case c.kind == allOf:
		for _, part := range c.parts {
			demands = part.appendDemands(demands, of)
		}
	case c.kind == someValue && of == nil:
		return c.parts[0].appendDemands(demands, c.field)
	case c.kind == oneOf && len(c.terms) == 1:
		return append(demands, Demand{name, algebra.FuncEqual, c.terms[0]})
	case c.kind == comparison:
		return append(demands, Demand{name, c.operator, c.terms[0]})
	}
	return demands
}
