package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// showsInferred judges a quad of the inferred graph. A rule can copy a hidden value anywhere, so a
// conclusion is shown only if a grant names it, or if the actor could draw it from what is shown.
func (s *sight) showsInferred(q graph.Quad) bool {
	return s.showsAbout(q) || s.isGrantedClass(q) || s.view.types.rdfs && s.followsFromShown(q)
}

// isGrantedClass reports whether a quad gives a shown object a class that a grant names.
func (s *sight) isGrantedClass(q graph.Quad) bool {
	if q.P != s.rdfType || q.O.Kind() != rdf.KindIRI {
		return false
	}
	rule := s.view.rules[s.data.Term(q.O)]
	return rule != nil && rule.granted && s.node(q.S).described
}

// An entailment remembers what the ontology graph says about the terms of inferred quads. Hierarchies
// in other graphs are left out, since they may be hidden themselves.
type entailment struct {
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
func (s *sight) followsFromShown(q graph.Quad) bool {
	if s.ontologyGraph == absent || !s.view.grantsAnything() {
		return false
	}
	if q.P == s.rdfType && s.hasShownType(q.S, q.O) {
		return true
	}
	for _, sub := range s.inOntology(q.P, vocab.RDFSSubPropertyOf, true)[1:] {
		if s.showsAsserted(graph.Quad{S: q.S, P: sub, O: q.O}, nil) {
			return true
		}
	}
	predicate := s.data.Term(q.P)
	return (predicate == vocab.RDFSSubClassOf || predicate == vocab.RDFSSubPropertyOf) && slices.Contains(s.inOntology(q.S, predicate, false), q.O)
}

func (s *sight) hasShownType(id, class graph.ID) bool {
	isSubclass := func(premise graph.Quad) bool {
		return slices.Contains(s.inOntology(premise.O, vocab.RDFSSubClassOf, false), class)
	}
	return s.showsAsserted(graph.Quad{S: id, P: s.rdfType}, isSubclass) ||
		slices.ContainsFunc(s.premisesOf(class, vocab.RDFSDomain), func(p graph.ID) bool { return s.showsAsserted(graph.Quad{S: id, P: p}, nil) }) ||
		slices.ContainsFunc(s.premisesOf(class, vocab.RDFSRange), func(p graph.ID) bool { return s.showsAsserted(graph.Quad{P: p, O: id}, nil) })
}

// showsAsserted reports whether an asserted quad is shown that matches a pattern, and a test unless
// that is nil.
func (s *sight) showsAsserted(pattern graph.Quad, test func(graph.Quad) bool) bool {
	for q := range inAnyGraph(s.data, pattern) {
		if q.G != s.inferredGraph && (test == nil || test(q)) && s.showsLocked(q) {
			return true
		}
	}
	return false
}

// inOntology is closure in the ontology graph.
func (s *sight) inOntology(start graph.ID, hierarchy rdf.Term, downward bool) []graph.ID {
	e, key := &s.entailment, closureKey{start, hierarchy, downward}
	if e.closures == nil {
		e.closures, e.premises = map[closureKey][]graph.ID{}, map[premiseKey][]graph.ID{}
	}
	if e.closures[key] == nil {
		e.closures[key] = s.closure(start, hierarchy, downward, s.ontologyGraph)
	}
	return e.closures[key]
}

// premisesOf returns the predicates whose domain, or range, gives a node a class.
func (s *sight) premisesOf(class graph.ID, axiom rdf.Term) []graph.ID {
	key := premiseKey{class, axiom}
	predicates, known := s.entailment.premises[key]
	if known {
		return predicates
	}
	for _, subclass := range s.inOntology(class, vocab.RDFSSubClassOf, true) {
		for predicate := range neighbours(s.data, subclass, s.id(axiom), true, s.ontologyGraph) {
			predicates = union(predicates, s.inOntology(predicate, vocab.RDFSSubPropertyOf, true))
		}
	}
	s.entailment.premises[key] = predicates
	return predicates
}
