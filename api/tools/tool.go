// Package tools defines what agents can call. One definition of a tool serves the REST routes, the
// OpenAPI document and MCP. To add a tool, add its definition to builtins.
package tools

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
)

// A Definition describes a tool to its callers, in MCP's terms.
type Definition struct {
	Name         string          `json:"name"`
	Title        string          `json:"title"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema"`
	Annotations  Annotations     `json:"annotations"`
	// Action is set on an action's own tool.
	Action string `json:"action,omitempty"`
}

// Annotations tell a client what calling a tool can do.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	// OpenWorld says that the tool may call a system outside Ontic.
	OpenWorld bool `json:"openWorldHint"`
}

// A Caller is an actor using the tools of one dataset. It is safe for concurrent use.
type Caller struct {
	Actor *policy.Actor
	// ReadOnly leaves out the tools that change anything.
	ReadOnly bool
	// Only, unless empty, narrows the actor's toolsets to these.
	Only []string
	// Actions is the actor's session.
	Actions actions.Session
	// Enclave holds the annotations.
	Enclave *enclave.Service
	// Read calls use with the dataset as the actor sees it, within the server's limits for a query.
	Read func(ctx context.Context, use func(context.Context, *dataset.Reader) error) error
	// MemoryBudget and ClaimMemory are those of each query, as in sparql.Options.
	MemoryBudget int64
	ClaimMemory  func(bytes int64) error
}

// A tool has either query or act.
type tool struct {
	name, title, description string
	toolsets                 []string
	arguments                []argument
	output                   func() json.RawMessage
	annotations              Annotations
	// local tools use only what this member has, and so need no leader or quorum.
	local  bool
	action string

	query func(ctx context.Context, s *scope, arguments json.RawMessage) (json.RawMessage, error)
	// act runs without a reader, since it may wait for another system.
	act func(ctx context.Context, c *Caller, arguments json.RawMessage) (json.RawMessage, error)
}

// builtins are the tools of every dataset, in the order they are listed.
var builtins = sync.OnceValue(func() []*tool {
	return []*tool{
		describeOntology(), searchObjects(), resolveEntity(), getObject(), getLinks(), aggregateObjects(), proposeAction(), getRequest(),
		getAnnotations(), annotateObject(),
	}
})

func (t *tool) definition() Definition {
	return Definition{
		Name: t.name, Title: t.title, Description: t.description,
		InputSchema: inputSchema(t.arguments), OutputSchema: t.output(), Annotations: t.annotations, Action: t.action,
	}
}

func definitions(list []*tool) []Definition {
	defined := make([]Definition, len(list))
	for i, t := range list {
		defined[i] = t.definition()
	}
	return defined
}

// Builtins returns the tools that do not depend on a dataset's ontology.
func Builtins() []Definition { return definitions(builtins()) }

// Manifest returns every tool that a package with these contracts can give to some actor.
func Manifest(set *contracts.Set) []Definition {
	defined := Builtins()
	for _, contract := range set.All() {
		for _, target := range contract.Types {
			if len(contract.Toolsets) > 0 {
				defined = append(defined, offer{contract, target}.tool().definition())
			}
		}
	}
	return defined
}

// Writes reports whether calling the tool of that name could change a dataset.
func Writes(name string) bool {
	return !slices.ContainsFunc(builtins(), func(t *tool) bool { return t.name == name && (t.annotations.ReadOnly || t.local) })
}

// Local reports whether the tool of that name works on a member that has no quorum.
func Local(name string) bool {
	t := named(builtins(), name)
	return t != nil && t.local
}

// Tools returns the caller's own tools.
func (c *Caller) Tools(ctx context.Context) (defined []Definition, err error) {
	err = c.withScope(ctx, func(_ context.Context, s *scope) error {
		list, err := s.tools()
		defined = definitions(list)
		return err
	})
	return defined, err
}

// CallTool runs one of the caller's tools. The arguments are a JSON object, or empty.
func (c *Caller) CallTool(ctx context.Context, name string, arguments json.RawMessage) (answer json.RawMessage, err error) {
	if Local(name) {
		ctx = dataset.WithFreshness(ctx, dataset.Freshness{Local: true})
	}
	var t *tool
	err = c.withScope(ctx, func(ctx context.Context, s *scope) (err error) {
		if t, err = s.find(name); err != nil {
			return err
		}
		if err = t.checkArguments(arguments); err == nil && t.query != nil {
			answer, err = t.query(ctx, s, arguments)
		}
		return err
	})
	if err != nil {
		return nil, c.auditRefusal(ctx, name, t, arguments, err)
	} else if t.act == nil {
		return answer, nil
	}
	return t.act(ctx, c, arguments)
}
