package reason

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A prover finds out whether a stored triple follows from the given ones. It searches backward, breadth first,
// over the triples of the snapshot, and marks them on the way back from the given ones. So triples that only
// support one another are not proved.
//
// That one question serves to keep a triple that has lost a premise, to tell in which stratum a triple arises,
// to explain it, and to decide whether a reader could have inferred it.
type prover struct {
	*solver
	// isGiven says which triples need no proof. By default those are the asserted ones.
	isGiven  func(graph.Quad) bool
	inferred graph.ID
	verdicts map[graph.Quad]bool
	// steps, unless nil, takes the step that proves each triple.
	steps map[graph.Quad]step

	baseEdges map[reachKey][]graph.ID
	second    *solver

	// The rest is for one search.
	open         map[graph.Quad]*openGoal
	queue        []searchTask
	applications map[application]*applicationState
}

// A step is one application of a rule. Without a rule, it is part of a path.
type step struct {
	rule     *rule
	premises []graph.Quad
	frame    frame // only if the prover keeps its steps
}

// pathGraph as the G of a triple makes it the claim that one or more steps of its predicate join its ends.
const pathGraph graph.ID = 1

// An openGoal is a triple with no verdict yet.
type openGoal struct {
	waiting  []*openStep
	watchers []*applicationState
}

type openStep struct {
	step
	head    graph.Quad
	missing int
}

// A searchTask expands a triple by at most so many solutions of each trigger, or else repeats an application.
type searchTask struct {
	triple      graph.Quad
	solutions   int
	application *applicationState
}

// A triple with a million proofs needs just one. So the solutions are taken in ever larger portions.
const firstSolutions, solutionsGrowth = 4, 8

func (j *job) newProver(data, terms *graph.Snapshot, wants func(*rule) bool, below *levels) *prover {
	p := &prover{solver: j.newSolver(data, terms, wants, below), verdicts: map[graph.Quad]bool{}, baseEdges: map[reachKey][]graph.ID{}}
	p.inferred = p.id(rdf.IRI(Graph))
	p.isGiven = func(t graph.Quad) bool {
		p.note(t)
		t.G = p.inferred
		return !p.data.Has(t)
	}
	return p
}

// proves takes a triple of the snapshot.
func (p *prover) proves(t graph.Quad) bool {
	if verdict, known := p.verdictOn(t); known {
		return verdict
	}
	p.open, p.queue, p.applications = map[graph.Quad]*openGoal{}, p.queue[:0], nil
	p.openGoal(t)
	for i := 0; i < len(p.queue) && !p.verdicts[t] && p.alive(); i++ {
		if task := p.queue[i]; task.application != nil {
			p.apply(task.application)
		} else if !p.verdicts[task.triple] {
			p.expand(task)
		}
	}
	if !p.verdicts[t] {
		// The search has run out, so nothing that it has left open can be proved.
		for unproved := range p.open {
			p.verdicts[unproved] = false
		}
	}
	return p.verdicts[t]
}

func (p *prover) verdictOn(t graph.Quad) (verdict, known bool) {
	verdict, known = p.verdicts[t]
	if !known && p.open[t] == nil && t.G != pathGraph && p.isGiven(t) {
		return true, true
	}
	return verdict, known
}

func (p *prover) openGoal(t graph.Quad) *openGoal {
	g := p.open[t]
	if g == nil {
		g = new(openGoal)
		p.open[t], p.queue = g, append(p.queue, searchTask{triple: t, solutions: firstSolutions})
	}
	return g
}

func (p *prover) expand(task searchTask) {
	t, isCut := task.triple, false
	if t.G == pathGraph {
		p.expandPath(t)
		return
	}
	p.eachTrigger(backward, t, func(tr *trigger) bool {
		left := task.solutions
		p.solveBackward(tr, t, func() bool {
			p.addStep(t, p.stepOf(tr))
			left--
			return left > 0 && !p.verdicts[t]
		})
		isCut = isCut || left == 0
		return !p.verdicts[t]
	})
	if task.solutions == firstSolutions && !p.verdicts[t] {
		p.expandOpaque(t)
	}
	if isCut {
		p.queue = append(p.queue, searchTask{triple: t, solutions: task.solutions * solutionsGrowth})
	}
}

func (p *prover) solveBackward(tr *trigger, t graph.Quad, yield func() bool) {
	if tr.rule.method == byClosure {
		if middles, found := p.middles(tr, t); found {
			y := tr.rule.chain[0].atom[2]
			defer func() { tr.frame[y] = graph.None }()
			for _, tr.frame[y] = range middles {
				if !p.solve(tr.rule, tr.goals, tr.frame, yield) {
					return
				}
			}
			return
		}
	}
	p.solve(tr.rule, tr.goals, tr.frame, yield)
}

func (p *prover) stepOf(tr *trigger) step {
	s := step{rule: tr.rule, premises: make([]graph.Quad, 0, len(tr.rule.body)+len(tr.rule.given))}
	for _, g := range tr.rule.body {
		switch t := tr.frame.triple(g.atom); {
		case g.kind == matchGoal:
			s.premises = append(s.premises, t)
		case g.kind == reachGoal && t.S != t.O:
			t.G = pathGraph
			s.premises = append(s.premises, t)
		}
	}
	s.premises = append(s.premises, tr.rule.given...)
	if p.steps != nil {
		s.frame = slices.Clone(tr.frame)
	}
	return s
}

func (p *prover) expandPath(path graph.Quad) {
	for _, next := range p.neighbours(path.S, path.P, false) {
		edge, rest := graph.Quad{S: path.S, P: path.P, O: next}, graph.Quad{S: next, P: path.P, O: path.O, G: pathGraph}
		if next == path.O {
			p.addStep(path, step{premises: []graph.Quad{edge}})
		} else if !p.verdicts[path] && p.reaches(rest) {
			p.addStep(path, step{premises: []graph.Quad{edge, rest}})
		}
	}
}

// addStep notes that a triple follows once the premises of a step do.
func (p *prover) addStep(head graph.Quad, s step) {
	var missing []graph.Quad
	for _, premise := range s.premises {
		switch verdict, known := p.verdictOn(premise); {
		case premise == head || known && !verdict:
			return
		case !known:
			missing = append(missing, premise)
		}
	}
	if len(missing) == 0 {
		p.markProved(head, s)
		return
	}
	waiting := &openStep{s, head, len(missing)}
	for _, premise := range missing {
		g := p.openGoal(premise)
		g.waiting = append(g.waiting, waiting)
	}
}

// markProved marks a triple, and all that waited only for that.
func (p *prover) markProved(t graph.Quad, by step) {
	for ready := []*openStep{{step: by, head: t}}; len(ready) > 0; ready = ready[1:] {
		head := ready[0].head
		if p.verdicts[head] {
			continue
		}
		p.verdicts[head] = true
		if p.steps != nil {
			p.steps[head] = ready[0].step
		}
		g := p.open[head]
		if g == nil {
			continue
		}
		delete(p.open, head)
		for _, s := range g.waiting {
			if s.missing--; s.missing == 0 {
				ready = append(ready, s)
			}
		}
		for _, a := range g.watchers {
			p.schedule(a)
		}
	}
}

// levels tells which triples each stratum has, which is what the rules of the next read negatively. The store does
// not record that. Inference from scratch has a snapshot of each stratum; otherwise it takes a proof.
type levels struct {
	*job
	// states has a snapshot for each stratum, with at least its triples. The last serves for all later ones.
	states []*graph.Snapshot
	// exact says that they have no other triples.
	exact bool
	// withoutEquality leaves out what rests on owl:sameAs.
	withoutEquality bool
	terms           *graph.Snapshot // unless nil, later than the states
	provers         map[int]*prover
	budget          int
}

// hidesFrom reports whether a rule's negative reads must pass over some triples of the store.
func (l *levels) hidesFrom(r *rule) bool { return r.negates && (!r.settled || l.withoutEquality) }

func (l *levels) holds(stratum int, t graph.Quad) bool {
	state := l.states[min(stratum, len(l.states)-1)]
	return state.Has(inUnion(t)) && (l.exact || l.prover(stratum, state).proves(t))
}

func (l *levels) prover(stratum int, state *graph.Snapshot) *prover {
	if l.provers[stratum] == nil {
		if l.provers == nil {
			l.provers = map[int]*prover{}
		}
		terms := state
		if l.terms != nil {
			terms = l.terms
		}
		l.provers[stratum] = l.newProver(state, terms, func(r *rule) bool {
			return r.stratum <= stratum && (!l.withoutEquality || r.method != byEquality)
		}, l)
		l.provers[stratum].budget = l.budget
	}
	return l.provers[stratum]
}
