package api

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/internal/toolschema"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

func toolRoutes() []route {
	anyJSON := jsonshape.Refer[json.RawMessage]
	table := []route{
		giving(routes.ListTools, toolCaller, listTools),
		bind(routes.CallTool, func(c *call) error { return callTool(c, c.segment("name")) }, options{input: anyObject, output: anyObject}),
		bind(routes.MCP, serveMCP, options{runs: service.OnReplica, input: anyJSON}),
		answering(routes.ServerMetadata, describeResource),
		answering(routes.MCPMetadata, describeResource),
	}
	for _, t := range tools.Builtins() {
		r := bind(routes.CallTool, toolHandler(t.Name), options{
			runs: tools.Placement(t.Name), id: t.Name, details: t.Description,
			input: inline(func() json.RawMessage { return t.InputSchema }), output: inline(func() json.RawMessage { return t.OutputSchema }),
		})
		r.Path, r.Summary = strings.Replace(r.Path, ":name", t.Name, 1), t.Title
		table = append(table, r)
	}
	return table
}

// toolCaller never touches the response, so that MCP can run tools on its own goroutines.
func toolCaller(c *call) (*tools.Caller, error) {
	dialect, err := toolschema.ParseDialect(c.params.get("schemas"))
	if err != nil {
		return nil, err
	}
	return tools.NewCaller(&c.caller, c.op.Dataset, wire.SplitNames(c.params.get("toolset")), dialect)
}

func listTools(c *call, caller *tools.Caller) (wire.ToolList, error) {
	defined, err := caller.Tools(c.ctx())
	return wire.ToolList{Tools: defined}, err
}

func toolHandler(name string) func(*call) error {
	return func(c *call) error { return callTool(c, name) }
}

func callTool(c *call, name string) error {
	return runTool(c, func(caller *tools.Caller, ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
		return caller.CallTool(ctx, name, arguments)
	})
}

func propose(c *call) error { return runTool(c, (*tools.Caller).Propose) }

func act(c *call) error {
	return runTool(c, func(caller *tools.Caller, ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
		return caller.ProposeNamed(ctx, c.segment("action"), arguments)
	})
}

func runTool(c *call, run func(*tools.Caller, context.Context, json.RawMessage) (json.RawMessage, error)) error {
	caller, err := toolCaller(c)
	if err != nil {
		return err
	}
	arguments, err := c.jsonText()
	if err != nil {
		return err
	}
	answer, err := run(caller, c.ctx(), arguments)
	if err != nil {
		return err
	}
	return sendEncoded(c, answer)
}
