package shacl

import (
	"slices"

	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A ReadAutomaton describes every read that the checks of some shapes can make, by the route from
// the focus node to the read. Path steps are edges, closures are loops, and a reference to a shape
// is an empty edge whatever its polarity.
//
// It makes incremental validation sound. If a node's outcome differs between two graphs, then some
// read of its check is the first to differ, and the route to that read exists in both. So walking
// back from each changed triple, in either graph, reaches the node.
type ReadAutomaton struct {
	nfa.Automaton
	numbers map[rdf.Term]Constant // of the program
	roots   map[nfa.State]*Shape
	entries map[*Shape]nfa.State // where a shape's focus node is
	pending []*Shape             // the shapes with an entry whose reads are yet to be added

	// reads and writes are the places where triples are read, and where rules infer them.
	reads, writes stateIndex
	// classTests are where nodes are tested for a class. The test is one read, so that a change of
	// type concerns only the classes above that type.
	classTests map[rdf.Term]*stateSet

	// These serve the calls of SHACL functions while the automaton is made.
	functions  map[rdf.Term]*shapes.Function
	callDepth  int
	unanchored map[unanchoredCall]bool

	incoming [][]nfa.Edge // by state
	single   []*stateSet  // by state
}

// stateIndex finds the states at which a triple's subject or object would be, by direction and then by
// predicate. The zero Term is any predicate.
type stateIndex [2]map[rdf.Term]*stateSet

func newStateIndex() stateIndex { return stateIndex{{}, {}} }

func (s stateIndex) add(at nfa.State, direction nfa.Move, predicate rdf.Term) {
	addState(s[direction-nfa.Forward], predicate, at)
}

func addState(index map[rdf.Term]*stateSet, key rdf.Term, at nfa.State) {
	if index[key] == nil {
		index[key] = new(stateSet)
	}
	index[key].states = append(index[key].states, at)
}

func newReadAutomaton(p *Program, roots []*Shape, addReads func(*ReadAutomaton, nfa.State, *Shape)) *ReadAutomaton {
	a := &ReadAutomaton{
		numbers: p.numbers, roots: map[nfa.State]*Shape{}, entries: map[*Shape]nfa.State{},
		reads: newStateIndex(), writes: newStateIndex(), classTests: map[rdf.Term]*stateSet{},
		functions: p.Model.Functions, unanchored: map[unanchoredCall]bool{},
	}
	for _, s := range roots {
		root := a.NewState()
		a.roots[root] = s
		a.addTargets(root, s)
		addReads(a, root, s)
	}
	for ; len(a.pending) > 0; a.pending = a.pending[1:] {
		a.addConstraints(a.pending[0])
	}
	a.incoming, a.single = make([][]nfa.Edge, a.States), make([]*stateSet, a.States)
	for at := range a.single {
		a.single[at] = &stateSet{states: []nfa.State{nfa.State(at)}}
	}
	for _, e := range a.Edges {
		a.incoming[e.To] = append(a.incoming[e.To], e)
		if e.Move == nfa.Forward || e.Move == nfa.Backward {
			a.reads.add(e.From, e.Move, e.Predicate)
		}
	}
	return a
}

func (a *ReadAutomaton) addTargets(root nfa.State, s *Shape) {
	for i, source := range s.Targets {
		switch t := s.targets[i]; t.kind {
		case shapes.TargetClass:
			addState(a.classTests, source.Term, root)
		case shapes.TargetSubjectsOf, shapes.TargetObjectsOf:
			a.Step(root, t.direction(), source.Term)
		case shapes.TargetSPARQL:
			if t.query.one != nil {
				a.addQuery(root, source.Query, map[string]nfa.State{shapes.This: root})
			} else {
				a.addQuery(root, source.Query, nil)
			}
		case shapes.TargetNode:
		}
	}
}

// AddCheck adds the check of the nodes in a state against a shape.
func (a *ReadAutomaton) AddCheck(at nfa.State, s *Shape) {
	entry, known := a.entries[s]
	if !known {
		entry = a.NewState()
		a.entries[s], a.pending = entry, append(a.pending, s)
	}
	a.Link(at, entry)
}

func (a *ReadAutomaton) addConstraints(s *Shape) {
	focus := a.entries[s]
	values := focus
	if s.path != nil {
		values = a.AddPath(focus, s.path.source, nfa.Forward)
	}
	for _, k := range s.constraints {
		switch k.Kind {
		case shapes.Class:
			addState(a.classTests, k.Parameter, values)
		case shapes.Equals, shapes.Disjoint, shapes.LessThan, shapes.LessThanOrEquals:
			a.Step(focus, nfa.Forward, k.Parameter)
		case shapes.Closed:
			a.Step(values, nfa.Forward, rdf.Term{})
		case shapes.SPARQL:
			preBound := map[string]nfa.State{shapes.This: focus}
			if len(k.query.varying) > 1 {
				preBound[shapes.Value] = values
			}
			a.addQuery(focus, k.Query, preBound)
		case shapes.Satisfies:
			a.addExpression(values, k.expression)
		default:
		}
		for _, referred := range slices.Concat(k.shapes, k.siblings) {
			a.AddCheck(values, referred)
		}
	}
}

// AddTripleRule adds what a triple rule reads from a focus node in root, and where it writes.
func (a *ReadAutomaton) AddTripleRule(root nfa.State, triple [3]*Expression) {
	subjects, objects := a.addExpression(root, triple[0]), a.addExpression(root, triple[2])
	a.addExpression(root, triple[1])
	if triple[0].Kind == shapes.ConstantExpression {
		a.writes.add(objects, nfa.Backward, triple[1].Term)
	} else {
		a.writes.add(subjects, nfa.Forward, triple[1].Term)
	}
}

// addExpression returns the state that holds the nodes of an expression.
func (a *ReadAutomaton) addExpression(root nfa.State, e *Expression) nfa.State {
	operands := make([]nfa.State, len(e.operands))
	for i, operand := range e.operands {
		if e.Kind == shapes.OrderByExpression && i == 1 {
			root = operands[0] // The key is evaluated for each node.
		}
		operands[i] = a.addExpression(root, operand)
	}
	switch e.Kind {
	case shapes.FocusExpression:
		return root
	case shapes.PathExpression:
		return a.AddPath(operands[0], e.path.source, nfa.Forward)
	case shapes.FilterExpression:
		a.AddCheck(operands[0], e.shape)
		return operands[0]
	case shapes.UnionExpression, shapes.IntersectionExpression:
		return a.Merge(operands...)
	case shapes.IfExpression:
		return a.Merge(operands[1:]...)
	case shapes.MinusExpression, shapes.DistinctExpression, shapes.MinExpression, shapes.MaxExpression, shapes.OrderByExpression,
		shapes.LimitExpression, shapes.OffsetExpression:
		return operands[0]
	case shapes.QueryExpression, shapes.FunctionExpression:
		preBound := map[string]nfa.State{}
		for i, name := range e.query.varying {
			// An argument that is missing is a variable like any other in the function's patterns.
			if !e.TakesEmpty {
				preBound[name] = operands[i]
			}
		}
		known := a.addQuery(root, e.Query, preBound)
		if selected := e.Query.Parsed.Projection; len(selected) == 1 && known.has(algebra.VarNode(selected[0])) {
			return known[selected[0]]
		}
	default:
	}
	// No route leads to a constant or a computed node.
	return a.Step(root, nfa.Jump, rdf.Term{})
}

// AddConstruct adds what a SPARQL rule reads from a focus node in root, and where it writes.
func (a *ReadAutomaton) AddConstruct(root nfa.State, q *shapes.Query) {
	known := a.addQuery(root, q, map[string]nfa.State{shapes.This: root})
	// A new blank node is found from a triple that is inferred together with it, and has a known node.
	blanks := map[rdf.Term]nfa.State{}
	stateOf := func(n algebra.Node) (at nfa.State, found bool) {
		if known.has(n) {
			return known[n.Var], true
		}
		at, found = blanks[n.Term]
		return at, found
	}
	this, _ := q.Parsed.Vars.Lookup(shapes.This)
	subjects := certainSubjects(q.Parsed.Pattern)
	isResource := func(n algebra.Node) bool {
		return !n.IsVar() || subjects.Has(n.Var) || n.Var == this && a.roots[root].hasOnlyResources()
	}
	for range q.Parsed.Template {
		for _, t := range q.Parsed.Template {
			_, done := blanks[t.O.Term]
			if from, found := stateOf(t.S); found && !done && t.O.Term.IsBlank() && t.P.IsTerm() && isResource(t.S) {
				blanks[t.O.Term] = a.Step(from, nfa.Forward, t.P.Term)
			}
		}
	}
	for _, t := range q.Parsed.Template {
		if at, found := stateOf(t.S); found {
			a.writes.add(at, nfa.Forward, t.P.Term)
		} else if at, found := stateOf(t.O); found {
			a.writes.add(at, nfa.Backward, t.P.Term)
		} else {
			a.writes.add(a.Step(root, nfa.Jump, rdf.Term{}), nfa.Forward, t.P.Term)
		}
	}
}

// certainSubjects returns some of the variables that every solution has as the subject of a triple.
func certainSubjects(p algebra.Pattern) (subjects algebra.VarSet) {
	switch p := p.(type) {
	case *algebra.BGP:
		for _, t := range p.Triples {
			if t.S.IsVar() {
				subjects.Add(t.S.Var)
			}
		}
	case *algebra.Join:
		for _, input := range p.Inputs {
			subjects.AddAll(certainSubjects(input))
		}
	case *algebra.Filter, *algebra.Extend, *algebra.LeftJoin, *algebra.Minus:
		return certainSubjects(algebra.Inputs(p)[0])
	}
	return subjects
}

// hasOnlyResources reports whether no focus node of the shape can be a literal.
func (s *Shape) hasOnlyResources() bool {
	return !slices.ContainsFunc(s.Targets, func(t shapes.Target) bool {
		return t.Kind != shapes.TargetClass && t.Kind != shapes.TargetSubjectsOf && !t.Term.IsIRI() || t.Kind == shapes.TargetObjectsOf
	})
}
