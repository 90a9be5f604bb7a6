package toolschema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
)

// A Dialect is the part of JSON Schema that a provider takes.
type Dialect string

// The dialects.
const (
	// Portable is JSON Schema 2020-12 without references, allOf, oneOf and const.
	Portable Dialect = ""
	// OpenAIStrict has only closed objects whose members are all required. Null stands for one that is left out.
	OpenAIStrict Dialect = "openai-strict"
	// Gemini is the subset of OpenAPI 3.0 that a function declaration's parameters take.
	Gemini Dialect = "gemini"
)

// ParseDialect reads a dialect's name. The empty one is Portable.
func ParseDialect(name string) (Dialect, error) {
	if d := Dialect(name); d == Portable || d == OpenAIStrict || d == Gemini {
		return d, nil
	}
	return "", fault.New(fault.InvalidArguments, "schemas must be %s or %s, not %.80q", OpenAIStrict, Gemini, name)
}

// takes reports whether a dialect other than Portable has a keyword that constrains a value, with that argument.
func (d Dialect) takes(keyword string, argument any) bool {
	switch keyword {
	case "minimum", "maximum", "minItems", "maxItems", "pattern":
		return true
	case "minLength", "maxLength":
		return d == Gemini
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return d == OpenAIStrict
	case "enum":
		values, _ := argument.([]any)
		return d == OpenAIStrict || len(elementsOf[string](values)) == len(values)
	case "format":
		name, _ := argument.(string)
		return name == "date-time" || d == OpenAIStrict && slices.Contains([]string{"time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}, name)
	default:
		return false
	}
}

// In writes the schema of an object's member. A description, unless empty, replaces the schema's own.
func (s *Schema) In(d Dialect, description string, required bool) json.RawMessage {
	n := maps.Clone(s.root())
	if description != "" {
		n["description"] = description
	}
	if d != Portable {
		n = d.rewrite(n, !required && d == OpenAIStrict)
	}
	return encode(n)
}

// rewrite gives a schema one branch for each of its types, or keeps the branches that it has instead.
func (d Dialect) rewrite(n node, nullable bool) node {
	types := typesOf(n)
	nullable = nullable || slices.Contains(types, "null")
	branches := d.branchesOf(n, types)
	if len(branches) == 0 { // No dialect can say "any value".
		branches = []node{{"type": "string"}, {"type": "number"}, {"type": "boolean"}}
	}
	written := branches[0]
	if len(branches) > 1 {
		written = node{"anyOf": arrayOf(branches)}
	}
	described := written
	if d == Gemini { // It takes no keyword beside anyOf.
		described = branches[0]
	}
	describe(described, descriptionOf(n), descriptionOf(described))
	switch {
	case nullable && d == Gemini:
		described["nullable"] = true
	case nullable && written["anyOf"] != nil:
		written["anyOf"] = arrayOf(append(elementsOf[node](written["anyOf"]), node{"type": "null"}))
	case nullable:
		written["type"] = []any{written["type"], "null"}
		if values, ok := written["enum"].([]any); ok {
			written["enum"] = append(values, nil)
		}
	}
	return written
}

func (d Dialect) branchesOf(n node, types []string) (branches []node) {
	if n["type"] != nil {
		for _, name := range types {
			if name != "null" {
				branches = append(branches, d.ofType(n, name))
			}
		}
		return branches
	}
	for _, branch := range elementsOf[node](n["anyOf"]) {
		if own := d.branchesOf(branch, typesOf(branch)); len(own) > 0 {
			describe(own[0], descriptionOf(branch), descriptionOf(own[0]))
			branches = append(branches, own...)
		}
	}
	return branches
}

// ofType writes what a schema says of the values of one type. What the dialect has no keyword for goes into the description.
func (d Dialect) ofType(n node, name string) node {
	written := node{"type": name}
	switch name {
	case "object":
		return d.object(n)
	case "array":
		written["items"] = d.rewrite(child(n, "items"), false)
	}
	var unsaid []string
	for _, keyword := range slices.Sorted(maps.Keys(n)) {
		argument := n[keyword]
		if values, ok := argument.([]any); ok && keyword == "enum" {
			argument = slices.DeleteFunc(slices.Clone(values), func(value any) bool { return !admits([]string{name}, typeOf(encode(value))) })
		}
		switch {
		case slices.Contains([]string{"type", "description", "title", "items"}, keyword):
		case d.takes(keyword, argument):
			written[keyword] = argument
		default:
			unsaid = append(unsaid, keyword+": "+string(encode(argument)))
		}
	}
	if unsaid != nil {
		written["description"] = "(" + strings.Join(unsaid, ", ") + ")"
	}
	return written
}

// object writes an object with members of its own choosing as a string, which [Schema.Coerce] reads back.
// Strict mode has no such object, and Gemini none without declared members.
func (d Dialect) object(n node) node {
	members, required := child(n, "properties"), elementsOf[string](n["required"])
	others := n["additionalProperties"]
	isOpen := others != nil && others != false || n["patternProperties"] != nil || n["anyOf"] != nil && len(members) > 0 && hasUntyped(members)
	if isOpen || len(members) == 0 && (d == Gemini || others == nil) {
		form := maps.Clone(n)
		maps.DeleteFunc(form, func(keyword string, value any) bool {
			return keyword == "type" || keyword == "description" || value == true
		})
		if len(form) == 0 {
			return node{"type": "string", "description": "Write the JSON object as a string."}
		}
		return node{"type": "string", "description": "Write the JSON object as a string. Its schema: " + string(encode(form))}
	}
	properties := node{}
	for name := range members {
		properties[name] = d.rewrite(child(members, name), d == OpenAIStrict && !slices.Contains(required, name))
	}
	written := node{"type": "object", "properties": properties}
	if d == OpenAIStrict {
		required, written["additionalProperties"] = slices.Sorted(maps.Keys(members)), false
	}
	written["required"] = arrayOf(slices.DeleteFunc(required, func(name string) bool { return members[name] == nil }))
	return written
}

// hasUntyped reports whether some member is only named, and left to an object's alternatives to describe.
func hasUntyped(members node) bool {
	for name := range members {
		if typesOf(child(members, name)) == nil {
			return true
		}
	}
	return false
}

func descriptionOf(n node) string {
	text, _ := n["description"].(string)
	return text
}

func describe(n node, first, second string) {
	if text := strings.TrimSpace(first + " " + second); text != "" {
		n["description"] = text
	}
}
