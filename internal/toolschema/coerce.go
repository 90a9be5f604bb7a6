package toolschema

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/onticdb/ontic/internal/strictjson"
)

const (
	// maxQuotedJSON bounds a string that is read as JSON.
	maxQuotedJSON = 1 << 20
	// maxWholeDigits bounds a number that is rewritten as an integer.
	maxWholeDigits = 40
)

// Coerce returns a valid JSON value in the form that the schema asks for, where a model or its client has
// sent the same thing in another: 2.0 for an integer, JSON in a string, or null for a member that is left
// out. It never changes a value of a type that the schema admits, and leaves what it cannot read to the validator.
func (s *Schema) Coerce(value json.RawMessage) json.RawMessage { return coerce(s.root(), value) }

// IsBlank reports whether a value is null or empty, as models fill in the arguments that they do not want.
// An empty string or list is never blank for a boolean: a safeguard such as dry_run must be plainly off.
func (s *Schema) IsBlank(value json.RawMessage) bool { return isBlank(s.root(), value) }

func isBlank(n node, value json.RawMessage) bool {
	if string(value) == "null" {
		return true
	}
	isEmpty := string(value) == `""` || value[0] == '[' && len(bytes.TrimSpace(value[1:])) == 1
	return isEmpty && !slices.Contains(typesOf(n), "boolean")
}

func coerce(n node, value json.RawMessage) json.RawMessage {
	if value[0] == '"' && n["type"] == "string" { // most arguments
		return value
	}
	types := typesOf(n)
	if !admits(types, typeOf(value)) {
		value = converted(types, value)
	}
	switch value[0] {
	case '{':
		return coerceMembers(branchFor(n, "object"), value)
	case '[':
		return coerceElements(branchFor(n, "array"), value)
	default:
		return value
	}
}

// typeOf tells a valid JSON value's type by how it is written, so 2.0 is a number.
func typeOf(value json.RawMessage) string {
	switch value[0] {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if bytes.ContainsAny(value, ".eE") {
		return "number"
	}
	return "integer"
}

func admits(types []string, name string) bool {
	return types == nil || slices.Contains(types, name) || name == "integer" && slices.Contains(types, "number")
}

// converted returns a value as one of some types, or else as it is.
func converted(types []string, value json.RawMessage) json.RawMessage {
	meant := value
	var text string
	if value[0] == '"' && len(value) <= maxQuotedJSON && json.Unmarshal(value, &text) == nil {
		if inner := bytes.TrimSpace([]byte(text)); json.Valid(inner) && strictjson.CheckUnambiguous(inner) == nil {
			meant = inner
		}
	}
	if typeOf(meant) == "number" && !admits(types, "number") && len(meant) <= maxWholeDigits {
		if number, _, err := apd.NewFromString(string(meant)); err == nil && max(number.Exponent, -number.Exponent) <= maxWholeDigits {
			number.Reduce(number)
			meant = json.RawMessage(number.Text('f'))
		}
	}
	if admits(types, typeOf(meant)) {
		return meant
	}
	return value
}

// branchFor returns what a schema's alternatives say of the values of one type. Of several, it keeps what each member may be.
func branchFor(n node, name string) node {
	if n["type"] != nil {
		return n
	}
	branches := slices.DeleteFunc(elementsOf[node](n["anyOf"]), func(branch node) bool { return !admits(typesOf(branch), name) })
	if len(branches) == 1 {
		return branches[0]
	}
	members := node{}
	for _, branch := range branches {
		for member, schema := range child(branch, "properties") {
			earlier, _ := child(members, member)["anyOf"].([]any)
			members[member] = node{"anyOf": append(earlier, schema)}
		}
	}
	return node{"properties": members}
}

func coerceMembers(n node, value json.RawMessage) json.RawMessage {
	declared, others := child(n, "properties"), child(n, "additionalProperties")
	if n["patternProperties"] != nil {
		others = nil
	}
	var members map[string]json.RawMessage
	if declared == nil && others == nil || json.Unmarshal(value, &members) != nil {
		return value
	}
	changed := false
	for name, member := range members {
		switch schema := child(declared, name); {
		case schema == nil:
			members[name] = coerce(others, member)
		case isLeftOut(n, name, member):
			delete(members, name)
		default:
			members[name] = coerce(schema, member)
		}
		changed = changed || !bytes.Equal(members[name], member)
	}
	if !changed {
		return value
	}
	return encode(members)
}

// isLeftOut reports whether an optional member is blank in a way that cannot be one of its values.
func isLeftOut(object node, name string, value json.RawMessage) bool {
	schema := child(child(object, "properties"), name)
	return isBlank(schema, value) && !admits(typesOf(schema), typeOf(value)) && !slices.Contains(elementsOf[string](object["required"]), name)
}

func coerceElements(n node, value json.RawMessage) json.RawMessage {
	items := child(n, "items")
	// A list of names or a vector, which can be long, needs no reading.
	isPlain := items["type"] == "string" || items["type"] == "number" && !bytes.ContainsRune(value, '"')
	var elements []json.RawMessage
	if len(items) == 0 || isPlain || n["prefixItems"] != nil || json.Unmarshal(value, &elements) != nil {
		return value
	}
	changed := false
	for i, element := range elements {
		elements[i] = coerce(items, element)
		changed = changed || !bytes.Equal(elements[i], element)
	}
	if !changed {
		return value
	}
	return encode(elements)
}
