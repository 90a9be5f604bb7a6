package shacl

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/shapes"
)

// Expression is a compiled node expression.
type Expression struct {
	*shapes.Expression
	term     Constant
	path     *path
	shape    *Shape
	operands []*Expression
}

// Expression compiles a node expression.
func (p *Program) Expression(source *shapes.Expression) *Expression {
	e := &Expression{Expression: source, term: p.Constant(source.Term)}
	if source.Path != nil {
		e.path = p.path(source.Path)
	}
	if source.Shape != nil {
		e.shape = p.Shapes[source.Shape.Index]
	}
	for _, operand := range source.Operands {
		e.operands = append(e.operands, p.Expression(operand))
	}
	return e
}

// Evaluate returns the nodes of an expression, sorted.
func (c *Checker) Evaluate(e *Expression, focus graph.ID) []graph.ID {
	var nodes []graph.ID
	switch e.Kind {
	case shapes.FocusExpression:
		return []graph.ID{focus}
	case shapes.ConstantExpression:
		return []graph.ID{c.ID(e.term)}
	case shapes.FilterExpression:
		return slices.DeleteFunc(c.Evaluate(e.operands[0], focus), func(node graph.ID) bool { return !c.conforms(e.shape, node) })
	case shapes.PathExpression:
		mark := c.Mark()
		for _, from := range c.Evaluate(e.operands[0], focus) {
			nodes = append(nodes, c.follow(e.path, from)...)
			c.Release(mark)
		}
	case shapes.UnionExpression, shapes.IntersectionExpression:
		for i, operand := range e.operands {
			more := c.Evaluate(operand, focus)
			if i == 0 || e.Kind == shapes.UnionExpression {
				nodes = append(nodes, more...)
			} else {
				nodes = slices.DeleteFunc(nodes, func(node graph.ID) bool { return !contains(more, node) })
			}
		}
	}
	return sortedSet(nodes)
}
