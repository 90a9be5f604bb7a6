package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/api/tools"
)

// WithToolsets returns a handle whose tools are only those of the named toolsets, or all if none is named.
func (d *Dataset) WithToolsets(names ...string) *Dataset {
	narrowed := *d
	narrowed.toolsets = strings.Join(names, ",")
	return &narrowed
}

// Tools returns the tools that the token's actor has.
func (d *Dataset) Tools(ctx context.Context) ([]tools.Definition, error) {
	list, err := fetch[api.ToolList](ctx, d.client, request{method: http.MethodGet, path: d.path + "/tools", params: params{"toolset": d.toolsets}})
	return list.Tools, err
}

// CallTool runs a tool with arguments that fit its input schema.
func (d *Dataset) CallTool(ctx context.Context, name string, arguments json.RawMessage) (json.RawMessage, error) {
	return fetch[json.RawMessage](ctx, d.client, request{
		method: http.MethodPost, path: d.path + "/tools/" + url.PathEscape(name), params: params{"toolset": d.toolsets},
		contentType: jsonType, body: bytes.NewReader(arguments),
	})
}
