package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/ordered"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// showsInferred checks a quad of the inferred graph. A rule can copy a hidden value anywhere, so a
// conclusion is shown only if a grant names it, or if the actor could draw it from what is shown.
func (f *quadFilter) showsInferred(q graph.Quad) bool {
	return f.isGrantedConclusion(q) || f.rules.types.rdfs && f.followsFromShown(q) || f.followsByOWL(q)
}

// isGrantedClass reports whether a quad gives a shown object a class that a grant names.
func (f *quadFilter) isGrantedClass(q graph.Quad) bool {
	if q.P != f.rdfType || q.O.Kind() != rdf.KindIRI {
		return false
	}
	rule := f.rules.byClass[f.data.Term(q.O)]
	return rule != nil && rule.granted && f.visibilityOf(q.S).asSubject
}

// An entailmentCache remembers what the ontology graph says about the terms of inferred quads.
// Hierarchies in other graphs are left out, since they may be hidden themselves.
type entailmentCache struct {
	closures map[closureKey][]graph.ID
	premises map[premiseKey][]graph.ID
}

type closureKey struct {
	start     graph.ID
	hierarchy rdf.Term
	downward  bool
}

type premiseKey struct {
	class graph.ID
	axiom rdf.Term // rdfs:domain or rdfs:range
}

// followsFromShown reports whether RDFS entails a quad from the ontology and one shown quad.
func (f *quadFilter) followsFromShown(q graph.Quad) bool {
	if f.ontologyGraph == absentID || !f.rules.grantsAnything() {
		return false
	}
	if q.P == f.rdfType && f.hasShownType(q.S, q.O) {
		return true
	}
	for _, sub := range f.ontologyClosure(q.P, vocab.RDFSSubPropertyOf, true)[1:] {
		if f.showsAsserted(graph.Quad{S: q.S, P: sub, O: q.O}, nil) {
			return true
		}
	}
	predicate := f.data.Term(q.P)
	return (predicate == vocab.RDFSSubClassOf || predicate == vocab.RDFSSubPropertyOf) && slices.Contains(f.ontologyClosure(q.S, predicate, false), q.O)
}

// hasShownType reports whether a shown quad entails that a node has a class, through rdfs:subClassOf,
// rdfs:domain or rdfs:range.
func (f *quadFilter) hasShownType(id, class graph.ID) bool {
	isSubclass := func(premise graph.Quad) bool {
		return slices.Contains(f.ontologyClosure(premise.O, vocab.RDFSSubClassOf, false), class)
	}
	return f.showsAsserted(graph.Quad{S: id, P: f.rdfType}, isSubclass) ||
		slices.ContainsFunc(f.premisesOf(class, vocab.RDFSDomain), func(p graph.ID) bool { return f.showsAsserted(graph.Quad{S: id, P: p}, nil) }) ||
		slices.ContainsFunc(f.premisesOf(class, vocab.RDFSRange), func(p graph.ID) bool { return f.showsAsserted(graph.Quad{P: p, O: id}, nil) })
}

// showsAsserted reports whether the view shows an asserted quad that matches a pattern and passes a
// test. The test may be nil.
func (f *quadFilter) showsAsserted(pattern graph.Quad, test func(graph.Quad) bool) bool {
	for q := range inAnyGraph(f.data, pattern) {
		if q.G != f.inferredGraph && (test == nil || test(q)) && f.showsLocked(q) {
			return true
		}
	}
	return false
}

// ontologyClosure is closure within the ontology graph, cached.
func (f *quadFilter) ontologyClosure(start graph.ID, hierarchy rdf.Term, downward bool) []graph.ID {
	e, key := &f.entailments, closureKey{start, hierarchy, downward}
	if e.closures == nil {
		e.closures, e.premises = map[closureKey][]graph.ID{}, map[premiseKey][]graph.ID{}
	}
	if e.closures[key] == nil {
		e.closures[key] = f.closure(start, hierarchy, downward, f.ontologyGraph)
	}
	return e.closures[key]
}

// premisesOf returns the predicates whose domain, or range, gives a node a class.
func (f *quadFilter) premisesOf(class graph.ID, axiom rdf.Term) []graph.ID {
	key := premiseKey{class, axiom}
	predicates, known := f.entailments.premises[key]
	if known {
		return predicates
	}
	for _, subclass := range f.ontologyClosure(class, vocab.RDFSSubClassOf, true) {
		for predicate := range neighbours(f.data, subclass, f.id(axiom), true, f.ontologyGraph) {
			predicates = ordered.Union(predicates, f.ontologyClosure(predicate, vocab.RDFSSubPropertyOf, true))
		}
	}
	f.entailments.premises[key] = predicates
	return predicates
}
