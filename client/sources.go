package client

import (
	"context"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

// Sources returns the status of each source that the dataset's package maps.
func (d *Dataset) Sources(ctx context.Context) ([]wire.SourceStatus, error) {
	list, err := fetch(ctx, d.client, routes.ListSources, request{})
	return list.Sources, err
}

// Source returns the status of one source.
func (d *Dataset) Source(ctx context.Context, name string) (wire.SourceStatus, error) {
	return fetch(ctx, d.client, routes.SourceStatus, request{path: []string{name}})
}

// SyncSource returns once the dataset reflects a source as of the call, but for the rows that it holds back.
func (d *Dataset) SyncSource(ctx context.Context, name string, r wire.SyncRequest) (wire.SourceStatus, error) {
	return exchange(ctx, d.client, routes.SyncSource, request{path: []string{name}}, r)
}

// Provenance tells where each value of an object came from.
func (d *Dataset) Provenance(ctx context.Context, objectType, id string) (wire.Provenance, error) {
	return fetch(ctx, d.client, routes.Provenance, request{path: []string{objectType, id}})
}
