package shacl

import (
	"iter"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/rdf"
)

// A stateSet is a set of states of an automaton, closed backwards over empty edges when a walk
// first reaches it. A walk can then treat all the shapes that read a predicate as one.
type stateSet struct {
	states []nfa.State

	closing sync.Once
	// roots are the shapes that would have the node at hand as their focus node.
	roots map[*Shape]bool
	// everyTarget are the shapes that come here by a jump, from whichever focus node.
	everyTarget []*Shape
	steps       []backStep
}

// A backStep undoes the edges that have one predicate and direction.
type backStep struct {
	predicate rdf.Term // zero for any
	number    Constant
	move      nfa.Move
	to        []*stateSet
}

func (a *ReadAutomaton) closed(f *stateSet) *stateSet {
	f.closing.Do(func() { a.close(f) })
	return f
}

func (a *ReadAutomaton) close(f *stateSet) {
	f.roots = map[*Shape]bool{}
	var jumps []nfa.State
	type label struct {
		predicate rdf.Term
		move      nfa.Move
	}
	steps := map[label]int{}
	for _, at := range a.leadingTo(f.states, func(e nfa.Edge) bool { return e.Move == nfa.Stay }) {
		if root := a.roots[at]; root != nil {
			f.roots[root] = true
		}
		for _, e := range a.incoming[at] {
			if e.Move == nfa.Jump {
				jumps = append(jumps, e.From)
			} else if e.Move != nfa.Stay {
				i, known := steps[label{e.Predicate, e.Move}]
				if !known {
					i, f.steps = len(f.steps), append(f.steps, backStep{predicate: e.Predicate, number: a.numbers[e.Predicate], move: e.Move.Reversed()})
					steps[label{e.Predicate, e.Move}] = i
				}
				f.steps[i].to = append(f.steps[i].to, a.single[e.From])
			}
		}
	}
	for _, at := range a.leadingTo(jumps, func(nfa.Edge) bool { return true }) {
		if root := a.roots[at]; root != nil {
			f.everyTarget = append(f.everyTarget, root)
		}
	}
}

// leadingTo returns the states from which edges of some sort lead to the given ones, those included.
func (a *ReadAutomaton) leadingTo(states []nfa.State, follows func(nfa.Edge) bool) []nfa.State {
	var reached orderedSet[nfa.State]
	for _, at := range states {
		reached.add(at)
	}
	for at := range reached.all {
		for _, e := range a.incoming[at] {
			if follows(e) {
				reached.add(e.From)
			}
		}
	}
	return reached.members
}

// A walk goes back through an automaton from changed triples to the focus nodes they can affect.
type walk struct {
	*ReadAutomaton
	roots *RootSet
	// through reads the graph in which the walk moves, and other the one that it is compared with.
	through, other *Checker
	visits         orderedSet[visit]
	// budget is the work left before checking everything is the cheaper way.
	budget int
}

type visit struct {
	at   *stateSet
	node graph.ID
}

// A step of a walk costs about as much as checking this many triples in a full run.
const triplesPerStep = 8

// So many steps take the memory of one node of a batch.
const stepsPerBatchNode = 16

// WalkBudget returns the number of steps beyond which checking everything is cheaper than a walk,
// or takes much less memory.
func WalkBudget(through, other *Evaluation) int {
	return through.LeastBudget + min(max(through.data.Size(), other.data.Size())/triplesPerStep, stepsPerBatchNode*through.BatchSize)
}

// Affected finds the focus nodes whose evaluation may read one of the triples in read, or whose
// rules may infer one of those in written. Either may be nil. It walks back through one snapshot;
// other is the snapshot that it is compared with, and may be the same.
func (set *RootSet) Affected(through, other *Evaluation, read iter.Seq[graph.Quad], written []graph.Quad) *Affected {
	w := &walk{ReadAutomaton: set.automaton(), roots: set, through: through.Main, other: other.Main, budget: WalkBudget(through, other)}
	if read != nil {
		w.seedReads(read)
	}
	for i := 0; i < len(written) && w.canContinue(); i++ {
		w.seed(w.writes, written[i])
	}
	affected := w.finish()
	if trace := through.trace; trace != nil {
		trace.Everything = trace.Everything || through.OverBudget
		w.traceForward(affected)
	}
	return affected
}

func (w *walk) canContinue() bool { return w.budget >= 0 && w.through.Alive() }

func (w *walk) enqueue(at *stateSet, node graph.ID) {
	if at != nil {
		w.budget--
		w.visits.add(visit{at, node})
	}
}

// seedReads starts the walk wherever a changed triple may have been read.
func (w *walk) seedReads(changed iter.Seq[graph.Quad]) {
	for q := range changed {
		w.budget--
		if !w.canContinue() {
			return
		}
		w.seed(w.reads, q)
		if len(w.classTests) == 0 {
			continue
		}
		// A node's classes change only along a chain of triples that one of the graphs has whole,
		// and of which one has changed.
		if q.P == w.through.ID(RDFType) || q.P == w.through.ID(SubClassOf) || q.P == w.other.ID(RDFType) || q.P == w.other.ID(SubClassOf) {
			w.seedClasses(w.through, q)
			w.seedClasses(w.other, q)
		}
	}
}

func (w *walk) seed(where stateIndex, q graph.Quad) {
	for _, predicate := range [...]rdf.Term{w.newer().borrow(0, q.P), {}} {
		w.enqueue(where[0][predicate], q.S)
		w.enqueue(where[1][predicate], q.O)
	}
}

func (w *walk) seedClasses(in *Checker, q graph.Quad) {
	var nodes []graph.ID
	for _, class := range in.superclasses(q.O) {
		tests := w.classTests[w.newer().borrow(0, class)]
		if tests == nil {
			continue
		}
		if nodes == nil && q.P == in.ID(RDFType) {
			nodes = []graph.ID{q.S}
		} else if nodes == nil && q.P == in.ID(SubClassOf) {
			nodes = in.appendInstances([]graph.ID{}, q.S)
		}
		for i := 0; i < len(nodes) && w.canContinue(); i++ {
			w.enqueue(tests, nodes[i])
		}
	}
}

// newer returns the checker whose snapshot knows the IDs of both.
func (w *walk) newer() *Checker {
	if w.through.Eval.superseded {
		return w.other
	}
	return w.through
}

// finish walks back from the seeds and returns where it got to.
func (w *walk) finish() *Affected {
	reached := &Affected{roots: w.roots, source: w.newer().Eval}
	for i := 0; i < len(w.visits.members) && w.canContinue(); i++ {
		v := w.visits.members[i]
		reached.met = append(reached.met, v.node)
		if len(w.closed(v.at).roots) > 0 {
			reached.visits = append(reached.visits, v)
		}
		for _, s := range v.at.everyTarget {
			reached.everyTarget.add(s)
		}
		for j := range v.at.steps {
			w.stepBack(v.node, &v.at.steps[j])
		}
	}
	if w.budget < 0 {
		w.through.Eval.OverBudget = true
		return Everything(w.roots)
	}
	reached.sort()
	return reached
}

func (w *walk) stepBack(node graph.ID, step *backStep) {
	c := w.through
	defer c.Release(c.Mark())
	var previous []graph.ID
	if step.predicate.IsZero() {
		_, previous = c.incident(node, step.move)
	} else {
		previous = c.Neighbours(node, step.number, step.move)
	}
	for i := 0; i < len(previous) && w.budget >= 0; i++ {
		for _, at := range step.to {
			w.enqueue(at, previous[i])
		}
	}
}
