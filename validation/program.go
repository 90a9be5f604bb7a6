package validation

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
)

// A constant is a term of the shapes that is looked for in the data. Its ID differs between
// snapshots, so a reader finds it when a check first needs it.
type constant int32

// The constants of every program.
const (
	rdfType constant = iota
	subClassOf
	subPropertyOf
	rdfsDomain
	rdfsRange
)

// A program is a model in the form that the checker runs.
type program struct {
	model       *shapes.Model
	shapes      []*shape
	constants   []rdf.Term
	numbers     map[rdf.Term]constant
	constraints uint32 // how many there are
}

type shape struct {
	*shapes.Shape
	path        *path
	targets     []target
	constraints []*constraint
	rules       []*rule
	// costly marks a shape whose verdict on a node is worth remembering.
	costly bool
	// wide marks a shape that reads enough of its focus node to fetch all its triples at once.
	wide bool
}

type target struct {
	kind  shapes.TargetKind
	term  constant
	query *selection
}

type constraint struct {
	*shapes.Constraint
	number    uint32
	parameter constant
	shapes    []*shape
	siblings  []*shape
	members   map[rdf.Term]bool // of Terms
	inline    graph.ID          // a bound's inline ID, if it has one
	bound     xsd.Value
	kinds     []rdf.Kind // that sh:nodeKind admits
	query     *query
}

func newProgram(model *shapes.Model) *program {
	p := &program{model: model, numbers: map[rdf.Term]constant{}}
	for _, term := range []rdf.Term{vocab.RDFType, vocab.RDFSSubClassOf, vocab.RDFSSubPropertyOf, vocab.RDFSDomain, vocab.RDFSRange} {
		p.constant(term)
	}
	for _, source := range model.Shapes {
		p.shapes = append(p.shapes, &shape{Shape: source})
	}
	for _, s := range p.shapes {
		p.compile(s)
	}
	return p
}

func (p *program) constant(term rdf.Term) constant {
	number, known := p.numbers[term]
	if !known {
		number = constant(len(p.constants))
		p.numbers[term], p.constants = number, append(p.constants, term)
	}
	return number
}

func (p *program) shapesFor(sources []*shapes.Shape) []*shape {
	compiled := make([]*shape, len(sources))
	for i, source := range sources {
		compiled[i] = p.shapes[source.Index]
	}
	return compiled
}

// wideShape is the number of property shapes from which a shape is wide.
const wideShape = 3

func (p *program) compile(s *shape) {
	if s.Path != nil {
		s.path = p.path(s.Path)
	}
	for _, source := range s.Targets {
		t := target{kind: source.Kind, term: p.constant(source.Term)}
		if source.Kind == shapes.TargetSPARQL {
			t.query = p.selection(source.Query)
		}
		s.targets = append(s.targets, t)
	}
	s.wide = len(s.Properties()) >= wideShape
	for _, source := range s.Constraints {
		s.constraints = append(s.constraints, p.constraint(source))
		s.costly = s.costly || len(source.Shapes) > 0 || source.Query != nil
		s.wide = s.wide || source.Kind == shapes.Closed
	}
	for i, source := range s.Rules {
		s.rules = append(s.rules, p.rule(s, i, source))
	}
}

func (p *program) constraint(source *shapes.Constraint) *constraint {
	p.constraints++
	k := &constraint{Constraint: source, number: p.constraints, shapes: p.shapesFor(source.Shapes), siblings: p.shapesFor(source.Siblings)}
	switch source.Kind {
	case shapes.Class, shapes.HasValue, shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals:
		k.parameter = p.constant(source.Parameter)
	case shapes.MinExclusive, shapes.MinInclusive, shapes.MaxExclusive, shapes.MaxInclusive:
		k.inline, _ = graph.Inline(source.Parameter)
		k.bound = xsd.Parse(source.Parameter)
	case shapes.NodeKind:
		kinds := []rdf.Kind{rdf.KindIRI, rdf.KindBlank, rdf.KindString, rdf.KindLangString, rdf.KindTyped}
		k.kinds = slices.DeleteFunc(kinds, func(kind rdf.Kind) bool { return !shapes.AdmitsKind(source.Parameter, kind) })
	case shapes.In, shapes.Closed:
		k.members = make(map[rdf.Term]bool, len(source.Terms))
		for _, term := range source.Terms {
			k.members[term] = true
		}
	case shapes.SPARQL:
		k.query = p.constraintQuery(source.Query)
	default:
	}
	return k
}
