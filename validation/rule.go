package validation

import (
	"encoding/binary"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

type rule struct {
	*shapes.Rule
	shape      *shape
	position   int // among the shape's rules
	conditions []*shape
	triple     [3]*expression
	// where selects the solutions of a SPARQL rule. The template is filled here and not by the
	// engine, so that its blank nodes are the same each time.
	where   *query
	columns []algebra.Var
}

type expression struct {
	*shapes.Expression
	term     constant
	path     *path
	shape    *shape
	operands []*expression
}

func (p *program) rule(s *shape, position int, source *shapes.Rule) *rule {
	r := &rule{Rule: source, shape: s, position: position, conditions: p.shapesFor(source.Conditions)}
	if source.Construct == nil {
		for i, e := range source.Triple {
			r.triple[i] = p.expression(e)
		}
		return r
	}
	for _, t := range source.Construct.Parsed.Template {
		p.constant(t.P.Term)
	}
	selecting := *source.Construct.Parsed
	r.columns = slices.DeleteFunc(algebra.InScope(selecting.Pattern).Slice(), func(v algebra.Var) bool { return selecting.Vars[v].Name == "" })
	selecting.Form, selecting.Template, selecting.Projection = algebra.Select, nil, r.columns
	selecting.Pattern = &algebra.Project{Input: selecting.Pattern, Vars: r.columns}
	r.where = p.query(source.Construct, &selecting, shapes.This)
	return r
}

func (p *program) expression(source *shapes.Expression) *expression {
	e := &expression{Expression: source, term: p.constant(source.Term)}
	if source.Path != nil {
		e.path = p.path(source.Path)
	}
	if source.Shape != nil {
		e.shape = p.shapes[source.Shape.Index]
	}
	for _, operand := range source.Operands {
		e.operands = append(e.operands, p.expression(operand))
	}
	return e
}

// applyRules returns what the rules of a job's shape infer in one step, perhaps with local IDs.
func (c *checker) applyRules(j job) []graph.Quad {
	var inferred []graph.Quad
	for _, node := range j.nodes {
		for _, r := range j.shape.rules {
			if !c.alive() || !c.conformsToAll(r.conditions, node) {
				continue
			}
			if r.where != nil {
				inferred = c.appendConstructed(inferred, r, node)
			} else {
				inferred = c.appendProduct(inferred, r, node)
			}
		}
	}
	return inferred
}

// appendTriple appends a triple unless RDF forbids it.
func appendTriple(triples []graph.Quad, s, p, o graph.ID) []graph.Quad {
	if s.Kind() != rdf.KindIRI && s.Kind() != rdf.KindBlank || p.Kind() != rdf.KindIRI || o == graph.None {
		return triples
	}
	return append(triples, graph.Quad{S: s, P: p, O: o})
}

func (c *checker) appendProduct(inferred []graph.Quad, r *rule, focus graph.ID) []graph.Quad {
	predicates, objects := c.evaluate(r.triple[1], focus), c.evaluate(r.triple[2], focus)
	for _, s := range c.evaluate(r.triple[0], focus) {
		for i := 0; i < len(predicates) && c.alive(); i++ {
			for _, o := range objects {
				inferred = appendTriple(inferred, s, predicates[i], o)
			}
		}
	}
	return inferred
}

// evaluate returns the nodes of an expression, sorted.
func (c *checker) evaluate(e *expression, focus graph.ID) []graph.ID {
	var nodes []graph.ID
	switch e.Kind {
	case shapes.FocusExpression:
		return []graph.ID{focus}
	case shapes.ConstantExpression:
		return []graph.ID{c.id(e.term)}
	case shapes.FilterExpression:
		return slices.DeleteFunc(c.evaluate(e.operands[0], focus), func(node graph.ID) bool { return !c.conforms(e.shape, node) })
	case shapes.PathExpression:
		mark := c.mark()
		for _, from := range c.evaluate(e.operands[0], focus) {
			nodes = append(nodes, c.follow(e.path, from)...)
			c.release(mark)
		}
	case shapes.UnionExpression, shapes.IntersectionExpression:
		for i, operand := range e.operands {
			if more := c.evaluate(operand, focus); i == 0 || e.Kind == shapes.UnionExpression {
				nodes = append(nodes, more...)
			} else {
				nodes = slices.DeleteFunc(nodes, func(node graph.ID) bool { return !contains(more, node) })
			}
		}
	}
	return sortedSet(nodes)
}

func (c *checker) appendConstructed(inferred []graph.Quad, r *rule, focus graph.ID) []graph.Quad {
	parsed, this := r.Construct.Parsed, c.run.term(focus)
	solution := filling{rule: r, this: this, values: make([]rdf.Term, len(parsed.Vars))}
	for row := range c.run.rows(r.shape, c.run.answer(r.where, this)) {
		for i, v := range r.columns {
			solution.values[v] = row[i]
		}
		for _, preBound := range r.where.bindings(this) {
			if v, used := parsed.Vars.Lookup(preBound.Name); used {
				solution.values[v] = preBound.Value
			}
		}
		for i := range parsed.Template {
			if s, p, o, complete := solution.triple(&parsed.Template[i]); complete {
				inferred = appendTriple(inferred, c.run.id(s), c.run.id(p), c.run.id(o))
			}
		}
	}
	return inferred
}

// ruleBlankPrefix starts the label of every blank node that a rule makes.
const ruleBlankPrefix = "inferred_"

// A filling instantiates a rule's template with one solution.
type filling struct {
	rule   *rule
	this   rdf.Term
	values []rdf.Term // by variable
}

func (f *filling) triple(t *algebra.TriplePattern) (s, p, o rdf.Term, complete bool) {
	s, p, o = f.term(t.S), f.term(t.P), f.term(t.O)
	return s, p, o, s.IsResource() && p.IsIRI() && !o.IsZero()
}

// term names a blank node after the rule and the solution. The rule then gives the same node when
// it is applied again, which lets inference end and lets the node be retracted.
func (f *filling) term(n algebra.Node) rdf.Term {
	switch {
	case n.IsVar():
		return f.values[n.Var]
	case n.Kind == algebra.KindTriple:
		if s, p, o, complete := f.triple(n.Triple); complete {
			return rdf.TripleTerm(s, p, o)
		}
		return rdf.Term{}
	case n.Term.IsBlank():
		position := binary.AppendUvarint(nil, uint64(f.rule.position))
		return rdf.Blank(ruleBlankPrefix + digest(position, append([]rdf.Term{f.rule.shape.Node, n.Term, f.this}, f.values...)...).String())
	default:
		return n.Term
	}
}
