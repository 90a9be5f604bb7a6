package policy

import (
	"slices"
	"sync"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation"
)

// absent stands for a term that the snapshot lacks. Unlike graph.None it matches nothing.
var absent = graph.LocalID(rdf.KindIRI, 0)

// A sight is a view applied to one snapshot, with what it has worked out so far. Its decisions read
// all of the data, hidden or not.
type sight struct {
	view *View
	data *graph.Snapshot

	rdfType, ontologyGraph, inferredGraph graph.ID
	graphs                                []graph.ID
	untyped                               *kind

	mu       sync.Mutex
	nodes    map[graph.ID]node  // those judged alone
	kinds    map[graph.ID]*kind // by class
	matchers map[*objects.Filter]*objects.Matcher
	survey   survey
}

// A node is the verdict on an IRI, a blank node or a triple term.
type node struct {
	kind *kind
	// described says that quads about it are shown, and named that quads which mention it are.
	described, named bool
}

// A kind is what follows from a node's classes.
type kind struct {
	rules  []*classRule
	hidden []edge
	with   map[*kind]*kind // the kinds of nodes that are of this one and another
}

// An edge is a hidden predicate.
type edge struct {
	predicate    graph.ID
	inverse      bool
	onlyInferred bool
}

func newSight(v *View, data *graph.Snapshot) *sight {
	s := &sight{
		view: v, data: data,
		nodes: map[graph.ID]node{}, kinds: map[graph.ID]*kind{}, matchers: map[*objects.Filter]*objects.Matcher{},
	}
	s.rdfType, s.ontologyGraph, s.inferredGraph = s.id(vocab.RDFType), s.id(ontologyGraph), s.id(inferredGraph)
	for _, name := range v.graphs {
		s.graphs = append(s.graphs, s.id(name))
	}
	s.untyped = &kind{hidden: s.appendEdges(nil, v.hidden)}
	return s
}

var (
	ontologyGraph = rdf.IRI(ontology.GraphIRI)
	inferredGraph = rdf.IRI(validation.InferredGraph)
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
	if q.G == s.ontologyGraph {
		return s.view.grantsAnything()
	}
	if !s.showsGraph(q.G) {
		return false
	}
	subject := s.node(q.S)
	return subject.described && s.showsStatement(subject, q.P, q.O, q.G)
}

func (s *sight) showsGraph(name graph.ID) bool {
	if slices.Contains(s.graphs, name) {
		return true
	}
	// A rule can copy a hidden value anywhere, so its conclusions must be granted by name.
	return s.view.everyGraph && (name == graph.DefaultGraph || name != s.inferredGraph && name.Kind() == rdf.KindIRI && s.node(name).named)
}

// showsStatement judges all of a quad but its graph and its subject's own visibility.
func (s *sight) showsStatement(subject node, predicate, object, name graph.ID) bool {
	inferred := name == s.inferredGraph
	if subject.kind.hides(predicate, false, inferred) {
		return false
	}
	if k := object.Kind(); k.IsLiteral() || k == rdf.KindIRI && predicate == s.rdfType {
		return true
	}
	target := s.node(object)
	return target.named && !target.kind.hides(predicate, true, inferred)
}

func (k *kind) hides(predicate graph.ID, inverse, inferred bool) bool {
	for _, e := range k.hidden {
		if e.predicate == predicate && e.inverse == inverse && (inferred || !e.onlyInferred) {
			return true
		}
	}
	return false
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
	return node{kind: s.untyped, described: s.view.others, named: true}
}

// showsTriple judges a triple term as the statement that it quotes.
func (s *sight) showsTriple(triple rdf.Term) bool {
	subjectTerm, predicateTerm, objectTerm := triple.Triple()
	subject, predicate := s.node(s.id(subjectTerm)), s.id(predicateTerm)
	// A hidden predicate that only triple terms use has no ID of its own.
	if !subject.named || s.hidesTerm(subject.kind, property{predicate: predicateTerm}) {
		return false
	}
	if objectTerm.IsTriple() {
		return !subject.kind.hides(predicate, false, false) && s.showsTriple(objectTerm)
	}
	object := s.id(objectTerm)
	return s.showsStatement(subject, predicate, object, graph.DefaultGraph) &&
		(objectTerm.IsLiteral() || !s.hidesTerm(s.node(object).kind, property{predicateTerm, true}))
}

func (s *sight) hidesTerm(k *kind, p property) bool {
	return slices.Contains(s.view.hidden, p) || slices.ContainsFunc(k.rules, func(r *classRule) bool { return slices.Contains(r.hidden, p) })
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

func (s *sight) kindOfAll(classes []graph.ID) *kind {
	k := s.untyped
	for _, class := range classes {
		k = k.and(s.kindOf(class))
	}
	return k
}

// and returns the kind of a node that also has a class of another kind.
func (k *kind) and(other *kind) *kind {
	switch {
	case len(k.rules) == 0:
		return other
	case len(other.rules) == 0:
		return k
	case k.with == nil:
		k.with = map[*kind]*kind{}
	}
	if k.with[other] == nil {
		k.with[other] = &kind{rules: slices.Concat(k.rules, other.rules), hidden: slices.Concat(k.hidden, other.hidden)}
	}
	return k.with[other]
}

// isGranted reports whether a node of the kind is admitted if it meets the filters of its rules.
func (k *kind) isGranted(v *View) bool {
	granted := v.others
	for _, rule := range k.rules {
		if rule.concealed {
			return false
		}
		granted = granted || rule.granted
	}
	return granted
}

func (s *sight) matcher(filter *objects.Filter) *objects.Matcher {
	if s.matchers[filter] == nil {
		s.matchers[filter] = filter.Matcher(s.data)
	}
	return s.matchers[filter]
}

// kindOf follows the hierarchy in the data, as a shape's target does.
func (s *sight) kindOf(class graph.ID) *kind {
	k := s.kinds[class]
	if k != nil {
		return k
	}
	k = &kind{hidden: slices.Clip(s.untyped.hidden)}
	for _, superclass := range s.closure(class, vocab.RDFSSubClassOf, false) {
		for _, rule := range s.view.inherited[s.data.Term(superclass)] {
			if !slices.Contains(k.rules, rule) {
				k.rules, k.hidden = append(k.rules, rule), s.appendEdges(k.hidden, rule.hidden)
			}
		}
	}
	s.kinds[class] = k
	return k
}

// appendEdges also hides the subproperties, which entail a property, and the inferred statements
// with its superproperties, which repeat its values.
func (s *sight) appendEdges(edges []edge, properties []property) []edge {
	for _, p := range properties {
		predicate := s.id(p.predicate)
		if predicate == absent {
			continue
		}
		for _, sub := range s.closure(predicate, vocab.RDFSSubPropertyOf, true) {
			edges = append(edges, edge{sub, p.inverse, false})
			for _, super := range s.closure(sub, vocab.RDFSSubPropertyOf, false)[1:] {
				edges = append(edges, edge{super, p.inverse, true})
			}
		}
	}
	return edges
}

// closure returns a node, and then all that a predicate leads to from it.
func (s *sight) closure(start graph.ID, predicate rdf.Term, backward bool) []graph.ID {
	found, step := []graph.ID{start}, s.id(predicate)
	seen := map[graph.ID]bool{start: true}
	for i := 0; i < len(found) && step != absent; i++ {
		for next := range neighbours(s.data, found[i], step, backward) {
			if !seen[next] {
				found, seen[next] = append(found, next), true
			}
		}
	}
	return found
}
