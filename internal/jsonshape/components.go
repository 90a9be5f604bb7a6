package jsonshape

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

const componentsPath = "#/components/schemas/"

// A Shaped type has a MarshalJSON that writes the form of the value that JSONShape returns.
type Shaped interface{ JSONShape() any }

// Components gathers an OpenAPI document's named schemas, one for each struct type. Unlike [Of] it
// can describe a type that contains itself. The zero value is empty.
type Components struct {
	// Names renames schemas. By default one has the name of its Go type, such as "wire.Commit".
	Names map[string]string

	// references holds what stands for a type wherever it is used, and forms the struct behind each name.
	references map[reflect.Type]*jsonschema.Schema
	forms      map[string]reflect.Type
}

// Refer adds the types that T is made of, and returns T's schema in terms of them.
func Refer[T any](c *Components) json.RawMessage {
	if c.references == nil {
		c.references, c.forms = leaves(), map[string]reflect.Type{}
	}
	t := reflect.TypeFor[T]()
	c.add(t)
	return finish(infer(t, c.references))
}

func (c *Components) add(t reflect.Type) {
	switch kind := t.Kind(); {
	case c.references[t] != nil:
	case kind == reflect.Pointer || kind == reflect.Map:
		c.add(t.Elem())
	case kind == reflect.Slice:
		c.add(t.Elem())
		item := t.Elem()
		if item.Kind() == reflect.Pointer {
			item = item.Elem()
		}
		// The library takes a type within itself for an error, unless it is told of the list around it.
		if reference := c.references[item]; reference != nil {
			c.references[t] = &jsonschema.Schema{Types: []string{"null", "array"}, Items: reference}
		}
	case kind == reflect.Struct:
		c.addStruct(t)
	}
}

// typeArgument matches the end of a generic type's name, whose brackets and slashes a schema's name may not have.
var typeArgument = regexp.MustCompile(`\[.*\.(\w+)\]$`)

func (c *Components) addStruct(t reflect.Type) {
	form := t
	if shaped, ok := reflect.TypeAssert[Shaped](reflect.New(t)); ok {
		form = reflect.TypeOf(shaped.JSONShape())
	}
	if t.Name() != "" {
		name := cmp.Or(c.Names[t.String()], typeArgument.ReplaceAllString(t.String(), "Of$1"))
		c.references[t], c.forms[name] = &jsonschema.Schema{Ref: componentsPath + name}, form
	}
	for _, field := range reflect.VisibleFields(form) {
		if field.IsExported() && !field.Anonymous && field.Tag.Get("json") != "-" {
			c.add(field.Type)
		}
	}
}

// Schemas returns the schemas by name.
func (c *Components) Schemas() map[string]json.RawMessage {
	schemas := map[string]json.RawMessage{}
	for name, form := range c.forms {
		// A struct is written out here, with the fields of those that it embeds.
		others := maps.Clone(c.references)
		delete(others, form)
		for _, field := range reflect.VisibleFields(form) {
			if field.Anonymous {
				delete(others, field.Type)
			}
		}
		schemas[name] = finish(infer(form, others))
	}
	return schemas
}

// ComponentNamed returns a reference to one of a document's schemas.
func ComponentNamed(name string) json.RawMessage {
	return encode(&jsonschema.Schema{Ref: componentsPath + name})
}

// AnyOf returns the schema of a value that has one of several.
func AnyOf(schemas ...json.RawMessage) json.RawMessage {
	return encode(map[string][]json.RawMessage{"anyOf": schemas})
}

func finish(schema *jsonschema.Schema) json.RawMessage {
	walk(schema, admitNull)
	return encode(relax(schema))
}

// admitNull mends the library's schemas for a map, which may be nil, and for a pointer to a
// reference, which as written admits nothing.
func admitNull(schema *jsonschema.Schema) {
	if schema.Type == "object" && schema.Properties == nil {
		schema.Type, schema.Types = "", []string{"null", "object"}
	} else if schema.Ref != "" && slices.Equal(schema.Types, []string{"null"}) {
		*schema = jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Ref: schema.Ref}, {Type: "null"}}}
	}
}
