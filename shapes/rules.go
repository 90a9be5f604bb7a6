package shapes

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// Rule infers triples for each focus node of its shape that conforms to all its conditions (SHACL
// Advanced Features 8).
type Rule struct {
	// Order is the sh:order of the shape, then of the rule.
	Order      [2]float64
	Conditions []*Shape
	// Construct is set for a SPARQL rule, and Triple for a triple rule.
	Construct *Query
	Triple    [3]*Expression
}

// ExpressionKind is a form of node expression.
type ExpressionKind uint8

// The forms of node expression.
const (
	FocusExpression        ExpressionKind = iota
	ConstantExpression                    // Term
	PathExpression                        // Path, from the nodes of Operands[0]
	FilterExpression                      // the nodes of Operands[0] that conform to Shape
	UnionExpression                       // of Operands
	IntersectionExpression                // of Operands
)

// Expression gives a set of nodes for a focus node (SHACL Advanced Features 6).
type Expression struct {
	Kind     ExpressionKind
	Term     rdf.Term
	Path     *Path
	Shape    *Shape
	Operands []*Expression
}

func (c *compiler) fillRules(shape *Shape) error {
	if shape.Targets == nil {
		return nil
	}
	for _, node := range c.values(shape.Node, vocab.SHRule) {
		deactivated, err := c.flag(node, vocab.SHDeactivated)
		if !c.model.Rules {
			if !deactivated {
				c.model.RulesNotRun++
			}
			continue
		}
		if err == nil && !deactivated {
			err = c.addRule(shape, node)
		}
		if err != nil {
			return fmt.Errorf("sh:rule: %w", err)
		}
	}
	return nil
}

func (c *compiler) addRule(shape *Shape, node rdf.Term) error {
	conditions, conditionsErr := c.valuesAs(node, vocab.SHCondition, aResource)
	shapeOrder, shapeOrderErr := c.order(shape.Node)
	ruleOrder, ruleOrderErr := c.order(node)
	err := errors.Join(c.checkTermsOf(node), conditionsErr, shapeOrderErr, ruleOrderErr)
	if err != nil {
		return err
	}
	rule := &Rule{Order: [2]float64{shapeOrder, ruleOrder}, Conditions: c.shapesFor(conditions, shape)}
	shape.Rules = append(shape.Rules, rule)
	switch {
	case c.has(node, vocab.SHConstruct):
		if rule.Construct, err = c.query(shape, node, algebra.Construct, nil); err != nil {
			return err
		}
		return rule.Construct.checkPreBinding(This)
	case c.has(node, vocab.SHSubject) || c.isInstance(node, vocab.SHTripleRule):
		return c.fillTriple(shape, node, rule)
	default:
		return errors.New("only triple rules and rules with sh:construct are implemented")
	}
}

func (c *compiler) order(node rdf.Term) (float64, error) {
	value, err := c.optional(node, vocab.SHOrder)
	if value.IsZero() {
		return 0, err
	}
	order, err := strconv.ParseFloat(value.Value(), 64)
	if err != nil || math.IsNaN(order) {
		return 0, fmt.Errorf("sh:order must be a number, not %s", c.name(value))
	}
	return order, nil
}

func (c *compiler) fillTriple(shape *Shape, node rdf.Term, rule *Rule) error {
	for i, position := range []rdf.Term{vocab.SHSubject, vocab.SHPredicate, vocab.SHObject} {
		value, err := c.required(node, position)
		if err != nil {
			return err
		}
		if rule.Triple[i], err = c.expression(shape, value, new(partCounter)); err != nil {
			return fmt.Errorf("%s: %w", c.name(position), err)
		}
	}
	return nil
}

func (c *compiler) expression(shape *Shape, node rdf.Term, parts *partCounter) (*Expression, error) {
	switch err := parts.add(); {
	case err != nil:
		return nil, err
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

// fillExpression reads one level of a node expression and returns its operands.
func (c *compiler) fillExpression(shape *Shape, node rdf.Term, e *Expression) ([]rdf.Term, error) {
	input, err := c.optional(node, vocab.SHNodes)
	if err = errors.Join(err, c.checkTermsOf(node)); err != nil {
		return nil, err
	}
	if input.IsZero() {
		input = vocab.SHThis
	}
	for _, form := range c.predicates[node] {
		value, err := c.optional(node, form)
		if err != nil && isSHACL(form) {
			return nil, err
		}
		switch form {
		case vocab.SHPath:
			e.Kind = PathExpression
			e.Path, err = c.path(value)
			return []rdf.Term{input}, err
		case vocab.SHFilterShape:
			e.Kind, e.Shape = FilterExpression, c.shape(value, shape)
			return []rdf.Term{input}, c.expect(form, value, aResource)
		case vocab.SHUnion:
			e.Kind = UnionExpression
			return c.list(form, value)
		case vocab.SHIntersection:
			e.Kind = IntersectionExpression
			return c.list(form, value)
		}
	}
	return nil, errors.New("only node expressions with sh:path, sh:filterShape, sh:union or sh:intersection are implemented")
}
