// Package tools defines what agents can call. One definition of a tool serves the REST routes, the
// OpenAPI document and MCP. To add a tool, add its definition to builtins.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// A Caller is an actor using the tools of one dataset.
type Caller struct {
	caller  *service.Caller
	name    string
	dataset service.Dataset
	// readOnly leaves out the tools that change anything.
	readOnly bool
	only     []string
	dialect  toolschema.Dialect
}

// NewCaller returns a caller's tools on a dataset. If only names toolsets, it narrows the caller's to those.
// Their input schemas are written in the dialect.
func NewCaller(caller *service.Caller, name string, only []string, dialect toolschema.Dialect) (*Caller, error) {
	d, err := caller.Dataset(name)
	return &Caller{caller, name, d, caller.Require(wire.ToAct, name) != nil, only, dialect}, err
}

// A tool has either query or act.
type tool struct {
	name, title, description string
	toolsets                 []string
	arguments                []argument
	output                   output
	annotations              wire.ToolHints
	// local tools use only what this member has, and so need no leader or quorum.
	local bool
	// needsInference tools are offered only on a dataset that has it on.
	needsInference bool
	action         string

	query func(ctx context.Context, s *scope, arguments json.RawMessage) (json.RawMessage, error)
	// act runs without a reader, since it may wait for another system.
	act func(ctx context.Context, c *Caller, arguments json.RawMessage) (json.RawMessage, error)
}

// builtins are the tools of every dataset, in the order they are listed.
var builtins = sync.OnceValue(func() []*tool {
	return []*tool{
		describeOntology(), searchObjects(), resolveEntity(), getObject(), getLinks(), aggregateObjects(), proposeAction(), getRequest(),
		getAnnotations(), annotateObject(), explainFact(),
	}
})

func (t *tool) definition(d toolschema.Dialect) wire.ToolDefinition {
	return wire.ToolDefinition{
		Name: t.name, Title: t.title, Description: t.description,
		InputSchema: inputSchema(t.arguments, d), OutputSchema: t.outputSchema(false), Annotations: t.annotations, Action: t.action,
	}
}

// Builtins returns the tools that do not depend on a dataset's ontology, with their whole output schemas.
func Builtins() (defined []wire.ToolDefinition) {
	for _, t := range builtins() {
		d := t.definition(toolschema.Portable)
		d.OutputSchema = t.outputSchema(true)
		defined = append(defined, d)
	}
	return defined
}

// Manifest returns every tool that a package with these contracts can give to some actor.
func Manifest(set *contracts.Set) []wire.ToolDefinition {
	defined := Builtins()
	for _, contract := range set.All() {
		for _, target := range contract.Types {
			if len(contract.Toolsets) > 0 {
				defined = append(defined, offer{contract, target}.tool().definition(toolschema.Portable))
			}
		}
	}
	return defined
}

// Writes reports whether calling the tool of that name could change a dataset.
func Writes(name string) bool {
	return !slices.ContainsFunc(builtins(), func(t *tool) bool { return t.name == name && (t.annotations.ReadOnly || t.local) })
}

// Placement says which member of a cluster runs the tool of that name.
func Placement(name string) service.Placement {
	switch {
	case Writes(name):
		return service.OnLeader
	case named(builtins(), name).local:
		return service.OnReplicaAlone
	default:
		return service.OnReplica
	}
}

// Tools returns the caller's own tools.
func (c *Caller) Tools(ctx context.Context) (defined []wire.ToolDefinition, err error) {
	err = c.withScope(ctx, func(_ context.Context, s *scope) error {
		list, err := s.tools()
		defined = make([]wire.ToolDefinition, len(list))
		for i, t := range list {
			defined[i] = t.definition(c.dialect)
		}
		return err
	})
	return defined, err
}

// CallTool runs one of the caller's tools. The arguments are a JSON object, or empty.
func (c *Caller) CallTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	return c.call(ctx, name, arguments, (*scope).find)
}

// Actions returns the contracts that the caller has a tool for.
func (c *Caller) Actions(ctx context.Context, reader service.Reader) (offered []*contracts.Contract, _ error) {
	s, err := c.scopeOf(ctx, reader)
	if err != nil {
		return nil, err
	}
	offers, err := s.offers()
	for _, o := range offers {
		offered = append(offered, o.contract)
	}
	return slices.Compact(offered), err
}

// Propose calls propose_action. A caller without that tool may still propose the actions for which it has a tool,
// since that gives it nothing new.
func (c *Caller) Propose(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
	return c.call(ctx, wire.ProposeAction, arguments, findProposing(arguments))
}

// DryRun is [Caller.Propose] as a dry run, whatever the arguments say, and gives the request itself.
func (c *Caller) DryRun(ctx context.Context, arguments json.RawMessage) (request *wire.ActionRequest, _ error) {
	dry, err := decode[wire.Proposal](arguments)
	dry.DryRun = true
	if arguments, err = encode(dry, err); err != nil {
		return nil, err
	}
	try := typed(func(ctx context.Context, c *Caller, proposal wire.Proposal) (json.RawMessage, error) {
		session, err := c.caller.Actions(c.name)
		if err == nil {
			request, err = session.Propose(ctx, proposal)
		}
		return nil, err
	})
	_, err = c.call(ctx, wire.ProposeAction, arguments, func(s *scope, name string) (*tool, error) {
		t, err := findProposing(arguments)(s, name)
		if err != nil {
			return nil, err
		}
		return &tool{name: t.name, arguments: t.arguments, act: try}, nil
	})
	return request, err
}

func findProposing(arguments json.RawMessage) func(*scope, string) (*tool, error) {
	return func(s *scope, name string) (*tool, error) {
		t, missing := s.find(name)
		if !fault.Is(missing, fault.Forbidden) {
			return t, missing
		}
		// The arguments are read as the tool will read them, so both find the same action.
		read, _ := s.readArguments(named(builtins(), name), arguments) // The call reports that error.
		proposal, malformed := decode[wire.Proposal](read)
		own, err := s.tools()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(own, func(t *tool) bool { return t.action != "" && (malformed != nil || t.action == proposal.Action) }) {
			return named(builtins(), name), nil
		}
		return nil, missing
	}
}

// ProposeNamed is Propose for arguments that do not name their action. If they do, it is refused as a repeated key.
func (c *Caller) ProposeNamed(ctx context.Context, action string, arguments json.RawMessage) (json.RawMessage, error) {
	if members, isObject := bytes.CutPrefix(arguments, []byte("{")); isObject && json.Valid(arguments) {
		arguments = withMember(slices.Concat([]byte("{"), bytes.TrimSpace(members)), actionArgument, action)
	}
	return c.Propose(ctx, arguments)
}

// ProposalSchema returns the schema of the arguments of [Caller.ProposeNamed], given that of the action's params.
func ProposalSchema(params json.RawMessage) json.RawMessage {
	properties := withMember(json.RawMessage(`{}`), paramsArgument, params)
	for _, a := range append([]argument{idArgument}, proposalArguments...) {
		properties = withMember(properties, a.name, a.schema.In(toolschema.Portable, a.meaning, a.required))
	}
	schema := json.RawMessage(`{"type":"object","additionalProperties":false}`)
	return withMember(withMember(schema, "required", []string{idArgument.name, paramsArgument, keyArgument}), "properties", properties)
}

func (c *Caller) call(ctx context.Context, name string, arguments json.RawMessage, find func(*scope, string) (*tool, error)) (answer json.RawMessage, err error) {
	if Placement(name) == service.OnReplicaAlone {
		ctx = service.ReadLocally(ctx)
	}
	var t *tool
	var readAt string
	err = c.withScope(ctx, func(ctx context.Context, s *scope) (err error) {
		if t, err = find(s, name); err != nil {
			return err
		}
		readAt = s.reader.Commit().ID
		arguments, err = s.readArguments(t, arguments)
		if err == nil && t.query != nil {
			answer, err = t.query(ctx, s, arguments)
		}
		return err
	})
	if err != nil {
		return nil, c.auditRefusal(ctx, name, t, arguments, err)
	}
	if t.act != nil {
		answer, err = t.act(ctx, c, arguments)
	}
	if err != nil || !t.annotations.ReadOnly {
		return answer, err
	}
	return withMember(answer, wire.ReadAt, readAt), nil
}

// WithReadAt encodes the answer to a read as a tool gives it, with the commit that was read.
func WithReadAt[T any](answer T, commit string) (json.RawMessage, error) {
	encoded, err := encode(answer, nil)
	if err != nil {
		return nil, err
	}
	return withMember(encoded, wire.ReadAt, commit), nil
}
