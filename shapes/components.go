package shapes

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// addSPARQL compiles the values of sh:sparql (SHACL 5).
func (c *compiler) addSPARQL(shape *Shape) {
	for _, node := range c.values(shape.Node, vocab.SHSparql) {
		deactivated, err := c.flag(node, vocab.SHDeactivated)
		if err == nil && !deactivated {
			constraint := Constraint{Component: vocab.SHSPARQLConstraintComponent, Parameter: node}
			err = c.addQuery(shape, constraint, node, algebra.Select, nil)
		}
		if err != nil {
			c.refuse(shape.Node, fmt.Errorf("sh:sparql: %w", err))
		}
	}
}

func (c *compiler) addQuery(shape *Shape, constraint Constraint, node rdf.Term, form algebra.Form, arguments []Argument) error {
	query, err := c.query(shape, node, form, arguments)
	if err != nil {
		return err
	}
	preBound := []string{This}
	if form == algebra.Ask {
		preBound = append(preBound, Value)
	}
	if err := query.checkPreBinding(preBound...); err != nil {
		return err
	}
	if query.Messages == nil {
		query.Messages = c.values(constraint.Component, vocab.SHMessage)
	}
	constraint.Kind, constraint.Query = SPARQL, query
	shape.Constraints = append(shape.Constraints, &constraint)
	return query.checkConstraintForms()
}

// A component is a constraint component that the shapes graph defines (SHACL 6).
type component struct {
	node       rdf.Term
	parameters []declaredParameter
}

type declaredParameter struct {
	predicate rdf.Term
	optional  bool
}

func (c *compiler) declaredParameters(node rdf.Term) []declaredParameter {
	var parameters []declaredParameter
	for _, declaration := range c.values(node, vocab.SHParameter) {
		// A malformed declaration matters only once a shape uses it, and is refused then.
		predicate, _ := c.optional(declaration, vocab.SHPath)
		optional, _ := c.flag(declaration, vocab.SHOptional)
		parameters = append(parameters, declaredParameter{predicate, optional})
	}
	return parameters
}

func (c *compiler) declareComponent(node rdf.Term) {
	parameters := c.declaredParameters(node)
	first := slices.IndexFunc(parameters, func(p declaredParameter) bool { return !p.optional && p.predicate.IsIRI() })
	if first < 0 {
		c.warn("component %s has no mandatory parameter, so no shape can use it", c.name(node))
		return
	}
	for _, p := range parameters {
		c.declared[p.predicate] = true
	}
	predicate := parameters[first].predicate
	c.components[predicate] = append(c.components[predicate], &component{node, parameters})
}

// parameterName matches the longest NCName at the end of an IRI (SHACL 6.2.1).
var parameterName = regexp.MustCompile(`[\pL_][\pL\pN_.\-]*$`)

// arguments returns a set of arguments for each constraint that a node declares through some
// parameters, and none if a mandatory one is absent. Only a sole parameter may repeat.
func (c *compiler) arguments(node rdf.Term, parameters []declaredParameter) ([][]Argument, error) {
	var arguments []Argument
	for _, p := range parameters {
		name := parameterName.FindString(p.predicate.Value())
		if !p.predicate.IsIRI() || slices.Contains([]string{"", This, Value, ShapesGraph, CurrentShape, "PATH"}, name) {
			return nil, errors.New("each sh:parameter needs one sh:path, an IRI whose local name is not reserved")
		}
		if !p.optional && !c.has(node, p.predicate) {
			return nil, nil
		}
		arguments = append(arguments, Argument{Name: name})
	}
	if len(parameters) == 1 && !parameters[0].optional {
		var each [][]Argument
		for _, value := range c.values(node, parameters[0].predicate) {
			each = append(each, []Argument{{arguments[0].Name, value}})
		}
		return each, nil
	}
	for i, p := range parameters {
		var err error
		if arguments[i].Value, err = c.optional(node, p.predicate); err != nil {
			return nil, err
		}
	}
	return [][]Argument{arguments}, nil
}

func (c *compiler) addCustom(shape *Shape, custom *component) error {
	combinations, err := c.arguments(shape.Node, custom.parameters)
	if err != nil || combinations == nil {
		return err
	}
	validator, form, err := c.validator(shape, custom.node)
	if err != nil {
		return err
	}
	if validator.IsZero() {
		needsCheck := func(p declaredParameter) bool { return !p.optional && !c.constrainsNothing(shape, p.predicate) }
		if slices.ContainsFunc(custom.parameters, needsCheck) {
			c.cannotCheck(shape, "the component %s has no validator for this kind of shape", c.name(custom.node))
		}
		return nil
	}
	for _, arguments := range combinations {
		constraint := Constraint{Component: custom.node, Parameter: arguments[0].Value}
		if err := c.addQuery(shape, constraint, validator, form, arguments); err != nil {
			return err
		}
	}
	return nil
}

// validator chooses among a component's validators (SHACL 6.2.3). Where the component has none for
// this kind of shape it returns the zero Term.
func (c *compiler) validator(shape *Shape, component rdf.Term) (rdf.Term, algebra.Form, error) {
	specific := vocab.SHNodeValidator
	if shape.Path != nil {
		specific = vocab.SHPropertyValidator
	}
	candidates := slices.Concat(c.values(component, specific), c.values(component, vocab.SHValidator))
	for _, candidate := range candidates {
		for _, form := range []algebra.Form{algebra.Select, algebra.Ask} {
			if c.has(candidate, textProperty(form)) {
				return candidate, form, nil
			}
		}
	}
	if len(candidates) > 0 {
		return rdf.Term{}, 0, errors.New("only validators with sh:select or sh:ask are implemented")
	}
	return rdf.Term{}, 0, nil
}
