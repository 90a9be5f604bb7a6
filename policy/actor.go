package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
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

// newInput returns the input document: the facts and the actor, whose members are never null. A
// policy reads few of the facts, so each is converted when it is first read.
func newInput(actor *Actor, facts map[string]any) (ast.Value, error) {
	attributes := make([][2]*ast.Term, 0, len(actor.Attributes))
	for name, text := range actor.Attributes {
		value, err := valueOf(text)
		if err != nil {
			return nil, fmt.Errorf("the attribute %q is not JSON: %w", name, err)
		}
		attributes = append(attributes, ast.Item(ast.InternedTerm(name), ast.NewTerm(value)))
	}
	roles := make([]*ast.Term, len(actor.Roles))
	for i, role := range actor.Roles {
		roles[i] = ast.StringTerm(role)
	}
	document, err := prepare(facts)
	if err != nil {
		return nil, fmt.Errorf("the input is not JSON: %w", err)
	}
	document["actor"] = ast.NewObject(
		ast.Item(ast.InternedTerm("id"), ast.StringTerm(actor.ID)),
		ast.Item(ast.InternedTerm("roles"), ast.ArrayTerm(roles...)),
		ast.Item(ast.InternedTerm("attributes"), ast.ObjectTerm(attributes...)),
	)
	return ast.LazyObject(document), nil
}

// prepare returns a copy with those members converted whose conversion can fail, since a lazy object
// would panic.
func prepare(object map[string]any) (prepared map[string]any, err error) {
	prepared = make(map[string]any, len(object))
	for name, member := range object {
		switch typed := member.(type) {
		case nil, string, bool, int, json.Number:
		case map[string]any:
			member, err = prepare(typed)
		case json.RawMessage:
			member, err = valueOf(typed)
		default:
			member, err = ast.InterfaceToValue(member)
		}
		if err != nil {
			return nil, err
		}
		prepared[name] = member
	}
	return prepared, nil
}

// valueOf is ast.InterfaceToValue with a short way for scalars, which that function would encode and
// decode again.
func valueOf(value json.RawMessage) (ast.Value, error) {
	switch text := string(bytes.TrimSpace(value)); {
	case !json.Valid(value):
	case text == "true" || text == "false":
		return ast.Boolean(text == "true"), nil
	case text[0] == '-' || text[0] >= '0' && text[0] <= '9':
		return ast.Number(text), nil
	case text[0] == '"' && !strings.Contains(text, `\`) && utf8.ValidString(text):
		return ast.String(text[1 : len(text)-1]), nil
	}
	return ast.InterfaceToValue(value)
}
