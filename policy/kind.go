package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A kind is what follows from a node's classes, in one snapshot.
type kind struct {
	typed  bool // it has a class, if only one that the ontology does not know
	rules  []*classRule
	types  []*objects.Type // those of its types that a grant covers
	hidden []edge
	with   map[*kind]*kind // the kinds of nodes that are of this one and another

	// grants remembers how the predicates met so far are granted. Scans repeat the last one.
	grants        map[graph.ID]propertyGrant
	lastPredicate graph.ID
	lastGrant     propertyGrant
}

// An edge is a hidden predicate.
type edge struct {
	predicate    graph.ID
	inverse      bool
	onlyInferred bool
}

// A grantLevel says how a property is granted. Each level shows all that the lower ones do.
type grantLevel uint8

const (
	notGranted      grantLevel = iota
	grantedWithType            // its asserted values are shown
	grantedByName              // so are the values that rules derive
)

// A propertyGrant is how a predicate is granted from the nodes of a kind, and to them.
type propertyGrant struct {
	forward, inverse grantLevel
	// marksHidden is [ruleSet.marksHiddenObject], for the kind without a class.
	marksHidden bool
}

func (s *sight) grantOn(k *kind, predicate graph.ID) propertyGrant {
	if predicate == k.lastPredicate {
		return k.lastGrant
	}
	grant, known := k.grants[predicate]
	if !known {
		if k.grants == nil {
			k.grants = map[graph.ID]propertyGrant{}
		}
		grant = s.grantOfTerm(k, s.data.Term(predicate))
		k.grants[predicate] = grant
	}
	k.lastPredicate, k.lastGrant = predicate, grant
	return grant
}

func (s *sight) grantOfTerm(k *kind, predicate rdf.Term) propertyGrant {
	grant := propertyGrant{forward: k.level(s.view, property{predicate, false}), inverse: k.level(s.view, property{predicate, true})}
	if !k.typed {
		// A blank node without a type is a structured value, which no type declares. It shows all but
		// what would give away an object that has lost its type.
		grant.marksHidden = s.view.marksHiddenObject(predicate)
		if !grant.marksHidden || s.view.types.nested[predicate] && !s.view.hidesOnSomeType(predicate) {
			grant.forward = max(grant.forward, grantedWithType)
		}
	}
	return grant
}

func (k *kind) level(r *ruleSet, p property) grantLevel {
	switch {
	case k.anyRule(r, func(rule *classRule) bool { return slices.Contains(rule.named, p) }):
		return grantedByName
	case !p.inverse && (p.predicate == vocab.RDFType || k.anyRule(r, func(rule *classRule) bool { return rule.undeclared })),
		slices.ContainsFunc(k.types, func(t *objects.Type) bool { return r.types.declares(t, p) }):
		return grantedWithType
	default:
		return notGranted
	}
}

func (k *kind) anyRule(r *ruleSet, test func(*classRule) bool) bool {
	return test(&r.everyType) || slices.ContainsFunc(k.rules, test)
}

func (k *kind) hides(predicate graph.ID, inverse, inferred bool) bool {
	for _, e := range k.hidden {
		if e.predicate == predicate && e.inverse == inverse && (inferred || !e.onlyInferred) {
			return true
		}
	}
	return false
}

func (k *kind) hidesTerm(r *ruleSet, p property) bool {
	return k.anyRule(r, func(rule *classRule) bool { return slices.Contains(rule.hidden, p) })
}

// isGranted reports whether a node of the kind is admitted if it meets the filters of its rules.
func (k *kind) isGranted(r *ruleSet) bool {
	concealed := slices.ContainsFunc(k.rules, func(rule *classRule) bool { return rule.concealed })
	return !concealed && (len(k.types) > 0 || r.showsUntyped())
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
	if !k.typed || k == other {
		return other
	}
	if k.with == nil {
		k.with = map[*kind]*kind{}
	}
	if k.with[other] == nil {
		k.with[other] = &kind{typed: true, rules: union(k.rules, other.rules), types: union(k.types, other.types), hidden: union(k.hidden, other.hidden)}
	}
	return k.with[other]
}

func union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, member := range b {
		if !slices.Contains(a, member) {
			a = append(a, member)
		}
	}
	return a
}

// kindOf follows the hierarchy in the data, as a shape's target does.
func (s *sight) kindOf(class graph.ID) *kind {
	k := s.kinds[class]
	if k != nil {
		return k
	}
	k = &kind{typed: true, hidden: slices.Clip(s.untyped.hidden)}
	for _, superclass := range s.closure(class, vocab.RDFSSubClassOf, false, graph.UnionGraph) {
		term := s.data.Term(superclass)
		for _, rule := range s.view.inherited[term] {
			if !slices.Contains(k.rules, rule) {
				k.rules, k.hidden = append(k.rules, rule), s.appendEdges(k.hidden, rule.hidden)
			}
		}
		if t := s.view.types.TypeOfClass(term); t != nil && s.view.grantsType(t) {
			k.types = append(k.types, t)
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
		for _, sub := range s.closure(predicate, vocab.RDFSSubPropertyOf, true, graph.UnionGraph) {
			edges = append(edges, edge{sub, p.inverse, false})
			for _, super := range s.closure(sub, vocab.RDFSSubPropertyOf, false, graph.UnionGraph)[1:] {
				edges = append(edges, edge{super, p.inverse, true})
			}
		}
	}
	return edges
}
