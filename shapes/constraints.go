package shapes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A parameter is the main parameter of a Core constraint component, with its syntax rules.
type parameter struct {
	kind  Kind
	value expectation
	rules parameterRules
}

type parameterRules uint8

const (
	atMostOne parameterRules = 1 << iota
	needsPath
)

func coreParameters() map[rdf.Term]parameter {
	return map[rdf.Term]parameter{
		vocab.SHClass:             {Class, anIRI, 0},
		vocab.SHDatatype:          {Datatype, anIRI, atMostOne},
		vocab.SHNodeKind:          {NodeKind, aNodeKind, atMostOne},
		vocab.SHMinCount:          {MinCount, aCount, atMostOne | needsPath},
		vocab.SHMaxCount:          {MaxCount, aCount, atMostOne | needsPath},
		vocab.SHMinExclusive:      {MinExclusive, aLiteral, atMostOne},
		vocab.SHMinInclusive:      {MinInclusive, aLiteral, atMostOne},
		vocab.SHMaxExclusive:      {MaxExclusive, aLiteral, atMostOne},
		vocab.SHMaxInclusive:      {MaxInclusive, aLiteral, atMostOne},
		vocab.SHMinLength:         {MinLength, aCount, atMostOne},
		vocab.SHMaxLength:         {MaxLength, aCount, atMostOne},
		vocab.SHPattern:           {Pattern, aString, 0},
		vocab.SHLanguageIn:        {LanguageIn, anyTerm, atMostOne},
		vocab.SHUniqueLang:        {UniqueLang, aBoolean, atMostOne | needsPath},
		vocab.SHEquals:            {Equals, anIRI, 0},
		vocab.SHDisjoint:          {Disjoint, anIRI, 0},
		vocab.SHLessThan:          {LessThan, anIRI, needsPath},
		vocab.SHLessThanOrEquals:  {LessThanOrEquals, anIRI, needsPath},
		vocab.SHNot:               {Not, aResource, 0},
		vocab.SHAnd:               {And, anyTerm, 0},
		vocab.SHOr:                {Or, anyTerm, 0},
		vocab.SHXone:              {Xone, anyTerm, 0},
		vocab.SHNode:              {Node, aResource, 0},
		vocab.SHProperty:          {Property, aResource, 0},
		vocab.SHQualifiedMinCount: {QualifiedMinCount, aCount, atMostOne},
		vocab.SHQualifiedMaxCount: {QualifiedMaxCount, aCount, atMostOne},
		vocab.SHClosed:            {Closed, aBoolean, atMostOne},
		vocab.SHHasValue:          {HasValue, anyTerm, 0},
		vocab.SHIn:                {In, anyTerm, atMostOne},
	}
}

// componentOf names a Core component after its main parameter, as SHACL does.
func componentOf(predicate rdf.Term) rdf.Term {
	local := strings.TrimPrefix(predicate.Value(), vocab.SH)
	return rdf.IRI(vocab.SH + strings.ToUpper(local[:1]) + local[1:] + "ConstraintComponent")
}

func (c *compiler) fillConstraints(shape *Shape) error {
	for _, predicate := range c.predicates[shape.Node] {
		if p, isCore := c.parameters[predicate]; isCore {
			c.refuse(shape.Node, c.addCore(shape, predicate, p))
		}
		for _, custom := range c.components[predicate] {
			if err := c.addCustom(shape, custom); err != nil {
				c.refuse(shape.Node, fmt.Errorf("component %s: %w", c.name(custom.node), err))
			}
		}
	}
	c.addSPARQL(shape)
	return nil
}

func (c *compiler) addCore(shape *Shape, predicate rdf.Term, p parameter) error {
	if _, err := c.optional(shape.Node, predicate); err != nil && p.rules&atMostOne != 0 {
		return err
	}
	if p.rules&needsPath != 0 && shape.Path == nil {
		return fmt.Errorf("%s is allowed only in a shape with a sh:path", c.name(predicate))
	}
	values, err := c.valuesAs(shape.Node, predicate, p.value)
	if err != nil {
		return err
	}
	for _, value := range values {
		if !c.inForce(shape, p, value) {
			continue
		}
		constraint := &Constraint{Kind: p.kind, Component: componentOf(predicate), Parameter: value}
		if p.value == aCount {
			constraint.Count = count(value)
		}
		if err := c.fillOperands(shape, predicate, constraint); err != nil {
			c.refuse(shape.Node, err)
			continue
		}
		shape.Constraints = append(shape.Constraints, constraint)
	}
	return nil
}

// inForce reports whether a well-formed parameter value declares a constraint.
func (c *compiler) inForce(shape *Shape, p parameter, value rdf.Term) bool {
	qualified := p.kind == QualifiedMinCount || p.kind == QualifiedMaxCount
	if qualified && !c.has(shape.Node, vocab.SHQualifiedValueShape) {
		c.warn("shape %s has a qualified count but no sh:qualifiedValueShape, so the count has no effect", c.locate(shape.Node))
		return false
	}
	return p.value != aBoolean || value.Value() == "true"
}

// fillOperands reads what a constraint needs beyond the value of its main parameter.
func (c *compiler) fillOperands(shape *Shape, predicate rdf.Term, constraint *Constraint) (err error) {
	value := constraint.Parameter
	switch constraint.Kind {
	case Pattern:
		constraint.Regexp, err = c.regexp(shape, value)
	case LanguageIn:
		constraint.Terms, err = c.listOf(predicate, value, aString)
	case In:
		constraint.Terms, err = c.list(predicate, value)
	case Closed:
		constraint.Terms, err = c.allowedPredicates(shape)
	case And, Or, Xone:
		var members []rdf.Term
		members, err = c.listOf(predicate, value, aResource)
		constraint.Shapes = c.shapesFor(members, shape)
	case Not, Node:
		constraint.Shapes = []*Shape{c.shape(value, shape)}
	case Property:
		err = c.fillProperty(shape, constraint)
	case QualifiedMinCount, QualifiedMaxCount:
		err = c.fillQualified(shape, constraint)
	default:
	}
	return err
}

func (c *compiler) fillProperty(shape *Shape, constraint *Constraint) error {
	node := constraint.Parameter
	switch deactivated, _ := c.flag(node, vocab.SHDeactivated); {
	case deactivated || c.has(node, vocab.SHPath) || c.onlyCombinesShapes(node):
		constraint.Shapes = []*Shape{c.shape(node, shape)}
		return nil
	case !node.IsIRI() || c.isDefined(node):
		return cmp.Or(c.checkTermsOf(node), fmt.Errorf("the value of sh:property, %s, has no sh:path", c.name(node)))
	case len(c.missingImports) > 0:
		constraint.Terms = []rdf.Term{c.likeliestImport(node)}
		c.warn("the missing import %s may define property shapes that are used here; data that reaches one cannot be judged", constraint.Terms[0])
	case c.model.AsPublished:
		c.warn("shape %s uses property shapes that are not defined; data that reaches one cannot be judged", c.locate(shape.Node))
	default:
		return fmt.Errorf("the value of sh:property, %s, is not defined; add the file that gives its sh:path", c.name(node))
	}
	constraint.Kind = Undefined
	return nil
}

// onlyCombinesShapes reports whether a node is like [ sh:or ( ... ) ] over property shapes. Under sh:property that
// needs no path of its own.
func (c *compiler) onlyCombinesShapes(node rdf.Term) bool {
	combines := false
	for _, predicate := range c.predicates[node] {
		if p, isCore := c.parameters[predicate]; isCore {
			members, _ := c.list(predicate, c.values(node, predicate)[0])
			hasPath := func(member rdf.Term) bool { return c.has(member, vocab.SHPath) || c.has(member, vocab.SHProperty) }
			if combines = (p.kind == And || p.kind == Or || p.kind == Xone) && slices.ContainsFunc(members, hasPath); !combines {
				return false
			}
		}
	}
	return combines
}

func (c *compiler) shapesFor(nodes []rdf.Term, referrer *Shape) []*Shape {
	shapes := make([]*Shape, len(nodes))
	for i, node := range nodes {
		shapes[i] = c.shape(node, referrer)
	}
	return shapes
}

func (c *compiler) listOf(predicate, head rdf.Term, e expectation) ([]rdf.Term, error) {
	members, err := c.list(predicate, head)
	for _, member := range members {
		if !e.admits(member) {
			return nil, fmt.Errorf("each member of %s must be %s, not %s", c.name(predicate), e, c.name(member))
		}
	}
	return members, err
}

func (c *compiler) regexp(shape *Shape, pattern rdf.Term) (*xsd.Regexp, error) {
	var flags rdf.Term
	if c.has(shape.Node, vocab.SHFlags) {
		var err error
		if flags, err = c.requiredAs(shape.Node, vocab.SHFlags, aString); err != nil {
			return nil, err
		}
	}
	compiled, err := xsd.CompileRegexp(pattern.Value(), flags.Value())
	if err != nil {
		return nil, fmt.Errorf("sh:pattern %s: %w", pattern, err)
	}
	return compiled, nil
}

func (c *compiler) allowedPredicates(shape *Shape) ([]rdf.Term, error) {
	var allowed []rdf.Term
	ignored, err := c.optional(shape.Node, vocab.SHIgnoredProperties)
	if !ignored.IsZero() {
		allowed, err = c.listOf(vocab.SHIgnoredProperties, ignored, anIRI)
	}
	for _, property := range c.values(shape.Node, vocab.SHProperty) {
		for _, path := range c.values(property, vocab.SHPath) {
			if path.IsIRI() {
				allowed = append(allowed, path)
			}
		}
	}
	return allowed, err
}

// fillQualified finds the qualified value shape and its siblings (SHACL 4.7.3).
func (c *compiler) fillQualified(shape *Shape, constraint *Constraint) error {
	qualified, err := c.requiredAs(shape.Node, vocab.SHQualifiedValueShape, aResource)
	if err != nil {
		return err
	}
	constraint.Shapes = []*Shape{c.shape(qualified, shape)}
	if disjoint, err := c.flag(shape.Node, vocab.SHQualifiedValueShapesDisjoint); err != nil || !disjoint {
		return err
	}
	var siblings []rdf.Term
	for _, parent := range c.referrers[shape.Node] {
		if parent.P != vocab.SHProperty {
			continue
		}
		for _, property := range c.values(parent.S, vocab.SHProperty) {
			siblings = append(siblings, c.values(property, vocab.SHQualifiedValueShape)...)
		}
	}
	constraint.Siblings = c.shapesFor(slices.DeleteFunc(siblings, func(t rdf.Term) bool { return t == qualified }), shape)
	return nil
}
