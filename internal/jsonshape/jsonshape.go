// Package jsonshape derives JSON Schemas from the Go types that the API sends and takes, so that the
// two cannot drift apart. Its functions panic on a type that has no JSON form.
package jsonshape

import (
	"crypto/ed25519"
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Of returns the schema of T's JSON form, whole in itself.
func Of[T any]() json.RawMessage { return encode(relax(infer(reflect.TypeFor[T](), leaves()))) }

// OfInput returns the schema of a body that is decoded strictly into T: any member may be left out,
// and no other may be added.
func OfInput[T any]() json.RawMessage {
	schema := infer(reflect.TypeFor[T](), leaves())
	walk(schema, func(s *jsonschema.Schema) { s.Required = nil })
	return encode(schema)
}

// leaves are the types whose JSON form their structure does not tell.
func leaves() map[reflect.Type]*jsonschema.Schema {
	binary := &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage]():   {Description: "Any JSON value"}, // an empty schema is written as true, which some clients refuse
		reflect.TypeFor[[]byte]():            binary,
		reflect.TypeFor[ed25519.PublicKey](): binary,
		reflect.TypeFor[time.Time]():         {Type: "string"},
	}
}

func infer(t reflect.Type, known map[reflect.Type]*jsonschema.Schema) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		panic(err)
	}
	return schema
}

// relax lets objects have further members, so that a client's copy outlives an added field.
func relax(schema *jsonschema.Schema) *jsonschema.Schema {
	walk(schema, func(s *jsonschema.Schema) {
		if s.Properties != nil {
			s.AdditionalProperties = nil
		}
	})
	return schema
}

func walk(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	for _, property := range schema.Properties {
		walk(property, visit)
	}
	walk(schema.Items, visit)
	walk(schema.AdditionalProperties, visit)
}

func encode[T any](schema T) json.RawMessage {
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return encoded
}
