package exec

import (
	"cmp"
	"context"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
)

// A Template makes quads of solutions, for CONSTRUCT, INSERT and DELETE.
type Template struct {
	env   *expr.Env
	quads [][4]templateTerm
	vars  algebra.VarSet
	// blanks has this solution's node for each of the template's labels.
	blanks []graph.ID
	labels map[rdf.Term]int
}

// A templateTerm is a constant, unless one of its other fields says otherwise.
type templateTerm struct {
	kind     algebra.NodeKind
	id       graph.ID
	variable algebra.Var
	blank    int // a position in blanks, plus one
	parts    *[3]templateTerm
}

// NewTemplate returns an empty template with room for some quads.
func NewTemplate(env *expr.Env, size int) *Template {
	return &Template{env: env, quads: make([][4]templateTerm, 0, size)}
}

// Add appends a triple in a graph; the zero Node is the default graph.
func (t *Template) Add(triple *algebra.TriplePattern, g algebra.Node) {
	t.quads = append(t.quads, [4]templateTerm{t.compile(triple.S), t.compile(triple.P), t.compile(triple.O), t.compile(g)})
}

// Vars returns the variables that the template reads.
func (t *Template) Vars() algebra.VarSet { return t.vars }

// HasBlanks reports whether each solution gives new blank nodes.
func (t *Template) HasBlanks() bool { return len(t.blanks) > 0 }

func (t *Template) compile(node algebra.Node) templateTerm {
	term := templateTerm{kind: node.Kind, variable: node.Var}
	switch {
	case node.IsVar():
		t.vars.Add(node.Var)
	case node.Kind == algebra.KindTriple:
		term.parts = &[3]templateTerm{t.compile(node.Triple.S), t.compile(node.Triple.P), t.compile(node.Triple.O)}
	case node.Term.IsBlank():
		if t.labels == nil {
			t.labels = map[rdf.Term]int{}
		}
		if t.labels[node.Term] == 0 {
			t.blanks = append(t.blanks, graph.None)
			t.labels[node.Term] = len(t.blanks)
		}
		term.blank = t.labels[node.Term]
	default:
		term.id = t.env.ID(node.Term)
	}
	return term
}

// Instantiate calls emit for each quad of each solution, leaving out those that have an unbound
// variable or are not RDF.
func (t *Template) Instantiate(ctx context.Context, solutions *Batch, emit func(graph.Quad) error) error {
	for row := range solutions.n {
		if err := t.NextSolution(ctx); err != nil {
			return err
		}
		for i := range t.quads {
			quad, ok := t.Quad(i, solutions, row)
			if !ok {
				continue
			}
			if err := emit(quad); err != nil {
				return err
			}
		}
	}
	return t.env.Err()
}

// NextSolution gives the calls of Quad that follow their own blank nodes, unless the query has failed.
func (t *Template) NextSolution(ctx context.Context) error {
	clear(t.blanks)
	return cmp.Or(ctx.Err(), t.env.Err())
}

// Quad returns the template's ith quad for one solution, unless it has an unbound variable or is not RDF.
func (t *Template) Quad(i int, solutions *Batch, row int) (graph.Quad, bool) {
	terms := &t.quads[i]
	quad, ok := t.triple((*[3]templateTerm)(terms[:]), solutions, row)
	if terms[graphName].kind != algebra.KindNone {
		quad.G = t.value(&terms[graphName], solutions, row)
		ok = ok && isResource(quad.G)
	}
	return quad, ok
}

func (t *Template) triple(terms *[3]templateTerm, in *Batch, row int) (graph.Quad, bool) {
	quad := graph.Quad{S: t.value(&terms[subject], in, row), P: t.value(&terms[predicate], in, row), O: t.value(&terms[object], in, row)}
	return quad, isResource(quad.S) && quad.P.Kind() == rdf.KindIRI && quad.O != graph.None
}

func isResource(id graph.ID) bool { return id.Kind() == rdf.KindIRI || id.Kind() == rdf.KindBlank }

func (t *Template) value(term *templateTerm, in *Batch, row int) graph.ID {
	switch {
	case term.kind == algebra.KindVar:
		return in.At(term.variable, row)
	case term.parts != nil:
		quad, ok := t.triple(term.parts, in, row)
		if !ok {
			return graph.None
		}
		return t.env.ID(rdf.TripleTerm(t.env.Term(quad.S), t.env.Term(quad.P), t.env.Term(quad.O)))
	case term.blank > 0:
		if t.blanks[term.blank-1] == graph.None {
			t.blanks[term.blank-1] = t.env.NewBlank()
		}
		return t.blanks[term.blank-1]
	default:
		return term.id
	}
}

// A QuadSet holds distinct quads in order of arrival, within the query's memory budget.
type QuadSet struct {
	env *expr.Env
	set rowSet
}

// NewQuadSet returns an empty set.
func NewQuadSet(env *expr.Env) *QuadSet { return &QuadSet{env, newRowSet(4)} }

// Add reports whether a quad is new.
func (s *QuadSet) Add(quad graph.Quad) (bool, error) {
	_, added, err := s.set.insert(s.env, []graph.ID{quad.S, quad.P, quad.O, quad.G})
	return added, err
}

// Len returns the number of quads.
func (s *QuadSet) Len() int { return s.set.n }

// At returns one of the quads.
func (s *QuadSet) At(i int) graph.Quad {
	row := s.set.row(i)
	return graph.Quad{S: row[subject], P: row[predicate], O: row[object], G: row[graphName]}
}

// Free empties the set and returns its memory to the budget.
func (s *QuadSet) Free() { s.set.free(s.env) }
