package reason

import (
	"errors"
	"iter"
	"slices"

	"github.com/onticdb/ontic/graph"
)

// A maintenance brings the inferred graph up to date with a change, one stratum after another.
//
// A triple that has lost a premise is deleted only if it has no other proof, and only then are its own
// consequences doubted (the Backward/Forward algorithm of Motik, Nenov, Piro and Horrocks). A proof may use just
// the strata so far. So a doubted triple of a later stratum goes, and comes back in its turn if it still follows.
type maintenance struct {
	*inference
	before *graph.Snapshot
	// old has the strata before the change.
	old *levels
	// touched has the triples that may have entered or left some stratum, and deleted those that were deleted.
	touched, deleted []graph.Quad
	// budget is the steps that a search for doubtful triples may take.
	budget int
}

// A change of more than a quarter of the graph is quicker to infer from scratch.
const (
	baseMaintained, quadsPerMaintained = 1 << 12, 4
	// stepsPerQuad is about the work of inferring from scratch, in steps of a solver.
	stepsPerQuad = 4
)

// update maintains the inferred graph, or infers it from scratch where that is cheaper or the only way.
func (in *inference) update(before *graph.Snapshot, changed iter.Seq[graph.Quad]) error {
	var triples []graph.Quad
	size := before.Size()
	most := min(baseMaintained+size/quadsPerMaintained, in.maxMaintained)
	for q := range changed {
		if triples = append(triples, q); size == 0 || len(triples) > most {
			return in.recompute()
		}
	}
	if size == 0 || in.volatile && slices.ContainsFunc(triples, in.concernsRules) {
		return in.recompute()
	}
	in.start(false)
	m := &maintenance{inference: in, before: before, budget: in.leastBudget + stepsPerQuad*size}
	m.run(distinct(triples))
	if err := in.err(); !errors.Is(err, errWidespread) {
		return err
	}
	in.failure.Store(nil)
	return in.recompute()
}

func (in *inference) concernsRules(q graph.Quad) bool {
	return in.mentions(in.txn.Snapshot().Term(q.P))
}

func (m *maintenance) run(changed []graph.Quad) {
	doubtful, lowered := m.takeChange(changed)
	for stratum, logged := 0, 0; stratum < m.strata && !m.failed(); stratum++ {
		var revisited []solution
		if stratum > 0 {
			revisited, doubtful = m.revisit(stratum)
			lowered = slices.Clone(doubtful)
		}
		deletedBefore := len(m.deleted)
		m.deleteUnproved(stratum, doubtful)
		if stratum > 0 {
			m.round(only(stratum), byJoin, func(w *worker) { m.catchUp(w, revisited, m.deleted[:deletedBefore]) })
		}
		if stratum < m.strata-1 && len(m.deleted) > deletedBefore {
			// The proofs passed over the later strata, but these rules apply to their triples too.
			m.round(upTo(stratum), byJoin, func(w *worker) { w.rederive(m.deleted[deletedBefore:], w.emit) })
		}
		m.saturate(upTo(stratum))
		if stratum == m.strata-1 {
			return
		}
		m.levels.states = append(m.levels.states, m.txn.Snapshot())
		added := slices.Collect(triplesOf(m.log[logged:]))
		m.touched, logged = append(m.touched, added...), len(m.log)
		if !m.settled {
			m.touchLowered(stratum, added, lowered)
		}
	}
}

// takeChange keeps the inferred graph apart from the asserted triples. A triple that is no longer asserted
// stays as an inferred one, in doubt. Those that were inferred and are now asserted are lowered.
func (m *maintenance) takeChange(changed []graph.Quad) (doubtful, lowered []graph.Quad) {
	now, w := m.txn.Snapshot(), m.workers[0]
	var added []graph.Quad
	for i := 0; i < len(changed) && w.alive(); i++ {
		t := changed[i]
		w.note(t)
		graphs, inferred := now.Count(inUnion(t)), m.isInferred(now, t)
		switch was := m.before.Has(inUnion(t)); {
		case graphs > 1 && inferred:
			m.txn.Delete(m.inGraph(t))
			lowered = append(lowered, t)
		case graphs > 0 && !was:
			added = append(added, t)
		case graphs == 0 && was:
			m.graphID()
			m.txn.Insert(m.inGraph(t))
			doubtful = append(doubtful, t)
		}
	}
	if len(added) > 0 {
		m.log = append(m.log, addition{triples: slices.Values(added)})
	}
	return doubtful, lowered
}

func (in *inference) inGraph(t graph.Quad) graph.Quad {
	t.G = in.graph
	return t
}

func (in *inference) isInferred(data *graph.Snapshot, t graph.Quad) bool {
	return in.graph != graph.None && data.Has(in.inGraph(t))
}

// oldLevels returns the strata before the change.
func (m *maintenance) oldLevels() *levels {
	if m.old == nil {
		m.old = &levels{job: m.job, states: []*graph.Snapshot{m.before}, terms: m.txn.Snapshot(), budget: m.budget}
	}
	return m.old
}

// searcher returns a solver that finds what may follow, whatever blocks it, while a stratum is at hand.
func (m *maintenance) searcher(data *graph.Snapshot, stratum int, below *levels) *solver {
	// An opaque rule cannot ignore what it negates. Its turn comes with its stratum.
	s := m.newSolver(data, m.txn.Snapshot(), func(r *rule) bool { return r.stratum <= stratum || r.opaque == nil || !r.negates }, below)
	s.ignoresNegation, s.budget = true, m.budget
	return s
}

// deleteUnproved deletes those of some triples that have no proof up to a stratum, and then of their consequences.
func (m *maintenance) deleteUnproved(stratum int, doubtful []graph.Quad) {
	if len(doubtful) == 0 {
		return
	}
	now := m.txn.Snapshot()
	p := m.newProver(now, now, upTo(stratum), m.levels)
	p.budget = m.budget
	unproved := follow(doubtful, func(t graph.Quad) bool {
		p.note(t)
		return m.isInferred(now, t) && !p.proves(t)
	}, m.searcher(now, stratum, m.levels))
	if len(unproved) > 0 && !m.failed() {
		m.touched, m.deleted = append(m.touched, unproved...), append(m.deleted, unproved...)
		m.txn.DeleteMany(unproved, m.graph)
	}
}

// follow returns the candidates that pass a test, and likewise the consequences of those, directly or not.
func follow(candidates []graph.Quad, test func(graph.Quad) bool, searchers ...*solver) (passed []graph.Quad) {
	seen := map[graph.Quad]bool{}
	var next []graph.Quad
	consider := func(t graph.Quad) {
		if !seen[t] {
			seen[t], next = true, append(next, t)
		}
	}
	for _, t := range candidates {
		consider(t)
	}
	covered := make([]map[graph.Quad]bool, len(searchers))
	for len(next) > 0 && !searchers[0].failed() {
		frontier := slices.DeleteFunc(next, func(t graph.Quad) bool { return !test(t) })
		passed, next = append(passed, frontier...), nil
		for i := 0; i < len(searchers) && len(frontier) > 0; i++ {
			if covered[i] == nil {
				covered[i] = map[graph.Quad]bool{}
			}
			searchers[i].consequences(frontier, covered[i], consider)
		}
	}
	return passed
}

// consequences emits what follows in one step with the help of some triples. Those in covered have had their
// consequences by closure emitted already.
func (s *solver) consequences(triples []graph.Quad, covered map[graph.Quad]bool, emit func(graph.Quad)) {
	for _, t := range triples {
		isEdge := false
		s.eachTrigger(forward, t, func(tr *trigger) bool {
			if tr.method == byClosure {
				isEdge = true
			} else {
				s.fire(tr, emit)
			}
			return true
		})
		if isEdge && !covered[t] {
			s.across(t, func(far graph.Quad) {
				covered[far] = true
				emit(far)
			})
		}
		s.applyListAxiomsWith(t, emit)
	}
	s.applyOpaqueRules(s.data, slices.Values(triples), emit)
}

// A solution is that of a rule's positive goals.
type solution struct {
	rule  *rule
	frame frame
}

// revisit returns the solutions of a stratum's rules that the touched triples may have blocked or freed, and
// all that those and the affected opaque rules infer, now or before.
func (m *maintenance) revisit(stratum int) (solutions []solution, heads []graph.Quad) {
	m.touched = distinct(m.touched)
	now := m.txn.Snapshot()
	emit := func(t graph.Quad) { heads = append(heads, t) }
	for i, data := range [...]*graph.Snapshot{m.before, now} {
		s := m.newSolver(data, now, only(stratum), [...]*levels{m.oldLevels(), m.levels}[i])
		s.budget = m.budget
		for _, t := range m.touched {
			s.eachTrigger(negated, t, func(tr *trigger) bool {
				return s.solve(tr.rule, tr.goals, tr.frame, func() bool {
					f := slices.Clone(tr.frame)
					for _, g := range tr.rule.body {
						for _, own := range g.own {
							f[own] = graph.None
						}
					}
					solutions = append(solutions, solution{tr.rule, f})
					s.conclude(tr.rule, f, emit)
					return true
				})
			})
		}
		s.applyOpaqueRules(m.before, slices.Values(m.touched), emit)
	}
	return solutions, heads
}

// catchUp applies the rules that start in a stratum to all that has changed in the earlier ones.
func (m *maintenance) catchUp(w *worker, revisited []solution, deleted []graph.Quad) {
	for _, found := range revisited {
		w.applyAll(found.rule, found.frame, w.emit)
	}
	m.deriveFrom(forward, addition{triples: func(yield func(graph.Quad) bool) {
		for t := range triplesOf(m.log[:m.joined]) {
			if w.data.Has(inUnion(t)) && !yield(t) {
				return
			}
		}
	}})
	w.applyOpaqueRules(m.before, slices.Values(m.touched), w.emit)
	w.rederive(deleted, w.emit)
}

// rederive emits those of some absent triples that follow in one step, with whatever follows along with them.
func (s *solver) rederive(triples []graph.Quad, emit func(graph.Quad)) {
	for _, t := range triples {
		if s.has(t) {
			continue
		}
		s.eachTrigger(backward, t, func(tr *trigger) bool {
			// A triple with two causes may have a blank node for each, so those are all needed.
			single := len(tr.rule.heads) == 1
			return s.solve(tr.rule, tr.goals, tr.frame, func() bool {
				s.conclude(tr.rule, tr.frame, emit)
				return !single
			})
		})
	}
	for _, r := range s.opaque {
		if s.wants(r) {
			s.applyOpaqueFor(r, triples, emit)
		}
	}
}

// touchLowered finds the triples that were there before, but only from a later stratum on. What is read
// negatively in between has changed, though the graph has not.
func (m *maintenance) touchLowered(stratum int, added, candidates []graph.Quad) {
	now, isAdded := m.txn.Snapshot(), make(map[graph.Quad]bool, len(added))
	for _, t := range added {
		isAdded[t] = true
	}
	m.touched = append(m.touched, follow(slices.Concat(added, candidates), func(t graph.Quad) bool {
		return isAdded[t] || now.Has(inUnion(t)) && !m.oldLevels().holds(stratum, t)
	}, m.searcher(now, stratum, m.levels))...)
}
