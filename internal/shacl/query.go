package shacl

import (
	"errors"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A Query is prepared for its arguments and for some variables that change from run to run.
type Query struct {
	*shapes.Query
	varying  []string
	prepared *sparql.Prepared
}

// Query prepares parsed, which is the query of source or one derived from it.
func (p *Program) Query(source *shapes.Query, parsed *algebra.Query, varying ...string) *Query {
	// A walk back through the query's patterns follows its predicates.
	eachPredicate(parsed.Pattern, func(predicate rdf.Term) { p.Constant(predicate) })
	names := slices.Clone(varying)
	for _, argument := range source.Arguments {
		names = append(names, argument.Name)
	}
	return &Query{Query: source, varying: varying, prepared: sparql.Prepare(parsed, names...)}
}

func (p *Program) constraintQuery(source *shapes.Query) *Query {
	if source.Parsed.Form == algebra.Ask {
		return p.Query(source, source.Parsed, shapes.This, shapes.Value)
	}
	return p.Query(source, source.Parsed, shapes.This)
}

func lookup(bindings []shapes.Argument, name string) rdf.Term {
	for _, binding := range bindings {
		if binding.Name == name {
			return binding.Value
		}
	}
	return rdf.Term{}
}

// Answer runs a query with a value for each varying variable.
func (c *Checker) Answer(q *Query, values ...rdf.Term) *sparql.Answer {
	e := c.Eval
	for _, argument := range q.Arguments {
		values = append(values, argument.Value)
	}
	if lookup(q.Arguments, shapes.ShapesGraph).IsZero() {
		return q.prepared.Query(c.ctx, e.data, values, c.queryOptions())
	}
	e.withShapes.Do(e.addShapesGraph)
	options := e.shapesOptions
	options.Functions = c.Functions
	return q.prepared.Query(c.ctx, e.shapesData, values, options)
}

// Rows yields the borrowed rows of an answer. An error stops the evaluation.
func (e *Evaluation) Rows(s *Shape, answer *sparql.Answer) iter.Seq[[]rdf.Term] {
	return func(yield func([]rdf.Term) bool) {
		for row, err := range answer.Rows() {
			e.failQuery(s, err)
			if err != nil || !yield(row) {
				return
			}
		}
	}
}

func (e *Evaluation) failQuery(s *Shape, err error) {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		err = fault.New(known.Code, "a query of %s: %w", e.shapeName(s), err)
	}
	e.fail(err)
}

// Bindings returns the pre-bound variables of a query.
func (q *Query) Bindings(values ...rdf.Term) []shapes.Argument {
	bindings := slices.Clone(q.Arguments)
	for i, value := range values {
		bindings = append(bindings, shapes.Argument{Name: q.varying[i], Value: value})
	}
	return bindings
}

// satisfiesQuery takes a copy of the shapeCheck, which would otherwise be on the heap for every check.
func (c *Checker) satisfiesQuery(at shapeCheck, k *constraint) bool {
	if k.Query.Parsed.Form == algebra.Ask {
		return c.satisfiesAsk(&at, k)
	}
	this := c.Eval.Term(at.node)
	answer := c.Answer(k.query, this)
	satisfied := true
	for row := range c.Eval.Rows(at.shape, answer) {
		solution := k.query.Bindings(this)
		for i, name := range answer.Variables() {
			solution = append(solution, shapes.Argument{Name: name, Value: row[i].Clone()})
		}
		satisfied = c.fail(&at, k, c.failureOf(&at, solution))
		if !at.collect || !c.Alive() {
			break
		}
	}
	return satisfied
}

// failureOf maps a solution to a failure (SHACL 5.3.2).
func (c *Checker) failureOf(at *shapeCheck, solution []shapes.Argument) failure {
	if id, _ := graph.Inline(lookup(solution, "failure")); id == graph.BooleanID(true) {
		c.Eval.fail(fault.New(fault.InvalidArguments, "a query of %s reported ?failure for %s", c.shapeName(at.shape), c.Name(c.Eval.Term(at.node))))
	}
	f := failure{solution: solution}
	if value := lookup(solution, shapes.Value); !value.IsZero() {
		f.value = c.Eval.ID(value)
	} else if at.shape.path == nil {
		f.value = at.node
	}
	return f
}

func (c *Checker) satisfiesAsk(at *shapeCheck, k *constraint) bool {
	this, satisfied := c.Eval.Term(at.node), true
	for i := 0; i < len(at.values) && (satisfied || at.collect) && c.Alive(); i++ {
		value := c.Eval.Term(at.values[i])
		admitted, err := c.Answer(k.query, this, value).Boolean()
		c.Eval.failQuery(at.shape, err)
		if !admitted {
			satisfied = c.fail(at, k, failure{value: at.values[i], solution: k.query.Bindings(this, value)})
		}
	}
	return satisfied
}

// A selection is the query of a SPARQL target.
type selection struct {
	all *Query
	// one asks about a single node. It is nil if pre-binding ?this could change the answer.
	one   *Query
	needs [2]rdf.Term
}

func (p *Program) selection(target shapes.Target) *selection {
	source := target.Query
	s := &selection{all: p.Query(source, source.Parsed), needs: target.Needs}
	if this, _ := source.Parsed.Vars.Lookup(shapes.This); isPointwise(source.Parsed.Pattern, this) {
		s.one = p.Query(source, source.Parsed, shapes.This)
	}
	return s
}

// isPointwise reports whether pre-binding a variable is sure to give just the solutions in which it
// has that value: the query filters a conjunction of patterns that match the variable to the data.
func isPointwise(p algebra.Pattern, this algebra.Var) bool {
	switch p.(type) {
	case *algebra.Distinct, *algebra.Reduced, *algebra.Project, *algebra.OrderBy, *algebra.Filter:
		return isPointwise(algebra.Inputs(p)[0], this)
	}
	pointwise := algebra.Certain(p).Has(this)
	algebra.Walk(p, func(p algebra.Pattern) bool {
		switch p := p.(type) {
		case *algebra.BGP, *algebra.Join, *algebra.Union:
		case *algebra.Values:
			pointwise = pointwise && !slices.Contains(p.Vars, this)
		case *algebra.PathPattern:
			pointwise = pointwise && !MatchesEveryNode(p)
		default:
			pointwise = false
		}
		return pointwise
	})
	return pointwise
}

// MatchesEveryNode reports whether a path between two variables may have length zero.
func MatchesEveryNode(p *algebra.PathPattern) bool {
	return mayBeEmpty(p.Path) && !p.S.IsTerm() && !p.O.IsTerm()
}

// mayBeEmpty reports whether a path matches with length zero.
func mayBeEmpty(path algebra.Path) bool {
	switch path := path.(type) {
	case *algebra.ZeroOrMore, *algebra.ZeroOrOne:
		return true
	case *algebra.Inverse:
		return mayBeEmpty(path.Path)
	case *algebra.OneOrMore:
		return mayBeEmpty(path.Path)
	case *algebra.Alternative:
		return slices.ContainsFunc(path.Paths, mayBeEmpty)
	case *algebra.Sequence:
		return !slices.ContainsFunc(path.Steps, func(step algebra.Path) bool { return !mayBeEmpty(step) })
	default:
		return false
	}
}

// selected returns the nodes of a SPARQL target, sorted.
func (c *Checker) selected(s *Shape, target *selection) []graph.ID {
	nodes, known := c.selections[target]
	if !known && c.maySelect(target) {
		answer := c.Answer(target.all)
		column := slices.Index(answer.Variables(), shapes.This)
		for row := range c.Eval.Rows(s, answer) {
			if !row[column].IsZero() {
				nodes = append(nodes, c.Eval.ID(row[column]))
			}
		}
		nodes = sortedSet(nodes)
		c.selections[target] = nodes
	}
	return nodes
}

func (c *Checker) selects(s *Shape, target *selection, node graph.ID) bool {
	if target.one == nil {
		return contains(c.selected(s, target), node)
	}
	if !c.maySelect(target) {
		return false
	}
	for range c.Eval.Rows(s, c.Answer(target.one, c.Eval.Term(node))) {
		return true
	}
	return false
}

// maySelect spares the planning of a query whose data is not there.
func (c *Checker) maySelect(target *selection) bool {
	if target.needs[0].IsZero() {
		return true
	}
	predicate, predicateKnown := c.data.Lookup(target.needs[0])
	object, objectKnown := graph.None, true
	if !target.needs[1].IsZero() {
		object, objectKnown = c.data.Lookup(target.needs[1])
	}
	return predicateKnown && objectKnown && c.data.Unfiltered().Has(graph.Quad{P: predicate, O: object, G: graph.UnionGraph})
}
