package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/onticdb/ontic/api/tools"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/jsonshape"
	"github.com/onticdb/ontic/wire"
)

// ToolList is the answer of GET /tools.
type ToolList struct {
	Tools []tools.Definition `json:"tools"`
}

const toolsPath = datasetPath + "/tools"

var toolsetParam = parameter{"toolset", "Only the tools of these toolsets, with commas"}

func (s *Server) toolRoutes() []route {
	routes := []route{
		{
			method: http.MethodGet, path: toolsPath, need: readDataset, handle: s.listTools,
			summary: "List the caller's own tools", params: []parameter{toolsetParam}, gives: givesJSON, output: jsonshape.Refer[ToolList],
		},
		{
			method: http.MethodPost, path: toolsPath + "/:name", need: readDataset, handle: func(c *call) error { return c.callTool(c.segment("name")) },
			summary: "Call one of the caller's tools, such as an action's own", params: []parameter{toolsetParam}, takes: takesJSON, gives: givesJSON, output: anyObject, input: anyObject,
		},
	}
	for _, t := range tools.Builtins() {
		runs := onReplica
		if tools.Writes(t.Name) {
			runs = onLeader
		} else if tools.Local(t.Name) {
			runs = onReplicaAlone
		}
		routes = append(routes, route{
			method: http.MethodPost, path: toolsPath + "/" + t.Name, need: readDataset, runs: runs,
			handle: func(c *call) error { return c.callTool(t.Name) },
			id:     t.Name, summary: t.Title, details: t.Description, params: []parameter{toolsetParam}, takes: takesJSON, gives: givesJSON,
			input: inline(func() json.RawMessage { return t.InputSchema }), output: inline(func() json.RawMessage { return t.OutputSchema }),
		})
	}
	return routes
}

// toolCaller never touches the response, so that MCP can run tools on its own goroutines.
func (c *call) toolCaller() (*tools.Caller, error) {
	d, err := c.dataset()
	if err != nil {
		return nil, err
	}
	s, actor := c.server, c.actor()
	read := func(ctx context.Context, use func(context.Context, *dataset.Reader) error) error {
		return s.inSlot(ctx, func() error {
			ctx, cancel := context.WithTimeout(ctx, s.limits.QueryTimeout)
			defer cancel()
			reader, err := d.As(actor).Read(ctx, dataset.At{})
			if err != nil {
				return err
			}
			defer reader.Close()
			return use(ctx, reader)
		})
	}
	return &tools.Caller{
		Actor: actor, ReadOnly: c.token.ReadOnly, Only: wire.SplitNames(c.params.get(toolsetParam.name)),
		Actions: s.actions.As(d, actor), Enclave: s.enclave, Read: read, MemoryBudget: int64(s.limits.QueryMemory), ClaimMemory: c.claimMemory,
	}, nil
}

func (s *Server) listTools(c *call) error {
	caller, err := c.toolCaller()
	if err != nil {
		return err
	}
	defined, err := caller.Tools(c.ctx())
	if err != nil {
		return err
	}
	return sendJSON(c, http.StatusOK, ToolList{defined})
}

func (c *call) callTool(name string) error {
	caller, err := c.toolCaller()
	if err != nil {
		return err
	}
	arguments, err := c.jsonText()
	if err != nil {
		return err
	}
	answer, err := caller.CallTool(c.ctx(), name, arguments)
	if err != nil {
		return err
	}
	return sendEncoded(c, answer)
}
