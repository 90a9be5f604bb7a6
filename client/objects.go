package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/search"
)

func (d *Dataset) objectPath(segments ...string) string {
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return d.path + "/" + strings.Join(segments, "/")
}

func commas(names objects.Names) string { return strings.Join(names, ",") }

// ObjectTypes describes the object types, or one of them.
func (d *Dataset) ObjectTypes(ctx context.Context, r objects.DescribeRequest) (objects.Description, error) {
	query := params{"type": r.Type, "search": r.Search, "cursor": r.Cursor}
	return fetch[objects.Description](ctx, d.client, request{method: http.MethodGet, path: d.objectPath("objects"), params: query})
}

// Object reads one object.
func (d *Dataset) Object(ctx context.Context, r objects.GetRequest) (objects.Object, error) {
	path := d.objectPath("objects", r.Type, r.ID)
	return fetch[objects.Object](ctx, d.client, request{method: http.MethodGet, path: path, params: params{"fields": commas(r.Fields)}})
}

// SearchObjects returns a page of the objects of a type.
func (d *Dataset) SearchObjects(ctx context.Context, r objects.SearchRequest) (objects.Page, error) {
	return d.page(ctx, d.objectPath("objects", r.Type), r)
}

// Resolve finds the object that a name or an ID stands for, or the candidates.
func (d *Dataset) Resolve(ctx context.Context, r objects.ResolveRequest) (objects.Resolution, error) {
	query := params{"text": r.Text, "filter": string(r.Filter)}
	return fetch[objects.Resolution](ctx, d.client, request{method: http.MethodGet, path: d.objectPath("resolve", r.Type), params: query})
}

// Links returns a page of the objects that one links to.
func (d *Dataset) Links(ctx context.Context, r objects.LinksRequest) (objects.Page, error) {
	return d.page(ctx, d.objectPath("objects", r.Type, r.ID, "links", r.Link), r.Search())
}

func (d *Dataset) page(ctx context.Context, path string, r objects.SearchRequest) (objects.Page, error) {
	query := params{"filter": string(r.Filter), "order_by": commas(r.OrderBy), "fields": commas(r.Fields), "limit": number(r.Limit), "cursor": r.Cursor}
	query["text"], query["meaning"], query["search_fields"] = r.Text, r.Meaning, commas(r.SearchFields)
	if r.Vector != nil {
		query["vector"] = string(search.AppendVector(nil, r.Vector))
	}
	return fetch[objects.Page](ctx, d.client, request{method: http.MethodGet, path: path, params: query})
}

// AggregateObjects returns figures about the objects of a type.
func (d *Dataset) AggregateObjects(ctx context.Context, r objects.AggregateRequest) (objects.Groups, error) {
	query := params{
		"filter": string(r.Filter), "group_by": commas(r.GroupBy), "aggregates": commas(r.Aggregates),
		"order_by": commas(r.OrderBy), "limit": number(r.Limit),
	}
	return fetch[objects.Groups](ctx, d.client, request{method: http.MethodGet, path: d.objectPath("aggregates", r.Type), params: query})
}

// EditObjects puts, patches and deletes objects in one commit.
func (d *Dataset) EditObjects(ctx context.Context, edits ...objects.Edit) (dataset.ObjectsResult, error) {
	return d.editObjects(ctx, false, edits)
}

// PreviewEdits answers as [Dataset.EditObjects] would, and changes nothing.
func (d *Dataset) PreviewEdits(ctx context.Context, edits ...objects.Edit) (dataset.ObjectsResult, error) {
	return d.editObjects(ctx, true, edits)
}

func (d *Dataset) editObjects(ctx context.Context, dryRun bool, edits []objects.Edit) (dataset.ObjectsResult, error) {
	r := request{method: http.MethodPost, path: d.objectPath("objects"), params: params{"dry-run": flag(dryRun)}}
	return exchange[dataset.ObjectsResult](ctx, d.client, r, api.EditBatch{Edits: append([]objects.Edit{}, edits...)})
}
