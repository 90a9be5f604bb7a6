package shapes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

func targetKind(predicate rdf.Term) (TargetKind, bool) {
	switch predicate {
	case vocab.SHTargetNode:
		return TargetNode, true
	case vocab.SHTargetClass:
		return TargetClass, true
	case vocab.SHTargetSubjectsOf:
		return TargetSubjectsOf, true
	case vocab.SHTargetObjectsOf:
		return TargetObjectsOf, true
	default:
		return TargetSPARQL, predicate == vocab.SHTarget
	}
}

func (c *compiler) hasTarget(node rdf.Term) bool {
	declared := slices.ContainsFunc(c.predicates[node], func(predicate rdf.Term) bool {
		_, isTarget := targetKind(predicate)
		return isTarget
	})
	if declared || c.targetsItself(node) {
		return true
	}
	if c.has(node, vocab.SHProperty) && c.isInstance(node, vocab.RDFSClass, vocab.OWLClass) {
		c.warn("class %s has sh:property but is not a sh:NodeShape, so it does not target its instances", c.locate(node))
	}
	return false
}

// targetsItself reports whether a shape has an implicit class target (SHACL 2.1.3.3). An owl:Class
// counts even where the graph does not say that it is an rdfs:Class.
func (c *compiler) targetsItself(node rdf.Term) bool {
	return c.isInstance(node, vocab.SHNodeShape, vocab.SHPropertyShape) && c.isInstance(node, vocab.RDFSClass, vocab.OWLClass)
}

func (c *compiler) fillTargets(shape *Shape) error {
	if c.targetsItself(shape.Node) {
		shape.Targets = append(shape.Targets, Target{Kind: TargetClass, Term: shape.Node})
	}
	for _, predicate := range c.predicates[shape.Node] {
		kind, isTarget := targetKind(predicate)
		if !isTarget {
			continue
		}
		for _, value := range c.values(shape.Node, predicate) {
			target := Target{Kind: kind, Term: value}
			var err error
			if kind == TargetSPARQL {
				if target.Query, err = c.targetQuery(shape, value); err != nil {
					return fmt.Errorf("sh:target: %w", err)
				}
			} else if kind != TargetNode && !value.IsIRI() {
				return c.expect(predicate, value, anIRI)
			}
			shape.Targets = append(shape.Targets, target)
		}
	}
	return nil
}

// targetQuery compiles a sh:SPARQLTarget, or an instance of a sh:SPARQLTargetType.
func (c *compiler) targetQuery(shape *Shape, target rdf.Term) (*Query, error) {
	if err := c.checkTermsOf(target); err != nil {
		return nil, err
	}
	if c.has(target, vocab.SHSelect) {
		return c.selectingThis(shape, target, nil)
	}
	for _, targetType := range c.values(target, vocab.RDFType) {
		if !c.has(targetType, vocab.SHSelect) {
			continue
		}
		combinations, err := c.arguments(target, c.declaredParameters(targetType))
		if err != nil {
			return nil, err
		}
		if len(combinations) != 1 {
			return nil, fmt.Errorf("each parameter of %s needs exactly one value", c.name(targetType))
		}
		return c.selectingThis(shape, targetType, combinations[0])
	}
	return nil, errors.New("only targets that are defined by sh:select are implemented")
}

func (c *compiler) selectingThis(shape *Shape, node rdf.Term, arguments []Argument) (*Query, error) {
	query, err := c.query(shape, node, algebra.Select, arguments)
	if err == nil && !slices.Contains(query.Parsed.Vars.Names(query.Parsed.Projection), This) {
		err = errors.New("the query must select ?this")
	}
	if err == nil && groupsWithoutThis(query.Parsed) {
		err = errors.New("?this must be in GROUP BY")
	}
	return query, err
}

// groupsWithoutThis reports whether a query selects ?this from groups that do not have it, as only a constraint may.
func groupsWithoutThis(query *algebra.Query) bool {
	this, _ := query.Vars.Lookup(This)
	for p, projected := query.Pattern, false; len(algebra.Inputs(p)) == 1; p = algebra.Inputs(p)[0] {
		if _, isProject := p.(*algebra.Project); isProject && !projected {
			projected = true
		} else if _, isGroup := p.(*algebra.Group); projected && algebra.InScope(p).Has(this) || isGroup {
			return !algebra.InScope(p).Has(this)
		}
	}
	return false
}
