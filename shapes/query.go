package shapes

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// The names of the variables that SHACL pre-binds.
const (
	This         = "this"
	Value        = "value"
	ShapesGraph  = "shapesGraph"
	CurrentShape = "currentShape"
)

// ShapesGraphIRI is the value of $shapesGraph.
const ShapesGraphIRI = "urn:ontic:shapes"

// Query is the SPARQL of a constraint, a validator, a target or a rule.
type Query struct {
	Parsed *algebra.Query
	// Arguments are the pre-bound variables that are the same for every focus node.
	Arguments []Argument
	// Messages may hold {$name} and {?name}.
	Messages []rdf.Term
	// Calls are the functions of the shapes graph that the query calls itself.
	Calls []*Function
	// Annotations are what a constraint adds to its results.
	Annotations []Annotation
}

// Annotation is a sh:resultAnnotation: a property with the value of a variable, or else some defaults.
type Annotation struct {
	Property rdf.Term
	Variable string
	Defaults []rdf.Term
}

// Argument is the value of a pre-bound variable. That of an absent optional parameter is zero.
type Argument struct {
	Name  string
	Value rdf.Term
}

var pathVariable = regexp.MustCompile(`\$PATH\b`)

func textProperty(form algebra.Form) rdf.Term {
	switch form {
	case algebra.Ask:
		return vocab.SHAsk
	case algebra.Construct:
		return vocab.SHConstruct
	default:
		return vocab.SHSelect
	}
}

// query compiles the query that a node holds, for use in a shape.
func (c *compiler) query(shape *Shape, node rdf.Term, form algebra.Form, arguments []Argument) (*Query, error) {
	if err := c.checkTermsOf(node); err != nil {
		return nil, err
	}
	parsed, err := c.parse(shape, node, form, arguments)
	if err != nil {
		return nil, err
	}
	query := &Query{Parsed: parsed, Arguments: slices.Clone(arguments)}
	if _, used := parsed.Vars.Lookup(CurrentShape); used {
		query.Arguments = append(query.Arguments, Argument{CurrentShape, shape.Node})
	}
	if _, used := parsed.Vars.Lookup(ShapesGraph); used {
		query.Arguments = append(query.Arguments, Argument{ShapesGraph, rdf.IRI(ShapesGraphIRI)})
		c.model.Triples = c.triples
	}
	if query.Messages, err = c.valuesAs(node, vocab.SHMessage, aText); err != nil {
		return nil, err
	}
	if err := errors.Join(c.linkFunctions(query), c.fillAnnotations(node, query)); err != nil {
		return nil, err
	}
	c.checkCalls(shape, query)
	return query, c.checkSupported(parsed)
}

func (c *compiler) parse(shape *Shape, node rdf.Term, form algebra.Form, arguments []Argument) (*algebra.Query, error) {
	property := textProperty(form)
	source, err := c.requiredAs(node, property, aString)
	if err != nil {
		return nil, err
	}
	text := source.Value()
	if shape.Path != nil {
		text = pathVariable.ReplaceAllLiteralString(text, "("+shape.Path.String()+")")
	}
	prefixes, err := c.queryPrefixes(node)
	if err != nil {
		return nil, err
	}
	preBound := []string{This, CurrentShape, ShapesGraph}
	for _, argument := range arguments {
		preBound = append(preBound, argument.Name)
	}
	parsed, err := syntax.ParseQuery(text, syntax.Options{Prefixes: prefixes, PreBound: preBound})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.name(property), err)
	}
	if parsed.Form != form {
		return nil, fmt.Errorf("%s holds another form of query", c.name(property))
	}
	if _, used := parsed.Vars.Lookup("PATH"); used && pathVariable.MatchString(text) {
		return nil, errors.New("$PATH is allowed only in a shape with a sh:path")
	}
	return parsed, nil
}

// queryPrefixes follows sh:prefixes/owl:imports*/sh:declare (SHACL 5.2.1). The source files'
// prefixes fill the gaps, as the declarations often lie in an import that is not at hand.
func (c *compiler) queryPrefixes(node rdf.Term) ([]algebra.Prefix, error) {
	declared := new(rdf.Prefixes)
	for _, ontology := range c.closure(c.values(node, vocab.SHPrefixes), vocab.OWLImports) {
		for _, declaration := range c.values(ontology, vocab.SHDeclare) {
			name, nameErr := c.requiredAs(declaration, vocab.SHPrefix, aString)
			namespace, namespaceErr := c.required(declaration, vocab.SHNamespace)
			if err := errors.Join(nameErr, namespaceErr); err != nil {
				return nil, fmt.Errorf("sh:declare of %s: %w", c.name(ontology), err)
			}
			if other, bound := declared.Namespace(name.Value()); bound && other != namespace.Value() {
				return nil, fmt.Errorf("prefix %s is declared as both <%s> and <%s>", name, other, namespace.Value())
			}
			declared.Set(name.Value(), namespace.Value())
		}
	}
	declared.Merge(c.model.Prefixes)
	prefixes := make([]algebra.Prefix, 0, declared.Len())
	for name, namespace := range declared.All() {
		prefixes = append(prefixes, algebra.Prefix{Name: name, IRI: namespace})
	}
	return prefixes, nil
}

// checkSupported refuses a query that would read beyond the data graph, or whose calls of an
// unknown function would all fail in silence.
func (c *compiler) checkSupported(query *algebra.Query) (err error) {
	if query.Dataset != nil {
		return errors.New("FROM is not allowed: the query reads the data graph")
	}
	checkCall := func(e algebra.Expr) bool {
		call, isCall := e.(*algebra.Call)
		if isCall && call.Func == algebra.FuncCustom && !strings.HasPrefix(call.IRI.Value(), vocab.XSD) && new(sparql.Functions).Check(call) != nil && !c.isFunction(call.IRI) {
			err = fmt.Errorf("the function %s is not implemented", c.name(call.IRI))
		}
		return true
	}
	algebra.Walk(query.Pattern, func(p algebra.Pattern) bool {
		if _, remote := p.(*algebra.Service); remote {
			err = errors.New("SERVICE is not allowed")
		}
		for _, e := range algebra.Exprs(p) {
			algebra.WalkExpr(e, checkCall)
		}
		return err == nil
	})
	return err
}

// checkPreBinding refuses a query that assigns a pre-bound variable, or uses its name in a subquery
// for another variable (SHACL Appendix A).
func (q *Query) checkPreBinding(names ...string) (err error) {
	for _, argument := range q.Arguments {
		names = append(names, argument.Name)
	}
	vars := q.Parsed.Vars
	for _, v := range vars {
		if v.Hidden && slices.Contains(names, v.Name) {
			return fmt.Errorf("a subquery that uses the pre-bound variable $%s must select it", v.Name)
		}
	}
	algebra.Walk(q.Parsed.Pattern, func(p algebra.Pattern) bool {
		var assigned []algebra.Var
		switch p := p.(type) {
		case *algebra.Extend:
			assigned = []algebra.Var{p.Var}
		case *algebra.Values:
			assigned = p.Vars
		}
		for _, name := range vars.Names(assigned) {
			if slices.Contains(names, name) {
				err = fmt.Errorf("the pre-bound variable $%s may not be assigned", name)
			}
		}
		return err == nil
	})
	return err
}

// checkConstraintForms applies the rest of Appendix A. Rules and targets are spared it: published
// ones use MINUS and VALUES.
func (q *Query) checkConstraintForms() (err error) {
	outermost := q.Parsed.Form == algebra.Select
	algebra.Walk(q.Parsed.Pattern, func(p algebra.Pattern) bool {
		switch p := p.(type) {
		case *algebra.Minus:
			err = errors.New("MINUS is not allowed in a constraint; use FILTER NOT EXISTS")
		case *algebra.Values:
			err = errors.New("VALUES is not allowed in a constraint; use FILTER with IN")
		case *algebra.Project:
			if !outermost && !slices.Contains(q.Parsed.Vars.Names(p.Vars), This) {
				err = errors.New("a subquery in a constraint must select $this")
			}
			outermost = false
		}
		return err == nil
	})
	return err
}

func (c *compiler) fillAnnotations(node rdf.Term, query *Query) error {
	for _, declared := range c.values(node, sh("resultAnnotation")) {
		property, propertyErr := c.requiredAs(declared, sh("annotationProperty"), anIRI)
		name, nameErr := c.optional(declared, sh("annotationVarName"))
		if err := errors.Join(propertyErr, nameErr); err != nil {
			return fmt.Errorf("sh:resultAnnotation: %w", err)
		}
		variable := cmp.Or(name.Value(), parameterName.FindString(property.Value()))
		query.Annotations = append(query.Annotations, Annotation{property, variable, c.values(declared, sh("annotationValue"))})
	}
	return nil
}
