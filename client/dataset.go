package client

import (
	"context"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// A Dataset is the client's handle on one dataset, which need not exist yet.
type Dataset struct {
	client *Client
	// toolsets, unless empty, narrows the tools.
	toolsets string
	// schemas, unless empty, names the dialect of the tools' input schemas.
	schemas string
}

// Dataset returns a handle without asking the server.
func (c *Client) Dataset(name string) *Dataset {
	scoped := *c
	scoped.dataset = name
	return &Dataset{client: &scoped}
}

// OnCommit returns a handle that calls note with the commit that each answer reflects, before the call returns.
// That of the first read is what a proposal gives as its ReadAt.
func (d *Dataset) OnCommit(note func(id string)) *Dataset {
	scoped := *d.client
	scoped.onCommit = note
	return &Dataset{client: &scoped, toolsets: d.toolsets, schemas: d.schemas}
}

// Datasets describes the datasets that the token covers.
func (c *Client) Datasets(ctx context.Context) ([]wire.DatasetInfo, error) {
	list, err := fetch(ctx, c, routes.ListDatasets, request{})
	return list.Datasets, err
}

// Create creates the dataset. It is an error if there is one by that name.
func (d *Dataset) Create(ctx context.Context, options wire.DatasetOptions) (wire.DatasetInfo, error) {
	return d.configure(ctx, routes.PutDataset, request{header: map[string]string{"If-None-Match": "*"}}, options)
}

// SetOptions replaces the dataset's options. Options that say nothing of the union keep its choice.
func (d *Dataset) SetOptions(ctx context.Context, options wire.DatasetOptions) (wire.DatasetInfo, error) {
	return d.configure(ctx, routes.PatchDataset, request{}, options)
}

// optionsBody leaves out unionDefaultGraph unless the options choose it one way or the other.
type optionsBody struct {
	wire.DatasetOptions
	Union *bool `json:"unionDefaultGraph,omitempty"`
}

func (d *Dataset) configure(ctx context.Context, route routes.Route[wire.DatasetOptions, wire.DatasetInfo], r request, options wire.DatasetOptions) (wire.DatasetInfo, error) {
	body := optionsBody{DatasetOptions: options}
	if options.UnionDefaultGraph || options.NoUnionDefaultGraph {
		body.Union = new(!options.NoUnionDefaultGraph)
	}
	return exchange(ctx, d.client, routes.Route[optionsBody, wire.DatasetInfo](route), r, body)
}

// Describe returns the dataset's options, size and latest commit.
func (d *Dataset) Describe(ctx context.Context) (wire.DatasetInfo, error) {
	return fetch(ctx, d.client, routes.GetDataset, request{})
}

// Drop deletes the dataset and its history.
func (d *Dataset) Drop(ctx context.Context) error {
	return d.client.run(ctx, routes.DropDataset.Operation, request{})
}
