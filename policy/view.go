package policy

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/reason"
)

// A View is what one actor may read: the quads that all of its rule sets show. It holds no data and is
// never changed. The nil View shows everything.
type View struct{ ruleSets []*ruleSet }

func newView(ruleSets ...*ruleSet) *View {
	if len(ruleSets) == 0 {
		return nil
	}
	return &View{ruleSets}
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
	rules, err := b.ruleSetOf(ctx, actor)
	if err != nil {
		return nil, err
	}
	var ruleSets []*ruleSet
	if !rules.showsEverything() {
		ruleSets = append(ruleSets, rules)
	}
	for _, retirement := range b.retirements {
		kept, err := retirement.restrictions(ctx, actor, rules)
		if err != nil {
			return nil, err
		} else if kept != nil {
			ruleSets = append(ruleSets, kept)
		}
	}
	view := newView(ruleSets...)
	b.views.put(key, view)
	return view, nil
}

// PastView is View for a policy that has since been replaced, which nobody can mend any more. Where
// its rules fail for an actor, it shows nothing.
func (b *Bundle) PastView(ctx context.Context, actor *Actor) (*View, error) {
	view, err := b.View(ctx, actor)
	if err != nil && ctx.Err() == nil {
		return newView(newRuleSet(b.types)), nil
	}
	return view, err
}

func (b *Bundle) ruleSetOf(ctx context.Context, actor *Actor) (*ruleSet, error) {
	values, err := b.evaluate(ctx, readPackage, actor, nil)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var rules *ruleSet
	if err == nil {
		rules, err = compileRules(b.types, values)
	}
	if err == nil && b.knownPropertiesOnly {
		err = rules.checkHiddenAreKnown()
	}
	if err != nil {
		return nil, errFailed(readPackage, err)
	}
	return rules, nil
}

func (v *View) rules() []*ruleSet {
	if v == nil {
		return nil
	}
	return v.ruleSets
}

// And returns the view of what both views show.
func (v *View) And(other *View) *View { return newView(slices.Concat(v.rules(), other.rules())...) }

// InferredBy returns the view for a state whose inferred graph another ontology's reasoner has made. Only that can
// tell which of its triples owl:sameAs has merged, if any.
func (v *View) InferredBy(reasoner *reason.Reasoner) *View {
	if !reasoner.HasOWL() && !slices.ContainsFunc(v.rules(), func(r *ruleSet) bool { return r.reasoner.HasOWL() }) {
		return v
	}
	ruleSets := slices.Clone(v.rules())
	for i, rules := range ruleSets {
		ruleSets[i] = new(*rules)
		ruleSets[i].reasoner = reasoner
	}
	return newView(ruleSets...)
}

// On returns the view without the restrictions on retired terms that a snapshot does not use. It is
// nil if no other restriction is left.
func (v *View) On(data *graph.Snapshot) *View {
	isUnused := func(r *ruleSet) bool { return r.retired != nil && r.retired.UsedIn(data).IsEmpty() }
	if !slices.ContainsFunc(v.rules(), isUnused) {
		return v
	}
	return newView(slices.DeleteFunc(slices.Clone(v.ruleSets), isUnused)...)
}

// Apply returns a snapshot as the view shows it. It is cheap: nodes are evaluated only as reads meet
// them.
func (v *View) Apply(data *graph.Snapshot) *graph.Snapshot {
	shown := data
	for _, rules := range v.On(data).rules() {
		shown = shown.Filtered(newQuadFilter(rules, data))
	}
	return shown
}

// ShowsClass reports whether the view may show instances of a class.
func (v *View) ShowsClass(class rdf.Term) bool {
	return !slices.ContainsFunc(v.rules(), func(r *ruleSet) bool { return !r.showsClass(class) })
}

// HidesProperty reports whether the view withholds a predicate's values on every instance of a
// class: it hides them, or rules derive them and no grant names the predicate.
func (v *View) HidesProperty(class, predicate rdf.Term) bool {
	return slices.ContainsFunc(v.rules(), func(r *ruleSet) bool { return r.withholds(class, predicate) })
}

// HidesLinksTo reports whether the view hides the links with a predicate that lead to any instance
// of a class.
func (v *View) HidesLinksTo(class, predicate rdf.Term) bool {
	return slices.ContainsFunc(v.rules(), func(r *ruleSet) bool { return r.hidesLinksTo(class, predicate) })
}

// ShowsGraph reports whether the view may show quads of a graph. The zero Term is the default graph.
func (v *View) ShowsGraph(name rdf.Term) bool {
	return !slices.ContainsFunc(v.rules(), func(r *ruleSet) bool { return !r.everyGraph && !slices.Contains(r.graphs, name) })
}
