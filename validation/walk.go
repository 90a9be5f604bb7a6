package validation

import (
	"iter"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A frontier is a set of states of an automaton, closed backwards over empty edges when a walk
// first comes to it. A walk so treats all the shapes that read a predicate as one.
type frontier struct {
	states []state

	closing sync.Once
	// roots are the shapes that would have the node at hand as their focus node.
	roots map[*shape]bool
	// everyTarget are the shapes that come here by a jump, from whichever focus node.
	everyTarget []*shape
	steps       []backStep
}

// A backStep undoes the edges that have one predicate and direction.
type backStep struct {
	predicate rdf.Term // zero for any
	number    constant
	move      move
	to        []*frontier
}

func (a *automaton) closed(f *frontier) *frontier {
	f.closing.Do(func() { a.close(f) })
	return f
}

func (a *automaton) close(f *frontier) {
	f.roots = map[*shape]bool{}
	var jumps []state
	type label struct {
		predicate rdf.Term
		move      move
	}
	steps := map[label]int{}
	for _, at := range a.leadingTo(f.states, func(e edge) bool { return e.move == stay }) {
		if root := a.roots[at]; root != nil {
			f.roots[root] = true
		}
		for _, e := range a.incoming[at] {
			if e.move == jump {
				jumps = append(jumps, e.from)
			} else if e.move != stay {
				i, known := steps[label{e.predicate, e.move}]
				if !known {
					i, f.steps = len(f.steps), append(f.steps, backStep{predicate: e.predicate, number: a.numbers[e.predicate], move: e.move.reversed()})
					steps[label{e.predicate, e.move}] = i
				}
				f.steps[i].to = append(f.steps[i].to, a.single[e.from])
			}
		}
	}
	for _, at := range a.leadingTo(jumps, func(edge) bool { return true }) {
		if root := a.roots[at]; root != nil {
			f.everyTarget = append(f.everyTarget, root)
		}
	}
}

// leadingTo returns the states from which edges of some sort lead to the given ones, those included.
func (a *automaton) leadingTo(states []state, follows func(edge) bool) []state {
	var reached orderedSet[state]
	for _, at := range states {
		reached.add(at)
	}
	for at := range reached.all {
		for _, e := range a.incoming[at] {
			if follows(e) {
				reached.add(e.from)
			}
		}
	}
	return reached.members
}

// A walk goes back through an automaton from changed triples to the focus nodes they can affect.
type walk struct {
	*automaton
	roots *rootSet
	// through reads the graph in which the walk moves, and other the one that it is compared with.
	through, other *checker
	visits         orderedSet[visit]
	// budget is the work left before checking everything is the cheaper way.
	budget int
}

type visit struct {
	at   *frontier
	node graph.ID
}

// A step of a walk costs about as much as checking this many triples in a full run.
const triplesPerStep = 8

func newWalk(roots *rootSet, through, other *run) *walk {
	return &walk{
		automaton: roots.automaton(), roots: roots, through: through.main, other: other.main,
		budget: through.leastBudget + max(through.data.Unfiltered().Len(), other.data.Unfiltered().Len())/triplesPerStep,
	}
}

func (w *walk) goesOn() bool { return w.budget >= 0 && w.through.alive() }

func (w *walk) arrive(at *frontier, node graph.ID) {
	if at != nil {
		w.budget--
		w.visits.add(visit{at, node})
	}
}

// seedReads starts the walk wherever a changed triple may have been read.
func (w *walk) seedReads(changed iter.Seq[graph.Quad]) {
	for q := range changed {
		if w.budget--; !w.goesOn() {
			return
		}
		w.seed(w.reads, q)
		if len(w.classTests) == 0 {
			continue
		}
		// A node's classes change only along a chain of triples that one of the graphs has whole,
		// and of which one has changed.
		if q.P == w.through.id(rdfType) || q.P == w.through.id(subClassOf) || q.P == w.other.id(rdfType) || q.P == w.other.id(subClassOf) {
			w.seedClasses(w.through, q)
			w.seedClasses(w.other, q)
		}
	}
}

func (w *walk) seed(where sites, q graph.Quad) {
	for _, predicate := range [...]rdf.Term{w.newer().borrow(0, q.P), {}} {
		w.arrive(where[0][predicate], q.S)
		w.arrive(where[1][predicate], q.O)
	}
}

func (w *walk) seedClasses(in *checker, q graph.Quad) {
	var nodes []graph.ID
	for _, class := range in.superclasses(q.O) {
		tests := w.classTests[w.newer().borrow(0, class)]
		if tests == nil {
			continue
		}
		if nodes == nil && q.P == in.id(rdfType) {
			nodes = []graph.ID{q.S}
		} else if nodes == nil && q.P == in.id(subClassOf) {
			nodes = in.appendInstances([]graph.ID{}, q.S)
		}
		for i := 0; i < len(nodes) && w.goesOn(); i++ {
			w.arrive(tests, nodes[i])
		}
	}
}

// newer returns the checker whose snapshot knows the IDs of both.
func (w *walk) newer() *checker {
	if w.through.run.superseded {
		return w.other
	}
	return w.through
}

// finish walks back from the seeds and returns where it got to.
func (w *walk) finish() *reach {
	reached := &reach{roots: w.roots, source: w.newer().run}
	for i := 0; i < len(w.visits.members) && w.goesOn(); i++ {
		v := w.visits.members[i]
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
		w.through.run.gaveWay = true
		return everything(w.roots)
	}
	reached.sort()
	return reached
}

func (w *walk) stepBack(node graph.ID, step *backStep) {
	c := w.through
	defer c.release(c.mark())
	var previous []graph.ID
	if step.predicate.IsZero() {
		_, previous = c.incident(node, step.move)
	} else {
		previous = c.neighbours(node, step.number, step.move)
	}
	for i := 0; i < len(previous) && w.budget >= 0; i++ {
		for _, at := range step.to {
			w.arrive(at, previous[i])
		}
	}
}

// seedWrites starts the walk wherever a rule could infer one of the triples.
func (w *walk) seedWrites(triples []graph.Quad) {
	for i := 0; i < len(triples) && w.goesOn(); i++ {
		w.seed(w.writes, triples[i])
	}
}
