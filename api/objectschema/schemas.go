// Package objectschema writes JSON Schemas for the objects of a view's types, and for the requests about
// them, as the components of an OpenAPI document. They name only what the view's reader may see.
//
// The schemas of requests are closed, so that a misspelt field fails a client's type check. They give the
// plain form of each request, and the server takes more. The schemas of answers require no field, since a
// request can choose fields and an object of a subtype has more.
package objectschema

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/onticdb/ontic/ontology/objects"
)

const componentsPath = "#/components/schemas/"

// maxListedPaths bounds the fields and paths that one enumeration lists. Past it they are plain strings.
const maxListedPaths = 500

type schema = jsonschema.Schema

// A Part is one of the schemas that each type has. Its value ends that schema's name.
type Part string

// The parts.
const (
	Object     Part = ""
	Properties Part = "Properties"
	Links      Part = "Links"
	Reference  Part = "Reference" // a link's value
	Page       Part = "Page"
	Filter     Part = "Filter"
	Field      Part = "Field" // an entry of fields
	Order      Part = "SortKey"
	Search     Part = "Search"  // the body of a search
	Listing    Part = "Listing" // the body of a request for linked objects
	Aggregate  Part = "Aggregate"
	Edit       Part = "Edit"

	propertyEdits Part = "EditProperties"
	linkEdits     Part = "EditLinks"
)

// A Type is an object type in the view that has it.
type Type struct {
	View objects.View
	*objects.Type
}

// Fields returns those that the reader may see.
func (t Type) Fields() []*objects.Field {
	return slices.DeleteFunc(slices.Clone(t.Type.Fields()), func(f *objects.Field) bool { return t.View.HidesField(t.Type, f) })
}

// members returns the fields that become members of a schema. Generators drop the punctuation of a name, and fail
// on a class in which hasPart meets ^hasPart, so only the first of such fields is one.
func (t Type) members() []*objects.Field {
	seen := map[string]bool{}
	return slices.DeleteFunc(t.Fields(), func(f *objects.Field) bool {
		letters := notInIdentifiers.ReplaceAllString(f.Name, "")
		clashes := seen[letters]
		seen[letters] = true
		return clashes
	})
}

var notInIdentifiers = regexp.MustCompile(`[^\pL\pN_]`)

// A Set gathers the schemas that have been referred to.
type Set struct {
	names      Names
	identifier map[*objects.Type]string
	named      map[key]string
	schemas    map[string]*schema
	// pending are named and not yet written. Types refer to each other, so that cannot be done at once.
	pending []func()
}

// A key is a part of a type, or with no type a schema that all share.
type key struct {
	t    *objects.Type
	name string
}

// NewSet returns a set for some types. A link to any other type is untyped.
func NewSet(types []Type, names Names) *Set {
	s := &Set{names: names, identifier: map[*objects.Type]string{}, named: map[key]string{}, schemas: map[string]*schema{}}
	for _, t := range types { // Types choose first, so that OrderPage is the user's type if there is one.
		s.identifier[t.Type] = names.Take(t.Name)
	}
	return s
}

// Identifier returns a type's name in generated code.
func (s *Set) Identifier(t Type) string { return s.identifier[t.Type] }

// Refer returns a reference to a part of one of the set's types.
func (s *Set) Refer(t Type, part Part) json.RawMessage { return encode(s.part(t, part)) }

// Target returns the type at the other end of a link, if it has just one and that is in the set.
func (s *Set) Target(t Type, f *objects.Field) (target Type, known bool) {
	if len(f.Targets) != 1 || s.identifier[f.Targets[0]] == "" {
		return target, false
	}
	return Type{t.View, f.Targets[0]}, true
}

// Components returns the schemas by name.
func (s *Set) Components() map[string]json.RawMessage {
	for ; len(s.pending) > 0; s.pending = s.pending[1:] {
		s.pending[0]()
	}
	components := map[string]json.RawMessage{}
	for name, written := range s.schemas {
		components[name] = encode(written)
	}
	return components
}

func (s *Set) define(k key, write func() *schema) *schema {
	name, known := s.named[k]
	if !known {
		if name = s.identifier[k.t]; k.name != "" {
			name = s.names.Take(name, k.name)
		}
		s.named[k], s.pending = name, append(s.pending, func() { s.schemas[name] = write() })
	}
	return &schema{Ref: componentsPath + name}
}

func (s *Set) part(t Type, part Part) *schema {
	return s.define(key{t.Type, string(part)}, func() *schema { return s.write(t, part) })
}

func (s *Set) write(t Type, part Part) *schema {
	switch part {
	case Object:
		o := s.reference(t)
		o.Description, o.Required = t.Description, []string{"id", "type", "properties", "links"}
		return add(o, "score", of("number"))
	case Reference:
		return s.reference(t)
	case Properties, Links:
		return s.fields(t, part == Links)
	case Page:
		page := add(&schema{Type: "object", Required: []string{"objects"}}, "objects", listOf(s.part(t, Object)))
		return add(add(page, "next_cursor", of("string")), "hint", of("string"))
	case Filter:
		return s.filter(t)
	case Field:
		return enumerating(s.paths(t))
	case Order:
		keys := s.paths(t)
		for _, path := range keys {
			keys = append(keys, "-"+path)
		}
		return enumerating(keys)
	case Listing:
		return s.listing(t)
	case Search:
		ranked := add(add(s.listing(t), "text", of("string")), "meaning", of("string"))
		return add(add(ranked, "vector", listOf(of("number"))), "search_fields", listOf(s.part(t, Field)))
	case Aggregate:
		request := add(add(closed(), "filter", s.part(t, Filter)), "limit", limit())
		return add(add(add(request, "group_by", listOf(of("string"))), "aggregates", listOf(of("string"))), "order_by", listOf(of("string")))
	case Edit:
		edit := add(add(closed(), "properties", s.part(t, propertyEdits)), "links", s.part(t, linkEdits))
		return add(edit, "version", &schema{Type: "integer", Description: "The version that the object must have, or 0 if it must not exist."})
	default:
		return s.edits(t, part == linkEdits)
	}
}

// reference has the fields of a linked object only if a request's fields has a path through the link.
func (s *Set) reference(t Type) *schema {
	r := add(add(plainReference(), "version", of("integer")), "properties", s.part(t, Properties))
	return add(add(r, "links", s.part(t, Links)), "truncated", listOf(of("string")))
}

func plainReference() *schema {
	return add(add(&schema{Type: "object", Required: []string{"id"}}, "id", of("string")), "type", of("string"))
}

func (s *Set) listing(t Type) *schema {
	request := add(add(closed(), "filter", s.part(t, Filter)), "order_by", listOf(s.part(t, Order)))
	return add(add(add(request, "fields", listOf(s.part(t, Field))), "limit", limit()), "cursor", of("string"))
}

// paths returns a type's fields, and those that lie one link away.
func (s *Set) paths(t Type) []string {
	paths := []string{"id"}
	for _, f := range t.Fields() {
		paths = append(paths, f.Name)
		if target, known := s.Target(t, f); known && len(paths) <= maxListedPaths {
			for _, beyond := range target.Fields() {
				paths = append(paths, f.Name+"."+beyond.Name)
			}
		}
	}
	if len(paths) > maxListedPaths {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func enumerating(names []string) *schema {
	enumeration := of("string")
	for _, name := range names {
		enumeration.Enum = append(enumeration.Enum, name)
	}
	return enumeration
}

func of(typeName string) *schema { return &schema{Type: typeName} }

func listOf(element *schema) *schema { return &schema{Type: "array", Items: element} }

func limit() *schema {
	return &schema{Type: "integer", Minimum: new(1.0), Maximum: new(float64(objects.MaxLimit))}
}

func closed() *schema { return &schema{Type: "object", AdditionalProperties: &schema{Not: &schema{}}} }

// anyOf takes the alternatives out of those that have nothing else, which generators make less of when nested.
func anyOf(alternatives ...*schema) *schema {
	union := &schema{}
	for _, alternative := range alternatives {
		if alternative.AnyOf != nil {
			union.AnyOf = append(union.AnyOf, alternative.AnyOf...)
		} else {
			union.AnyOf = append(union.AnyOf, alternative)
		}
	}
	if len(union.AnyOf) == 1 {
		return union.AnyOf[0]
	}
	return union
}

// add gives an object a member, unless it has one of that name, and returns the object.
func add(object *schema, name string, member *schema) *schema {
	if object.Properties == nil {
		object.Properties = map[string]*schema{}
	}
	if object.Properties[name] == nil {
		object.Properties[name], object.PropertyOrder = member, append(object.PropertyOrder, name)
	}
	return object
}

func encode(s *schema) json.RawMessage {
	text, err := json.Marshal(s)
	if err != nil {
		panic(err) // It has no cycles, and only JSON's values.
	}
	return text
}
