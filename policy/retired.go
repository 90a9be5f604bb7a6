package policy

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/ordered"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Terms are parts of an ontology, by IRI.
type Terms struct {
	Classes []string `json:"classes,omitempty"`
	// Fields has the classes of each property, among which everyClass stands for all nodes.
	Fields map[string][]string `json:"fields,omitempty"`
}

const everyClass = "*"

func (t *Terms) addField(predicate, class string) {
	if t.Fields == nil {
		t.Fields = map[string][]string{}
	}
	t.Fields[predicate] = append(t.Fields[predicate], class)
}

// A Retirement is a policy that has been replaced, with the terms that its successor no longer has.
//
// A policy cannot speak of terms that its ontology lacks, yet data keeps them: in history, after a
// rollback past a migration, or when a property is dropped from the shapes alone. So what the last
// policy that knew a term hid by it stays hidden.
type Retirement struct {
	Policy *Bundle
	Terms  Terms
}

// SetRetirements makes the bundle's views heed earlier policies. It must come before any other use.
func (b *Bundle) SetRetirements(retirements []Retirement) {
	if b != nil {
		b.retirements = retirements
	}
}

// Retires returns the terms of an earlier policy's ontology that b's has dropped. A property that one
// type has lost is retired for that type, whichever others have it.
func (b *Bundle) Retires(earlier *Bundle) Terms {
	var terms Terms
	for _, t := range earlier.types.Types() {
		terms.Classes = append(terms.Classes, t.Class.Value())
		for _, f := range t.Fields() {
			if !f.Inverse && b.types.TypeOfClass(t.Class) != nil {
				terms.addField(f.Predicate.Value(), t.Class.Value())
			}
		}
	}
	for predicate := range earlier.types.properties {
		if predicate.IsIRI() && (len(earlier.types.declarers[predicate]) > 0 || !b.types.properties[predicate]) {
			terms.addField(predicate.Value(), everyClass)
		}
	}
	return b.Undeclared(terms)
}

// Undeclared returns those of some terms that b's ontology lacks.
func (b *Bundle) Undeclared(terms Terms) Terms {
	return terms.filter(
		func(class rdf.Term) bool { return b.types.TypeOfClass(class) == nil },
		func(class, predicate rdf.Term) bool {
			if class.IsZero() {
				return len(b.types.declarers[predicate]) == 0
			}
			t := b.types.TypeOfClass(class)
			return t == nil || !t.Declares(predicate, false)
		})
}

// UsedIn returns those of the terms that a snapshot has instances or values of.
func (t Terms) UsedIn(data *graph.Snapshot) Terms {
	id := func(term rdf.Term) graph.ID { return idIn(data, term) }
	isA := func(node graph.ID, class rdf.Term) bool {
		return data.Has(graph.Quad{S: node, P: id(vocab.RDFType), O: id(class), G: graph.UnionGraph})
	}
	return t.filter(
		func(class rdf.Term) bool { return isA(graph.None, class) },
		func(class, predicate rdf.Term) bool {
			if !class.IsZero() && !isA(graph.None, class) {
				return false
			}
			for q := range data.Match(graph.Quad{P: id(predicate), G: graph.UnionGraph}) {
				if class.IsZero() || isA(q.S, class) {
					return true
				}
			}
			return false
		})
}

// filter returns the terms that pass two tests. The second gets the zero class for everyClass.
func (t Terms) filter(keepClass func(rdf.Term) bool, keepField func(class, predicate rdf.Term) bool) (kept Terms) {
	for _, class := range t.Classes {
		if keepClass(rdf.IRI(class)) {
			kept.Classes = append(kept.Classes, class)
		}
	}
	for predicate, classes := range t.Fields {
		for _, class := range classes {
			var term rdf.Term
			if class != everyClass {
				term = rdf.IRI(class)
			}
			if keepField(term, rdf.IRI(predicate)) {
				kept.addField(predicate, class)
			}
		}
	}
	return kept
}

// IsEmpty reports whether there is no term.
func (t Terms) IsEmpty() bool { return len(t.Classes)+len(t.Fields) == 0 }

// A remainder builds the rule set that hides what an earlier policy hid from an actor by the retired
// terms, and shows all else.
type remainder struct {
	terms                  Terms
	earlier, current, kept *ruleSet
}

// restrictions returns the remainder of the earlier policy, or nil if it has nothing to hide.
func (r Retirement) restrictions(ctx context.Context, actor *Actor, current *ruleSet) (*ruleSet, error) {
	earlier, err := r.Policy.ruleSetOf(ctx, actor)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		earlier = r.hidingAll()
	}
	kept := newRuleSet(r.Policy.types)
	kept.everyType, kept.everyGraph, kept.graphs = classRule{granted: true, undeclared: true}, true, []rdf.Term{inferredGraph}
	kept.retired, kept.reasoner = new(Terms), current.reasoner
	rest := remainder{r.Terms, earlier, current, kept}
	rest.keepHiddenProperties()
	rest.keepFilters()
	rest.keepClasses()
	if kept.retired.IsEmpty() {
		return nil, nil
	}
	return kept, nil
}

// keeps reports whether the restrictions on a class's property stay, and notes that they are in use.
// The zero class asks about any. Today's rules lift them by granting the property by name.
func (r remainder) keeps(class, predicate rdf.Term) bool {
	classes := r.terms.Fields[predicate.Value()]
	isRetired := class.IsZero() && len(classes) > 0 || slices.Contains(classes, everyClass) || slices.Contains(classes, class.Value())
	grantsIt := func(rule *classRule) bool { return slices.Contains(rule.named, property{predicate: predicate}) }
	if !isRetired || slices.ContainsFunc(r.current.rulesOf(class), grantsIt) {
		return false
	}
	if r.kept.retired.Fields[predicate.Value()] == nil {
		r.kept.retired.addField(predicate.Value(), everyClass)
	}
	return true
}

func (r remainder) keepHiddenProperties() {
	for _, p := range r.earlier.everyType.hidden {
		if slices.Contains(r.terms.Fields[p.predicate.Value()], everyClass) && r.keeps(rdf.Term{}, p.predicate) {
			r.kept.everyType.hidden = append(r.kept.everyType.hidden, p)
		}
	}
	for _, t := range r.earlier.types.Types() {
		var own classRule
		for _, rule := range r.earlier.rulesOf(t.Class) {
			for _, p := range rule.hidden {
				if p.inverse && r.keeps(rdf.Term{}, p.predicate) || !p.inverse && r.keeps(t.Class, p.predicate) {
					own.hidden = append(own.hidden, p)
				}
			}
		}
		if own.restricts() {
			r.kept.inherited[t.Class] = append(r.kept.inherited[t.Class], &own)
			r.hideOnUntyped(own.hidden)
		}
	}
}

// hideOnUntyped keeps an object from showing properties by losing its type. That is possible only for
// those that no type has any more, as the others may be on untyped nodes by right.
func (r remainder) hideOnUntyped(properties []property) {
	for _, p := range properties {
		lifted := r.current.anyRule(func(rule *classRule) bool { return slices.Contains(rule.named, p) })
		hiddenOnAll := !slices.ContainsFunc(r.earlier.types.declarers[p.predicate], func(t *objects.Type) bool {
			return r.earlier.showsClass(t.Class) && !r.earlier.withholds(t.Class, p.predicate)
		})
		if !p.inverse && !lifted && hiddenOnAll && slices.Contains(r.terms.Fields[p.predicate.Value()], everyClass) && r.keeps(rdf.Term{}, p.predicate) {
			r.kept.everyType.hidden = ordered.Union(r.kept.everyType.hidden, []property{p})
		}
	}
}

func (r remainder) keepFilters() {
	for class, rule := range r.earlier.byClass {
		if rule.filter == nil {
			continue
		}
		t := r.earlier.types.TypeOfClass(class)
		if filter := rule.filter.WhereUsed(t, r.keeps); filter != nil {
			r.kept.ruleFor(t).filter = filter
		}
	}
}

// keepClasses gives each retired class all the restrictions that it had, those of its superclasses too.
func (r remainder) keepClasses() {
	for _, iri := range r.terms.Classes {
		class := rdf.IRI(iri)
		rules := slices.DeleteFunc(slices.Clone(r.earlier.inherited[class]), func(rule *classRule) bool { return !rule.restricts() })
		if len(rules) == 0 {
			continue
		}
		r.kept.inherited[class] = append(r.kept.inherited[class], rules...)
		r.kept.retired.Classes = append(r.kept.retired.Classes, iri)
		if !r.earlier.showsClass(class) {
			for _, f := range r.earlier.types.TypeOfClass(class).Fields() {
				r.hideOnUntyped([]property{{f.Predicate, f.Inverse}})
			}
		}
	}
}

// hidingAll stands in for earlier rules that fail, and so showed the actor nothing.
func (r Retirement) hidingAll() *ruleSet {
	rules := newRuleSet(r.Policy.types)
	for iri := range r.Terms.Fields {
		rules.everyType.hidden = append(rules.everyType.hidden, property{predicate: rdf.IRI(iri)})
	}
	for _, iri := range r.Terms.Classes {
		rules.ruleFor(rules.types.TypeOfClass(rdf.IRI(iri))).typeHidden = true
	}
	return rules
}
