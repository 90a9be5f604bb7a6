package shapes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// ExpressionKind is a form of node expression.
type ExpressionKind uint8

// The forms of node expression. The input is Operands[0].
const (
	FocusExpression        ExpressionKind = iota
	ConstantExpression                    // Term
	PathExpression                        // Path, from the nodes of the input
	FilterExpression                      // the nodes of the input that conform to Shape
	UnionExpression                       // of Operands
	IntersectionExpression                // of Operands
	MinusExpression                       // the input without the nodes of Operands[1]
	ExistsExpression                      // whether the input has a node
	IfExpression                          // Operands[1] if the input is true, and otherwise Operands[2]
	DistinctExpression
	CountExpression
	MinExpression
	MaxExpression
	SumExpression
	GroupConcatExpression // with Term as the separator
	OrderByExpression     // the input, sorted by what Operands[1] gives for each node
	LimitExpression       // the first Count nodes of the input
	OffsetExpression      // the others
	QueryExpression       // the answer to Query for each node of the input
	FunctionExpression    // the answer to Query for each combination of the nodes of Operands
)

// Expression gives nodes for a focus node (SHACL Advanced Features 1.1, node expressions).
type Expression struct {
	Kind       ExpressionKind
	Term       rdf.Term
	Path       *Path
	Shape      *Shape
	Operands   []*Expression
	Count      int
	Descending bool
	// Query selects one variable, or asks. A function's has its arguments in the variables of ArgumentName.
	Query *Query
	// TakesEmpty says that a function is called even if an operand has no node.
	TakesEmpty bool
}

// shapes returns those that an expression filters by.
func (e *Expression) shapes() (found []*Shape) {
	if e == nil {
		return nil
	}
	if e.Shape != nil {
		found = append(found, e.Shape)
	}
	for _, operand := range e.Operands {
		found = append(found, operand.shapes()...)
	}
	return found
}

func sh(name string) rdf.Term { return rdf.IRI(vocab.SH + name) }

// unaryForms are the expressions whose one property has their input.
var unaryForms = map[string]ExpressionKind{
	"exists": ExistsExpression, "distinct": DistinctExpression, "count": CountExpression,
	"min": MinExpression, "max": MaxExpression, "sum": SumExpression, "groupConcat": GroupConcatExpression,
}

// expressionForms are the properties that say which form an expression has.
const expressionForms = " path filterShape union intersection minus exists if distinct count min max sum groupConcat orderBy limit offset select ask "

func (c *compiler) expression(shape *Shape, node rdf.Term, parts *partCounter) (*Expression, error) {
	switch err := parts.add(); {
	case err != nil:
		return nil, err
	case node.IsZero():
		return &Expression{Kind: UnionExpression}, nil
	case node == vocab.SHThis:
		return &Expression{Kind: FocusExpression}, nil
	case !node.IsBlank():
		return &Expression{Kind: ConstantExpression, Term: node}, nil
	}
	e := new(Expression)
	operands, err := c.fillExpression(shape, node, e)
	if err != nil {
		return nil, err
	}
	e.Operands = make([]*Expression, len(operands))
	for i, operand := range operands {
		if e.Operands[i], err = c.expression(shape, operand, parts); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// fillExpression reads one level of a node expression and returns its operands. The zero Term has no nodes.
func (c *compiler) fillExpression(shape *Shape, node rdf.Term, e *Expression) ([]rdf.Term, error) {
	input, err := c.optional(node, vocab.SHNodes)
	if err = errors.Join(err, c.checkTermsOf(node)); err != nil {
		return nil, err
	}
	if input.IsZero() {
		input = vocab.SHThis
	}
	forms := slices.DeleteFunc(slices.Clone(c.predicates[node]), func(p rdf.Term) bool { return !isSHACL(p) || !listed(expressionForms, localName(p)) })
	switch len(forms) {
	case 0:
		return c.fillCall(shape, node, e)
	case 1:
		value, err := c.optional(node, forms[0])
		if err != nil {
			return nil, err
		}
		return c.fillForm(shape, node, e, forms[0], value, input)
	default:
		return nil, fmt.Errorf("a node expression has both %s and %s; nest one in the other with sh:nodes", c.name(forms[0]), c.name(forms[1]))
	}
}

func (c *compiler) fillForm(shape *Shape, node rdf.Term, e *Expression, form, value, input rdf.Term) (_ []rdf.Term, err error) {
	switch name := localName(form); name {
	case "path":
		e.Kind = PathExpression
		e.Path, err = c.path(value)
	case "filterShape":
		e.Kind, e.Shape, err = FilterExpression, c.shape(value, shape), c.expect(form, value, aResource)
	case "union":
		e.Kind = UnionExpression
		return c.list(form, value)
	case "intersection":
		e.Kind = IntersectionExpression
		return c.list(form, value)
	case "minus":
		e.Kind = MinusExpression
		return []rdf.Term{input, value}, nil
	case "if":
		then, thenErr := c.optional(node, sh("then"))
		otherwise, elseErr := c.optional(node, sh("else"))
		e.Kind = IfExpression
		return []rdf.Term{value, then, otherwise}, errors.Join(thenErr, elseErr)
	case "orderBy":
		e.Kind = OrderByExpression
		e.Descending, err = c.flag(node, sh("desc"))
		return []rdf.Term{input, value}, err
	case "limit", "offset":
		e.Kind, err = map[string]ExpressionKind{"limit": LimitExpression, "offset": OffsetExpression}[name], c.expect(form, value, aCount)
		if err == nil {
			e.Count = count(value)
		}
	case "select", "ask":
		e.Kind = QueryExpression
		if e.Query, err = c.valueQuery(&Shape{Node: shape.Node}, node); err == nil {
			err = e.Query.checkPreBinding(This)
		}
	default:
		e.Kind, input = unaryForms[name], value
		e.Term, err = c.optional(node, sh("separator"))
	}
	return []rdf.Term{input}, err
}

// valueQuery compiles the sh:ask of a node, or its sh:select, which must have one variable.
func (c *compiler) valueQuery(shape *Shape, node rdf.Term) (*Query, error) {
	if c.has(node, vocab.SHAsk) {
		return c.query(shape, node, algebra.Ask, nil)
	}
	query, err := c.query(shape, node, algebra.Select, nil)
	if err == nil && len(query.Parsed.Projection) != 1 {
		err = errors.New("sh:select must select exactly one variable here")
	}
	return query, err
}

// addExpressions compiles the values of sh:expression.
func (c *compiler) addExpressions(shape *Shape) error {
	for _, node := range c.values(shape.Node, sh("expression")) {
		e, err := c.expression(shape, node, new(partCounter))
		if err != nil {
			return fmt.Errorf("sh:expression: %w", err)
		}
		constraint := &Constraint{Kind: Satisfies, Component: componentOf(sh("expression")), Parameter: node, Expression: e}
		if node.IsBlank() {
			if constraint.Terms, err = c.valuesAs(node, vocab.SHMessage, aText); err != nil {
				return err
			}
		}
		shape.Constraints = append(shape.Constraints, constraint)
	}
	return nil
}

// checkExpressionCycles refuses a shape that its own sh:expression leads back to, since that has no fixed point in
// general.
func (c *compiler) checkExpressionCycles() error {
	for _, shape := range c.model.Shapes {
		for _, constraint := range shape.Constraints {
			if shape.Cycle != 0 && slices.ContainsFunc(constraint.Expression.shapes(), func(s *Shape) bool { return s.Cycle == shape.Cycle }) {
				return fmt.Errorf("shape %s: a sh:filterShape of its sh:expression leads back to it", c.locate(shape.Node))
			}
		}
	}
	return nil
}
