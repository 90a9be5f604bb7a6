package tools

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/wire"
)

// An output is the schema of a tool's answer.
type output struct {
	whole func() json.RawMessage
	// outline has only the types of the main members. It is what a caller's list has, since hosts put that
	// into every prompt, and a model sees the rest in the answer.
	outline func() json.RawMessage
}

var (
	pageOutput    = outputOf[wire.ObjectPage]("objects", "next_cursor", "hint")
	requestOutput = outputOf[wire.ActionRequest]("id", "state")
)

func outputOf[T any](main ...string) output {
	whole := sync.OnceValue(jsonshape.Of[T])
	return output{whole, sync.OnceValue(func() json.RawMessage {
		var full jsonschema.Schema
		if err := json.Unmarshal(whole(), &full); err != nil {
			panic(err)
		}
		outline := jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, PropertyOrder: main}
		for _, name := range main {
			member := full.Properties[name]
			outline.Properties[name] = &jsonschema.Schema{Type: member.Type}
			// Go's types admit null where an answer has an empty list or leaves the member out.
			if i := slices.IndexFunc(member.Types, func(t string) bool { return t != "null" }); i >= 0 {
				outline.Properties[name].Type = member.Types[i]
			}
		}
		encoded, _ := encode(outline, nil) // It has only names.
		return encoded
	})}
}

// outputSchema adds read_at for a tool that only reads.
func (t *tool) outputSchema(whole bool) json.RawMessage {
	answer := t.output.outline
	if whole {
		answer = t.output.whole
	}
	if !t.annotations.ReadOnly {
		return answer()
	}
	var schema map[string]json.RawMessage
	if err := json.Unmarshal(answer(), &schema); err != nil {
		panic(err)
	}
	schema["properties"] = withMember(schema["properties"], wire.ReadAt, json.RawMessage(`{"type":"string"}`))
	described, _ := encode(schema, nil) // Its members are JSON.
	return described
}
