package objects

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// Policy tells which types and fields a reader may come to see. A view resolves the names in a request
// as if the ontology lacked the others, since an empty answer about them would pass for a fact.
type Policy interface {
	ShowsClass(class rdf.Term) bool
	HidesProperty(class, predicate rdf.Term) bool
	HidesLinksTo(class, predicate rdf.Term) bool
}

// HidesType reports whether the reader can never see an object of a type.
func (v View) HidesType(t *Type) bool {
	return v.Policy != nil && !v.Policy.ShowsClass(t.Class) && !v.seesIndividual(t)
}

// seesIndividual reports whether the reader sees an object that the ontology itself declares. Such
// objects, as in a list of tiers, need no grant.
func (v View) seesIndividual(t *Type) bool {
	if t.individual.IsZero() || v.Data == nil {
		return false
	}
	id := lookUp(v.Data, t.individual)
	return id != graph.None && v.Data.Has(graph.Quad{S: id, G: graph.UnionGraph})
}

// HidesField reports whether the reader can never see a value of a type's field.
func (v View) HidesField(t *Type, f *Field) bool {
	switch {
	case v.Policy == nil:
		return false
	case f.Inverse && v.Policy.HidesLinksTo(t.Class, f.Predicate):
		return true
	case t == t.schema.anyType || f.Inverse && len(f.Targets) == 0:
		return v.hidesEverywhere(t.schema, f.Predicate)
	case !f.Inverse && v.Policy.HidesProperty(t.Class, f.Predicate):
		return true
	}
	leadsToShown := func(target *Type) bool {
		if f.Inverse {
			return !v.HidesType(target) && !v.Policy.HidesProperty(target.Class, f.Predicate)
		}
		return !v.HidesType(target) && !v.Policy.HidesLinksTo(target.Class, f.Predicate)
	}
	return len(f.Targets) > 0 && !slices.ContainsFunc(f.Targets, leadsToShown)
}

// hidesEverywhere judges a predicate whose subjects may be of any type.
func (v View) hidesEverywhere(s *Schema, predicate rdf.Term) bool {
	declared := false
	for _, t := range s.types {
		if t.declared[edge{predicate: predicate}] == nil {
			continue
		}
		declared = true
		if !v.hidesOnAll(t, &Field{Predicate: predicate}) {
			return false
		}
	}
	return declared || v.Policy.HidesProperty(rdf.Term{}, predicate)
}

// hidesOnAll reports whether neither a type nor any of its subtypes shows a forward field.
func (v View) hidesOnAll(t *Type, f *Field) bool {
	return v.Policy != nil && !slices.ContainsFunc(t.Classes(), func(class rdf.Term) bool {
		subtype := t.schema.byClass[class]
		own := subtype.fields().byEdge[edge{predicate: f.Predicate}]
		return own != nil && !v.HidesType(subtype) && !v.HidesField(subtype, own)
	})
}

func (v View) shown(types []*Type) []*Type {
	return slices.DeleteFunc(slices.Clone(types), v.HidesType)
}

// ShownType returns the type with a name, unless the reader can never see it. A request about a single
// object needs no such check, as a hidden object is not found.
func (v View) ShownType(name string) (*Type, error) {
	t, err := v.Schema.Type(name)
	if err == nil && v.HidesType(t) {
		return nil, v.Schema.errNoType(name)
	}
	return t, err
}

func (v View) lookUp(t *Type, name string) *Field {
	if f := t.lookUp(name); f != nil && !v.HidesField(t, f) {
		return f
	}
	return nil
}

func (v View) field(t *Type, name string) (*Field, error) {
	if f := v.lookUp(t, name); f != nil {
		return f, nil
	}
	return nil, t.errNoField("field", name, func(*Field) bool { return true })
}

// ShownField returns a field of a type. One that the policy hides gets the error of an unknown one.
func (v View) ShownField(t *Type, name string) (_ *Field, err error) {
	defer v.redact(&err)
	return v.field(t, name)
}

// link returns a field that can lead to other objects.
func (v View) link(t *Type, name string) (*Field, error) {
	if f := v.lookUp(t, name); f != nil && !f.literal {
		return f, nil
	}
	return nil, t.errNoField("link", name, func(f *Field) bool { return !f.literal })
}

// path resolves fields that are joined by dots, of which all but the last are links.
func (v View) path(t *Type, name string) ([]*Field, error) {
	var path []*Field
	for len(path) <= MaxLinkDepth {
		first, rest, dotted := strings.Cut(name, ".")
		if !dotted || v.lookUp(t, name) != nil {
			f, err := v.field(t, name)
			return append(path, f), err
		}
		f, err := v.link(t, first)
		if err != nil {
			return nil, err
		}
		path, t, name = append(path, f), f.target(), rest
	}
	return nil, errLinkDepth()
}

// CheckEdit takes what [Schema.Apply] returned, and returns the error that the reader is to get. An
// edit that names a hidden field fails as with an unknown one, or clearing it would seem to succeed.
func (v View) CheckEdit(edit Edit, outcome Edited, err error) error {
	if outcome.Type == nil || v.HidesType(outcome.Type) {
		return v.Redact(err)
	}
	for _, names := range [...][]string{slices.Sorted(maps.Keys(edit.Properties)), slices.Sorted(maps.Keys(edit.Links))} {
		for _, name := range names {
			if _, unknown := v.field(outcome.Type, name); unknown != nil {
				return v.Redact(unknown)
			}
		}
	}
	return v.Redact(err)
}

// Redact takes out of an error's suggestions the types and fields that the reader can never see.
func (v View) Redact(err error) error {
	unknown, ok := errors.AsType[*unknownName](err)
	if !ok || v.Policy == nil {
		return err
	}
	return suggest(unknown.problem, unknown.name, slices.DeleteFunc(slices.Clone(unknown.candidates), v.hides))
}

func (v View) redact(err *error) { *err = v.Redact(*err) }

func (v View) hides(c candidate) bool {
	if c.t == nil {
		return false
	}
	return c.t != c.t.schema.anyType && v.HidesType(c.t) || c.field != nil && v.HidesField(c.t, c.field)
}
