package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/wire"
)

func (d *Dataset) objectPath(segments ...string) string {
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return d.path + "/" + strings.Join(segments, "/")
}

func commas(names wire.Names) string { return strings.Join(names, ",") }

// vectorText writes a vector as a JSON array. Unlike json.Marshal, it leaves a NaN for the server to refuse.
func vectorText(vector []float32) string {
	numbers := make([]string, len(vector))
	for i, x := range vector {
		numbers[i] = strconv.FormatFloat(float64(x), 'g', -1, 32)
	}
	return "[" + strings.Join(numbers, ",") + "]"
}

// ObjectTypes describes the object types, or one of them.
func (d *Dataset) ObjectTypes(ctx context.Context, r wire.DescribeRequest) (wire.ObjectTypes, error) {
	query := params{"type": r.Type, "search": r.Search, "cursor": r.Cursor}
	return fetch[wire.ObjectTypes](ctx, d.client, request{method: http.MethodGet, path: d.objectPath("objects"), params: query})
}

// Object reads one object.
func (d *Dataset) Object(ctx context.Context, r wire.GetRequest) (wire.Object, error) {
	path := d.objectPath("objects", r.Type, r.ID)
	return fetch[wire.Object](ctx, d.client, request{method: http.MethodGet, path: path, params: params{"fields": commas(r.Fields)}})
}

// SearchObjects returns a page of the objects of a type.
func (d *Dataset) SearchObjects(ctx context.Context, r wire.SearchRequest) (wire.ObjectPage, error) {
	return d.page(ctx, d.objectPath("objects", r.Type), r)
}

// Resolve finds the object that a name or an ID stands for, or the candidates.
func (d *Dataset) Resolve(ctx context.Context, r wire.ResolveRequest) (wire.Resolution, error) {
	query := params{"text": r.Text, "filter": string(r.Filter)}
	return fetch[wire.Resolution](ctx, d.client, request{method: http.MethodGet, path: d.objectPath("resolve", r.Type), params: query})
}

// Links returns a page of the objects that one links to.
func (d *Dataset) Links(ctx context.Context, r wire.LinksRequest) (wire.ObjectPage, error) {
	return d.page(ctx, d.objectPath("objects", r.Type, r.ID, "links", r.Link), r.Search())
}

func (d *Dataset) page(ctx context.Context, path string, r wire.SearchRequest) (wire.ObjectPage, error) {
	query := params{"filter": string(r.Filter), "order_by": commas(r.OrderBy), "fields": commas(r.Fields), "limit": number(r.Limit), "cursor": r.Cursor}
	query["text"], query["meaning"], query["search_fields"] = r.Text, r.Meaning, commas(r.SearchFields)
	if r.Vector != nil {
		query["vector"] = vectorText(r.Vector)
	}
	return fetch[wire.ObjectPage](ctx, d.client, request{method: http.MethodGet, path: path, params: query})
}

// AggregateObjects returns figures about the objects of a type.
func (d *Dataset) AggregateObjects(ctx context.Context, r wire.AggregateRequest) (wire.Groups, error) {
	query := params{
		"filter": string(r.Filter), "group_by": commas(r.GroupBy), "aggregates": commas(r.Aggregates),
		"order_by": commas(r.OrderBy), "limit": number(r.Limit),
	}
	return fetch[wire.Groups](ctx, d.client, request{method: http.MethodGet, path: d.objectPath("aggregates", r.Type), params: query})
}

// EditObjects puts, patches and deletes objects in one commit.
func (d *Dataset) EditObjects(ctx context.Context, edits ...wire.Edit) (wire.ObjectsResult, error) {
	return d.editObjects(ctx, false, edits)
}

// PreviewEdits answers as [Dataset.EditObjects] would, and changes nothing.
func (d *Dataset) PreviewEdits(ctx context.Context, edits ...wire.Edit) (wire.ObjectsResult, error) {
	return d.editObjects(ctx, true, edits)
}

func (d *Dataset) editObjects(ctx context.Context, dryRun bool, edits []wire.Edit) (wire.ObjectsResult, error) {
	r := request{method: http.MethodPost, path: d.objectPath("objects"), params: params{"dry-run": flag(dryRun)}}
	return exchange[wire.ObjectsResult](ctx, d.client, r, api.EditBatch{Edits: append([]wire.Edit{}, edits...)})
}
