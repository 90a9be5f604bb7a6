package reason

import (
	"slices"

	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A footprint is what a SHACL rule reads and writes.
type footprint struct {
	// reads is true for what is read negatively: one more such triple can take away something that the rule
	// inferred.
	reads  map[signature]bool
	writes []signature
	// volatile is set if the rule can give another answer each time.
	volatile bool

	shapesSeen map[polarShape]bool
}

// A signature is the triples with a predicate and, if that is rdf:type, a class. The zero Term is any.
type signature struct{ predicate, class rdf.Term }

func signatureOf(predicate, object rdf.Term) signature {
	if predicate != vocab.RDFType || object.IsBlank() {
		return signature{predicate: predicate}
	}
	return signature{predicate, object}
}

// negates reports whether the triples of a predicate are read negatively.
func (f *footprint) negates(predicate rdf.Term) bool {
	for read, negative := range f.reads {
		if negative && (read.predicate == predicate || read.predicate.IsZero() || predicate.IsZero()) {
			return true
		}
	}
	return false
}

// footprintOfGoals takes the rules that one SHACL rule has compiled to.
func footprintOfGoals(rules []*rule) *footprint {
	f := &footprint{reads: map[signature]bool{}}
	for _, r := range rules {
		f.addGoals(r, r.body, false)
		for _, head := range r.heads {
			f.writes = append(f.writes, signatureOf(r.constants[head[1]], r.constants[head[2]]))
		}
	}
	return f
}

func (f *footprint) addGoals(r *rule, goals []*goal, negative bool) {
	for i, g := range goals {
		f.addGoals(r, g.inner, true)
		if !g.readsTriples() {
			continue
		}
		object := r.constants[g.atom[2]]
		if i+1 < len(goals) && goals[i+1].kind == reachGoal && goals[i+1].atom[0] == g.atom[2] && r.constants[goals[i+1].atom[1]] == vocab.RDFSSubClassOf {
			object = r.constants[goals[i+1].atom[2]]
		}
		f.addRead(signatureOf(r.constants[g.atom[1]], object), negative)
	}
}

// A polarShape is a shape with whether conformance to it is read negatively.
type polarShape struct {
	shape    *shapes.Shape
	negative bool
}

func footprintOfSource(shape *shapes.Shape, source *shapes.Rule) *footprint {
	f := &footprint{reads: map[signature]bool{}, shapesSeen: map[polarShape]bool{}}
	f.addTargets(shape)
	for _, condition := range source.Conditions {
		f.addShape(polarShape{condition, false})
	}
	if source.Construct == nil {
		for _, e := range source.Triple {
			f.addExpression(e, false)
		}
		f.writes = []signature{signatureOf(source.Triple[1].Term, source.Triple[2].Term)}
		return f
	}
	f.addQuery(source.Construct, false)
	for _, t := range source.Construct.Parsed.Template {
		f.writes = append(f.writes, signatureOf(t.P.Term, t.O.Term))
	}
	return f
}

func (f *footprint) addRead(read signature, negative bool) { f.reads[read] = f.reads[read] || negative }

func (f *footprint) reader(negative bool) func(rdf.Term) {
	return func(predicate rdf.Term) { f.addRead(signature{predicate: predicate}, negative) }
}

func (f *footprint) addClassTest(class rdf.Term, negative bool) {
	f.addRead(signatureOf(vocab.RDFType, class), negative)
	f.reader(negative)(vocab.RDFSSubClassOf)
}

func (f *footprint) addTargets(s *shapes.Shape) {
	for _, t := range s.Targets {
		switch t.Kind {
		case shapes.TargetClass:
			f.addClassTest(t.Term, false)
		case shapes.TargetSubjectsOf, shapes.TargetObjectsOf:
			f.reader(false)(t.Term)
		case shapes.TargetSPARQL:
			f.addQuery(t.Query, false)
		case shapes.TargetNode:
		}
	}
}

func (f *footprint) addExpression(e *shapes.Expression, negative bool) {
	if e.Path != nil {
		shacl.EachPathPredicate(shacl.SPARQLPath(e.Path), f.reader(negative))
	}
	if e.Shape != nil {
		f.addShape(polarShape{e.Shape, negative})
	}
	if e.Query != nil {
		f.addQuery(e.Query, negative || e.Query.Parsed.Form == algebra.Ask)
	}
	for i, operand := range e.Operands {
		f.addExpression(operand, negative || !growsWith(e, i))
	}
}

// growsWith reports whether an expression keeps all its nodes when an operand gains one.
func growsWith(e *shapes.Expression, operand int) bool {
	switch e.Kind {
	case shapes.PathExpression, shapes.FilterExpression, shapes.UnionExpression, shapes.IntersectionExpression, shapes.DistinctExpression,
		shapes.QueryExpression:
		return true
	case shapes.MinusExpression, shapes.OrderByExpression:
		return operand == 0
	case shapes.IfExpression:
		return operand > 0
	case shapes.FunctionExpression:
		return !e.TakesEmpty
	default:
		return false
	}
}

// addQuery takes all that functions read for negative, since one more triple can change their value.
func (f *footprint) addQuery(q *shapes.Query, negative bool) {
	f.volatile = f.volatile || shacl.IsVolatile(q)
	for i, called := range shacl.Called(q) {
		f.addPattern(called.Parsed.Pattern, negative || i > 0)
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
			f.addClassTest(k.Parameter, s.negative)
		case shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals:
			f.reader(true)(k.Parameter)
		case shapes.Closed:
			f.reader(true)(rdf.Term{})
		case shapes.SPARQL:
			f.addQuery(k.Query, true)
		case shapes.Satisfies:
			f.addExpression(k.Expression, true)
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
	negativeFrom := 0 // the first input that is read negatively
	switch p := p.(type) {
	case *algebra.BGP:
		for _, t := range p.Triples {
			f.addRead(signatureOf(t.P.Term, t.O.Term), negative)
		}
	case *algebra.Slice, *algebra.Group:
	case *algebra.Graph:
		f.reader(true)(rdf.Term{})
	case *algebra.LeftJoin, *algebra.Minus:
		negativeFrom = 1
	case *algebra.PathPattern:
		shacl.EachPathPredicate(p.Path, f.reader(negative))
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
		for _, argument := range e.Args {
			f.addCondition(argument, negative || e.Func != algebra.FuncAnd && e.Func != algebra.FuncOr)
		}
	}
}
