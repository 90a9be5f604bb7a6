package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// RoleAdmin reads without restriction. It could replace the policy anyway.
const RoleAdmin = "admin"

// An Actor is who a request comes from, as its credential says. The zero Actor is anonymous.
type Actor struct {
	ID         string                     `json:"id"`
	Roles      []string                   `json:"roles"`
	Attributes map[string]json.RawMessage `json:"attributes"`
}

// HasRole reports whether the actor has a role.
func (a *Actor) HasRole(role string) bool { return slices.Contains(a.Roles, role) }

// newInput returns the input document: the facts and the actor, whose members are never null.
func newInput(actor *Actor, facts map[string]any) (ast.Value, error) {
	attributes := make(map[string]any, len(actor.Attributes))
	for name, value := range actor.Attributes {
		attributes[name] = value
	}
	document := make(map[string]any, len(facts)+1)
	maps.Copy(document, facts)
	document["actor"] = map[string]any{"id": actor.ID, "roles": append([]string{}, actor.Roles...), "attributes": attributes}
	input, err := ast.InterfaceToValue(document)
	if err != nil {
		return nil, fmt.Errorf("the input is not JSON: %w", err)
	}
	return input, nil
}
