package objectschema

import (
	"encoding/json"
	"slices"

	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/search"
)

// fields describes the properties or the links of an answer.
func (s *Set) fields(t Type, links bool) *schema {
	object := of("object")
	for _, f := range t.members() {
		if f.Link != links {
			continue
		}
		value := s.value(t, f)
		switch {
		case f.Single:
		case isSingleInSubtype(t, f):
			value = anyOf(value, listOf(s.value(t, f)))
		default:
			value = listOf(value)
		}
		value.Description = f.Description
		add(object, f.Name, value)
	}
	return object
}

// isSingleInSubtype reports whether some objects of a type give a field as one value, where the type has a list.
func isSingleInSubtype(t Type, f *objects.Field) bool {
	return slices.ContainsFunc(t.Classes(), func(class rdf.Term) bool {
		subtype := t.View.Schema.TypeOfClass(class)
		return slices.ContainsFunc(subtype.Fields(), func(own *objects.Field) bool { return own.Name == f.Name && own.Single }) && !t.View.HidesType(subtype)
	})
}

// edits describes the properties or the links of a write. Null clears a field.
func (s *Set) edits(t Type, links bool) *schema {
	object := closed()
	for _, f := range t.members() {
		if f.Link != links || f.Inverse {
			continue
		}
		value := of("string")
		if !f.Link {
			value = s.value(t, f)
		}
		if !f.Single {
			value = listOf(value)
		}
		add(object, f.Name, anyOf(value, of("null")))
	}
	return object
}

// value describes one value of a field.
func (s *Set) value(t Type, f *objects.Field) *schema {
	if target, known := s.Target(t, f); known {
		return s.part(target, Reference)
	}
	reference := func() *schema { return s.define(key{name: "ObjectReference"}, plainReference) }
	if f.Link {
		return reference()
	}
	if choices := choicesOf(t, f); choices != nil {
		return s.define(key{t.Type, f.Name + " value"}, func() *schema { return choices })
	}
	var kinds []string
	for _, datatype := range f.Datatypes {
		kinds = append(kinds, kindOf(datatype))
	}
	if kinds == nil {
		kinds = []string{"string", "number", "boolean", spelledOut}
	}
	var alternatives []*schema
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
		switch kind {
		case spelledOut:
			alternatives = append(alternatives, s.define(key{name: "RdfLiteral"}, literal))
		case "array":
			alternatives = append(alternatives, listOf(of("number")))
		default:
			alternatives = append(alternatives, of(kind))
		}
	}
	if f.TakesNodes() && len(f.Datatypes) == 0 {
		alternatives = append(alternatives, reference())
	}
	return anyOf(alternatives...)
}

// spelledOut is the kind of a literal that is written with its language or its datatype.
const spelledOut = "object"

func literal() *schema {
	l := add(&schema{Type: "object", Required: []string{"value"}}, "value", of("string"))
	return add(add(add(l, "language", of("string")), "direction", of("string")), "datatype", of("string"))
}

// kindOf returns the JSON type of a datatype's literals. Times get no format, since XML Schema's may
// lack the zone that RFC 3339 requires, and a generated parser would fail on them.
func kindOf(datatype rdf.Term) string {
	switch kind := xsd.KindOf(datatype); {
	case datatype == search.VectorDatatype:
		return "array"
	case datatype == vocab.RDFLangString:
		return spelledOut
	case kind == xsd.Boolean:
		return "boolean"
	case kind == xsd.Integer:
		return "integer"
	case kind.IsNumeric():
		return "number"
	default:
		return "string"
	}
}

// choicesOf returns a property's enumeration, or nil unless its values are all plain strings or all integers.
func choicesOf(t Type, f *objects.Field) *schema {
	if len(f.Choices) == 0 {
		return nil
	}
	enumeration := of(kindOf(f.Choices[0].Datatype()))
	for _, choice := range f.Choices {
		isPlain := choice.Kind() == rdf.KindString || choice.Kind() == rdf.KindTyped && kindOf(choice.Datatype()) == "integer" && xsd.Valid(choice)
		if !isPlain || kindOf(choice.Datatype()) != enumeration.Type {
			return nil
		}
		enumeration.Enum = append(enumeration.Enum, json.RawMessage(t.View.Schema.AppendValue(nil, choice)))
	}
	return enumeration
}

// filter describes a filter. The words of the language come first, as they do for the server.
func (s *Set) filter(t Type) *schema {
	ids := s.condition(key{name: "IdCondition"}, func() *schema { return of("string") }, false)
	object := add(add(closed(), "and", listOf(s.part(t, Filter))), "or", listOf(s.part(t, Filter)))
	add(add(object, "not", s.part(t, Filter)), "id", ids)
	for _, f := range t.members() {
		switch target, known := s.Target(t, f); {
		case known:
			add(object, f.Name, anyOf(ids, s.part(target, Filter)))
		case f.Link:
			add(object, f.Name, ids)
		default:
			add(object, f.Name, s.propertyCondition(t, f))
		}
	}
	return object
}

func (s *Set) propertyCondition(t Type, f *objects.Field) *schema {
	if choicesOf(t, f) != nil {
		return s.condition(key{t.Type, f.Name + " condition"}, func() *schema { return s.value(t, f) }, true)
	}
	kind := s.value(t, f).Type
	if len(f.Datatypes) == 1 && f.Datatypes[0] == vocab.RDFLangString {
		kind = "string" // It matches text in any language.
	}
	switch kind {
	case "integer", "number":
		return s.condition(key{name: "NumberCondition"}, func() *schema { return of("number") }, true)
	case "string", "boolean":
		return s.condition(key{name: kind + " condition"}, func() *schema { return of(kind) }, kind == "string")
	default:
		return s.condition(key{name: "ValueCondition"}, func() *schema { return anyOf(of("string"), of("number"), of("boolean")) }, true)
	}
}

// condition describes what a filter can ask of a field: a value, a list of them, or operators.
func (s *Set) condition(name key, operand func() *schema, ordered bool) *schema {
	return anyOf(operand(), listOf(operand()), s.define(name, func() *schema {
		operators := add(add(add(closed(), "eq", operand()), "ne", operand()), "exists", of("boolean"))
		add(add(operators, "in", listOf(operand())), "nin", listOf(operand()))
		if !ordered {
			return operators
		}
		for _, operator := range []string{"gt", "gte", "lt", "lte"} {
			add(operators, operator, operand())
		}
		if operand().Type != "number" {
			for _, operator := range []string{"contains", "startsWith", "endsWith", "regex"} {
				add(operators, operator, of("string"))
			}
		}
		return operators
	}))
}
