package shacl

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A Trace collects the triple patterns that some work depends on: the work has the same outcome on
// any graph that differs only in triples which match none of them. It is for one goroutine.
//
// The readers of a traced evaluation note what they read. Queries pass the readers by, so each walk
// also goes forward from the focus nodes that it reaches, over every read that the automaton allows.
type Trace struct {
	// Predicates are those of interest. A pattern with another is left out.
	Predicates []rdf.Term
	// Patterns have the zero Term for any, and may repeat.
	Patterns [][3]rdf.Term
	// Everything is set if the work reaches too far to list what it depends on.
	Everything bool

	terms *graph.Snapshot // the latest, which knows the IDs of the others
}

// maxPatterns bounds the memory of a trace.
const maxPatterns = 500_000

// Follow traces some evaluations, of which the last has the latest snapshot. A nil trace does nothing.
func (t *Trace) Follow(evaluations ...*Evaluation) {
	if t == nil {
		return
	}
	for _, e := range evaluations {
		e.trace, t.terms = t, e.data
	}
}

// Add notes a pattern.
func (t *Trace) Add(s, p, o rdf.Term) {
	if t.Everything || !t.wants(p) {
		return
	}
	t.Patterns = append(t.Patterns, [3]rdf.Term{s, p, o})
	t.Everything = len(t.Patterns) > maxPatterns
}

// AddTriple notes a triple of a snapshot. One with a local ID is in no graph, and is left out.
func (t *Trace) AddTriple(terms *graph.Snapshot, q graph.Quad) {
	for _, id := range [...]graph.ID{q.S, q.P, q.O} {
		if _, local := id.Local(); local {
			return
		}
	}
	t.Add(terms.Term(q.S), terms.Term(q.P), terms.Term(q.O))
}

func (t *Trace) wants(predicate rdf.Term) bool {
	return predicate.IsZero() || slices.Contains(t.Predicates, predicate)
}

// note adds a pattern to the evaluation's trace, if it has one.
func (r *reader) note(s, p, o graph.ID) {
	t := r.Eval.trace
	if t == nil {
		return
	}
	if predicate := r.tracedTerm(p); t.wants(predicate) {
		t.Add(r.tracedTerm(s), predicate, r.tracedTerm(o))
	}
}

// noteStep is note for the triples that leave a node in a direction.
func (r *reader) noteStep(node, predicate graph.ID, direction nfa.Move) {
	if direction == nfa.Forward {
		r.note(node, predicate, graph.None)
	} else {
		r.note(graph.None, predicate, node)
	}
}

func (r *reader) tracedTerm(id graph.ID) rdf.Term {
	if id == graph.None {
		return rdf.Term{}
	}
	if _, local := id.Local(); local {
		return r.Eval.Term(id)
	}
	return r.Eval.trace.terms.Term(id)
}

// A forwardIndex is what a walk forward needs of an automaton.
type forwardIndex struct {
	outgoing   [][]nfa.Edge // by state, without the jumps
	testsClass []bool       // by state
	starts     map[*Shape]nfa.State
	// jumps are the states that a shape's jumps lead to, whether or not the data has a route to them.
	jumps map[*Shape][]nfa.State
}

func newForwardIndex(a *ReadAutomaton) *forwardIndex {
	f := &forwardIndex{
		outgoing: make([][]nfa.Edge, a.States), testsClass: make([]bool, a.States),
		starts: map[*Shape]nfa.State{}, jumps: map[*Shape][]nfa.State{},
	}
	for at, s := range a.roots {
		f.starts[s] = at
	}
	for _, tests := range a.classTests {
		for _, at := range tests.states {
			f.testsClass[at] = true
		}
	}
	for _, e := range a.Edges {
		if e.Move != nfa.Jump {
			f.outgoing[e.From] = append(f.outgoing[e.From], e)
			continue
		}
		for _, at := range a.leadingTo([]nfa.State{e.From}, func(nfa.Edge) bool { return true }) {
			if s := a.roots[at]; s != nil {
				f.jumps[s] = append(f.jumps[s], e.To)
			}
		}
	}
	return f
}

// A forwardWalk notes all that can be read from some focus nodes. The node None stands for any.
type forwardWalk struct {
	*forwardIndex
	*Checker
	visits orderedSet[forwardVisit]
}

type forwardVisit struct {
	at   nfa.State
	node graph.ID
}

// traceForward notes every read that the shapes can make from the affected nodes.
func (w *walk) traceForward(affected *Affected) {
	f, trace := forwardWalk{forwardIndex: w.roots.forward(), Checker: w.through}, w.through.Eval.trace
	for _, s := range affected.EveryTarget() {
		f.start(s, graph.None)
	}
	for s, node := range affected.Pairs {
		f.start(s, node)
	}
	budget := triplesPerStep * WalkBudget(w.through.Eval, w.other.Eval)
	for v := range f.visits.all {
		trace.Everything = trace.Everything || len(f.visits.members) > budget
		if trace.Everything || !f.Alive() {
			return
		}
		if f.testsClass[v.at] {
			f.noteClasses(v.node)
		}
		for i := range f.outgoing[v.at] {
			f.step(v.node, &f.outgoing[v.at][i])
		}
	}
}

func (f *forwardWalk) start(s *Shape, node graph.ID) {
	f.visits.add(forwardVisit{f.starts[s], node})
	for _, at := range f.jumps[s] {
		f.visits.add(forwardVisit{at, graph.None})
	}
}

func (f *forwardWalk) noteClasses(node graph.ID) {
	trace := f.Eval.trace
	switch {
	case node == graph.None:
		trace.Add(rdf.Term{}, vocab.RDFType, rdf.Term{})
		trace.Add(rdf.Term{}, vocab.RDFSSubClassOf, rdf.Term{})
	case trace.wants(vocab.RDFType) || trace.wants(vocab.RDFSSubClassOf):
		defer f.Release(f.Mark())
		for _, class := range f.Neighbours(node, RDFType, nfa.Forward) {
			f.superclasses(class)
		}
	}
}

func (f *forwardWalk) step(node graph.ID, e *nfa.Edge) {
	defer f.Release(f.Mark())
	var next []graph.ID
	switch isLast := len(f.outgoing[e.To]) == 0 && !f.testsClass[e.To]; {
	case e.Move == nfa.Stay:
		f.visits.add(forwardVisit{e.To, node})
	case node == graph.None:
		f.Eval.trace.Add(rdf.Term{}, e.Predicate, rdf.Term{})
		f.visits.add(forwardVisit{e.To, node})
	case isLast && !f.Eval.trace.wants(e.Predicate):
	case isLast && e.Predicate.IsZero():
		f.noteStep(node, graph.None, e.Move)
	case isLast:
		f.noteStep(node, f.Eval.ID(e.Predicate), e.Move)
	case e.Predicate.IsZero():
		_, next = f.incident(node, e.Move)
	default:
		next = f.Neighbours(node, f.numbers[e.Predicate], e.Move)
	}
	for _, neighbour := range next {
		f.visits.add(forwardVisit{e.To, neighbour})
	}
}
