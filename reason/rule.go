package reason

import (
	"encoding/binary"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A rule is a SHACL rule compiled for a Program.
type rule struct {
	*shapes.Rule
	shape      *shacl.Shape
	position   int // among the shape's rules
	conditions []*shacl.Shape
	triple     [3]*shacl.Expression
	// where selects the solutions of a SPARQL rule. The template is filled here and not by the
	// engine, so that its blank nodes are the same each time.
	where   *shacl.Query
	columns []algebra.Var
}

func newRule(p *shacl.Program, s *shacl.Shape, position int, source *shapes.Rule) *rule {
	r := &rule{Rule: source, shape: s, position: position, conditions: p.ShapesFor(source.Conditions)}
	if source.Construct == nil {
		for i, e := range source.Triple {
			r.triple[i] = p.Expression(e)
		}
		return r
	}
	for _, t := range source.Construct.Parsed.Template {
		p.Constant(t.P.Term)
	}
	selecting := *source.Construct.Parsed
	r.columns = slices.DeleteFunc(algebra.InScope(selecting.Pattern).Slice(), func(v algebra.Var) bool { return selecting.Vars[v].Name == "" })
	selecting.Form, selecting.Template, selecting.Projection = algebra.Select, nil, r.columns
	selecting.Pattern = &algebra.Project{Input: selecting.Pattern, Vars: r.columns}
	r.where = p.Query(source.Construct, &selecting, shapes.This)
	return r
}

// applyRules returns what the rules of a job's shape infer in one step, perhaps with local IDs.
func (s *stage) applyRules(c *shacl.Checker, j shacl.Job) []graph.Quad {
	var inferred []graph.Quad
	for _, node := range j.Nodes {
		for _, r := range s.rules[j.Shape] {
			if !c.Alive() || !c.ConformsToAll(r.conditions, node) {
				continue
			}
			if r.where != nil {
				inferred = r.appendConstructed(inferred, c, node)
			} else {
				inferred = r.appendProduct(inferred, c, node)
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

func (r *rule) appendProduct(inferred []graph.Quad, c *shacl.Checker, focus graph.ID) []graph.Quad {
	predicates, objects := c.Evaluate(r.triple[1], focus), c.Evaluate(r.triple[2], focus)
	for _, s := range c.Evaluate(r.triple[0], focus) {
		for i := 0; i < len(predicates) && c.Alive(); i++ {
			for _, o := range objects {
				inferred = appendTriple(inferred, s, predicates[i], o)
			}
		}
	}
	return inferred
}

func (r *rule) appendConstructed(inferred []graph.Quad, c *shacl.Checker, focus graph.ID) []graph.Quad {
	parsed, this := r.Construct.Parsed, c.Eval.Term(focus)
	solution := instantiation{rule: r, this: this, values: make([]rdf.Term, len(parsed.Vars))}
	for row := range c.Eval.Rows(r.shape, c.Answer(r.where, this)) {
		for i, v := range r.columns {
			solution.values[v] = row[i]
		}
		for _, preBound := range r.where.Bindings(this) {
			if v, used := parsed.Vars.Lookup(preBound.Name); used {
				solution.values[v] = preBound.Value
			}
		}
		for i := range parsed.Template {
			if s, p, o, complete := solution.triple(&parsed.Template[i]); complete {
				inferred = appendTriple(inferred, c.Eval.ID(s), c.Eval.ID(p), c.Eval.ID(o))
			}
		}
	}
	return inferred
}

// ruleBlankPrefix starts the label of every blank node that a rule makes.
const ruleBlankPrefix = "inferred_"

// An instantiation instantiates a rule's template with one solution.
type instantiation struct {
	rule   *rule
	this   rdf.Term
	values []rdf.Term // by variable
}

func (f *instantiation) triple(t *algebra.TriplePattern) (s, p, o rdf.Term, complete bool) {
	s, p, o = f.term(t.S), f.term(t.P), f.term(t.O)
	return s, p, o, s.IsResource() && p.IsIRI() && !o.IsZero()
}

// term names a blank node after the rule and the solution. The rule then gives the same node when
// it is applied again, which lets inference end and lets the node be retracted.
func (f *instantiation) term(n algebra.Node) rdf.Term {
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
		return rdf.Blank(ruleBlankPrefix + shacl.Digest(position, append([]rdf.Term{f.rule.shape.Node, n.Term, f.this}, f.values...)...).String())
	default:
		return n.Term
	}
}
