package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/wire"
)

const datasetsPath = "/v1/datasets"

// A Dataset is the client's handle on one dataset, which need not exist yet.
type Dataset struct {
	client *Client
	path   string
	// toolsets, unless empty, narrows the tools.
	toolsets string
}

// Dataset returns a handle without asking the server.
func (c *Client) Dataset(name string) *Dataset {
	return &Dataset{client: c, path: datasetsPath + "/" + url.PathEscape(name)}
}

// Datasets describes the datasets that the token covers.
func (c *Client) Datasets(ctx context.Context) ([]wire.DatasetInfo, error) {
	list, err := fetch[api.DatasetList](ctx, c, request{method: http.MethodGet, path: datasetsPath})
	return list.Datasets, err
}

// Create creates the dataset. It is an error if there is one by that name.
func (d *Dataset) Create(ctx context.Context, options wire.DatasetOptions) (wire.DatasetInfo, error) {
	r := request{method: http.MethodPut, path: d.path, header: map[string]string{"If-None-Match": "*"}}
	return exchange[wire.DatasetInfo](ctx, d.client, r, encodeOptions(options))
}

// SetOptions replaces the dataset's options. Options that say nothing of the union keep its choice.
func (d *Dataset) SetOptions(ctx context.Context, options wire.DatasetOptions) (wire.DatasetInfo, error) {
	return exchange[wire.DatasetInfo](ctx, d.client, request{method: http.MethodPatch, path: d.path}, encodeOptions(options))
}

// optionsBody leaves out unionDefaultGraph unless the options choose it one way or the other.
type optionsBody struct {
	wire.DatasetOptions
	Union *bool `json:"unionDefaultGraph,omitempty"`
}

func encodeOptions(options wire.DatasetOptions) optionsBody {
	body := optionsBody{DatasetOptions: options}
	if options.UnionDefaultGraph || options.NoUnionDefaultGraph {
		body.Union = new(!options.NoUnionDefaultGraph)
	}
	return body
}

// Describe returns the dataset's options, size and latest commit.
func (d *Dataset) Describe(ctx context.Context) (wire.DatasetInfo, error) {
	return fetch[wire.DatasetInfo](ctx, d.client, request{method: http.MethodGet, path: d.path})
}

// Drop deletes the dataset and its history.
func (d *Dataset) Drop(ctx context.Context) error {
	return d.client.run(ctx, request{method: http.MethodDelete, path: d.path})
}
