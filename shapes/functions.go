package shapes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// Function is a sh:SPARQLFunction (SHACL Advanced Features 5).
type Function struct {
	IRI        rdf.Term
	Parameters []FunctionParameter // in the order of a call's arguments
	// Query asks, or selects one variable.
	Query *Query
}

// FunctionParameter names the variable that an argument is bound to.
type FunctionParameter struct {
	Name     string
	Optional bool
}

func (c *compiler) isFunction(node rdf.Term) bool {
	return node.IsIRI() && (c.has(node, vocab.SHSelect) || c.has(node, vocab.SHAsk)) && c.isInstance(node, sh("SPARQLFunction"))
}

// function returns a function, which may still be on its way if it calls itself.
func (c *compiler) function(iri rdf.Term) (f *Function, err error) {
	if known := c.model.Functions[iri]; known != nil {
		return known, nil
	}
	f = &Function{IRI: iri}
	c.model.Functions[iri] = f
	if f.Parameters, err = c.functionParameters(iri); err == nil {
		f.Query, err = c.valueQuery(&Shape{Node: iri}, iri)
	}
	if err == nil && len(f.Query.Arguments) > 0 {
		err = errors.New("$shapesGraph and $currentShape have no value in a function")
	}
	for i := 0; i < len(f.Parameters) && err == nil; i++ {
		err = f.Query.checkPreBinding(f.Parameters[i].Name)
	}
	if err != nil {
		delete(c.model.Functions, iri)
		return nil, fmt.Errorf("function %s: %w", c.name(iri), err)
	}
	return f, nil
}

// functionParameters sorts by sh:order, and then by name.
func (c *compiler) functionParameters(iri rdf.Term) (parameters []FunctionParameter, _ error) {
	orders := map[string]float64{}
	declarations := c.values(iri, vocab.SHParameter)
	for i, declared := range c.declaredParameters(iri) {
		name := parameterName.FindString(declared.predicate.Value())
		if _, taken := orders[name]; taken || name == "" || !declared.predicate.IsIRI() {
			return nil, errors.New("each sh:parameter needs one sh:path, an IRI with a local name of its own")
		}
		order, err := c.order(declarations[i])
		if err != nil {
			return nil, err
		}
		parameters, orders[name] = append(parameters, FunctionParameter{name, declared.optional}), order
	}
	slices.SortFunc(parameters, func(a, b FunctionParameter) int {
		return cmp.Or(cmp.Compare(orders[a.Name], orders[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return parameters, nil
}

// linkFunctions compiles the shapes graph's functions that a query calls.
func (c *compiler) linkFunctions(query *Query) (err error) {
	algebra.Walk(query.Parsed.Pattern, func(p algebra.Pattern) bool {
		for _, outermost := range algebra.Exprs(p) {
			algebra.WalkExpr(outermost, func(e algebra.Expr) bool {
				if call, isCall := e.(*algebra.Call); isCall && err == nil && c.isFunction(call.IRI) {
					err = c.linkCall(query, call)
				}
				return true
			})
		}
		return err == nil
	})
	return err
}

func (c *compiler) linkCall(query *Query, call *algebra.Call) error {
	f, err := c.function(call.IRI)
	if err != nil {
		return err
	}
	if len(call.Args) > len(f.Parameters) {
		return fmt.Errorf("the function %s takes %s, not %d", c.name(f.IRI), algebra.DescribeArity(len(f.Parameters), len(f.Parameters)), len(call.Args))
	}
	if !slices.Contains(query.Calls, f) {
		query.Calls = append(query.Calls, f)
	}
	return nil
}

// compileOtherFunctions adds those that no shape calls, for users' queries. One that is faulty breaks no shape, so
// it is only left out.
func (c *compiler) compileOtherFunctions() {
	for _, node := range c.subjects {
		if !c.isFunction(node) {
			continue
		}
		known, unchecked := maps.Clone(c.model.Functions), len(c.model.Unchecked)
		_, err := c.function(node)
		if len(c.model.Unchecked) > unchecked {
			err, c.model.Unchecked = errors.New(c.model.Unchecked[unchecked]), c.model.Unchecked[:unchecked]
		}
		if err != nil {
			c.model.Functions = known
			c.warn("queries cannot call %s: %v", c.name(node), err)
		}
	}
}

// ArgumentName names the variable that has an argument in the query of a function expression.
func ArgumentName(i int) string { return "argument" + strconv.Itoa(i) }

// fillCall reads a function expression, and returns its arguments.
func (c *compiler) fillCall(shape *Shape, node rdf.Term, e *Expression) ([]rdf.Term, error) {
	called := slices.DeleteFunc(slices.Clone(c.predicates[node]), func(p rdf.Term) bool {
		values := c.values(node, p)
		return len(values) != 1 || values[0] != vocab.RDFNil && !c.has(values[0], vocab.RDFFirst)
	})
	if len(called) != 1 || c.has(node, vocab.RDFFirst) {
		return nil, errors.New("a blank node is not a node expression: it needs one of sh:" +
			strings.Join(strings.Fields(expressionForms), ", sh:") + ", or one function with a list of arguments")
	}
	arguments, err := c.list(called[0], c.values(node, called[0])[0])
	if err != nil {
		return nil, err
	}
	variables := make([]string, len(arguments))
	for i := range variables {
		variables[i] = "$" + ArgumentName(i)
	}
	text, takesEmpty := callText(called[0], variables)
	parsed, err := syntax.ParseQuery("SELECT ("+text+" AS ?result) {}", syntax.Options{})
	if err != nil {
		return nil, fmt.Errorf("%s is not a SPARQL function of %s", c.name(called[0]), algebra.DescribeArity(len(arguments), len(arguments)))
	}
	e.Kind, e.Query = FunctionExpression, &Query{Parsed: parsed}
	if err := c.linkFunctions(e.Query); err != nil {
		return nil, err
	}
	e.TakesEmpty = takesEmpty || len(e.Query.Calls) > 0 && slices.ContainsFunc(e.Query.Calls[0].Parameters, func(p FunctionParameter) bool { return p.Optional })
	c.checkCalls(shape, e.Query)
	return arguments, c.checkSupported(parsed)
}

// sparqlNamespaces have SPARQL's own functions and operators, by name.
var sparqlNamespaces = []string{"http://www.w3.org/ns/sparql#", "http://datashapes.org/sparql#"}

var operators = map[string]string{
	"add": "+", "plus": "+", "subtract": "-", "multiply": "*", "divide": "/",
	"eq": "=", "equals": "=", "ne": "!=", "not-equals": "!=", "lt": "<", "less-than": "<", "gt": ">", "greater-than": ">",
	"le": "<=", "less-than-or-equal": "<=", "ge": ">=", "greater-than-or-equal": ">=",
	"and": "&&", "logical-and": "&&", "or": "||", "logical-or": "||",
	"not": "!", "logical-not": "!", "unary-minus": "-", "unary-plus": "+",
}

// callText writes a call in SPARQL, and reports whether it can have a value although an argument has none.
func callText(function rdf.Term, arguments []string) (text string, takesEmpty bool) {
	name := function.String()
	if slices.Contains(sparqlNamespaces, namespaceOf(function)) {
		name = strings.TrimPrefix(function.Value(), namespaceOf(function))
	}
	switch operator := operators[name]; {
	case operator == "":
		return name + "(" + strings.Join(arguments, ", ") + ")", slices.Contains([]string{"bound", "coalesce", "if"}, strings.ToLower(name))
	case len(arguments) == 1:
		return operator + arguments[0], false
	default:
		return strings.Join(arguments, " "+operator+" "), operator == "&&" || operator == "||"
	}
}
