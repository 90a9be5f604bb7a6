package policy

import (
	"iter"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// evaluateBlank works out the visibility of a blank node, and of the undecided blank nodes that lead
// to it. A blank node is shown if its types, where it has any, admit it, and it is anchored: a chain
// of shown quads leads to it from an IRI, or from a blank node that is a shown root.
//
// Lists can be long and blank nodes can form cycles, so it does not recurse. It first walks up to the
// anchors, and then marks what they reach on the way down.
func (f *quadFilter) evaluateBlank(start graph.ID) {
	visited, anchored := []graph.ID{start}, []graph.ID(nil)
	children := map[graph.ID][]graph.ID{}
	f.classifyBlank(start)
	for i := 0; i < len(visited); i++ {
		id, self := visited[i], f.visibilities[visited[i]]
		if !self.asValue {
			continue
		}
		isAnchored, parents := f.parentsOf(id, self.profile)
		if isAnchored {
			anchored = append(anchored, id)
			continue
		}
		for _, q := range parents {
			if _, known := f.visibilities[q.S]; !known {
				f.classifyBlank(q.S)
				visited = append(visited, q.S)
			}
			if f.showsLink(q, f.visibilities[q.S].profile, self.profile) {
				children[q.S] = append(children[q.S], id)
			}
		}
	}
	for ; len(anchored) > 0; anchored = anchored[1:] {
		if v := f.visibilities[anchored[0]]; v.asValue && !v.asSubject {
			v.asSubject = true
			f.visibilities[anchored[0]] = v
			anchored = append(anchored, children[anchored[0]]...)
		}
	}
	f.derived = append(f.derived, visited...)
	for _, id := range visited {
		v := f.visibilities[id]
		v.asValue = v.asSubject
		f.visibilities[id] = v
	}
}

// classifyBlank records what a blank node's types say. Until evaluateBlank ends, asValue means only
// that they do not hide it.
func (f *quadFilter) classifyBlank(id graph.ID) {
	profile, admitted := f.classify(id)
	f.visibilities[id] = visibility{profile: profile, asValue: admitted || profile == f.untyped}
}

// parentsOf reports whether a blank node is already known to be anchored. If not, it returns the quads
// that lead to it from other blank nodes.
func (f *quadFilter) parentsOf(id graph.ID, profile *classProfile) (anchored bool, fromBlanks []graph.Quad) {
	isRoot := true
	for q := range inAnyGraph(f.data, graph.Quad{O: id}) {
		isRoot = false
		if q.S.Kind() == rdf.KindBlank && !f.visibilities[q.S].asSubject {
			fromBlanks = append(fromBlanks, q)
		} else if parent := f.visibilityOf(q.S); parent.asSubject && f.showsLink(q, parent.profile, profile) {
			return true, nil
		}
	}
	return isRoot && f.showsRoot(id, profile), fromBlanks
}

// showsLink reports whether a quad is shown, given that its subject and object are.
func (f *quadFilter) showsLink(q graph.Quad, subject, object *classProfile) bool {
	return (q.G == f.inferredGraph || f.showsGraph(q.G)) && f.showsProperty(q, subject, object)
}

// showsRoot reports whether a blank node that no quad leads to is shown. A reifier is shown only if
// the triples that it reifies are.
func (f *quadFilter) showsRoot(id graph.ID, profile *classProfile) bool {
	if profile == f.untyped && !f.rules.showsUntyped() {
		return !f.data.Has(graph.Quad{S: id, G: graph.UnionGraph}) // then only triple terms mention it
	}
	for reified := range neighbours(f.data, id, f.id(vocab.RDFReifies), false, graph.UnionGraph) {
		// Evaluating a blank node from here could lead back to this one.
		if reified.Kind() == rdf.KindTriple && (mentionsBlank(f.data.Term(reified)) || !f.visibilityOf(reified).asValue) {
			return false
		}
	}
	return true
}

func mentionsBlank(term rdf.Term) bool {
	for term.IsTriple() {
		subject, _, object := term.Triple()
		if subject.IsBlank() {
			return true
		}
		term = object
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
