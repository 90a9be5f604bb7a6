package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/ordered"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// maxListedGains bounds the length of the list that Gains returns.
const maxListedGains = 20

// Everything is the gain of an actor whose reading is no longer restricted.
const Everything = "all the data"

// PossibleRoles returns the policy's string constants that could name a role. Rego does not declare
// its roles, so most of them are something else.
func (b *Bundle) PossibleRoles() []string {
	if b == nil {
		return nil
	}
	return b.roles
}

// Gains describes what an actor may read under a later policy and not under an earlier one. It
// compares the rules, not the data, so it also covers what is yet to be written. Whether one filter
// is wider than another is not worked out: every new one is listed. Either bundle may be nil.
func Gains(ctx context.Context, earlier, later *Bundle, actor *Actor) ([]string, error) {
	return GainsBetween(ctx, earlier, actor, later, actor)
}

// GainsBetween is [Gains] for a reader whose identity changes along with the policy.
func GainsBetween(ctx context.Context, earlier *Bundle, before *Actor, later *Bundle, actor *Actor) ([]string, error) {
	if earlier == nil || before.HasRole(RoleAdmin) {
		return nil, nil
	}
	was, err := earlier.ruleSetOf(ctx, before)
	if err != nil {
		was = newRuleSet(earlier.types)
	}
	if was.showsEverything() {
		return nil, ctx.Err()
	} else if later == nil || actor.HasRole(RoleAdmin) {
		return []string{Everything}, ctx.Err()
	}
	is, err := later.ruleSetOf(ctx, actor)
	switch {
	case err != nil || !is.grantsAnything():
		return nil, ctx.Err()
	case is.showsEverything():
		return []string{Everything}, nil
	}
	gains := is.gainsOver(was)
	if more := len(gains) - maxListedGains; more > 0 {
		gains = append(gains[:maxListedGains], fmt.Sprintf("and %d more", more))
	}
	return gains, nil
}

// Migrated has, by IRI, the properties that a migration wrote. One is false if it only took over the values of another.
type Migrated map[string]bool

// RowsGainedBy describes the objects that an actor could gain because a later policy's filters predate a migration, or
// returns "". Either they judge changed values, or they pass over a field by which the earlier policy filters. If the later
// ontology lacks that field, its [Retirement] keeps the filter.
func RowsGainedBy(ctx context.Context, earlier, later *Bundle, actor *Actor, migrated Migrated) string {
	was, wasErr := earlier.ruleSetOf(ctx, actor)
	is, err := later.ruleSetOf(ctx, actor)
	if wasErr != nil || err != nil || actor.HasRole(RoleAdmin) {
		return ""
	}
	for _, t := range is.types.Types() {
		filters := is.filtersOn(t.Class)
		if !is.showsInstances(t) || len(filters) == 0 || implies(filters, was.filtersOn(t.Class)) {
			continue
		}
		isChanged := func(_, predicate rdf.Term) bool { return migrated[predicate.Value()] }
		isPassedOver := func(class, predicate rdf.Term) bool {
			_, written := migrated[predicate.Value()]
			owner := is.types.TypeOfClass(class)
			return written && owner != nil && owner.Declares(predicate, false) &&
				!is.filtersBy(t.Class, func(_, other rdf.Term) bool { return other == predicate })
		}
		if is.filtersBy(t.Class, isChanged) || was.filtersBy(t.Class, isPassedOver) {
			return describeObjects(t, filters)
		}
	}
	return ""
}

// filtersBy reports whether a filter on the instances of a class reads a chosen field.
func (r *ruleSet) filtersBy(class rdf.Term, chosen func(class, predicate rdf.Term) bool) bool {
	return slices.ContainsFunc(r.inherited[class], func(rule *classRule) bool {
		return rule.filter != nil && rule.filter.WhereUsed(r.types.TypeOfClass(class), chosen) != nil
	})
}

func (r *ruleSet) gainsOver(was *ruleSet) (gains []string) {
	for _, t := range r.types.Types() {
		if r.showsInstances(t) {
			gains = append(gains, r.gainsOn(t, was)...)
		} else if was.hidesType(t.Class) && !r.hidesType(t.Class) {
			gains = append(gains, "objects of granted types that are also "+t.Name)
		}
	}
	if r.everyType.undeclared && !was.everyType.undeclared {
		gains = append(gains, "undeclared properties")
	}
	if r.showsUntyped() && !was.showsUntyped() {
		gains = append(gains, "subjects without a type")
	}
	for _, p := range r.everyType.named {
		if !slices.Contains(was.everyType.named, p) {
			gains = append(gains, p.predicate.String())
		}
	}
	for _, p := range was.everyType.hidden {
		if r.everyType.undeclared && r.types.properties[p.predicate] && !slices.Contains(r.everyType.hidden, p) {
			gains = append(gains, p.predicate.String())
		}
	}
	if r.everyGraph && !was.everyGraph {
		gains = append(gains, "every graph")
	}
	for _, name := range r.graphs {
		switch covered := was.everyGraph && name != inferredGraph || slices.Contains(was.graphs, name); {
		case covered || !was.grantsAnything() && name.IsZero():
		case name.IsZero():
			gains = append(gains, "the default graph")
		default:
			gains = append(gains, "the graph "+name.String())
		}
	}
	return gains
}

// showsInstances reports whether a grant covers a type itself, and not only some subtypes.
func (r *ruleSet) showsInstances(t *objects.Type) bool {
	return r.grantsType(t) && r.showsClass(t.Class)
}

func (r *ruleSet) gainsOn(t *objects.Type, was *ruleSet) (gains []string) {
	old, filters := was.types.TypeOfClass(t.Class), r.filtersOn(t.Class)
	shownBefore := old != nil && was.showsInstances(old) || old == nil && was.showsUntyped()
	if !shownBefore || !implies(filters, was.filtersOn(t.Class)) {
		gains = append(gains, describeObjects(t, filters))
	}
	if !shownBefore {
		return gains
	}
	for _, f := range t.Fields() {
		if f.Inverse && was.hidesLinksTo(t.Class, f.Predicate) && !r.hidesLinksTo(t.Class, f.Predicate) ||
			!f.Inverse && was.withholds(t.Class, f.Predicate) && !r.withholds(t.Class, f.Predicate) {
			gains = append(gains, t.Name+"."+f.Name)
		}
	}
	if rule := r.byClass[t.Class]; rule != nil {
		for _, p := range rule.named {
			if !t.Declares(p.predicate, p.inverse) && !r.withholds(t.Class, p.predicate) && was.withholds(t.Class, p.predicate) {
				gains = append(gains, t.Name+"."+p.predicate.String())
			}
		}
		if rule.undeclared && !slices.ContainsFunc(was.rulesOf(t.Class), func(rule *classRule) bool { return rule.undeclared }) {
			gains = append(gains, "undeclared properties of "+t.Name)
		}
	}
	return gains
}

// filtersOn returns the conditions that an instance of a class must all meet. Each is a list of
// alternatives.
func (r *ruleSet) filtersOn(class rdf.Term) (conditions [][]string) {
	for _, rule := range r.inherited[class] {
		if rule.filter != nil {
			conditions = append(conditions, rule.filterTexts)
		}
	}
	return conditions
}

// implies reports whether whatever meets conditions also meets others, as far as comparing the
// filters' texts can tell.
func implies(conditions, others [][]string) bool {
	for _, other := range others {
		isWithin := func(alternatives []string) bool { return len(ordered.Union(other, alternatives)) == len(other) }
		if !slices.ContainsFunc(conditions, isWithin) {
			return false
		}
	}
	return true
}

func describeObjects(t *objects.Type, conditions [][]string) string {
	if len(conditions) == 0 {
		return "every " + t.Name
	}
	texts := make([]string, len(conditions))
	for i, alternatives := range conditions {
		texts[i] = strings.Join(alternatives, " or ")
	}
	slices.Sort(texts)
	return t.Name + " where " + strings.Join(texts, " and ")
}
