// Package outline describes an ontology for people: all its types and links at once, and for one type
// every constraint and action. Package objects describes the same types for a model, within a budget.
package outline

import (
	"maps"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
)

// An Ontology is the compiled parts of one version, with one reader's view of its objects. What the
// reader can never see is left out.
type Ontology struct {
	objects.View
	Model     *shapes.Model
	Contracts *contracts.Set
}

// An Overview is every type of an ontology.
type Overview struct {
	Types []Type `json:"types"`
	// Predicates are the IRIs of all the types' fields.
	Predicates []string `json:"predicates"`
	// Actions are the names of all the contracts.
	Actions []string `json:"actions"`
}

// A Type is a class and its place among the others.
type Type struct {
	Name    string   `json:"name"`
	IRI     string   `json:"iri"`
	Parents []string `json:"parents,omitempty"`
	// Equivalents are the types that owl:equivalentClass joins to this one, in either direction.
	Equivalents []string `json:"equivalents,omitempty"`
	// Links leaves out inverses, and those that a parent has too.
	Links []Link `json:"links,omitempty"`
	// Objects counts the nodes that have exactly this class.
	Objects int `json:"objects,omitempty"`
}

// A Link leads to the objects of another type.
type Link struct {
	Name   string `json:"name"`
	Target string `json:"target"`
}

// Overview describes every type, and counts its objects.
func (o Ontology) Overview() Overview {
	overview, predicates := Overview{Types: []Type{}, Actions: []string{}}, map[string]bool{}
	equivalents := o.equivalents()
	for _, t := range o.Schema.Types() {
		if o.HidesType(t) {
			continue
		}
		described := Type{Name: t.Name, IRI: t.Class.Value(), Equivalents: equivalents[t], Links: o.ownLinks(t), Objects: countInstances(o.Data, t.Class)}
		for _, parent := range t.Parents {
			if !o.HidesType(parent) {
				described.Parents = append(described.Parents, parent.Name)
			}
		}
		for _, f := range t.Fields() {
			if iri := f.Predicate.Value(); !predicates[iri] && !o.HidesField(t, f) {
				predicates[iri] = true
			}
		}
		overview.Types = append(overview.Types, described)
	}
	overview.Predicates = slices.AppendSeq([]string{}, maps.Keys(predicates))
	slices.Sort(overview.Predicates)
	for _, contract := range o.Contracts.All() {
		overview.Actions = append(overview.Actions, contract.Name)
	}
	return overview
}

func (o Ontology) equivalents() map[*objects.Type][]string {
	names := map[*objects.Type][]string{}
	predicate, used := o.Data.Lookup(rdf.IRI(vocab.OWL + "equivalentClass"))
	if !used {
		return names
	}
	for q := range o.Data.Match(graph.Quad{P: predicate, G: graph.UnionGraph}) {
		a, b := o.Schema.TypeOfClass(o.Data.Term(q.S)), o.Schema.TypeOfClass(o.Data.Term(q.O))
		if a != nil && b != nil && a != b && !o.HidesType(a) && !o.HidesType(b) && !slices.Contains(names[a], b.Name) {
			names[a], names[b] = append(names[a], b.Name), append(names[b], a.Name)
		}
	}
	return names
}

func (o Ontology) ownLinks(t *objects.Type) (links []Link) {
	for _, f := range t.Fields() {
		for _, target := range f.Targets {
			inherited := func(parent *objects.Type) bool { return !parent.IsA(t) && linksTo(parent, f.Predicate, target) }
			if !f.Inverse && !slices.ContainsFunc(t.Parents, inherited) && !o.HidesType(target) && !o.HidesField(t, f) {
				links = append(links, Link{f.Name, target.Name})
			}
		}
	}
	return links
}

func linksTo(t *objects.Type, predicate rdf.Term, target *objects.Type) bool {
	return slices.ContainsFunc(t.Fields(), func(f *objects.Field) bool {
		return f.Predicate == predicate && !f.Inverse && slices.Contains(f.Targets, target)
	})
}

func countInstances(data *graph.Snapshot, class rdf.Term) int {
	rdfType, typed := data.Lookup(vocab.RDFType)
	id, used := data.Lookup(class)
	if !typed || !used {
		return 0
	}
	return data.Count(graph.Quad{P: rdfType, O: id, G: graph.UnionGraph})
}
