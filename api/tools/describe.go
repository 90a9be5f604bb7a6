package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// The bounds on the actions in one description.
const (
	maxActions         = 100
	maxDetailedActions = 10
)

// Ontology is the answer of describe_ontology.
type Ontology struct {
	wire.ObjectTypes
	// Actions are those that the caller has a tool for, and that policy could allow it. Policy may still deny a request.
	Actions []Action `json:"actions"`
	// Version is what a proposal's ontology_version is compared with.
	Version string `json:"ontology_version"`
}

// An Action describes an action contract to a model.
type Action struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Targets     []string `json:"targets"`
	Reversible  bool     `json:"reversible"`
	// Params is a JSON Schema. It is left out among many actions, unless one type was asked for.
	Params json.RawMessage `json:"params,omitempty"`
}

func describeOntology() *tool {
	return &tool{
		name: "describe_ontology", title: "Describe the ontology", toolsets: []string{ReadToolset}, annotations: reads,
		description: "Call this first. Lists the object types with their properties and links, and the actions you can " +
			"propose with the JSON Schema of their params. A large ontology gives only names: ask again with object_type.",
		arguments: []argument{
			optional("object_type", text, "Describe this type in full, with its actions."),
			optional("search", text, "Keep the types, or the one type's fields, whose names hold these words."),
			cursorArgument,
		},
		output: outputOf[Ontology]("types", "actions", "ontology_version", "next_cursor"),
		query:  typed(describe),
	}
}

var requestType = sync.OnceValue(service.DescribeRequests)

func describe(ctx context.Context, s *scope, in wire.DescribeRequest) (json.RawMessage, error) {
	view, err := s.objects(ctx, service.SchemaOf(in.Type), 0)
	if err != nil {
		return nil, err
	}
	types, err := view.Describe(in, requestType())
	if err != nil {
		return nil, err
	}
	offers, err := s.offers()
	if err != nil {
		return nil, err
	}
	offers = slices.DeleteFunc(offers, func(o offer) bool { return !s.reader.MayTake(ctx, o.contract) })
	if in.Type != "" {
		asked, err := view.Schema.Type(in.Type)
		if err != nil {
			return nil, err
		}
		offers = slices.DeleteFunc(offers, func(o offer) bool { return !asked.IsA(o.target) })
	}
	version, _, err := s.reader.Installed()
	listed := describeActions(offers, in.Type != "" || len(offers) <= maxDetailedActions)
	return withMember(withMember(types, "actions", listed), "ontology_version", strconv.Itoa(version.Number)), err
}

// describeActions takes offers in which those of one contract are next to each other.
func describeActions(offers []offer, detailed bool) []Action {
	listed := []Action{}
	for _, o := range offers {
		if len(listed) == 0 || listed[len(listed)-1].Name != o.contract.Name {
			listed = append(listed, Action{Name: o.contract.Name, Description: o.contract.Description, Reversible: o.contract.Reversible})
		}
		action := &listed[len(listed)-1]
		action.Targets = append(action.Targets, o.target.Name)
		if detailed {
			action.Params = o.contract.ParamsSchema.In(toolschema.Portable, "", true)
		}
	}
	return listed[:min(len(listed), maxActions)]
}
