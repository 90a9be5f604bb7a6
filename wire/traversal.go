package wire

import "encoding/json"

// A TraversalRequest is the JSON form of a Gizmo or GraphQL query.
type TraversalRequest struct {
	Query string `json:"query"`
	// Variables must be empty.
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
}

// The answers to Cayley's query languages.
type (
	// GizmoAnswer is the answer to POST /gizmo.
	GizmoAnswer struct {
		Result []json.RawMessage `json:"result"`
	}
	// GraphQLAnswer is the answer to POST /graphql.
	GraphQLAnswer struct {
		Data map[string]json.RawMessage `json:"data"`
	}
)
