package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

// An argument is one property of a tool's input.
type argument struct {
	name     string
	required bool
	schema   *toolschema.Schema
	meaning  string
}

func schemaOf(document string) *toolschema.Schema { return toolschema.New(json.RawMessage(document)) }

// The usual schemas.
var (
	text     = schemaOf(`{"type":"string"}`)
	textList = schemaOf(`{"type":"array","items":{"type":"string"}}`)
	record   = schemaOf(`{"type":"object","additionalProperties":true}`)
)

func required(name string, schema *toolschema.Schema, meaning string) argument {
	return argument{name, true, schema, meaning}
}

func optional(name string, schema *toolschema.Schema, meaning string) argument {
	return argument{name, false, schema, meaning}
}

// inputSchema keeps the arguments in order, since a model fills them in as it reads them.
func inputSchema(arguments []argument, d toolschema.Dialect) json.RawMessage {
	properties, needed := json.RawMessage(`{}`), []string{}
	for _, a := range arguments {
		properties = withMember(properties, a.name, a.schema.In(d, a.meaning, a.required))
		if a.required || d == toolschema.OpenAIStrict {
			needed = append(needed, a.name)
		}
	}
	schema := json.RawMessage(`{"type":"object"}`)
	if d != toolschema.Gemini {
		schema = withMember(schema, "additionalProperties", false)
	}
	return withMember(withMember(schema, "required", needed), "properties", properties)
}

// withMember returns a compact JSON object with one more member, whose value must be able to encode.
func withMember[T any](object json.RawMessage, name string, value T) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	longer := append(make([]byte, 0, len(object)+len(name)+len(encoded)+len(`,"":`)), object[:len(object)-1]...)
	if len(object) > len("{}") {
		longer = append(longer, ',')
	}
	return append(append(append(rdf.AppendQuoted(longer, name), ':'), encoded...), '}')
}

// readArguments returns a call's arguments in the form that the tool's schema asks for, or beside an error
// as they came. It refuses unknown and missing arguments, and a repeated key at any depth.
func (s *scope) readArguments(t *tool, arguments json.RawMessage) (json.RawMessage, error) {
	given, err := t.splitArguments(arguments)
	if err != nil {
		return arguments, err
	}
	changed := false
	for _, a := range t.arguments {
		value := given[a.name]
		if value == nil {
			continue
		}
		schema := a.schema
		if t.name == wire.ProposeAction && a.name == paramsArgument {
			schema = s.paramsSchema(given[actionArgument])
		}
		if given[a.name] = schema.Coerce(value); !a.required && schema.IsBlank(given[a.name]) {
			delete(given, a.name)
		}
		changed = changed || !bytes.Equal(given[a.name], value)
	}
	if err := t.checkNames(given); err != nil || !changed {
		return arguments, err
	}
	return encode(given, nil)
}

// paramsSchema returns the schema of the action that an argument names, or that of any object.
func (s *scope) paramsSchema(action json.RawMessage) *toolschema.Schema {
	var name string
	if _, set, err := s.reader.Installed(); err == nil && json.Unmarshal(action, &name) == nil {
		if contract, err := set.Get(name); err == nil {
			return contract.ParamsSchema
		}
	}
	return record
}

func (t *tool) splitArguments(arguments json.RawMessage) (given map[string]json.RawMessage, _ error) {
	if len(arguments) == 0 {
		return given, nil
	}
	unreadable := strictjson.Decode(arguments, &given)
	if unreadable == nil {
		return given, nil
	}
	err := json.Unmarshal(arguments, &given)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, t.misuse("the arguments are not JSON (" + syntax.Error() + ")")
	} else if err != nil {
		return nil, t.misuse("the arguments must be a JSON object")
	}
	return nil, fault.New(fault.InvalidArguments, "%w", unreadable) // a repeated key, or text that is not Unicode
}

// checkNames counts null as missing, which is how some models leave an argument out.
func (t *tool) checkNames(given map[string]json.RawMessage) error {
	var missing, unknown []string
	for name := range given {
		if !slices.ContainsFunc(t.arguments, func(a argument) bool { return a.name == name }) {
			unknown = append(unknown, name)
		}
	}
	dryRun := string(given["dry_run"]) == "true"
	for _, a := range t.arguments {
		needed := a.required && (a.name != keyArgument || !dryRun)
		if value := given[a.name]; needed && (value == nil || string(value) == "null") {
			missing = append(missing, a.name)
		}
	}
	if unknown != nil {
		return t.misuse("there is no argument " + quote(slices.Min(unknown)))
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
