package tools

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
)

// An argument is one property of a tool's input.
type argument struct {
	name     string
	required bool
	// schema is a JSON Schema, as text.
	schema  string
	meaning string
}

// The usual schemas. They keep to the keywords that every model provider accepts.
const (
	text     = `{"type":"string"}`
	textList = `{"type":"array","items":{"type":"string"}}`
	record   = `{"type":"object","additionalProperties":true}`
)

func required(name, schema, meaning string) argument { return argument{name, true, schema, meaning} }

func optional(name, schema, meaning string) argument { return argument{name, false, schema, meaning} }

// inputSchema keeps the arguments in order, since a model fills them in as it reads them.
func inputSchema(arguments []argument) json.RawMessage {
	properties, needed := json.RawMessage(`{}`), []string{}
	for _, a := range arguments {
		schema := json.RawMessage(a.schema)
		if a.meaning != "" {
			schema = withMember(schema, "description", a.meaning)
		}
		properties = withMember(properties, a.name, schema)
		if a.required {
			needed = append(needed, a.name)
		}
	}
	schema := json.RawMessage(`{"type":"object","additionalProperties":false}`)
	return withMember(withMember(schema, "required", needed), "properties", properties)
}

// withMember returns a compact JSON object with one more member, whose value must be able to encode.
func withMember[T any](object json.RawMessage, name string, value T) json.RawMessage {
	member, err := json.Marshal(map[string]T{name: value})
	if err != nil {
		panic(err)
	}
	if len(object) == len("{}") {
		return member
	}
	return slices.Concat(object[:len(object)-1], []byte(","), member[1:])
}

// checkArguments refuses unknown and missing arguments, and a repeated key at any depth. Null counts as
// missing, which is how some models leave an argument out.
func (t *tool) checkArguments(arguments json.RawMessage) error {
	var given map[string]json.RawMessage
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &given); err != nil {
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				return t.misuse("the arguments are not JSON (" + syntax.Error() + ")")
			}
			return t.misuse("the arguments must be a JSON object")
		}
		if err := strictjson.CheckUnambiguous(arguments); err != nil {
			return fault.New(fault.InvalidArguments, "%w", err)
		}
	}
	var missing []string
	dryRun := string(given["dry_run"]) == "true"
	for _, a := range t.arguments {
		needed := a.required && (a.name != keyArgument || !dryRun)
		if value := given[a.name]; needed && (value == nil || string(value) == "null") {
			missing = append(missing, a.name)
		}
		delete(given, a.name)
	}
	if len(given) > 0 {
		return t.misuse("there is no argument " + quote(slices.Min(slices.Collect(maps.Keys(given)))))
	}
	if missing != nil {
		return t.misuse("missing " + strings.Join(missing, " and "))
	}
	return nil
}

func (t *tool) misuse(problem string) error {
	names := make([]string, len(t.arguments))
	for i, a := range t.arguments {
		names[i] = a.name
		if a.required {
			names[i] += " (required)"
		}
	}
	return fault.New(fault.InvalidArguments, "%s; %s takes %s", problem, t.name, strings.Join(names, ", "))
}

// typed makes a tool's work out of a function that takes its arguments as a struct.
func typed[With, In any](run func(context.Context, With, In) (json.RawMessage, error)) func(context.Context, With, json.RawMessage) (json.RawMessage, error) {
	return func(ctx context.Context, with With, arguments json.RawMessage) (json.RawMessage, error) {
		in, err := decode[In](arguments)
		if err != nil {
			return nil, err
		}
		return run(ctx, with, in)
	}
}

func decode[In any](arguments json.RawMessage) (in In, _ error) {
	if len(arguments) > 0 {
		if err := strictjson.Decode(arguments, &in); err != nil {
			return in, fault.New(fault.InvalidArguments, "%w", err)
		}
	}
	return in, nil
}
