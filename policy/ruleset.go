package policy

import (
	"slices"

	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/reason"
)

// A ruleSet is what the read rules of one policy give for one actor. It speaks of terms, not of any
// snapshot's IDs, and is not changed once it is compiled.
type ruleSet struct {
	types *vocabulary
	// reasoner is that of the ontology which has made the inferred graph.
	reasoner  *reason.Reasoner
	byClass   map[rdf.Term]*classRule
	inherited map[rdf.Term][]*classRule // a class's own rule and those of its superclasses
	// everyType holds the rules for the type "*". Its grant covers the types that no other rule names.
	everyType classRule

	everyGraph bool
	graphs     []rdf.Term // the zero Term is the default graph

	// retired is set if the rule set comes from a [Retirement]. It holds the terms that the rules
	// restrict.
	retired *Terms

	blockPlan blockPlan
}

// A classRule is all that a rule set says about the instances of one class.
type classRule struct {
	granted     bool
	filter      *objects.Filter // what a granted instance must meet, unless nil
	filterTexts []string        // its alternatives as they were written
	typeHidden  bool
	hidden      []property
	// named are the properties that are granted by name.
	named []property
	// undeclared grants every asserted property, whether or not the type declares it.
	undeclared bool
}

// A property is a predicate, followed forwards or backwards.
type property struct {
	predicate rdf.Term
	inverse   bool
}

// newRuleSet returns the rule set that shows nothing.
func newRuleSet(types *vocabulary) *ruleSet {
	return &ruleSet{types: types, reasoner: types.reasoner, byClass: map[rdf.Term]*classRule{}, inherited: map[rdf.Term][]*classRule{}, blockPlan: defaultBlockPlan()}
}

// ruleFor returns a type's own rule, which it creates on first use.
func (r *ruleSet) ruleFor(t *objects.Type) *classRule {
	if r.byClass[t.Class] == nil {
		r.byClass[t.Class] = new(classRule)
		for _, class := range t.Classes() {
			r.inherited[class] = append(r.inherited[class], r.byClass[t.Class])
		}
	}
	return r.byClass[t.Class]
}

// rulesOf returns every rule that speaks of the instances of a class.
func (r *ruleSet) rulesOf(class rdf.Term) []*classRule {
	return append(slices.Clip(r.inherited[class]), &r.everyType)
}

func (r *ruleSet) anyRule(test func(*classRule) bool) bool {
	for _, rule := range r.byClass {
		if test(rule) {
			return true
		}
	}
	return false
}

func (c *classRule) grants() bool       { return c.granted }
func (c *classRule) hidesObjects() bool { return c.typeHidden || c.filter != nil }
func (c *classRule) restricts() bool    { return c.hidesObjects() || len(c.hidden) > 0 }

// showsUntyped reports whether the subjects that have no type of the ontology are shown.
func (r *ruleSet) showsUntyped() bool { return r.everyType.granted && r.everyType.undeclared }

func (r *ruleSet) showsEverything() bool {
	return r.showsUntyped() && r.everyGraph && !r.everyType.restricts() && !r.anyRule((*classRule).restricts)
}

func (r *ruleSet) grantsAnything() bool { return r.everyType.granted || r.anyRule((*classRule).grants) }

// grantsType reports whether a grant covers a type. Filters and hide rules may still apply.
func (r *ruleSet) grantsType(t *objects.Type) bool {
	return r.everyType.granted || slices.ContainsFunc(r.inherited[t.Class], (*classRule).grants)
}

func (r *ruleSet) hidesType(class rdf.Term) bool {
	return slices.ContainsFunc(r.inherited[class], func(rule *classRule) bool { return rule.typeHidden })
}

func (r *ruleSet) hidesLinksTo(class, predicate rdf.Term) bool {
	return slices.ContainsFunc(r.inherited[class], func(rule *classRule) bool { return slices.Contains(rule.hidden, property{predicate, true}) })
}

func (r *ruleSet) showsClass(class rdf.Term) bool {
	if r.hidesType(class) {
		return false
	}
	t := r.types.TypeOfClass(class)
	if t == nil {
		return r.showsUntyped()
	}
	return r.grantsType(t) || slices.ContainsFunc(t.Classes(), func(subclass rdf.Term) bool {
		rule := r.byClass[subclass]
		return rule != nil && rule.granted && !rule.typeHidden
	})
}

// withholds is [View.HidesProperty].
func (r *ruleSet) withholds(class, predicate rdf.Term) bool {
	p, named, undeclared := property{predicate: predicate}, false, false
	for _, rule := range r.rulesOf(class) {
		if slices.Contains(rule.hidden, p) {
			return true
		}
		named, undeclared = named || slices.Contains(rule.named, p), undeclared || rule.undeclared
	}
	t := r.types.TypeOfClass(class)
	switch {
	case named || t == nil:
		return false
	case r.types.isDerived(t, predicate) && !slices.Contains(r.graphs, inferredGraph):
		return true
	default:
		return !undeclared && !r.declaredOnSome(t, predicate)
	}
}

// declaredOnSome reports whether a predicate may be declared for some object of a type: by the type,
// by a subtype, or by the type at the link's other end.
func (r *ruleSet) declaredOnSome(t *objects.Type, predicate rdf.Term) bool {
	declarers := r.types.declarers[predicate]
	return r.types.declares(t, property{predicate: predicate}) ||
		slices.ContainsFunc(declarers, func(declarer *objects.Type) bool { return declarer.IsA(t) }) ||
		r.types.inverted[predicate]
}

// marksHiddenObject reports whether a predicate suggests that a node without a type is a hidden object
// that has lost its type. Deleting an rdf:type quad must not reveal the object.
func (r *ruleSet) marksHiddenObject(predicate rdf.Term) bool {
	if r.showsUntyped() {
		return false
	}
	declarers := r.types.declarers[predicate]
	return r.marksType(predicate, func(*classRule) bool { return true }) ||
		len(declarers) > 0 && predicate != vocab.RDFSLabel && !slices.ContainsFunc(declarers, r.grantsType)
}

// marksType reports whether one of some chosen rules hides a predicate, or hides objects of a type
// that declares it.
func (r *ruleSet) marksType(predicate rdf.Term, chosen func(*classRule) bool) bool {
	for class, rule := range r.byClass {
		declared := rule.hidesObjects() && predicate != vocab.RDFSLabel && r.declaredOnSome(r.types.TypeOfClass(class), predicate)
		if (declared || slices.Contains(rule.hidden, property{predicate: predicate})) && chosen(rule) {
			return true
		}
	}
	return false
}

func (r *ruleSet) hidesOnSomeType(predicate rdf.Term) bool {
	return r.anyRule(func(rule *classRule) bool { return slices.Contains(rule.hidden, property{predicate: predicate}) })
}
