package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/onticdb/ontic/wire"
)

// The tools that the loop answers itself.
const (
	RespondTool  = "respond"
	DelegateTool = "delegate"
)

// The server's tools that the loop knows by name.
const (
	describeOntology = "describe_ontology"
	searchObjects    = "search_objects"
	resolveEntity    = "resolve_entity"
	getObject        = "get_object"
	getLinks         = "get_links"
	aggregateObjects = "aggregate_objects"
	getRequest       = "get_request"
	getAnnotations   = "get_annotations"
	annotateObject   = "annotate_object"
)

// The arguments that the loop supplies. The model is not shown them and cannot set them.
const (
	keyArgument     = "idempotency_key"
	versionArgument = "agent_version"
	mentionArgument = "mention"
)

type toolKind int

const (
	reading toolKind = iota
	writing
	responding
	delegating
)

// A tool is as the model sees it.
type tool struct {
	name, description string
	schema            json.RawMessage
	kind              toolKind
	// proposes is set if the answer is an action request. The action is empty if an argument names it.
	proposes bool
	action   string
	// supplied are the loop's own arguments that the tool takes.
	supplied []string
}

// loadTools gives the main conversation its tools.
func (r *runner) loadTools(ctx context.Context, c *conversation) error {
	defined, err := r.config.Tools.Tools(ctx)
	if err != nil {
		return err
	}
	c.tools = nil
	for _, d := range defined {
		if len(r.config.Only) > 0 && !slices.Contains(r.config.Only, d.Name) {
			continue
		}
		t, err := newTool(d)
		if err != nil {
			return fmt.Errorf("the input schema of %s: %w", d.Name, err)
		}
		c.tools = append(c.tools, t)
	}
	for _, name := range r.config.Only {
		if name != DelegateTool && c.find(name) == nil {
			return fmt.Errorf("this actor has no tool %q", name)
		}
	}
	if len(r.config.Specialists) > 0 && (len(r.config.Only) == 0 || slices.Contains(r.config.Only, DelegateTool)) {
		c.tools = append(c.tools, delegateTool(r.config.Specialists))
	}
	c.tools = append(c.tools, respondTool(nil))
	return nil
}

func (c *conversation) find(name string) *tool {
	if i := slices.IndexFunc(c.tools, func(t *tool) bool { return t.name == name }); i >= 0 {
		return c.tools[i]
	}
	return nil
}

func newTool(d wire.ToolDefinition) (*tool, error) {
	t := &tool{name: d.Name, description: d.Description, schema: d.InputSchema}
	if d.Annotations.ReadOnly {
		return t, nil
	}
	t.kind, t.action, t.proposes = writing, d.Action, d.Action != "" || d.Name == wire.ProposeAction
	var schema struct {
		Type       string                     `json:"type"`
		Required   []string                   `json:"required,omitempty"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if err := json.Unmarshal(d.InputSchema, &schema); err != nil {
		return nil, err
	}
	for _, name := range []string{keyArgument, versionArgument, mentionArgument, wire.ReadAt} {
		if schema.Properties[name] != nil {
			t.supplied = append(t.supplied, name)
			delete(schema.Properties, name)
		}
	}
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return slices.Contains(t.supplied, name) })
	t.schema = mustEncode(schema)
	return t, nil
}

// mustEncode is for values that are made of strings, finite numbers and valid JSON.
func mustEncode[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
