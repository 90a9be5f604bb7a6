package shapes

import (
	"errors"
	"fmt"
	"math"
	"slices"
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
	for _, property := range append([]rdf.Term{shape.Node}, c.values(shape.Node, vocab.SHProperty)...) {
		if err := c.addValueRules(shape, property); err != nil {
			return fmt.Errorf("sh:values of %s: %w", c.locate(property), err)
		}
	}
	return nil
}

// addValueRules adds a triple rule for each sh:values of a property shape, which derives the values of its path.
func (c *compiler) addValueRules(shape *Shape, property rdf.Term) error {
	sources := c.values(property, sh("values"))
	if deactivated, err := c.flag(property, vocab.SHDeactivated); err != nil || deactivated || len(sources) == 0 {
		return nil //nolint:nilerr // The property shape's own compilation reports that.
	}
	if !c.model.Rules {
		c.model.RulesNotRun += len(sources)
		return nil
	}
	path, err := c.requiredAs(property, vocab.SHPath, anIRI)
	if err != nil {
		return err
	}
	// The sh:order of a property shape is its place in a form.
	order, err := c.order(shape.Node)
	for i := 0; i < len(sources) && err == nil; i++ {
		rule := &Rule{Order: [2]float64{order}, Triple: [3]*Expression{{Kind: FocusExpression}, {Kind: ConstantExpression, Term: path}}}
		rule.Triple[2], err = c.expression(shape, sources[i], new(partCounter))
		shape.Rules = append(shape.Rules, rule)
	}
	return err
}

// checkValuesRun warns of a sh:values that is on no shape with a target, nor on a property shape of one.
func (c *compiler) checkValuesRun(shape *Shape) error {
	isTarget := func(t rdf.Quad) bool { return t.P == vocab.SHProperty && c.hasTarget(t.S) }
	if c.has(shape.Node, sh("values")) && shape.Targets == nil && !slices.ContainsFunc(c.referrers[shape.Node], isTarget) {
		c.warn("the sh:values of %s derives nothing, as the shape that has this property has no target", c.locate(shape.Node))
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
