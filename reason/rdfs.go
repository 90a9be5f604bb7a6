package reason

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/nfa"
	"github.com/onticdb/ontic/internal/shacl"
)

// rdfs applies the entailment patterns rdfs2, 3, 5, 7, 9 and 11 of RDF 1.1 Semantics, one step
// at a time. The others only say of everything that it is a resource, a property, or its own
// subclass.
type rdfs struct{ *shacl.Checker }

// appendAllEntailed appends everything that follows in one step. Each pattern has a premise that
// is a schema triple, so those are enough to start from.
func (r rdfs) appendAllEntailed(entailed []graph.Quad) []graph.Quad {
	for _, predicate := range []shacl.Constant{shacl.SubClassOf, shacl.SubPropertyOf, shacl.RDFSDomain, shacl.RDFSRange} {
		for t := range r.Matching(graph.None, r.ID(predicate), graph.None) {
			if r.Alive() {
				entailed = r.appendEntailedBySchema(entailed, t)
			}
		}
	}
	return entailed
}

// appendEntailed appends what follows in one step from a triple together with another.
func (r rdfs) appendEntailed(entailed []graph.Quad, t graph.Quad) []graph.Quad {
	defer r.Release(r.Mark())
	for _, class := range r.Neighbours(t.P, shacl.RDFSDomain, nfa.Forward) {
		entailed = appendTriple(entailed, t.S, r.ID(shacl.RDFType), class)
	}
	for _, class := range r.Neighbours(t.P, shacl.RDFSRange, nfa.Forward) {
		entailed = appendTriple(entailed, t.O, r.ID(shacl.RDFType), class)
	}
	for _, property := range r.Neighbours(t.P, shacl.SubPropertyOf, nfa.Forward) {
		entailed = appendTriple(entailed, t.S, property, t.O)
	}
	if hierarchy, climbs := r.objectHierarchy(t.P); climbs {
		for _, above := range r.Neighbours(t.O, hierarchy, nfa.Forward) {
			entailed = appendTriple(entailed, t.S, t.P, above)
		}
	}
	return r.appendEntailedBySchema(entailed, t)
}

// objectHierarchy returns the hierarchy up which the object of a predicate may be moved.
func (r rdfs) objectHierarchy(predicate graph.ID) (hierarchy shacl.Constant, objectHierarchy bool) {
	if predicate == r.ID(shacl.SubPropertyOf) {
		return shacl.SubPropertyOf, true
	}
	return shacl.SubClassOf, predicate == r.ID(shacl.RDFType) || predicate == r.ID(shacl.SubClassOf)
}

// appendEntailedBySchema appends what a triple entails as the schema premise of a pattern.
func (r rdfs) appendEntailedBySchema(entailed []graph.Quad, t graph.Quad) []graph.Quad {
	defer r.Release(r.Mark())
	lift := func(predicate shacl.Constant) {
		for _, below := range r.Neighbours(t.S, predicate, nfa.Backward) {
			entailed = appendTriple(entailed, below, r.ID(predicate), t.O)
		}
	}
	classify := func(direction nfa.Move) {
		for _, node := range slices.Compact(r.Values(t.S, 0, direction, graph.None)) {
			entailed = appendTriple(entailed, node, r.ID(shacl.RDFType), t.O)
		}
	}
	switch t.P {
	case r.ID(shacl.SubClassOf):
		lift(shacl.RDFType)
		lift(shacl.SubClassOf)
	case r.ID(shacl.SubPropertyOf):
		lift(shacl.SubPropertyOf)
		for use := range r.Matching(graph.None, t.S, graph.None) {
			entailed = appendTriple(entailed, use.S, t.O, use.O)
		}
	case r.ID(shacl.RDFSDomain):
		classify(nfa.Forward)
	case r.ID(shacl.RDFSRange):
		classify(nfa.Backward)
	}
	return entailed
}

// entails reports whether a triple follows in one step.
func (r rdfs) entails(t graph.Quad) bool {
	defer r.Release(r.Mark())
	some := func(from graph.ID, predicate shacl.Constant, direction nfa.Move, holds func(graph.ID) bool) bool {
		return slices.ContainsFunc(r.Neighbours(from, predicate, direction), holds)
	}
	if some(t.P, shacl.SubPropertyOf, nfa.Backward, func(p graph.ID) bool { return r.Has(t.S, p, t.O) }) {
		return true
	}
	hierarchy, climbs := r.objectHierarchy(t.P)
	if climbs && slices.ContainsFunc(r.Values(t.P, 0, nfa.Forward, t.S), func(below graph.ID) bool { return r.Has(below, r.ID(hierarchy), t.O) }) {
		return true
	}
	return t.P == r.ID(shacl.RDFType) &&
		(some(t.O, shacl.RDFSDomain, nfa.Backward, func(p graph.ID) bool { return r.Has(t.S, p, graph.None) }) ||
			some(t.O, shacl.RDFSRange, nfa.Backward, func(p graph.ID) bool { return r.Has(graph.None, p, t.S) }))
}
