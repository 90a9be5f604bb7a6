package validation

import (
	"slices"

	"github.com/onticdb/ontic/graph"
)

// This file applies the entailment patterns rdfs2, 3, 5, 7, 9 and 11 of RDF 1.1 Semantics, one
// step at a time. The others only say of everything that it is a resource, a property, or its own
// subclass.

func (r *reader) matching(s, p, o graph.ID) func(func(graph.Quad) bool) {
	return r.data.Match(graph.Quad{S: s, P: p, O: o, G: graph.UnionGraph})
}

func (r *reader) has(s, p, o graph.ID) bool {
	return r.data.Has(graph.Quad{S: s, P: p, O: o, G: graph.UnionGraph})
}

// appendAllEntailed appends everything that follows in one step. Each pattern has a premise that
// is a schema triple, so those are enough to start from.
func (r *reader) appendAllEntailed(entailed []graph.Quad) []graph.Quad {
	for _, predicate := range []constant{subClassOf, subPropertyOf, rdfsDomain, rdfsRange} {
		for t := range r.matching(graph.None, r.id(predicate), graph.None) {
			if r.alive() {
				entailed = r.appendEntailedBySchema(entailed, t)
			}
		}
	}
	return entailed
}

// appendEntailed appends what follows in one step from a triple together with another.
func (r *reader) appendEntailed(entailed []graph.Quad, t graph.Quad) []graph.Quad {
	defer r.release(r.mark())
	for _, class := range r.neighbours(t.P, rdfsDomain, forward) {
		entailed = appendTriple(entailed, t.S, r.id(rdfType), class)
	}
	for _, class := range r.neighbours(t.P, rdfsRange, forward) {
		entailed = appendTriple(entailed, t.O, r.id(rdfType), class)
	}
	for _, property := range r.neighbours(t.P, subPropertyOf, forward) {
		entailed = appendTriple(entailed, t.S, property, t.O)
	}
	if hierarchy, climbs := r.climbs(t.P); climbs {
		for _, above := range r.neighbours(t.O, hierarchy, forward) {
			entailed = appendTriple(entailed, t.S, t.P, above)
		}
	}
	return r.appendEntailedBySchema(entailed, t)
}

// climbs returns the hierarchy up which the object of a predicate may be moved.
func (r *reader) climbs(predicate graph.ID) (hierarchy constant, climbs bool) {
	if predicate == r.id(subPropertyOf) {
		return subPropertyOf, true
	}
	return subClassOf, predicate == r.id(rdfType) || predicate == r.id(subClassOf)
}

// appendEntailedBySchema appends what a triple entails as the schema premise of a pattern.
func (r *reader) appendEntailedBySchema(entailed []graph.Quad, t graph.Quad) []graph.Quad {
	defer r.release(r.mark())
	lift := func(predicate constant) {
		for _, below := range r.neighbours(t.S, predicate, backward) {
			entailed = appendTriple(entailed, below, r.id(predicate), t.O)
		}
	}
	classify := func(direction move) {
		for _, node := range slices.Compact(r.values(t.S, 0, direction, graph.None)) {
			entailed = appendTriple(entailed, node, r.id(rdfType), t.O)
		}
	}
	switch t.P {
	case r.id(subClassOf):
		lift(rdfType)
		lift(subClassOf)
	case r.id(subPropertyOf):
		lift(subPropertyOf)
		for use := range r.matching(graph.None, t.S, graph.None) {
			entailed = appendTriple(entailed, use.S, t.O, use.O)
		}
	case r.id(rdfsDomain):
		classify(forward)
	case r.id(rdfsRange):
		classify(backward)
	}
	return entailed
}

// entails reports whether a triple follows in one step.
func (r *reader) entails(t graph.Quad) bool {
	defer r.release(r.mark())
	some := func(from graph.ID, predicate constant, direction move, holds func(graph.ID) bool) bool {
		return slices.ContainsFunc(r.neighbours(from, predicate, direction), holds)
	}
	if some(t.P, subPropertyOf, backward, func(p graph.ID) bool { return r.has(t.S, p, t.O) }) {
		return true
	}
	hierarchy, climbs := r.climbs(t.P)
	if climbs && slices.ContainsFunc(r.values(t.P, 0, forward, t.S), func(below graph.ID) bool { return r.has(below, r.id(hierarchy), t.O) }) {
		return true
	}
	return t.P == r.id(rdfType) &&
		(some(t.O, rdfsDomain, backward, func(p graph.ID) bool { return r.has(t.S, p, graph.None) }) ||
			some(t.O, rdfsRange, backward, func(p graph.ID) bool { return r.has(graph.None, p, t.S) }))
}
