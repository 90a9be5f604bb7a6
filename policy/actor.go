package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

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
	input, err := valueOf(document)
	if err != nil {
		return nil, fmt.Errorf("the input is not JSON: %w", err)
	}
	return input, nil
}

// valueOf is ast.InterfaceToValue with a short way for the usual members of an input, each of which
// that function would encode and decode again.
func valueOf(value any) (ast.Value, error) {
	switch value := value.(type) {
	case map[string]any:
		members := make([][2]*ast.Term, 0, len(value))
		for name, member := range value {
			converted, err := valueOf(member)
			if err != nil {
				return nil, err
			}
			members = append(members, ast.Item(ast.StringTerm(name), ast.NewTerm(converted)))
		}
		return ast.NewObject(members...), nil
	case []string:
		elements := make([]*ast.Term, len(value))
		for i, element := range value {
			elements[i] = ast.StringTerm(element)
		}
		return ast.NewArray(elements...), nil
	case json.RawMessage:
		switch text := string(bytes.TrimSpace(value)); {
		case !json.Valid(value):
		case text == "true" || text == "false":
			return ast.Boolean(text == "true"), nil
		case text[0] == '-' || text[0] >= '0' && text[0] <= '9':
			return ast.Number(text), nil
		case text[0] == '"' && !strings.Contains(text, `\`) && utf8.ValidString(text):
			return ast.String(text[1 : len(text)-1]), nil
		}
	}
	return ast.InterfaceToValue(value)
}
