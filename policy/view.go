package policy

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// A View is what one actor may read under one policy. It holds no data and is never changed. The
// nil View shows everything.
type View struct {
	types     *vocabulary
	rules     map[rdf.Term]*classRule
	inherited map[rdf.Term][]*classRule // a class's own rule and those of its superclasses
	others    bool                      // nodes of no class that a grant names are shown
	hidden    []property                // on every node

	everyGraph bool
	graphs     []rdf.Term // the zero Term is the default graph

	surveys surveyPlan
}

// A classRule is all that a view says about the instances of one class.
type classRule struct {
	granted   bool
	filter    *objects.Filter // what a granted instance must meet, unless nil
	concealed bool
	hidden    []property
}

type property struct {
	predicate rdf.Term
	inverse   bool
}

// View returns what an actor may read, or nil if that is everything. Rego runs once for each actor.
func (b *Bundle) View(ctx context.Context, actor *Actor) (*View, error) {
	if b == nil || actor.HasRole(RoleAdmin) {
		return nil, nil
	}
	key := appendActor(make([]byte, 0, 256), actor)
	if view, known := b.views.get(key); known {
		return view, nil
	}
	values, err := b.evaluate(ctx, readPackage, actor, nil)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var view *View
	if err == nil {
		view, err = newView(b.types, values)
	}
	if err != nil {
		return nil, errFailed(readPackage, err)
	}
	b.views.put(key, view)
	return view, nil
}

// Apply returns a snapshot as the view shows it. Nothing is judged before a read meets it.
func (v *View) Apply(data *graph.Snapshot) *graph.Snapshot {
	if v == nil {
		return data
	}
	return data.Filtered(newSight(v, data))
}

// ShowsClass reports whether the view may show instances of a class.
func (v *View) ShowsClass(class rdf.Term) bool {
	if v == nil {
		return true
	}
	rules := slices.Clip(v.inherited[class])
	if slices.ContainsFunc(rules, func(r *classRule) bool { return r.concealed }) {
		return false
	}
	if t := v.types.TypeOfClass(class); t != nil {
		for _, subclass := range t.Classes() {
			if rule := v.rules[subclass]; rule != nil && !rule.concealed {
				rules = append(rules, rule)
			}
		}
	}
	return v.others || slices.ContainsFunc(rules, func(r *classRule) bool { return r.granted })
}

// HidesProperty reports whether the view hides a predicate on every instance of a class.
func (v *View) HidesProperty(class, predicate rdf.Term) bool {
	if v == nil {
		return false
	}
	p := property{predicate: predicate}
	return slices.Contains(v.hidden, p) ||
		slices.ContainsFunc(v.inherited[class], func(r *classRule) bool { return slices.Contains(r.hidden, p) })
}

func (v *View) grantsAnything() bool {
	for _, rule := range v.rules {
		if rule.granted {
			return true
		}
	}
	return v.others
}
