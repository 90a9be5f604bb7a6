package outline

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

// The bounds of the text for one constraint. Shapes may be recursive, and lists long.
const (
	maxNesting = 3
	maxMembers = 12
	maxInlined = 40
	// maxBareBytes is the longest number that is written without its datatype.
	maxBareBytes = 40
)

// A Detail is what holds for the objects of one type, inherited parts included.
type Detail struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Fields      []Field  `json:"fields"`
	Shapes      []Shape  `json:"shapes"`
	Actions     []Action `json:"actions"`
}

// A Field joins the name of a property or a link to the statements that it covers.
type Field struct {
	Name      string `json:"name"`
	Predicate string `json:"predicate"`
	Inverse   bool   `json:"inverse,omitempty"`
	// Path is written as a [Shape]'s is.
	Path        string `json:"path"`
	Description string `json:"description,omitempty"`
}

// A Shape is the constraints on one path from an object, or without a path on the object itself.
type Shape struct {
	// Type is the one that the shape targets, which may be an ancestor.
	Type        string       `json:"type"`
	Path        string       `json:"path,omitempty"`
	Severity    string       `json:"severity"`
	Message     string       `json:"message,omitempty"`
	Constraints []Constraint `json:"constraints"`
}

// A Constraint is a SHACL parameter and its value, with prefixed names.
type Constraint struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// An Action is what a person needs of a contract to propose it.
type Action struct {
	Name         string          `json:"name"`
	Version      int             `json:"version"`
	Description  string          `json:"description,omitempty"`
	Reversible   bool            `json:"reversible"`
	Input        json.RawMessage `json:"input"`
	IDParam      string          `json:"idParam,omitempty"`
	VersionParam string          `json:"versionParam,omitempty"`
	contracts.Guards
	// Refusals has, for each of the Preconditions, what a proposer is told if it fails.
	Refusals []string `json:"refusals,omitempty"`
}

// Detail describes the type with a name.
func (o Ontology) Detail(name string) (Detail, error) {
	t, err := o.ShownType(name)
	if err != nil {
		return Detail{}, o.Redact(err)
	}
	detail := Detail{Name: t.Name, Description: t.Description, Fields: o.fields(t), Shapes: []Shape{}, Actions: []Action{}}
	for _, shape := range o.Model.Shapes {
		if target := o.targetAbove(shape, t); target != nil {
			for _, part := range append(shape.Properties(), shape) {
				if described := o.describe(part, target); len(described.Constraints) > 0 && !o.hidesPath(t, part.Path) {
					detail.Shapes = append(detail.Shapes, described)
				}
			}
		}
	}
	for _, c := range o.Contracts.All() {
		if slices.ContainsFunc(c.Types, t.IsA) {
			detail.Actions = append(detail.Actions, Action{c.Name, c.Version, c.Description, c.Reversible, c.Input, c.IDParam, c.VersionParam, c.Guards(), c.Refusals()})
		}
	}
	return detail, nil
}

func (o Ontology) fields(t *objects.Type) []Field {
	fields := []Field{}
	for _, f := range t.Fields() {
		if o.HidesField(t, f) {
			continue
		}
		path := (&shapes.Path{Operator: shapes.Predicate, IRI: f.Predicate.Value()}).Format(o.Model.Prefixes)
		if f.Inverse {
			path = "^" + path
		}
		fields = append(fields, Field{f.Name, f.Predicate.Value(), f.Inverse, path, f.Description})
	}
	return fields
}

func (o Ontology) hidesPath(t *objects.Type, path *shapes.Path) bool {
	return o.Policy != nil && path != nil && path.Operator == shapes.Predicate && o.Policy.HidesProperty(t.Class, rdf.IRI(path.IRI))
}

// targetAbove returns the type, t or an ancestor, through which a shape targets t's objects.
func (o Ontology) targetAbove(shape *shapes.Shape, t *objects.Type) *objects.Type {
	for _, target := range shape.Targets {
		if above := o.Schema.TypeOfClass(target.Term); target.Kind == shapes.TargetClass && above != nil && t.IsA(above) {
			return above
		}
	}
	return nil
}

func (o Ontology) describe(shape *shapes.Shape, target *objects.Type) Shape {
	described := Shape{Type: target.Name, Path: shape.Path.Format(o.Model.Prefixes), Severity: shape.Severity.Value()}
	if len(shape.Messages) > 0 {
		described.Message = shape.Messages[0].Value()
	}
	for _, c := range shape.Constraints {
		if c.Kind != shapes.Property || shape.Path != nil { // a node shape's properties are listed by themselves
			described.Constraints = append(described.Constraints, (&constraintWriter{Ontology: o}).constraint(c, 0))
		}
	}
	return described
}

// A constraintWriter writes one constraint as text, with the shapes within it.
type constraintWriter struct {
	Ontology
	inlined int
}

func (w *constraintWriter) constraint(c *shapes.Constraint, depth int) Constraint {
	name, value := report.ConstraintName(w.Model.Prefixes, c.Component), w.term(c.Parameter)
	nested := func(s *shapes.Shape) string { return w.inline(s, depth+1) }
	switch c.Kind {
	case shapes.In, shapes.LanguageIn:
		value = list(c.Terms, w.term)
	case shapes.And, shapes.Or, shapes.Xone:
		value = list(c.Shapes, nested)
	case shapes.Not, shapes.Node, shapes.Property:
		value = nested(c.Shapes[0])
	case shapes.QualifiedMinCount, shapes.QualifiedMaxCount:
		value += " of " + nested(c.Shapes[0])
	case shapes.SPARQL:
		if len(c.Query.Messages) > 0 {
			value = w.term(c.Query.Messages[0])
		}
	}
	return Constraint{name, value}
}

// inline writes a shape that has no name in the manner of Turtle.
func (w *constraintWriter) inline(shape *shapes.Shape, depth int) string {
	if shape.Node.IsIRI() {
		return w.term(shape.Node)
	}
	w.inlined++
	if depth > maxNesting || w.inlined > maxInlined {
		return "[…]"
	}
	var parts []string
	if shape.Path != nil {
		parts = append(parts, "sh:path "+shape.Path.Format(w.Model.Prefixes))
	}
	parts = append(parts, bounded(shape.Constraints, func(c *shapes.Constraint) string {
		described := w.constraint(c, depth)
		return described.Name + " " + described.Value
	})...)
	return "[" + strings.Join(parts, "; ") + "]"
}

func (o Ontology) term(t rdf.Term) string {
	if t.IsLiteral() && len(t.Value()) <= maxBareBytes {
		if kind := xsd.KindOf(t.Datatype()); kind.IsNumeric() || kind == xsd.Boolean {
			return t.Value()
		}
	}
	return report.Abbreviate(o.Model.Prefixes, t)
}

func list[T any](members []T, text func(T) string) string {
	return "(" + strings.Join(bounded(members, text), " ") + ")"
}

func bounded[T any](members []T, text func(T) string) (texts []string) {
	for _, member := range members[:min(len(members), maxMembers)] {
		texts = append(texts, text(member))
	}
	if len(members) > maxMembers {
		texts = append(texts, "…")
	}
	return texts
}
