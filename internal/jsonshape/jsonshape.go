// Package jsonshape derives JSON Schemas from the Go types that the API sends and takes, so that the
// two cannot drift apart.
package jsonshape

import (
	"crypto/ed25519"
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// Of returns the schema of T's JSON form. Its objects admit further members, so that a client's copy
// outlives an added field. It panics if T has no such form.
func Of[T any]() json.RawMessage {
	binary := &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage]():   {Description: "Any JSON value"}, // an empty schema is written as true, which some clients refuse
		reflect.TypeFor[[]byte]():            binary,
		reflect.TypeFor[ed25519.PublicKey](): binary,
	}})
	if err != nil {
		panic(err)
	}
	open(schema)
	encoded, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return encoded
}

func open(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		open(property)
	}
	open(schema.Items)
	open(schema.AdditionalProperties)
}
