package policy

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

// Terms are classes and properties, by IRI and in order.
type Terms struct {
	Classes    []string `json:"classes,omitempty"`
	Properties []string `json:"properties,omitempty"`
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

// Retires returns the terms of an earlier policy's ontology that b's has dropped.
func (b *Bundle) Retires(earlier *Bundle) Terms {
	var terms Terms
	for _, t := range earlier.types.Types() {
		terms.Classes = append(terms.Classes, t.Class.Value())
	}
	for predicate := range earlier.types.properties {
		if predicate.IsIRI() && (len(earlier.types.declarers[predicate]) > 0 || !b.types.properties[predicate]) {
			terms.Properties = append(terms.Properties, predicate.Value())
		}
	}
	slices.Sort(terms.Classes)
	slices.Sort(terms.Properties)
	return b.Undeclared(terms)
}

// Undeclared returns those of some terms that are neither a type nor a field in b's ontology.
func (b *Bundle) Undeclared(terms Terms) Terms {
	return Terms{
		slices.DeleteFunc(slices.Clone(terms.Classes), func(iri string) bool { return b.types.TypeOfClass(rdf.IRI(iri)) != nil }),
		slices.DeleteFunc(slices.Clone(terms.Properties), func(iri string) bool { return len(b.types.declarers[rdf.IRI(iri)]) > 0 }),
	}
}

// IsEmpty reports whether there is no term.
func (t Terms) IsEmpty() bool { return len(t.Classes)+len(t.Properties) == 0 }

// UsedIn returns those of the terms that a snapshot has instances or values of.
func (t Terms) UsedIn(data *graph.Snapshot) (used Terms) {
	rdfType, typed := data.Lookup(vocab.RDFType)
	for _, iri := range t.Classes {
		if id, known := data.Lookup(rdf.IRI(iri)); known && typed && data.Has(graph.Quad{P: rdfType, O: id, G: graph.UnionGraph}) {
			used.Classes = append(used.Classes, iri)
		}
	}
	for _, iri := range t.Properties {
		if id, known := data.Lookup(rdf.IRI(iri)); known && data.Has(graph.Quad{P: id, G: graph.UnionGraph}) {
			used.Properties = append(used.Properties, iri)
		}
	}
	return used
}

func containsIRI(sorted []string, term rdf.Term) bool {
	_, found := slices.BinarySearch(sorted, term.Value())
	return found
}

// restrictions returns the rule set that hides what the earlier policy hid from an actor by the
// retired terms, and shows all else. It is nil if there is nothing to hide. Today's rules lift the
// restrictions on a property by granting it by name.
func (r Retirement) restrictions(ctx context.Context, actor *Actor, current *ruleSet) (*ruleSet, error) {
	kept := newRuleSet(r.Policy.types)
	kept.everyType, kept.everyGraph, kept.graphs = classRule{granted: true, undeclared: true}, true, []rdf.Term{inferredGraph}
	kept.retired = new(Terms)
	isRetired := func(predicate rdf.Term) bool {
		grantsIt := func(rule *classRule) bool { return slices.Contains(rule.named, property{predicate: predicate}) }
		if !containsIRI(r.Terms.Properties, predicate) || grantsIt(&current.everyType) || current.anyRule(grantsIt) {
			return false
		}
		kept.retired.Properties = union(kept.retired.Properties, []string{predicate.Value()})
		return true
	}
	retiredOf := func(properties []property) []property {
		return slices.DeleteFunc(slices.Clone(properties), func(p property) bool { return !isRetired(p.predicate) })
	}
	earlier, err := r.Policy.ruleSetOf(ctx, actor)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		earlier = r.hidingAll()
	}
	kept.everyType.hidden = retiredOf(earlier.everyType.hidden)
	for class, rule := range earlier.byClass {
		remains := classRule{hidden: retiredOf(rule.hidden)}
		if containsIRI(r.Terms.Classes, class) && rule.restricts() {
			remains = classRule{filter: rule.filter, typeHidden: rule.typeHidden, hidden: rule.hidden}
			kept.retired.Classes = append(kept.retired.Classes, class.Value())
		} else if rule.filter != nil {
			remains.filter = rule.filter.WhereUsed(isRetired)
		}
		if remains.restricts() {
			*kept.ruleFor(kept.types.TypeOfClass(class)) = remains
		}
	}
	if kept.retired.IsEmpty() {
		return nil, nil
	}
	return kept, nil
}

// hidingAll stands in for earlier rules that fail, and so showed the actor nothing.
func (r Retirement) hidingAll() *ruleSet {
	rules := newRuleSet(r.Policy.types)
	for _, iri := range r.Terms.Properties {
		rules.everyType.hidden = append(rules.everyType.hidden, property{predicate: rdf.IRI(iri)})
	}
	for _, t := range slices.DeleteFunc(slices.Clone(rules.types.Types()), func(t *objects.Type) bool { return !containsIRI(r.Terms.Classes, t.Class) }) {
		rules.ruleFor(t).typeHidden = true
	}
	return rules
}
