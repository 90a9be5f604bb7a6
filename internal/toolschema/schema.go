// Package toolschema adapts the JSON Schemas of tools' arguments to language models. It writes a schema
// in the forms that providers take (inline.go, dialect.go), and reads a value as models send it (coerce.go).
//
// A form only guides a model. Where it cannot say what the schema says it admits more, and the value is
// still checked against the original.
package toolschema

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
)

// A node is a decoded schema, whose numbers are [json.Number].
type node = map[string]any

// A Schema is immutable.
type Schema struct {
	// root has no references and no allOf.
	root func() node
}

// New takes a valid JSON Schema that refers only to its own parts. It reads it on first use.
func New(document json.RawMessage) *Schema {
	return &Schema{sync.OnceValue(func() node { return inline(document) })}
}

// typesOf returns the JSON types that a schema admits, or nil if it names none.
func typesOf(n node) (types []string) {
	if single, ok := n["type"].(string); ok {
		return []string{single}
	}
	if n["type"] != nil {
		return elementsOf[string](n["type"])
	}
	for _, branch := range elementsOf[node](n["anyOf"]) {
		own := typesOf(branch)
		if own == nil {
			return nil
		}
		types = append(types, own...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// elementsOf returns those elements of a JSON array that are a T.
func elementsOf[T any](array any) (elements []T) {
	all, _ := array.([]any)
	for _, element := range all {
		if wanted, ok := element.(T); ok {
			elements = append(elements, wanted)
		}
	}
	return elements
}

func arrayOf[T any](elements []T) []any {
	array := make([]any, len(elements))
	for i, element := range elements {
		array[i] = element
	}
	return array
}

func child(n node, keyword string) node {
	found, _ := n[keyword].(node)
	return found
}

// encode is for values that came from JSON.
func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}
