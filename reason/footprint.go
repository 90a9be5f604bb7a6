package reason

import (
	"slices"

	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A footprint is what a rule reads and writes, by predicate. The zero Term is any predicate.
type footprint struct {
	// reads is true for a predicate that is read negatively: one more triple with it can take away
	// something that the rule inferred.
	reads  map[rdf.Term]bool
	writes []rdf.Term
	// volatile is set if the rule can give another answer each time.
	volatile bool

	shapesSeen map[polarShape]bool
}

// A polarShape is a shape with whether conformance to it is read negatively.
type polarShape struct {
	shape    *shapes.Shape
	negative bool
}

func footprintOf(r *rule) *footprint {
	f := &footprint{reads: map[rdf.Term]bool{}, shapesSeen: map[polarShape]bool{}}
	f.addTargets(r.shape.Shape)
	for _, condition := range r.Conditions {
		f.addShape(polarShape{condition, false})
	}
	if r.where == nil {
		for _, e := range r.Triple {
			f.addExpression(e)
		}
		f.writes = []rdf.Term{r.Triple[1].Term}
	} else {
		f.addPattern(r.Construct.Parsed.Pattern, false)
		for _, t := range r.Construct.Parsed.Template {
			f.writes = append(f.writes, t.P.Term)
		}
	}
	return f
}

func (f *footprint) reader(negative bool) func(rdf.Term) {
	return func(predicate rdf.Term) { f.reads[predicate] = f.reads[predicate] || negative }
}

func (f *footprint) addClassTest(negative bool) {
	f.reader(negative)(vocab.RDFType)
	f.reader(negative)(vocab.RDFSSubClassOf)
}

func (f *footprint) addTargets(s *shapes.Shape) {
	for _, t := range s.Targets {
		switch t.Kind {
		case shapes.TargetClass:
			f.addClassTest(false)
		case shapes.TargetSubjectsOf, shapes.TargetObjectsOf:
			f.reader(false)(t.Term)
		case shapes.TargetSPARQL:
			f.addPattern(t.Query.Parsed.Pattern, false)
		case shapes.TargetNode:
		}
	}
}

func (f *footprint) addExpression(e *shapes.Expression) {
	if e.Path != nil {
		shacl.EachPathPredicate(shacl.SPARQLPath(e.Path), f.reader(false))
	}
	if e.Shape != nil {
		f.addShape(polarShape{e.Shape, false})
	}
	for _, operand := range e.Operands {
		f.addExpression(operand)
	}
}

// addShape adds what a check of conformance reads. One more value node can break any constraint
// but those that ask for enough of them.
func (f *footprint) addShape(s polarShape) {
	if f.shapesSeen[s] {
		return
	}
	f.shapesSeen[s] = true
	for _, k := range s.shape.Constraints {
		if s.shape.Path != nil {
			wantsMore := slices.Contains([]shapes.Kind{shapes.MinCount, shapes.HasValue, shapes.QualifiedMinCount}, k.Kind)
			shacl.EachPathPredicate(shacl.SPARQLPath(s.shape.Path), f.reader(s.negative || !wantsMore))
		}
		switch k.Kind {
		case shapes.Class:
			f.addClassTest(s.negative)
		case shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals:
			f.reader(true)(k.Parameter)
		case shapes.Closed:
			f.reader(true)(rdf.Term{})
		case shapes.SPARQL:
			f.addPattern(k.Query.Parsed.Pattern, true)
		default:
		}
		for _, referred := range k.Shapes {
			f.addShape(polarShape{referred, s.negative || k.Negates()})
		}
		for _, sibling := range k.Siblings {
			f.addShape(polarShape{sibling, true})
		}
	}
}

func (f *footprint) addPattern(p algebra.Pattern, negative bool) {
	shacl.EachOwnPredicate(p, f.reader(negative))
	negativeFrom := 0 // the first input that is read negatively
	switch p := p.(type) {
	case *algebra.Slice, *algebra.Group:
	case *algebra.Graph:
		f.reader(true)(rdf.Term{})
	case *algebra.LeftJoin, *algebra.Minus:
		negativeFrom = 1
	case *algebra.PathPattern:
		if shacl.MatchesEveryNode(p) {
			f.reader(negative)(rdf.Term{})
		}
	default:
		negativeFrom = len(algebra.Inputs(p))
	}
	for i, input := range algebra.Inputs(p) {
		f.addPattern(input, negative || i >= negativeFrom)
	}
	_, isFilter := p.(*algebra.Filter)
	for _, e := range algebra.Exprs(p) {
		f.addCondition(e, negative || !isFilter)
	}
}

// addCondition adds an expression. An EXISTS is read positively only if nothing but && and || lies
// between it and a filter.
func (f *footprint) addCondition(e algebra.Expr, negative bool) {
	switch e := e.(type) {
	case *algebra.Exists:
		f.addPattern(e.Pattern, negative || e.Not)
	case *algebra.Call:
		f.volatile = f.volatile || e.Func.IsVolatile() || e.Func == algebra.FuncNow
		for _, argument := range e.Args {
			f.addCondition(argument, negative || e.Func != algebra.FuncAnd && e.Func != algebra.FuncOr)
		}
	}
}
