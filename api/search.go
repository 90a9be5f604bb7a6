package api

import (
	"context"
	"encoding/json"

	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/search"
)

var rankingParams = []parameter{
	{"text", "Words to rank the objects by"},
	{"vector", "A JSON array of numbers to rank the objects by"},
	{"meaning", "A text whose embedding ranks the objects"},
	{"search_fields", "The properties that text, vector or meaning is compared with, with commas"},
}

func searchObjects(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	request, err := c.search()
	if vector := c.params.get("vector"); vector != "" && err == nil {
		request.Vector, err = search.ParseVector(vector)
	}
	if err != nil {
		return nil, err
	}
	request.Text, request.Meaning, request.SearchFields = c.params.get("text"), c.params.get("meaning"), c.names("search_fields")
	return view.Search(ctx, request)
}

func resolveEntity(ctx context.Context, c *call, view objects.View) (json.RawMessage, error) {
	resolution, err := view.Resolve(ctx, objects.ResolveRequest{
		Type: c.segment("type"), Text: c.params.get("text"), Filter: json.RawMessage(c.params.get("filter")),
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(resolution)
}
