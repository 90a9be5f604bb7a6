package policy

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
)

// absent stands for a term that the snapshot lacks. Unlike graph.None it matches nothing.
var absent = graph.LocalID(rdf.KindIRI, 0)

// A sight is a rule set applied to one snapshot, with what it has worked out so far. Its decisions read
// all of the data, hidden or not.
type sight struct {
	view *ruleSet
	data *graph.Snapshot

	rdfType, ontologyGraph, inferredGraph graph.ID
	graphs                                []graph.ID
	untyped                               *kind

	mu       sync.Mutex
	nodes    map[graph.ID]node  // those judged alone
	kinds    map[graph.ID]*kind // by class
	matchers map[*objects.Filter]*objects.Matcher
	survey   survey
	// marked says of IRIs without a type whether they have a predicate that marks a hidden object.
	marked     map[graph.ID]bool
	entailment entailment
}

// A node is the verdict on an IRI, a blank node or a triple term.
type node struct {
	kind *kind
	// described says that quads about it are shown, and named that quads which mention it are.
	described, named bool
}

func newSight(v *ruleSet, data *graph.Snapshot) *sight {
	s := &sight{
		view: v, data: data,
		nodes: map[graph.ID]node{}, kinds: map[graph.ID]*kind{}, matchers: map[*objects.Filter]*objects.Matcher{},
	}
	s.rdfType, s.ontologyGraph, s.inferredGraph = s.id(vocab.RDFType), s.id(ontologyGraph), s.id(inferredGraph)
	for _, name := range v.graphs {
		s.graphs = append(s.graphs, s.id(name))
	}
	s.untyped = &kind{hidden: s.appendEdges(nil, v.everyType.hidden)}
	return s
}

var (
	ontologyGraph = rdf.IRI(ontology.GraphIRI)
	inferredGraph = rdf.IRI(reason.Graph)
)

func (s *sight) id(term rdf.Term) graph.ID {
	if term.IsZero() {
		return graph.DefaultGraph
	}
	if id, known := s.data.Lookup(term); known {
		return id
	}
	return absent
}

// Shows implements graph.Filter.
func (s *sight) Shows(q graph.Quad) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.showsLocked(q)
}

// Sift implements graph.Filter.
func (s *sight) Sift(shown []int32, rows graph.Columns) []int32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, subject := range rows.S {
		if s.showsLocked(graph.Quad{S: subject, P: rows.P[i], O: rows.O[i], G: rows.G[i]}) {
			shown = append(shown, int32(i))
		}
	}
	return shown
}

func (s *sight) showsLocked(q graph.Quad) bool {
	switch {
	case q.G == s.ontologyGraph:
		return s.view.grantsAnything()
	case q.G == s.inferredGraph:
		return s.showsInferred(q)
	default:
		return s.showsGraph(q.G) && s.showsAbout(q)
	}
}

func (s *sight) showsGraph(name graph.ID) bool {
	if slices.Contains(s.graphs, name) {
		return true
	}
	// A rule can copy a hidden value anywhere, so its conclusions must be granted by name.
	return s.view.everyGraph && (name == graph.DefaultGraph || name != s.inferredGraph && name.Kind() == rdf.KindIRI && s.mentioned(name).named)
}

// showsAbout judges all of a quad but its graph.
func (s *sight) showsAbout(q graph.Quad) bool {
	subject := s.node(q.S)
	if !subject.described {
		return false
	}
	if k := q.O.Kind(); k.IsLiteral() || k == rdf.KindIRI && q.P == s.rdfType {
		return s.showsProperty(q, subject.kind, nil)
	}
	object := s.mentioned(q.O)
	return object.named && s.showsProperty(q, subject.kind, object.kind)
}

// showsProperty reports whether a quad's predicate is granted, and not hidden, between nodes of two
// kinds. The object's kind is nil if it is a plain value.
func (s *sight) showsProperty(q graph.Quad, subject, object *kind) bool {
	inferred, needed := q.G == s.inferredGraph, grantedWithType
	if inferred && !slices.Contains(s.graphs, q.G) {
		needed = grantedByName
	}
	if subject.hides(q.P, false, inferred) || object != nil && object.hides(q.P, true, inferred) {
		return false
	}
	return s.grantOn(subject, q.P).forward >= needed || object != nil && s.grantOn(object, q.P).inverse >= needed
}

// mentioned is node for an object or a graph's name. An IRI without a type is a plain value, unless
// it seems to be a hidden object that has lost its type.
func (s *sight) mentioned(id graph.ID) node {
	n := s.node(id)
	if n.kind != s.untyped || n.described || id.Kind() != rdf.KindIRI || id == absent {
		return n
	}
	marked, known := s.marked[id]
	if !known {
		for q := range s.data.Match(graph.Quad{S: id, G: graph.UnionGraph}) {
			if marked = s.grantOn(s.untyped, q.P).marksHidden; marked {
				break
			}
		}
		marked = marked && !s.data.Has(graph.Quad{S: id, G: s.ontologyGraph})
		if s.marked == nil {
			s.marked = map[graph.ID]bool{}
		}
		s.marked[id] = marked
	}
	n.named = !marked
	return n
}

func (s *sight) node(id graph.ID) node {
	if n := s.survey.verdict(id); n.kind != nil {
		return n
	}
	return s.judgeAlone(id)
}

func (s *sight) judgeAlone(id graph.ID) node {
	if n, known := s.nodes[id]; known {
		return n
	}
	switch id.Kind() {
	case rdf.KindBlank:
		s.judgeBlank(id)
	case rdf.KindTriple:
		s.nodes[id] = node{kind: s.untyped, named: s.showsTriple(s.data.Term(id))}
	default:
		s.nodes[id] = s.judgeIRI(id)
		s.considerSurvey(id)
	}
	return s.nodes[id]
}

// judgeIRI lets an IRI be named, as any other value, unless it is an object of the data that is hidden.
func (s *sight) judgeIRI(id graph.ID) node {
	k, admitted := s.classify(id)
	if k == s.untyped {
		return s.untypedIRI()
	}
	return node{kind: k, described: admitted, named: admitted || s.data.Has(graph.Quad{S: id, P: s.rdfType, G: s.ontologyGraph})}
}

func (s *sight) untypedIRI() node {
	return node{kind: s.untyped, described: s.view.showsUntyped(), named: true}
}

// showsTriple judges a triple term as the statement that it quotes. It goes by the predicate's term,
// since one that only triple terms use has no ID.
func (s *sight) showsTriple(triple rdf.Term) bool {
	subjectTerm, predicate, objectTerm := triple.Triple()
	subject, id := s.mentioned(s.id(subjectTerm)), s.id(predicate)
	hides := func(k *kind, inverse bool) bool {
		return k.hides(id, inverse, false) || k.hidesTerm(s.view, property{predicate, inverse})
	}
	if !subject.named || hides(subject.kind, false) {
		return false
	}
	granted := s.grantOfTerm(subject.kind, predicate).forward >= grantedWithType
	switch {
	case objectTerm.IsTriple():
		return granted && s.showsTriple(objectTerm)
	case objectTerm.IsLiteral() || objectTerm.IsIRI() && predicate == vocab.RDFType:
		return granted
	}
	object := s.mentioned(s.id(objectTerm))
	return object.named && !hides(object.kind, true) && (granted || s.grantOfTerm(object.kind, predicate).inverse >= grantedWithType)
}

// classify returns a node's kind, and whether the rules for its classes admit it.
func (s *sight) classify(id graph.ID) (k *kind, admitted bool) {
	classes := make([]graph.ID, 0, 8)
	for q := range s.data.Match(graph.Quad{S: id, P: s.rdfType, G: graph.UnionGraph}) {
		classes = append(classes, q.O)
	}
	if k = s.kindOfAll(classes); !k.isGranted(s.view) {
		return k, false
	}
	for _, rule := range k.rules {
		if rule.filter != nil && !s.matcher(rule.filter).Matches(id) {
			return k, false
		}
	}
	return k, true
}

func (s *sight) matcher(filter *objects.Filter) *objects.Matcher {
	if s.matchers[filter] == nil {
		s.matchers[filter] = filter.Matcher(s.data)
	}
	return s.matchers[filter]
}

// closure returns a node, and then all that a predicate leads to from it in a graph.
func (s *sight) closure(start graph.ID, predicate rdf.Term, backward bool, in graph.ID) []graph.ID {
	found, step := []graph.ID{start}, s.id(predicate)
	seen := map[graph.ID]bool{start: true}
	for i := 0; i < len(found) && step != absent; i++ {
		for next := range neighbours(s.data, found[i], step, backward, in) {
			if !seen[next] {
				found, seen[next] = append(found, next), true
			}
		}
	}
	return found
}
