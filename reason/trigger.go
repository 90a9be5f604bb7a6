package reason

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A trigger is an entry specialised to the axioms: its static goals are solved, for one predicate or class.
// So "?c rdfs:subClassOf ?d . ?x a ?c" becomes one trigger for each superclass, with no goal left.
//
// Triggers are made when a triple first needs them. An ontology of any size thus costs a small commit nothing.
type trigger struct {
	rule   *rule
	atom   atom
	frame  frame
	goals  []*goal
	method method
	// decided is set if the triple binds all the heads, so that one solution is enough.
	decided bool
	// marks, once needed, is for a trigger whose one head is about the triple's subject or object alone.
	marks *nodeMarks
}

type triggerKey struct {
	direction direction
	// class is None for the triggers that depend on the predicate alone.
	predicate, class graph.ID
	// ofSubject says that the class is one of the subject's, and not the object.
	ofSubject bool
}

// An entry that would give more triggers than this stays as it is. Going backward, most would lead nowhere:
// a class can have thousands of subclasses, and a node has few of them.
const maxForwardTriggers, maxBackwardTriggers = 256, 8

// eachTrigger calls visit for each trigger that a triple matches, with the triple bound in its frame, until
// visit returns false.
func (s *solver) eachTrigger(d direction, t graph.Quad, visit func(*trigger) bool) bool {
	if !s.alive() || !s.visitTriggers(triggerKey{direction: d, predicate: t.P}, t, visit) {
		return false
	}
	hasTargets := len(s.entries[d].byTarget) > 0
	if t.P == s.rdfType || t.P == s.subClassOf && hasTargets && d == forward {
		if !s.visitTriggers(triggerKey{direction: d, predicate: t.P, class: t.O}, t, visit) {
			return false
		}
	}
	if d != backward || !hasTargets {
		return true
	}
	for _, class := range s.neighbours(t.S, s.rdfType, false) {
		if !s.visitTriggers(triggerKey{direction: d, predicate: t.P, class: class, ofSubject: true}, t, visit) {
			return false
		}
	}
	return true
}

func (s *solver) visitTriggers(key triggerKey, t graph.Quad, visit func(*trigger) bool) bool {
	for _, tr := range s.triggersOf(key) {
		bound, matches := tr.frame.unify(tr.atom, t)
		more := !matches || visit(tr)
		tr.frame.unbind(tr.atom, bound)
		if !more {
			return false
		}
	}
	return true
}

func (s *solver) triggersOf(key triggerKey) []*trigger {
	triggers, known := s.triggers[key]
	if known {
		return triggers
	}
	x, pattern := &s.entries[key.direction], graph.Quad{P: key.predicate}
	add := func(entries []*entry) {
		for _, e := range entries {
			if s.inBulk && e.inBulk != nil {
				e = e.inBulk
			}
			if s.wants(e.rule) {
				triggers = s.specialise(triggers, e, pattern, key.direction)
			}
		}
	}
	switch {
	case key.class == graph.None:
		add(x.byPredicate[s.term(key.predicate)])
		add(x.byPredicate[rdf.Term{}])
		add(s.listEntries(key))
	case key.predicate == s.rdfType && !key.ofSubject:
		pattern.O = key.class
		add(x.byClass[s.term(key.class)])
		add(x.byClass[rdf.Term{}])
		add(s.listEntries(key))
	}
	if key.class != graph.None && len(x.byTarget) > 0 && key.ofSubject == (key.direction == backward) {
		for _, target := range s.reachable(key.class, s.subClassOf, false) {
			add(x.byTarget[s.term(target)])
		}
	}
	s.triggers[key] = triggers
	return triggers
}

// specialise appends the triggers of an entry for the triples that match a pattern.
func (s *solver) specialise(triggers []*trigger, e *entry, pattern graph.Quad, d direction) []*trigger {
	f := s.frameOf(e.rule)
	bound, matches := f.unify(e.atom, pattern)
	defer f.unbind(e.atom, bound)
	if !matches {
		return triggers
	}
	first, most := len(triggers), maxForwardTriggers
	if d == backward {
		most = maxBackwardTriggers
	}
	add := func(goals []*goal) {
		// A trace would note that look as a read of every triple with the predicate.
		if s.trace == nil && slices.ContainsFunc(goals, func(g *goal) bool { return g.kind == matchGoal && s.estimate(g, f) == 0 }) {
			return
		}
		tr := &trigger{rule: e.rule, atom: e.atom, frame: slices.Clone(f), goals: slices.Clone(goals), method: e.method}
		tr.decided = !slices.ContainsFunc(e.rule.heads, func(head atom) bool {
			return slices.ContainsFunc(head[:], func(at slot) bool { return f[at] == graph.None && !slices.Contains(e.atom[:], at) })
		})
		triggers = append(triggers, tr)
	}
	complete := s.solve(e.rule, slices.Clone(e.static), f, func() bool {
		add(e.dynamic)
		return len(triggers)-first <= most
	})
	if !complete {
		triggers = triggers[:first]
		add(slices.Concat(e.static, e.dynamic))
	}
	return triggers
}

// fire gives emit what a trigger concludes from the triple in its frame.
func (s *solver) fire(tr *trigger, emit func(graph.Quad)) {
	if len(tr.goals) == 0 {
		s.conclude(tr.rule, tr.frame, emit)
		return
	}
	s.solve(tr.rule, tr.goals, tr.frame, func() bool {
		s.conclude(tr.rule, tr.frame, emit)
		return !tr.decided
	})
}

// hasSolution reports whether some goals have a solution in a trigger's frame.
func (s *solver) hasSolution(tr *trigger, goals []*goal) bool {
	return !s.solve(tr.rule, goals, tr.frame, func() bool { return false })
}
