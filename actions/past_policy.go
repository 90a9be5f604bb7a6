package actions

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
)

// A pastView is the types and properties that a replaced policy hid from the actor. Requests and events
// keep values under the names of their time, of which the installed policy may say nothing. Its row
// filters are not applied, since the data that they were written for is gone. The nil pastView hides nothing.
type pastView struct {
	types *objects.Schema // nil if the policy cannot be evaluated, and so hides everything
	view  *policy.View
}

// pastView returns what the policy of an ontology version adds to the installed one.
func (v *requestReader) pastView(number int) *pastView {
	if number == v.Version.Number || number == 0 || v.actor.HasRole(policy.RoleAdmin) {
		return nil
	}
	past, err := v.GovernanceOf(number)
	var view *policy.View
	if err == nil {
		view, err = past.Policy.View(v.Context(), v.actor)
	}
	switch {
	case err != nil:
		return &pastView{}
	case view == nil:
		return nil
	default:
		return &pastView{past.Types, view}
	}
}

// pastViewOf returns the pastView under which a request was made. An open request has none if the versions
// since have left its meaning alone: it is yet to happen, and its approver must see it.
func (v *requestReader) pastViewOf(r *record) *pastView {
	if r.OntologyVersion == v.Version.Number || r.State.Open() && r.ModelHash == v.Contracts.ModelHash() ||
		r.State == NeedsApproval && v.ledger.Checked == v.Version.Number {
		return nil
	}
	return v.pastView(r.OntologyVersion)
}

// typesOf returns the type that a node had. If its class has since been renamed, that may be any.
func (p *pastView) typesOf(data *graph.Snapshot, node rdf.Term) []*objects.Type {
	if t := (objects.View{Schema: p.types, Data: data.Unfiltered()}).TypeOf(node); t != nil {
		return []*objects.Type{t}
	}
	return p.types.Types()
}

// shown drops the hidden ones of some quads, whose subjects have their types in data.
func (p *pastView) shown(data *graph.Snapshot, quads []rdf.Quad) []rdf.Quad {
	if p == nil {
		return quads
	}
	return slices.DeleteFunc(quads, func(q rdf.Quad) bool {
		return p.types == nil || slices.ContainsFunc(p.typesOf(data, q.S), func(t *objects.Type) bool {
			return !p.view.ShowsClass(t.Class) || p.view.HidesProperty(t.Class, q.P)
		})
	})
}

// showsAllOf reports whether the policy hid neither an object's type nor any of its properties.
func (p *pastView) showsAllOf(data *graph.Snapshot, node rdf.Term) bool {
	return p == nil || p.types != nil && !slices.ContainsFunc(p.typesOf(data, node), func(t *objects.Type) bool {
		return !p.view.ShowsClass(t.Class) || hidesSomeProperty(p.view, t)
	})
}
