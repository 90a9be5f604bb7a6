package shacl

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql"
)

// A Constant is a term of the shapes that is looked for in the data. Its ID differs between
// snapshots, so a reader finds it when a check first needs it.
type Constant int32

// The constants of every program.
const (
	RDFType Constant = iota
	SubClassOf
)

// A result takes about a KiB, and those of a batch may take a sixteenth of the memory.
const memoryPerBatchNode = 16 << 10

// A Program is a model in the form that a Checker runs. Compile its queries and expressions before
// the first call of Begin; from then on it is safe for concurrent use.
type Program struct {
	Model  *shapes.Model
	Shapes []*Shape
	// Functions are those that the model's queries can call.
	Functions   *sparql.Functions
	constants   []rdf.Term
	numbers     map[rdf.Term]Constant
	constraints uint32 // how many there are
	checkers    sync.Pool
	// LeastBudget is the number of steps that a walk may take however small the graph.
	LeastBudget int
	// FewValues is the number of values of one path up to which a change has them all checked.
	FewValues int
	// BatchSize is the number of focus nodes, and of results, that are worth their memory.
	BatchSize int
}

// Shape is a compiled shape.
type Shape struct {
	*shapes.Shape
	path        *path
	targets     []target
	constraints []*constraint
	// costly marks a shape whose verdict on a node is worth remembering.
	costly bool
	// wide marks a shape that reads enough of its focus node to fetch all its triples at once.
	wide bool
}

type target struct {
	kind  shapes.TargetKind
	term  Constant
	query *selection
}

type constraint struct {
	*shapes.Constraint
	number     uint32
	parameter  Constant
	shapes     []*Shape
	siblings   []*Shape
	members    map[rdf.Term]bool // of Terms
	inline     graph.ID          // a bound's inline ID, if it has one
	bound      xsd.Value
	kinds      []rdf.Kind // that sh:nodeKind admits
	query      *Query
	expression *Expression
}

// NewProgram compiles the targets and constraints of a model's shapes.
func NewProgram(model *shapes.Model) *Program {
	p := &Program{Model: model, numbers: map[rdf.Term]Constant{}, FewValues: 16, LeastBudget: 4096, BatchSize: int(memory.Available() / memoryPerBatchNode)}
	p.checkers.New = func() any { return newChecker(p) }
	for _, term := range []rdf.Term{vocab.RDFType, vocab.RDFSSubClassOf} {
		p.Constant(term)
	}
	p.addFunctions()
	for _, source := range model.Shapes {
		p.Shapes = append(p.Shapes, &Shape{Shape: source})
	}
	for _, s := range p.Shapes {
		p.compile(s)
	}
	return p
}

// Constant returns the number of a term, and gives it one if it has none.
func (p *Program) Constant(term rdf.Term) Constant {
	number, known := p.numbers[term]
	if !known {
		number = Constant(len(p.constants))
		p.numbers[term], p.constants = number, append(p.constants, term)
	}
	return number
}

// ShapesFor returns the compiled form of some of the model's shapes.
func (p *Program) ShapesFor(sources []*shapes.Shape) []*Shape {
	compiled := make([]*Shape, len(sources))
	for i, source := range sources {
		compiled[i] = p.Shapes[source.Index]
	}
	return compiled
}

// wideShape is the number of property shapes from which a shape is wide.
const wideShape = 3

func (p *Program) compile(s *Shape) {
	if s.Path != nil {
		s.path = p.path(s.Path)
	}
	for _, source := range s.Targets {
		t := target{kind: source.Kind, term: p.Constant(source.Term)}
		if source.Kind == shapes.TargetSPARQL {
			t.query = p.selection(source)
		}
		s.targets = append(s.targets, t)
	}
	s.wide = len(s.Properties()) >= wideShape
	for _, source := range s.Constraints {
		s.constraints = append(s.constraints, p.constraint(source))
		s.costly = s.costly || len(source.Shapes) > 0 || source.Query != nil || source.Expression != nil
		s.wide = s.wide || source.Kind == shapes.Closed
	}
}

func (p *Program) constraint(source *shapes.Constraint) *constraint {
	p.constraints++
	k := &constraint{Constraint: source, number: p.constraints, shapes: p.ShapesFor(source.Shapes), siblings: p.ShapesFor(source.Siblings)}
	switch source.Kind {
	case shapes.Class, shapes.HasValue, shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals:
		k.parameter = p.Constant(source.Parameter)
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
	case shapes.Satisfies:
		k.expression = p.Expression(source.Expression)
	default:
	}
	return k
}
