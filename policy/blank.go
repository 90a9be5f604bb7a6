package policy

import (
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// judgeBlank decides a blank node, and every undecided one that it hangs off. A blank node is shown
// if its types, where it has any, admit it, and shown quads lead to it from an IRI or from a blank
// node that stands alone. Lists can be long and blank nodes can form cycles, so it does not recurse.
func (s *sight) judgeBlank(start graph.ID) {
	met, anchored := []graph.ID{start}, []graph.ID(nil)
	children := map[graph.ID][]graph.ID{}
	s.meetBlank(start)
	for i := 0; i < len(met); i++ {
		id, self := met[i], s.nodes[met[i]]
		if !self.named {
			continue
		}
		isAnchored, parents := s.parentsOf(id, self.kind)
		if isAnchored {
			anchored = append(anchored, id)
			continue
		}
		for _, q := range parents {
			if _, known := s.nodes[q.S]; !known {
				s.meetBlank(q.S)
				met = append(met, q.S)
			}
			if s.passes(q, s.nodes[q.S].kind, self.kind) {
				children[q.S] = append(children[q.S], id)
			}
		}
	}
	for ; len(anchored) > 0; anchored = anchored[1:] {
		if n := s.nodes[anchored[0]]; n.named && !n.described {
			n.described = true
			s.nodes[anchored[0]] = n
			anchored = append(anchored, children[anchored[0]]...)
		}
	}
	for _, id := range met {
		n := s.nodes[id]
		n.named = n.described
		s.nodes[id] = n
	}
}

// meetBlank records what a blank node's types say. Until judgeBlank ends, named means only that they
// do not hide it.
func (s *sight) meetBlank(id graph.ID) {
	k, admitted := s.classify(id)
	s.nodes[id] = node{kind: k, named: admitted || k == s.untyped}
}

// parentsOf reports whether a blank node is known to be held by something that is shown. If not, it
// returns the quads that lead to it from blank nodes.
func (s *sight) parentsOf(id graph.ID, k *kind) (anchored bool, fromBlanks []graph.Quad) {
	alone := true
	for q := range inAnyGraph(s.data, graph.Quad{O: id}) {
		alone = false
		if q.S.Kind() == rdf.KindBlank && !s.nodes[q.S].described {
			fromBlanks = append(fromBlanks, q)
		} else if parent := s.node(q.S); parent.described && s.passes(q, parent.kind, k) {
			return true, nil
		}
	}
	return alone && s.standsAlone(id, k), fromBlanks
}

// passes reports whether a quad is shown, given that its subject and object are.
func (s *sight) passes(q graph.Quad, subject, object *kind) bool {
	return (q.G == s.inferredGraph || s.showsGraph(q.G)) && s.showsProperty(q, subject, object)
}

// standsAlone judges a blank node that no quad leads to. A reifier hangs off what it reifies.
func (s *sight) standsAlone(id graph.ID, k *kind) bool {
	if k == s.untyped && !s.view.showsUntyped() {
		return !s.data.Has(graph.Quad{S: id, G: graph.UnionGraph}) // then only triple terms mention it
	}
	for reified := range neighbours(s.data, id, s.id(vocab.RDFReifies), false, graph.UnionGraph) {
		// Judging a blank node from here could lead back to this one.
		if reified.Kind() == rdf.KindTriple && (mentionsBlank(s.data.Term(reified)) || !s.node(reified).named) {
			return false
		}
	}
	return true
}

func mentionsBlank(term rdf.Term) bool {
	for term.IsTriple() {
		subject, _, object := term.Triple()
		if term = object; subject.IsBlank() {
			return true
		}
	}
	return term.IsBlank()
}

// inAnyGraph returns the quads that match a triple pattern, each with its graph.
func inAnyGraph(data *graph.Snapshot, pattern graph.Quad) iter.Seq[graph.Quad] {
	return func(yield func(graph.Quad) bool) {
		for _, pattern.G = range [...]graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
			for q := range data.Match(pattern) {
				if !yield(q) {
					return
				}
			}
		}
	}
}

// neighbours returns the nodes that a predicate leads to, or backward from, in a graph.
func neighbours(data *graph.Snapshot, from, predicate graph.ID, backward bool, in graph.ID) iter.Seq[graph.ID] {
	return func(yield func(graph.ID) bool) {
		pattern := graph.Quad{S: from, P: predicate, G: in}
		if backward {
			pattern.S, pattern.O = graph.None, from
		}
		for q := range data.Match(pattern) {
			if backward {
				q.O = q.S
			}
			if !yield(q.O) {
				return
			}
		}
	}
}
