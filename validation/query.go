package validation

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

// A query is prepared for its arguments and for some variables that change from run to run.
type query struct {
	*shapes.Query
	varying  []string
	prepared *sparql.Prepared
}

func (p *program) query(source *shapes.Query, parsed *algebra.Query, varying ...string) *query {
	// A walk back through the query's patterns follows its predicates.
	eachPredicate(parsed.Pattern, func(predicate rdf.Term) { p.constant(predicate) })
	names := slices.Clone(varying)
	for _, argument := range source.Arguments {
		names = append(names, argument.Name)
	}
	return &query{Query: source, varying: varying, prepared: sparql.Prepare(parsed, names...)}
}

func (p *program) constraintQuery(source *shapes.Query) *query {
	if source.Parsed.Form == algebra.Ask {
		return p.query(source, source.Parsed, shapes.This, shapes.Value)
	}
	return p.query(source, source.Parsed, shapes.This)
}

func lookup(bindings []shapes.Argument, name string) rdf.Term {
	for _, binding := range bindings {
		if binding.Name == name {
			return binding.Value
		}
	}
	return rdf.Term{}
}

// answer runs a query with a value for each varying variable.
func (r *run) answer(q *query, values ...rdf.Term) *sparql.Answer {
	for _, argument := range q.Arguments {
		values = append(values, argument.Value)
	}
	if lookup(q.Arguments, shapes.ShapesGraph).IsZero() {
		return q.prepared.Query(r.ctx, r.data, values, sparql.Options{UnionDefaultGraph: true})
	}
	r.withShapes.Do(r.addShapesGraph)
	return q.prepared.Query(r.ctx, r.shapesData, values, r.shapesOptions)
}

// rows yields the borrowed rows of an answer. An error stops the run.
func (r *run) rows(s *shape, answer *sparql.Answer) iter.Seq[[]rdf.Term] {
	return func(yield func([]rdf.Term) bool) {
		for row, err := range answer.Rows() {
			if r.failQuery(s, err); err != nil || !yield(row) {
				return
			}
		}
	}
}

func (r *run) failQuery(s *shape, err error) {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		err = fault.New(known.Code, "a query of %s: %w", r.shapeName(s), err)
	}
	r.fail(err)
}

// bindings returns the pre-bound variables of a query.
func (q *query) bindings(values ...rdf.Term) []shapes.Argument {
	bindings := slices.Clone(q.Arguments)
	for i, value := range values {
		bindings = append(bindings, shapes.Argument{Name: q.varying[i], Value: value})
	}
	return bindings
}

// satisfiesQuery takes a copy of the site, which would otherwise be on the heap for every check.
func (c *checker) satisfiesQuery(at site, k *constraint) bool {
	if k.Query.Parsed.Form == algebra.Ask {
		return c.satisfiesAsk(&at, k)
	}
	this := c.run.term(at.node)
	answer := c.run.answer(k.query, this)
	satisfied := true
	for row := range c.run.rows(at.shape, answer) {
		solution := k.query.bindings(this)
		for i, name := range answer.Variables() {
			solution = append(solution, shapes.Argument{Name: name, Value: row[i].Clone()})
		}
		if satisfied = c.fail(&at, k, c.failureOf(&at, solution)); !at.collect || !c.alive() {
			break
		}
	}
	return satisfied
}

// failureOf maps a solution to a failure (SHACL 5.3.2).
func (c *checker) failureOf(at *site, solution []shapes.Argument) failure {
	if id, _ := graph.Inline(lookup(solution, "failure")); id == graph.BooleanID(true) {
		c.run.fail(fault.New(fault.InvalidArguments, "a query of %s reported ?failure for %s", c.shapeName(at.shape), c.name(c.run.term(at.node))))
	}
	f := failure{solution: solution}
	if value := lookup(solution, shapes.Value); !value.IsZero() {
		f.value = c.run.id(value)
	} else if at.shape.path == nil {
		f.value = at.node
	}
	return f
}

func (c *checker) satisfiesAsk(at *site, k *constraint) bool {
	this, satisfied := c.run.term(at.node), true
	for i := 0; i < len(at.values) && (satisfied || at.collect) && c.alive(); i++ {
		value := c.run.term(at.values[i])
		admitted, err := c.run.answer(k.query, this, value).Boolean()
		if c.run.failQuery(at.shape, err); !admitted {
			satisfied = c.fail(at, k, failure{value: at.values[i], solution: k.query.bindings(this, value)})
		}
	}
	return satisfied
}

// A selection is the query of a SPARQL target.
type selection struct {
	all *query
	// one asks about a single node. It is nil if pre-binding ?this could change the answer.
	one *query
}

func (p *program) selection(source *shapes.Query) *selection {
	s := &selection{all: p.query(source, source.Parsed)}
	if this, _ := source.Parsed.Vars.Lookup(shapes.This); isPointwise(source.Parsed.Pattern, this) {
		s.one = p.query(source, source.Parsed, shapes.This)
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
			pointwise = pointwise && !matchesEveryNode(p)
		default:
			pointwise = false
		}
		return pointwise
	})
	return pointwise
}

// matchesEveryNode reports whether a path between two variables may have length zero.
func matchesEveryNode(p *algebra.PathPattern) bool {
	optional := false
	algebra.WalkPath(p.Path, func(part algebra.Path) {
		switch part.(type) {
		case *algebra.ZeroOrMore, *algebra.ZeroOrOne:
			optional = true
		}
	})
	return optional && !p.S.IsTerm() && !p.O.IsTerm()
}

// selected returns the nodes of a SPARQL target, sorted.
func (c *checker) selected(s *shape, target *selection) []graph.ID {
	nodes, known := c.selections[target]
	if !known {
		answer := c.run.answer(target.all)
		column := slices.Index(answer.Variables(), shapes.This)
		for row := range c.run.rows(s, answer) {
			if !row[column].IsZero() {
				nodes = append(nodes, c.run.id(row[column]))
			}
		}
		nodes = sortedSet(nodes)
		c.selections[target] = nodes
	}
	return nodes
}

func (c *checker) selects(s *shape, target *selection, node graph.ID) bool {
	if target.one == nil {
		return contains(c.selected(s, target), node)
	}
	for range c.run.rows(s, c.run.answer(target.one, c.run.term(node))) {
		return true
	}
	return false
}
