package shacl

import (
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// Expression is a compiled node expression.
type Expression struct {
	*shapes.Expression
	term     Constant
	path     *path
	shape    *Shape
	query    *Query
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
	var arguments []string
	for i, operand := range source.Operands {
		e.operands, arguments = append(e.operands, p.Expression(operand)), append(arguments, shapes.ArgumentName(i))
	}
	if source.Kind == shapes.QueryExpression {
		arguments = []string{shapes.This}
	}
	if source.Query != nil {
		e.query = p.Query(source.Query, source.Query.Parsed, arguments...)
	}
	return e
}

// A use says how much of an expression's list of nodes matters.
type use uint8

const (
	asSet  use = iota // sorted by ID, without repeats
	asBag             // with repeats
	asList            // and in order. The values of a path are in the order of ORDER BY.
)

// maxExpressionNodes bounds a list with repeats, which can grow with each level of an expression.
const maxExpressionNodes = 10_000_000

// Evaluate returns the nodes of an expression, sorted.
func (c *Checker) Evaluate(e *Expression, focus graph.ID) []graph.ID {
	return c.evaluate(e, focus, asSet)
}

func (c *Checker) isTrue(e *Expression, focus graph.ID) bool {
	nodes := c.Evaluate(e, focus)
	return len(nodes) == 1 && nodes[0] == graph.BooleanID(true)
}

func (c *Checker) evaluate(e *Expression, focus graph.ID, wanted use) []graph.ID {
	nodes := c.nodesOf(e, focus, wanted)
	if wanted == asSet {
		return sortedSet(nodes)
	}
	return nodes
}

func (c *Checker) nodesOf(e *Expression, focus graph.ID, wanted use) (nodes []graph.ID) {
	operand := func(i int, wanted use) []graph.ID { return c.evaluate(e.operands[i], focus, wanted) }
	switch e.Kind {
	case shapes.FocusExpression:
		return []graph.ID{focus}
	case shapes.ConstantExpression:
		return []graph.ID{c.ID(e.term)}
	case shapes.FilterExpression:
		return slices.DeleteFunc(operand(0, wanted), func(node graph.ID) bool { return !c.conforms(e.shape, node) })
	case shapes.PathExpression, shapes.QueryExpression:
		for _, from := range operand(0, wanted) {
			if c.admitsNodes(len(nodes)) {
				nodes = c.appendValues(nodes, e, from, wanted)
			}
		}
	case shapes.UnionExpression:
		for i := range e.operands {
			nodes = append(nodes, operand(i, wanted)...)
		}
	case shapes.IntersectionExpression, shapes.MinusExpression:
		for i := range e.operands {
			if i == 0 {
				nodes = operand(0, wanted)
				continue
			}
			others := operand(i, asSet)
			nodes = slices.DeleteFunc(nodes, func(node graph.ID) bool { return contains(others, node) == (e.Kind == shapes.MinusExpression) })
		}
	case shapes.ExistsExpression:
		return []graph.ID{graph.BooleanID(len(operand(0, asSet)) > 0)}
	case shapes.IfExpression:
		if c.isTrue(e.operands[0], focus) {
			return operand(1, wanted)
		}
		return operand(2, wanted)
	case shapes.FunctionExpression:
		return c.appendCalls(nil, e, c.argumentsOf(e, focus, wanted), nil)
	default:
		return c.summarise(e, focus, wanted)
	}
	return nodes
}

func (c *Checker) admitsNodes(count int) bool {
	if count > maxExpressionNodes {
		c.Eval.fail(fault.New(fault.LimitExceeded, "a node expression gives more than %d nodes", maxExpressionNodes))
	}
	return c.Alive()
}

// appendValues appends what a path or a query gives for one node.
func (c *Checker) appendValues(nodes []graph.ID, e *Expression, from graph.ID, wanted use) []graph.ID {
	if e.query != nil {
		return c.appendAnswer(nodes, e.query, c.Eval.Term(from))
	}
	defer c.Release(c.Mark())
	first := len(nodes)
	nodes = append(nodes, c.follow(e.path, from)...)
	if wanted == asList {
		c.sortByValue(nodes[first:])
	}
	return nodes
}

func (c *Checker) appendAnswer(nodes []graph.ID, q *Query, values ...rdf.Term) []graph.ID {
	answer := c.Answer(q, values...)
	if q.Parsed.Form == algebra.Ask {
		holds, err := answer.Boolean()
		c.Eval.fail(err)
		return append(nodes, graph.BooleanID(holds))
	}
	for row, err := range answer.Rows() {
		if c.Eval.fail(err); err == nil && !row[0].IsZero() {
			nodes = append(nodes, c.Eval.ID(row[0]))
		}
	}
	return nodes
}

func (c *Checker) argumentsOf(e *Expression, focus graph.ID, wanted use) [][]graph.ID {
	arguments := make([][]graph.ID, len(e.operands))
	for i, operand := range e.operands {
		arguments[i] = c.evaluate(operand, focus, wanted)
		if len(arguments[i]) == 0 && e.TakesEmpty {
			arguments[i] = []graph.ID{graph.None}
		}
	}
	return arguments
}

// appendCalls appends a function's value for each combination of arguments that begins with the chosen ones.
func (c *Checker) appendCalls(nodes []graph.ID, e *Expression, arguments [][]graph.ID, chosen []rdf.Term) []graph.ID {
	if len(chosen) == len(arguments) {
		return c.appendAnswer(nodes, e.query, chosen...)
	}
	for _, next := range arguments[len(chosen)] {
		if c.admitsNodes(len(nodes)) {
			nodes = c.appendCalls(nodes, e, arguments, append(chosen, c.Eval.Term(next)))
		}
	}
	return nodes
}

// summarise evaluates the expressions that take their input as a whole.
func (c *Checker) summarise(e *Expression, focus graph.ID, wanted use) []graph.ID {
	input := func(wanted use) []graph.ID { return c.evaluate(e.operands[0], focus, wanted) }
	number := func(v xsd.Value) []graph.ID {
		if !v.Kind().IsNumeric() {
			return nil
		}
		return []graph.ID{c.Eval.ID(v.Term())}
	}
	switch e.Kind {
	case shapes.DistinctExpression:
		var seen orderedSet[graph.ID]
		return slices.DeleteFunc(input(wanted), func(node graph.ID) bool { return !seen.add(node) })
	case shapes.CountExpression:
		return number(xsd.NewInteger(int64(len(input(asBag)))))
	case shapes.SumExpression:
		// Doubles are added in an order that does not depend on IDs, so that every replica would round alike.
		sum := xsd.NewInteger(0)
		for _, node := range c.sortByValue(input(asBag)) {
			sum = xsd.Add(sum, xsd.Parse(c.Eval.Term(node)))
		}
		return number(sum)
	case shapes.MinExpression:
		nodes := c.sortByValue(input(asSet))
		return nodes[:min(len(nodes), 1)]
	case shapes.MaxExpression:
		nodes := c.sortByValue(input(asSet))
		return nodes[max(len(nodes)-1, 0):]
	case shapes.GroupConcatExpression:
		var texts []string
		for _, node := range input(asList) {
			if node.Kind() != rdf.KindBlank {
				texts = append(texts, c.Eval.Term(node).Value())
			}
		}
		return []graph.ID{c.Eval.ID(rdf.String(strings.Join(texts, e.Term.Value())))}
	case shapes.OrderByExpression:
		return c.sortBy(input(asList), e.Descending, func(node graph.ID) graph.ID {
			if keys := c.sortByValue(c.Evaluate(e.operands[1], node)); len(keys) > 0 {
				return keys[0]
			}
			return graph.None
		})
	case shapes.LimitExpression:
		nodes := input(asList)
		return nodes[:min(len(nodes), e.Count)]
	default:
		nodes := input(asList)
		return nodes[min(len(nodes), e.Count):]
	}
}

// sortByValue sorts nodes as ORDER BY does, and equal values by their spelling.
func (c *Checker) sortByValue(nodes []graph.ID) []graph.ID {
	slices.SortFunc(nodes, func(a, b graph.ID) int { return strings.Compare(c.Eval.Term(a).Key(), c.Eval.Term(b).Key()) })
	return c.sortBy(nodes, false, func(node graph.ID) graph.ID { return node })
}

// sortBy sorts nodes stably, as ORDER BY would on a key, which may be None.
func (c *Checker) sortBy(nodes []graph.ID, descending bool, keyOf func(graph.ID) graph.ID) []graph.ID {
	if len(nodes) < 2 {
		return nodes
	}
	keys := make(map[graph.ID]*expr.SortKey, len(nodes))
	for _, node := range nodes {
		keys[node] = new(expr.SortKeyOf(c.Eval.Term(keyOf(node))))
	}
	slices.SortStableFunc(nodes, func(a, b graph.ID) int {
		if descending {
			a, b = b, a
		}
		return keys[a].Compare(keys[b])
	})
	return nodes
}
