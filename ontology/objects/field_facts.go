package objects

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/internal/ordered"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
)

// fieldFacts are what an ontology says about the values of a field.
type fieldFacts struct {
	name, description           string
	required, single, forbidden bool
	// literal and node say that every value is one, and mixed that either may occur.
	literal, node, mixed bool
	datatypes, choices   []rdf.Term
	targets              []*Type
	// sources are the types that have the link of which this is the inverse.
	sources []*Type
	// hints come from the vocabulary. They are not enforced, so they count where the shapes are silent.
	hints *fieldFacts
}

// and returns the facts that hold when both do. Where they differ, f is the more specific.
func (f *fieldFacts) and(g *fieldFacts) *fieldFacts {
	if f == nil {
		both := *g
		return &both
	}
	return &fieldFacts{
		name: cmp.Or(f.name, g.name), description: cmp.Or(f.description, g.description),
		required: f.required || g.required, single: f.single || g.single, forbidden: f.forbidden || g.forbidden,
		literal: f.literal || g.literal, node: f.node || g.node, mixed: f.mixed || g.mixed,
		datatypes: firstNonEmpty(f.datatypes, g.datatypes), choices: firstNonEmpty(f.choices, g.choices),
		targets: firstNonEmpty(f.targets, g.targets), sources: ordered.Union(f.sources, g.sources), hints: cmp.Or(f.hints, g.hints),
	}
}

// or returns the facts about values that hold when either does.
func (f *fieldFacts) or(g *fieldFacts) *fieldFacts {
	if f == nil {
		f = g
	}
	either := &fieldFacts{name: cmp.Or(f.name, g.name), literal: f.literal && g.literal, node: f.node && g.node}
	either.mixed = f.mixed || g.mixed || f.literal && g.node || f.node && g.literal
	if len(f.datatypes) > 0 && len(g.datatypes) > 0 {
		either.datatypes = ordered.Union(f.datatypes, g.datatypes)
	}
	if len(f.targets) > 0 && len(g.targets) > 0 {
		either.targets = ordered.Union(f.targets, g.targets)
	}
	return either
}

func firstNonEmpty[T any](a, b []T) []T {
	if len(a) > 0 {
		return a
	}
	return b
}

func (t *Type) declare(e edge, f *fieldFacts) { t.declared[e] = t.declared[e].and(f) }

// widen adds a use of a field that may differ from the others. One that says nothing about the kind
// of the values, such as a bare count, takes nothing away.
func (t *Type) widen(e edge, f *fieldFacts) {
	switch known := t.declared[e]; {
	case known == nil || known.leavesKindOpen():
		t.declared[e] = f.or(f).and(cmp.Or(known, &fieldFacts{}))
	case !f.leavesKindOpen():
		t.declared[e] = known.or(f)
	}
}

func (f *fieldFacts) leavesKindOpen() bool { return !f.literal && !f.node && !f.mixed }

func (f *fieldFacts) withHints() *fieldFacts {
	switch {
	case f.hints == nil:
		return f
	case f.mixed || f.literal && f.hints.node || f.node && f.hints.literal:
		return f.and(&fieldFacts{description: f.hints.description})
	default:
		return f.and(f.hints)
	}
}

func (f *fieldFacts) field(s *Schema, e edge, name string) *Field {
	field := &Field{
		Name: name, Description: f.description, Predicate: e.predicate, Inverse: e.inverse, Link: e.inverse || f.node && !f.literal,
		Required: f.required, Single: f.single, Choices: f.choices, schema: s, literal: f.literal && !e.inverse,
	}
	if field.Link {
		field.Targets = mostGeneral(firstNonEmpty(f.targets, f.sources))
	} else {
		field.Datatypes = f.datatypes
	}
	return field
}

// mostGeneral leaves out the types that others include, and sorts the rest.
func mostGeneral(types []*Type) []*Type {
	general := slices.DeleteFunc(slices.Clone(types), func(t *Type) bool {
		return slices.ContainsFunc(types, func(other *Type) bool { return t.IsA(other) && !other.IsA(t) })
	})
	slices.SortFunc(general, compareTypes)
	return general
}

func (d *derivation) propertyFacts(shape *shapes.Shape) *fieldFacts {
	f := d.valueFacts(shape, map[*shapes.Shape]*fieldFacts{}).and(&fieldFacts{description: d.describe(shape.Node)})
	for _, name := range d.values(shape.Node, vocab.SHName) {
		if isPlainName(name.Value()) {
			f.name = name.Value()
		}
	}
	for _, c := range shape.Constraints {
		switch {
		case shape.Severity != vocab.SHViolation: // data that breaks it is admitted
		case c.Kind == shapes.MinCount:
			f.required = c.Count > 0
		case c.Kind == shapes.MaxCount:
			f.single, f.forbidden = c.Count == 1, c.Count == 0
		}
	}
	return f
}

// valueFacts returns what a shape says about each value. Shapes may share parts and form cycles, so
// each is read once.
func (d *derivation) valueFacts(shape *shapes.Shape, read map[*shapes.Shape]*fieldFacts) *fieldFacts {
	if f := read[shape]; f != nil {
		return f
	}
	f := &fieldFacts{}
	read[shape] = f
	for _, c := range shape.Constraints {
		f = f.and(d.constraintFacts(c, read))
	}
	if targets := d.typesOf(targetClasses(shape)); shape.Path == nil && len(targets) > 0 {
		f = f.and(&fieldFacts{node: true, targets: targets})
	}
	read[shape] = f
	return f
}

func (d *derivation) constraintFacts(c *shapes.Constraint, read map[*shapes.Shape]*fieldFacts) *fieldFacts {
	partFacts := func(part *shapes.Shape) *fieldFacts {
		if part.Path != nil { // it is about the value's own properties
			return &fieldFacts{node: true}
		}
		return d.valueFacts(part, read)
	}
	var f *fieldFacts
	switch c.Kind {
	case shapes.Datatype:
		f = &fieldFacts{literal: true, datatypes: []rdf.Term{c.Parameter}}
	case shapes.LanguageIn:
		f = &fieldFacts{literal: true, datatypes: []rdf.Term{vocab.RDFLangString}}
	case shapes.Class:
		f = d.rangeFacts(c.Parameter)
	case shapes.NodeKind:
		nodes := shapes.AdmitsKind(c.Parameter, rdf.KindIRI) || shapes.AdmitsKind(c.Parameter, rdf.KindBlank)
		f = &fieldFacts{literal: !nodes, node: !shapes.AdmitsKind(c.Parameter, rdf.KindString)}
	case shapes.In:
		f = choiceFacts(c.Terms)
	case shapes.Node, shapes.And, shapes.Property:
		for _, part := range c.Shapes {
			f = f.and(partFacts(part))
		}
	case shapes.Or, shapes.Xone:
		for _, part := range c.Shapes {
			f = f.or(partFacts(part))
		}
	default:
	}
	return cmp.Or(f, &fieldFacts{})
}

func choiceFacts(choices []rdf.Term) (f *fieldFacts) {
	for _, choice := range choices {
		if choice.IsLiteral() {
			f = f.or(&fieldFacts{literal: true, datatypes: []rdf.Term{choice.Datatype()}})
		} else {
			f = f.or(&fieldFacts{node: true})
		}
	}
	return f.and(&fieldFacts{choices: choices})
}

func (d *derivation) rangeFacts(class rdf.Term) *fieldFacts {
	switch {
	case class == vocab.RDFSLiteral:
		return &fieldFacts{literal: true}
	case class == vocab.RDFLangString || xsd.KindOf(class) != xsd.None:
		return &fieldFacts{literal: true, datatypes: []rdf.Term{class}}
	case d.byClass[class] != nil:
		return &fieldFacts{node: true, targets: []*Type{d.byClass[class]}}
	default:
		return &fieldFacts{}
	}
}

func (d *derivation) vocabularyFacts(predicate rdf.Term) *fieldFacts {
	kinds := d.values(predicate, vocab.RDFType)
	f := &fieldFacts{
		description: d.describe(predicate),
		literal:     slices.Contains(kinds, vocab.OWLDatatypeProperty), node: slices.Contains(kinds, vocab.OWLObjectProperty),
	}
	for _, class := range d.values(predicate, vocab.RDFSRange) {
		f = f.and(d.rangeFacts(class))
	}
	return f
}
