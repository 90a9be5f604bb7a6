package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/wire"

	"github.com/open-policy-agent/opa/v1/ast"
)

// RoleAdmin reads without restriction. It could replace the policy anyway.
const RoleAdmin = wire.RoleAdmin

const actorMember = "actor"

// An Actor is who a request comes from, as its credential says. The zero Actor is anonymous.
type Actor struct {
	ID         string                     `json:"id"`
	Roles      []string                   `json:"roles"`
	Attributes map[string]json.RawMessage `json:"attributes"`
}

// HasRole reports whether the actor has a role.
func (a *Actor) HasRole(role string) bool { return slices.Contains(a.Roles, role) }

// newInput returns the input document: the facts and the actor, whose members are never null. A
// policy reads little of it, so each member becomes a Rego value when it is first read.
func newInput(actor *Actor, facts map[string]any) (ast.Value, error) {
	document, err := toJSONObject(facts)
	who, badActor := actor.toJSON()
	if err := cmp.Or(err, badActor); err != nil {
		return nil, fmt.Errorf("the input is not JSON: %w", err)
	}
	document[actorMember] = who
	return ast.LazyObject(document), nil
}

func (a *Actor) toJSON() (map[string]any, error) {
	roles := make([]any, len(a.Roles))
	for i, role := range a.Roles {
		roles[i] = role
	}
	attributes, err := toJSONObject(a.Attributes)
	return map[string]any{"id": a.ID, "roles": roles, "attributes": attributes}, err
}

func toJSONObject[T any](object map[string]T) (_ map[string]any, err error) {
	members := make(map[string]any, len(object))
	for name, member := range object {
		if members[name], err = toJSONValue(member); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// toJSONValue returns a value as encoding/json would decode it. OPA's lazy object needs that form: it
// panics on what it cannot convert, and hands its members to built-ins such as json.marshal as they
// are. The common types avoid the round trip through OPA's values.
func toJSONValue(value any) (any, error) {
	switch value := value.(type) {
	case nil, string, bool, json.Number:
		return value, nil
	case int:
		return json.Number(strconv.Itoa(value)), nil
	case float64:
		text, err := json.Marshal(value)
		return json.Number(text), err
	case map[string]any:
		return toJSONObject(value)
	case Actor:
		return value.toJSON()
	case []Actor:
		actors := make([]any, len(value))
		for i := range value {
			actor, err := value[i].toJSON()
			if err != nil {
				return nil, err
			}
			actors[i] = actor
		}
		return actors, nil
	case json.RawMessage:
		switch text := string(bytes.TrimSpace(value)); {
		case !json.Valid(value):
		case text == "true" || text == "false":
			return text == "true", nil
		case text[0] == '-' || text[0] >= '0' && text[0] <= '9':
			return json.Number(text), nil
		case text[0] == '"' && !strings.Contains(text, `\`) && utf8.ValidString(text):
			return text[1 : len(text)-1], nil
		}
	}
	converted, err := ast.InterfaceToValue(value)
	if err != nil {
		return nil, err
	}
	return ast.JSON(converted)
}
