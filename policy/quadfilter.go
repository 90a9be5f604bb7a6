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

// absentID stands for a term that the snapshot lacks. Unlike graph.None it matches nothing.
var absentID = graph.LocalID(rdf.KindIRI, 0)

// A quadFilter applies a rule set to one snapshot. It implements graph.Filter, and caches what it has
// worked out. Its decisions read hidden data too.
type quadFilter struct {
	rules *ruleSet
	// whole is the snapshot, and data the part of it that decisions read.
	whole, data *graph.Snapshot
	proofs      proofs

	rdfType, ontologyGraph, inferredGraph graph.ID
	graphs                                []graph.ID
	// untyped is the profile of the nodes that have no rdf:type.
	untyped *classProfile

	// mu guards the caches below, and those inside the profiles. Shows and Sift take it, and the
	// methods that they call rely on that.
	mu           sync.Mutex
	visibilities map[graph.ID]visibility    // of the nodes that were evaluated singly
	profiles     map[graph.ID]*classProfile // by class
	matchers     map[*objects.Filter]*objects.Matcher
	blocks       blockCache
	// looksHidden records, for IRIs without a type, whether they have a predicate that marks a hidden
	// object.
	looksHidden map[graph.ID]bool
	entailments entailmentCache

	// earlier, unless nil, is the filter of the state before, which decides on the IRIs that are not stale.
	earlier *quadFilter
	stale   map[graph.ID]bool
	// derived lists the blank nodes and triple terms in visibilities, which depend on other nodes.
	derived []graph.ID
}

// A visibility says where an IRI, a blank node or a triple term may appear in the view.
type visibility struct {
	profile *classProfile
	// asSubject allows quads about the node. asValue allows quads that have it as their object or
	// graph.
	asSubject, asValue bool
}

func newQuadFilter(rules *ruleSet, data *graph.Snapshot) *quadFilter {
	return newMergingFilter(rules, data, rules.reasoner.Merges(data))
}

// newMergingFilter is told whether owl:sameAs may have merged anything.
func newMergingFilter(rules *ruleSet, data *graph.Snapshot, merges bool) *quadFilter {
	f := &quadFilter{
		rules: rules, whole: data, data: data,
		visibilities: map[graph.ID]visibility{}, profiles: map[graph.ID]*classProfile{}, matchers: map[*objects.Filter]*objects.Matcher{},
	}
	f.rdfType, f.ontologyGraph, f.inferredGraph = f.id(vocab.RDFType), f.id(ontologyGraph), f.id(inferredGraph)
	for _, name := range rules.graphs {
		f.graphs = append(f.graphs, f.id(name))
	}
	f.openProofs(merges)
	f.untyped = &classProfile{hidden: f.appendHidden(nil, rules.everyType.hidden)}
	return f
}

var (
	ontologyGraph = rdf.IRI(ontology.GraphIRI)
	inferredGraph = rdf.IRI(reason.Graph)
)

func (f *quadFilter) id(term rdf.Term) graph.ID { return idIn(f.data, term) }

// idIn returns a term's ID, or absentID. The zero Term stands for the default graph.
func idIn(data *graph.Snapshot, term rdf.Term) graph.ID {
	if term.IsZero() {
		return graph.DefaultGraph
	}
	if id, known := data.Lookup(term); known {
		return id
	}
	return absentID
}

// Shows implements graph.Filter.
func (f *quadFilter) Shows(q graph.Quad) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.showsLocked(q)
}

func (f *quadFilter) showsLocked(q graph.Quad) bool {
	switch q.G {
	case f.ontologyGraph:
		return f.rules.grantsAnything()
	case f.inferredGraph:
		return f.showsInferred(q)
	default:
		return f.showsGraph(q.G) && f.showsStatement(q)
	}
}

func (f *quadFilter) showsGraph(name graph.ID) bool {
	if slices.Contains(f.graphs, name) {
		return true
	}
	// A rule can copy a hidden value anywhere, so its conclusions must be granted by name.
	return f.rules.everyGraph && (name == graph.DefaultGraph || name != f.inferredGraph && name.Kind() == rdf.KindIRI && f.valueVisibility(name).asValue)
}

// showsStatement checks a quad's subject, predicate and object, but not its graph.
func (f *quadFilter) showsStatement(q graph.Quad) bool {
	subject := f.visibilityOf(q.S)
	if !subject.asSubject {
		return false
	}
	if f.isPlain(q.P, q.O) {
		return f.showsProperty(q, subject.profile, nil)
	}
	object := f.valueVisibility(q.O)
	return object.asValue && f.showsProperty(q, subject.profile, object.profile)
}

// showsProperty reports whether a quad's predicate is granted, and not hidden, given the profiles of
// its subject and object. The object's profile is nil if it is a literal or a class.
func (f *quadFilter) showsProperty(q graph.Quad, subject, object *classProfile) bool {
	inferred, needed := q.G == f.inferredGraph, grantedWithType
	if inferred && !slices.Contains(f.graphs, q.G) {
		needed = grantedByName
	}
	if subject.hides(q.P, false, inferred) || object != nil && object.hides(q.P, true, inferred) {
		return false
	}
	return f.grantOn(subject, q.P).forward >= needed || object != nil && f.grantOn(object, q.P).inverse >= needed
}

// valueVisibility is visibilityOf for a node that is a quad's object or graph. An IRI without a type
// is a plain value and may be shown, unless it seems to be a hidden object that has lost its type.
func (f *quadFilter) valueVisibility(id graph.ID) visibility {
	v := f.visibilityOf(id)
	if v.profile != f.untyped || v.asSubject || id.Kind() != rdf.KindIRI || id == absentID {
		return v
	}
	hidden, known := f.looksHidden[id]
	if !known {
		for q := range f.data.Match(graph.Quad{S: id, G: graph.UnionGraph}) {
			if f.grantOn(f.untyped, q.P).marksHidden {
				hidden = !f.data.Has(graph.Quad{S: id, G: f.ontologyGraph})
				break
			}
		}
		if f.looksHidden == nil {
			f.looksHidden = map[graph.ID]bool{}
		}
		f.looksHidden[id] = hidden
	}
	v.asValue = !hidden
	return v
}

// visibilityOf takes a node's visibility from its block, if that has been evaluated.
func (f *quadFilter) visibilityOf(id graph.ID) visibility {
	if v := f.blocks.lookup(id); v.profile != nil {
		return v
	}
	return f.evaluateNode(id)
}

// evaluateNode works out the visibility of a single node, and caches it.
func (f *quadFilter) evaluateNode(id graph.ID) visibility {
	if v, known := f.visibilities[id]; known {
		return v
	}
	switch id.Kind() {
	case rdf.KindBlank:
		f.evaluateBlank(id)
	case rdf.KindTriple:
		f.visibilities[id] = visibility{profile: f.untyped, asValue: f.showsTripleTerm(f.data.Term(id))}
		f.derived = append(f.derived, id)
	default:
		if f.earlier != nil && !f.stale[id] {
			return f.earlier.visibilityOf(id)
		}
		f.visibilities[id] = f.evaluateIRI(id)
		f.countTowardsBlock(id, 1)
	}
	return f.visibilities[id]
}

// evaluateIRI lets an IRI appear as a value unless it is a hidden object. What the ontology itself
// declares, such as a member of an enumeration, is no secret even if its type is hidden.
func (f *quadFilter) evaluateIRI(id graph.ID) visibility {
	profile, admitted := f.classify(id)
	if profile == f.untyped {
		return f.untypedIRI()
	}
	return visibility{profile: profile, asSubject: admitted, asValue: admitted || f.data.Has(graph.Quad{S: id, P: f.rdfType, G: f.ontologyGraph})}
}

func (f *quadFilter) untypedIRI() visibility {
	return visibility{profile: f.untyped, asSubject: f.rules.showsUntyped(), asValue: true}
}

// showsTripleTerm checks a triple term as it would the statement that the term quotes. It goes by the
// predicate's term, since a predicate that only triple terms use has no ID.
func (f *quadFilter) showsTripleTerm(triple rdf.Term) bool {
	subjectTerm, predicate, objectTerm := triple.Triple()
	subject, id := f.valueVisibility(f.id(subjectTerm)), f.id(predicate)
	hides := func(profile *classProfile, inverse bool) bool {
		return profile.hides(id, inverse, false) || profile.hidesTerm(f.rules, property{predicate, inverse})
	}
	if !subject.asValue || hides(subject.profile, false) {
		return false
	}
	granted := f.grantOfTerm(subject.profile, predicate).forward >= grantedWithType
	switch {
	case objectTerm.IsTriple():
		return granted && f.showsTripleTerm(objectTerm)
	case objectTerm.IsLiteral() || objectTerm.IsIRI() && predicate == vocab.RDFType:
		return granted
	}
	object := f.valueVisibility(f.id(objectTerm))
	return object.asValue && !hides(object.profile, true) && (granted || f.grantOfTerm(object.profile, predicate).inverse >= grantedWithType)
}

// classify returns a node's profile, and whether the rules admit the node: one of its classes is
// granted, none is hidden, and it meets all their filters.
func (f *quadFilter) classify(id graph.ID) (profile *classProfile, admitted bool) {
	classes := make([]graph.ID, 0, 8)
	for q := range f.data.Match(graph.Quad{S: id, P: f.rdfType, G: graph.UnionGraph}) {
		classes = append(classes, q.O)
	}
	profile = f.profileOfNode(id, classes)
	if !profile.isGranted(f.rules) {
		return profile, false
	}
	for _, rule := range profile.rules {
		if rule.filter != nil && !f.matcher(rule.filter).Matches(id) {
			return profile, false
		}
	}
	return profile, !f.mayHaveLostType(id, profile, len(classes))
}

// mayHaveLostType reports whether a node, all of whose classes are inferred, has a property of a
// restricted type that it is not known to be of. Inference may then have put a granted class in the
// place of the one that hid it.
func (f *quadFilter) mayHaveLostType(id graph.ID, profile *classProfile, classes int) bool {
	if f.inferredGraph == absentID || f.rules.showsUntyped() || f.data.Count(graph.Quad{S: id, P: f.rdfType, G: f.inferredGraph}) < classes {
		return false
	}
	for q := range f.data.Match(graph.Quad{S: id, G: graph.UnionGraph}) {
		if f.grantOn(profile, q.P).marksOtherType {
			return true
		}
	}
	return false
}

func (f *quadFilter) matcher(filter *objects.Filter) *objects.Matcher {
	if f.matchers[filter] == nil {
		f.matchers[filter] = filter.Matcher(f.data)
	}
	return f.matchers[filter]
}

// closure returns start, followed by every node that a chain of one predicate reaches from it in a
// graph.
func (f *quadFilter) closure(start graph.ID, predicate rdf.Term, backward bool, in graph.ID) []graph.ID {
	found, step := []graph.ID{start}, f.id(predicate)
	seen := map[graph.ID]bool{start: true}
	for i := 0; i < len(found) && step != absentID; i++ {
		for next := range neighbours(f.data, found[i], step, backward, in) {
			if !seen[next] {
				found, seen[next] = append(found, next), true
			}
		}
	}
	return found
}
