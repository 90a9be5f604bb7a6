package reason

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Three rules of OWL have a goal for each member of a list: cls-int1, prp-spo2 and prp-key. A rule is made
// for each such axiom when a triple leads to it.

// A listCache holds what a solver has found of those axioms.
type listCache struct {
	opened bool
	// predicates are those of the three kinds of axiom that the snapshot has.
	predicates                         []graph.ID
	intersectionOf, chainAxiom, hasKey graph.ID
	first, rest, empty, inverseOf      graph.ID
	rules                              map[graph.Quad][]*rule // by axiom
}

// A list has several readings if a cell has several values of rdf:first or rdf:rest, as when owl:sameAs
// gives a member a second name.
const maxListReadings = 4096

func (s *solver) hasListAxioms() bool {
	c := &s.lists
	if c.opened || !s.model.OWL {
		return len(c.predicates) > 0
	}
	c.opened, c.rules = true, map[graph.Quad][]*rule{}
	c.intersectionOf, c.chainAxiom, c.hasKey = s.id(vocab.OWLIntersectionOf), s.id(vocab.OWLPropertyChainAxiom), s.id(vocab.OWLHasKey)
	c.first, c.rest, c.empty, c.inverseOf = s.id(vocab.RDFFirst), s.id(vocab.RDFRest), s.id(vocab.RDFNil), s.id(vocab.OWLInverseOf)
	for _, predicate := range []graph.ID{c.intersectionOf, c.chainAxiom, c.hasKey} {
		if s.has(graph.Quad{P: predicate}) {
			c.predicates = append(c.predicates, predicate)
		}
	}
	return len(c.predicates) > 0
}

// listEntries returns the entries of list rules for a predicate or a class.
func (s *solver) listEntries(key triggerKey) (entries []*entry) {
	if key.direction == negated || !s.hasListAxioms() {
		return nil
	}
	var rules []*rule
	switch {
	case key.class != graph.None:
		rules = s.listRulesAbout(key.class)
	case key.predicate == s.sameAs && key.direction == backward:
		for axiom := range s.matching(graph.Quad{P: s.lists.hasKey}) {
			rules = append(rules, s.rulesOfAxiom(axiom)...)
		}
		fallthrough
	default:
		rules = append(rules, s.listRulesAbout(key.predicate)...)
	}
	for _, r := range rules {
		enter := func(a atom, goals []*goal) {
			if t := r.start.triple(a); t.P == key.predicate && t.O == key.class {
				entries = append(entries, &entry{rule: r, atom: a, dynamic: goals})
			}
		}
		if key.direction == backward {
			enter(r.heads[0], r.body)
			continue
		}
		for i, g := range r.body {
			if g.kind == matchGoal && (i == 0 || key.direction == forward) {
				enter(g.atom, without(r.body, g))
			}
		}
	}
	return entries
}

// applyListAxiomsWith gives emit all that follows by the list axioms of which a triple is a part.
func (s *solver) applyListAxiomsWith(t graph.Quad, emit func(graph.Quad)) {
	c := &s.lists
	if !s.hasListAxioms() || t.P != c.first && t.P != c.rest && t.P != c.inverseOf && !slices.Contains(c.predicates, t.P) {
		return
	}
	for _, r := range s.listRulesAbout(t.S) {
		if s.wants(r) && slices.Contains(r.given, t) {
			s.applyAll(r, r.start, emit)
		}
	}
}

// listRulesAbout returns the rules of the axioms that have a node, or its inverse, as their subject, as a
// member of their list, or as a cell.
func (s *solver) listRulesAbout(node graph.ID) (rules []*rule) {
	c := &s.lists
	var axioms []graph.Quad
	find := func(subject, list graph.ID) {
		for _, predicate := range c.predicates {
			for axiom := range s.matching(graph.Quad{S: subject, P: predicate, O: list}) {
				if !slices.Contains(axioms, axiom) {
					axioms = append(axioms, axiom)
				}
			}
		}
	}
	cells := []graph.ID{node}
	for _, name := range append(s.neighbours(node, c.inverseOf, true), node) {
		find(name, graph.None)
		cells = append(cells, s.neighbours(name, c.first, true)...)
	}
	for _, cell := range cells {
		for _, list := range s.reachable(cell, c.rest, true) {
			find(graph.None, list)
		}
	}
	for _, axiom := range axioms {
		rules = append(rules, s.rulesOfAxiom(axiom)...)
	}
	return rules
}

// A listMember is a class or a property, with the triples that say so.
type listMember struct {
	id      graph.ID
	inverse bool
	given   []graph.Quad
}

// meaningsOf returns a node itself, or the properties whose inverse it is.
func (s *solver) meaningsOf(node graph.ID, isProperty bool, given ...graph.Quad) (members []listMember) {
	if !isProperty || node.Kind() != rdf.KindBlank {
		return []listMember{{id: node, given: given}}
	}
	for t := range s.matching(graph.Quad{S: node, P: s.lists.inverseOf}) {
		members = append(members, listMember{t.O, true, append(slices.Clip(given), t)})
	}
	return members
}

func (s *solver) rulesOfAxiom(axiom graph.Quad) []*rule {
	c := &s.lists
	rules, known := c.rules[axiom]
	if known {
		return rules
	}
	onPath, readings := map[graph.ID]bool{}, 0
	var read func(cell graph.ID, members []listMember)
	read = func(cell graph.ID, members []listMember) {
		if cell == c.empty && len(members) > 1 {
			rules, readings = append(rules, s.listRule(axiom.P, members[0], members[1:])), readings+1
		}
		if readings > maxListReadings {
			s.fail(fault.New(fault.LimitExceeded, "the list of %s in an axiom about %s can be read in more than %d ways",
				s.name(s.term(axiom.P)), s.name(s.term(axiom.S)), maxListReadings))
		}
		if cell == c.empty || onPath[cell] || !s.alive() {
			return
		}
		onPath[cell] = true
		defer delete(onPath, cell)
		for _, first := range s.neighbours(cell, c.first, false) {
			for _, rest := range s.neighbours(cell, c.rest, false) {
				given := []graph.Quad{{S: cell, P: c.first, O: first}, {S: cell, P: c.rest, O: rest}}
				for _, member := range s.meaningsOf(first, axiom.P != c.intersectionOf, given...) {
					read(rest, append(members, member))
				}
			}
		}
	}
	for _, subject := range s.meaningsOf(axiom.S, axiom.P == c.chainAxiom, axiom) {
		read(axiom.O, []listMember{subject})
	}
	c.rules[axiom] = rules
	return rules
}

// listRule returns the rule for one reading of an axiom.
func (s *solver) listRule(kind graph.ID, subject listMember, members []listMember) *rule {
	r := &rule{given: slices.Clone(subject.given)}
	add := func(id graph.ID) slot {
		r.start = append(r.start, id)
		return slot(len(r.start) - 1)
	}
	step := func(from slot, property listMember, to slot) *goal {
		if property.inverse {
			from, to = to, from
		}
		return match(from, add(property.id), to)
	}
	x, rdfType := add(graph.None), add(s.rdfType)
	switch kind {
	case s.lists.intersectionOf:
		r.name, r.heads = "cls-int1", []atom{{x, rdfType, add(subject.id)}}
		for _, class := range members {
			r.body = append(r.body, match(x, rdfType, add(class.id)))
		}
	case s.lists.chainAxiom:
		end := x
		for _, property := range members {
			next := add(graph.None)
			r.body, end = append(r.body, step(end, property, next)), next
		}
		r.name, r.heads = "prp-spo2", []atom{step(x, subject, end).atom}
	default:
		y, class := add(graph.None), add(subject.id)
		r.name, r.heads = "prp-key", []atom{{x, add(s.sameAs), y}}
		r.body = []*goal{match(x, rdfType, class), match(y, rdfType, class), differ(x, y)}
		for _, property := range members {
			value := add(graph.None)
			r.body = append(r.body, step(x, property, value), step(y, property, value))
		}
	}
	for _, member := range members {
		r.given = append(r.given, member.given...)
	}
	return r
}
