package policy

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/ordered"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A classProfile is what a rule set says about the nodes that have one combination of classes, in one
// snapshot's IDs. All such nodes share it.
type classProfile struct {
	typed  bool // it has a class, if only one that the ontology does not know
	rules  []*classRule
	types  []*objects.Type // those of its types that a grant covers
	hidden []hiddenPredicate
	// named is set for one class if a grant names it. restricting is its profile without the types, once needed.
	named       bool
	restricting *classProfile
	combined    map[*classProfile]*classProfile // caches combine

	// grants remembers how the predicates met so far are granted. Scans repeat the last one.
	grants        map[graph.ID]propertyGrant
	lastPredicate graph.ID
	lastGrant     propertyGrant
}

// A hiddenPredicate withholds the quads with one predicate that lead from a node, or to it if inverse
// is set.
type hiddenPredicate struct {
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

// A propertyGrant says how a predicate is granted on quads from the nodes of a profile (forward), and
// on quads to them (inverse).
type propertyGrant struct {
	forward, inverse grantLevel
	// marksHidden caches [ruleSet.marksHiddenObject]. Only the untyped profile sets it.
	marksHidden bool
	// marksOtherType says that the predicate is one of a restricted type whose rule the profile lacks.
	marksOtherType bool
}

// grantOn is grantOfTerm for a predicate's ID, cached in the profile.
func (f *quadFilter) grantOn(profile *classProfile, predicate graph.ID) propertyGrant {
	if predicate == profile.lastPredicate {
		return profile.lastGrant
	}
	grant, known := profile.grants[predicate]
	if !known {
		if profile.grants == nil {
			profile.grants = map[graph.ID]propertyGrant{}
		}
		grant = f.grantOfTerm(profile, f.data.Term(predicate))
		profile.grants[predicate] = grant
	}
	profile.lastPredicate, profile.lastGrant = predicate, grant
	return grant
}

func (f *quadFilter) grantOfTerm(profile *classProfile, predicate rdf.Term) propertyGrant {
	grant := propertyGrant{forward: profile.level(f.rules, property{predicate, false}), inverse: profile.level(f.rules, property{predicate, true})}
	if !profile.typed {
		// A blank node without a type is a structured value, which no type declares. It shows all but
		// what would give away an object that has lost its type.
		grant.marksHidden = f.rules.marksHiddenObject(predicate)
		if !grant.marksHidden || f.rules.types.nested[predicate] && !f.rules.hidesOnSomeType(predicate) {
			grant.forward = max(grant.forward, grantedWithType)
		}
	} else if f.inferredGraph != absentID {
		grant.marksOtherType = f.rules.marksType(predicate, func(rule *classRule) bool { return !slices.Contains(profile.rules, rule) })
	}
	return grant
}

func (c *classProfile) level(r *ruleSet, p property) grantLevel {
	switch {
	case c.anyRule(r, func(rule *classRule) bool { return slices.Contains(rule.named, p) }):
		return grantedByName
	case !p.inverse && (p.predicate == vocab.RDFType || c.anyRule(r, func(rule *classRule) bool { return rule.undeclared })),
		slices.ContainsFunc(c.types, func(t *objects.Type) bool { return r.types.declares(t, p) }):
		return grantedWithType
	default:
		return notGranted
	}
}

func (c *classProfile) anyRule(r *ruleSet, test func(*classRule) bool) bool {
	return test(&r.everyType) || slices.ContainsFunc(c.rules, test)
}

func (c *classProfile) hides(predicate graph.ID, inverse, inferred bool) bool {
	for _, h := range c.hidden {
		if h.predicate == predicate && h.inverse == inverse && (inferred || !h.onlyInferred) {
			return true
		}
	}
	return false
}

func (c *classProfile) hidesTerm(r *ruleSet, p property) bool {
	return c.anyRule(r, func(rule *classRule) bool { return slices.Contains(rule.hidden, p) })
}

// isGranted reports whether a node with the profile is admitted, provided that it meets the rules'
// filters.
func (c *classProfile) isGranted(r *ruleSet) bool {
	typeHidden := slices.ContainsFunc(c.rules, func(rule *classRule) bool { return rule.typeHidden })
	return !typeHidden && (len(c.types) > 0 || r.showsUntyped())
}

func (f *quadFilter) profileOfAll(classes []graph.ID) *classProfile {
	profile := f.untyped
	for _, class := range classes {
		profile = profile.combine(f.profileOf(class))
	}
	return profile
}

// combine returns the profile of a node that has the classes of both profiles.
func (c *classProfile) combine(other *classProfile) *classProfile {
	if !c.typed || c == other {
		return other
	}
	if c.combined == nil {
		c.combined = map[*classProfile]*classProfile{}
	}
	if c.combined[other] == nil {
		c.combined[other] = &classProfile{typed: true, rules: ordered.Union(c.rules, other.rules), types: ordered.Union(c.types, other.types), hidden: ordered.Union(c.hidden, other.hidden)}
	}
	return c.combined[other]
}

// profileOf returns the profile of one class. It follows rdfs:subClassOf in the data, as a shape's
// target does.
func (f *quadFilter) profileOf(class graph.ID) *classProfile {
	profile := f.profiles[class]
	if profile != nil {
		return profile
	}
	profile = &classProfile{typed: true, hidden: slices.Clip(f.untyped.hidden)}
	for _, superclass := range f.closure(class, vocab.RDFSSubClassOf, false, graph.UnionGraph) {
		term := f.data.Term(superclass)
		for _, rule := range f.rules.inherited[term] {
			if !slices.Contains(profile.rules, rule) {
				profile.rules, profile.hidden = append(profile.rules, rule), f.appendHidden(profile.hidden, rule.hidden)
			}
		}
		if t := f.rules.types.TypeOfClass(term); t != nil && f.rules.grantsType(t) {
			profile.types = append(profile.types, t)
		}
	}
	if rule := f.rules.byClass[f.data.Term(class)]; rule != nil {
		profile.named = rule.granted
	}
	f.profiles[class] = profile
	return profile
}

// appendHidden appends the predicates that must be withheld to hide some properties: the properties
// themselves, their subproperties and under OWL their inverses, which entail them, and in the inferred graph their superproperties,
// which repeat their values.
func (f *quadFilter) appendHidden(hidden []hiddenPredicate, properties []property) []hiddenPredicate {
	var pending []hiddenPredicate
	for _, p := range properties {
		if predicate := f.id(p.predicate); predicate != absentID {
			pending = append(pending, hiddenPredicate{predicate: predicate, inverse: p.inverse})
		}
	}
	for seen := (map[hiddenPredicate]bool{}); len(pending) > 0; pending = pending[1:] {
		h := pending[0]
		if seen[h] {
			continue
		}
		hidden, seen[h] = append(hidden, h), true
		for _, super := range f.closure(h.predicate, vocab.RDFSSubPropertyOf, false, graph.UnionGraph)[1:] {
			pending = append(pending, hiddenPredicate{super, h.inverse, true})
		}
		for _, inverse := range f.inversesOf(h.predicate) {
			pending = append(pending, hiddenPredicate{inverse, !h.inverse, h.onlyInferred})
		}
		if !h.onlyInferred {
			for _, sub := range f.closure(h.predicate, vocab.RDFSSubPropertyOf, true, graph.UnionGraph)[1:] {
				pending = append(pending, hiddenPredicate{sub, h.inverse, false})
			}
		}
	}
	return hidden
}
