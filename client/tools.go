package client

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// WithToolsets returns a handle whose tools are only those of the named toolsets, or all if none is named.
func (d *Dataset) WithToolsets(names ...string) *Dataset {
	narrowed := *d
	narrowed.toolsets = strings.Join(names, ",")
	return &narrowed
}

// WithSchemas returns a handle whose tools have input schemas for "openai-strict" or "gemini", or with "" in plain JSON Schema.
func (d *Dataset) WithSchemas(dialect string) *Dataset {
	changed := *d
	changed.schemas = dialect
	return &changed
}

// Tools returns the tools that the token's actor has.
func (d *Dataset) Tools(ctx context.Context) ([]wire.ToolDefinition, error) {
	list, err := fetch(ctx, d.client, routes.ListTools, request{params: params{"toolset": d.toolsets, "schemas": d.schemas}})
	return list.Tools, err
}

// CallTool runs a tool with arguments that fit its input schema.
func (d *Dataset) CallTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	return fetch(ctx, d.client, routes.CallTool, request{
		path: []string{name}, params: params{"toolset": d.toolsets},
		contentType: jsonType, body: bytes.NewReader(arguments),
	})
}
