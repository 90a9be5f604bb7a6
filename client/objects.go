package client

import (
	"context"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/wire"
	"github.com/onticdb/ontic/wire/routes"
)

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
	return fetch(ctx, d.client, routes.ObjectTypes, request{params: query})
}

// Object reads one object.
func (d *Dataset) Object(ctx context.Context, r wire.GetRequest) (wire.Object, error) {
	return fetch(ctx, d.client, routes.GetObject, request{path: []string{r.Type, r.ID}, params: params{"fields": commas(r.Fields)}})
}

// SearchObjects returns a page of the objects of a type.
func (d *Dataset) SearchObjects(ctx context.Context, r wire.SearchRequest) (wire.ObjectPage, error) {
	return d.page(ctx, routes.SearchObjects, r, r.Type)
}

// Resolve finds the object that a name or an ID stands for, or the candidates.
func (d *Dataset) Resolve(ctx context.Context, r wire.ResolveRequest) (wire.Resolution, error) {
	query := params{"text": r.Text, "filter": string(r.Filter)}
	return fetch(ctx, d.client, routes.Resolve, request{path: []string{r.Type}, params: query})
}

// Links returns a page of the objects that one links to.
func (d *Dataset) Links(ctx context.Context, r wire.LinksRequest) (wire.ObjectPage, error) {
	return d.page(ctx, routes.GetLinks, r.Search(), r.Type, r.ID, r.Link)
}

func (d *Dataset) page(ctx context.Context, route routes.Route[routes.None, wire.ObjectPage], r wire.SearchRequest, path ...string) (wire.ObjectPage, error) {
	query := params{"filter": string(r.Filter), "order_by": commas(r.OrderBy), "fields": commas(r.Fields), "limit": number(r.Limit), "cursor": r.Cursor}
	query["text"], query["meaning"], query["search_fields"] = r.Text, r.Meaning, commas(r.SearchFields)
	if r.Vector != nil {
		query["vector"] = vectorText(r.Vector)
	}
	return fetch(ctx, d.client, route, request{path: path, params: query})
}

// AggregateObjects returns figures about the objects of a type.
func (d *Dataset) AggregateObjects(ctx context.Context, r wire.AggregateRequest) (wire.Groups, error) {
	query := params{
		"filter": string(r.Filter), "group_by": commas(r.GroupBy), "aggregates": commas(r.Aggregates),
		"order_by": commas(r.OrderBy), "limit": number(r.Limit),
	}
	return fetch(ctx, d.client, routes.Aggregate, request{path: []string{r.Type}, params: query})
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
	r := request{params: params{"dry-run": flag(dryRun)}}
	return exchange(ctx, d.client, routes.EditObjects, r, wire.EditBatch{Edits: append([]wire.Edit{}, edits...)})
}
