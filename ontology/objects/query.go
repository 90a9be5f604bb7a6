package objects

import (
	"context"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// self is the variable for the objects that a query is about.
const self algebra.Var = 0

// maxFanOuts is the number of many-valued fields that one group joins. A join lets the planner start
// from a selective condition, but joins multiply their rows, so the rest are tested with EXISTS.
const maxFanOuts = 2

// A query is SPARQL algebra under construction.
type query struct {
	// data is the snapshot without its read policy. It only guides the choice of an equivalent query.
	data *graph.Snapshot
	vars int
	// repeats says that the pattern may give an object more than once.
	repeats bool
}

// A group is a join and the filters on it.
type group struct {
	algebra.BGP
	others  []algebra.Pattern
	filters []algebra.Expr
	fanOuts int
}

func (v View) newQuery() *query { return &query{data: v.Data.Unfiltered(), vars: 1} }

func (q *query) newVar() algebra.Var {
	q.vars++
	return algebra.Var(q.vars - 1)
}

func (g *group) pattern() algebra.Pattern {
	var p algebra.Pattern = &g.BGP
	if len(g.others) > 0 {
		p = &algebra.Join{Inputs: append(g.others, p)}
	}
	if len(g.filters) > 0 {
		p = &algebra.Filter{Input: p, Expr: chain(algebra.FuncAnd, g.filters)}
	}
	return p
}

func (g *group) add(object algebra.Node, f *Field, value algebra.Node) {
	if f.Inverse {
		object, value = value, object
	}
	g.Triples = append(g.Triples, algebra.TriplePattern{S: object, P: algebra.TermNode(f.Predicate), O: value})
}

// membership returns the condition that the objects of a type meet.
func (t *Type) membership() *condition {
	return some(&Field{Predicate: vocab.RDFType, Single: true}, &condition{kind: oneOf, terms: t.Classes()})
}

// objects returns the pattern that binds self to the objects of a type that meet a filter.
func (q *query) objects(t *Type, filter *Filter) algebra.Pattern {
	g := &group{}
	g.Triples = make([]algebra.TriplePattern, 0, 4)
	q.require(g, t.membership(), self)
	q.require(g, filter.root, self)
	return g.pattern()
}

// require narrows a group to the solutions in which v meets a condition.
func (q *query) require(g *group, c *condition, v algebra.Var) {
	if c.kind == someValue {
		if test := q.rewriteNumberEquality(c.field, q.rewriteMoments(c.field, c.parts[0])); test != c.parts[0] {
			c = some(c.field, test)
		}
	}
	switch {
	case c.kind == allOf:
		for _, part := range c.parts {
			q.require(g, part, v)
		}
	case c.kind == someValue && c.parts[0].kind == oneOf && len(c.parts[0].terms) == 1:
		g.add(algebra.VarNode(v), c.field, algebra.TermNode(c.parts[0].terms[0]))
	case c.kind == someValue && (c.field.Single || g.fanOuts < maxFanOuts):
		q.repeats = true
		if !c.field.Single {
			g.fanOuts++
		}
		value := q.newVar()
		g.add(algebra.VarNode(v), c.field, algebra.VarNode(value))
		q.require(g, c.parts[0], value)
	case c.kind == anyOf && g.fanOuts < maxFanOuts && len(c.parts) > 0 && !slices.ContainsFunc(c.parts, needsCandidates):
		q.repeats = true
		g.fanOuts++
		branches := &algebra.Union{}
		for _, part := range c.parts {
			branch := &group{fanOuts: maxFanOuts - 1}
			q.require(branch, part, v)
			branches.Inputs = append(branches.Inputs, branch.pattern())
		}
		g.others = append(g.others, branches)
	default:
		g.filters = append(g.filters, q.test(c, v))
	}
}

// needsCandidates reports whether a condition can only test nodes that something else has found.
func needsCandidates(c *condition) bool {
	isJoined := func(c *condition) bool { return c.kind == someValue }
	return !isJoined(c) && (c.kind != allOf || !slices.ContainsFunc(c.parts, isJoined))
}

// test returns the expression that is true if v meets a condition.
func (q *query) test(c *condition, v algebra.Var) algebra.Expr {
	var operands []algebra.Expr
	switch c.kind {
	case someValue:
		g := &group{}
		q.require(g, c, v)
		return &algebra.Exists{Pattern: g.pattern()}
	case oneOf:
		for _, t := range c.terms {
			operands = append(operands, call(algebra.FuncSameTerm, v, constant(t)))
		}
		return chain(algebra.FuncOr, operands)
	case ofDatatype:
		for _, t := range c.terms {
			operands = append(operands, call(algebra.FuncSameTerm, call(algebra.FuncDatatype, v), constant(t)))
		}
		return call(algebra.FuncAnd, call(algebra.FuncIsLiteral, v), chain(algebra.FuncOr, operands))
	case comparison:
		return call(c.operator, v, constant(c.terms[0]))
	case textTest:
		text := call(algebra.FuncStr, v)
		if !c.operator.IsOperator() && c.operator != algebra.FuncRegex {
			text = call(algebra.FuncLCase, text)
		}
		return call(c.operator, text, constant(c.terms[0]))
	case negation:
		return call(algebra.FuncNot, q.test(c.parts[0], v))
	default:
		for _, part := range c.parts {
			operands = append(operands, q.test(part, v))
		}
		if c.kind == allOf {
			return chain(algebra.FuncAnd, operands)
		}
		return chain(algebra.FuncOr, operands)
	}
}

// follow returns the pattern that binds value to what a path leads to from self.
func (q *query) follow(path []*Field) (_ algebra.Pattern, value algebra.Var) {
	g, value := &group{}, self
	for _, f := range path {
		from := value
		value = q.newVar()
		g.add(algebra.VarNode(from), f, algebra.VarNode(value))
	}
	return &g.BGP, value
}

func call(f algebra.Func, operands ...algebra.Expr) algebra.Expr {
	return &algebra.Call{Func: f, Args: operands}
}

func constant(t rdf.Term) algebra.Expr { return &algebra.Constant{Term: t} }

// chain joins any number of operands with && or ||.
func chain(f algebra.Func, operands []algebra.Expr) algebra.Expr {
	switch {
	case len(operands) == 1:
		return operands[0]
	case len(operands) > 1:
		return call(f, operands...)
	case f == algebra.FuncAnd:
		return constant(rdf.Typed("true", vocab.XSDBoolean))
	default:
		return constant(rdf.Typed("false", vocab.XSDBoolean))
	}
}

// rows runs a pattern. A row is valid until the next.
func (q *query) rows(ctx context.Context, v View, p algebra.Pattern, columns []algebra.Var) iter.Seq2[[]rdf.Term, error] {
	selection := &algebra.Query{
		Form: algebra.Select, Vars: make(algebra.Vars, q.vars), Pattern: &algebra.Project{Input: p, Vars: columns}, Projection: columns,
	}
	return sparql.Query(ctx, v.Data, selection, sparql.Options{UnionDefaultGraph: true, Memory: v.Memory}).Rows()
}
