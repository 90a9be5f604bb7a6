package api

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// These reads take their request as a JSON body, since generated clients cannot put a typed filter into a URL.

func postSearch(c *call) error {
	var request wire.SearchRequest
	if err := cmp.Or(decodeJSON(c, &request), fromPath(c, "type", &request.Type)); err != nil {
		return err
	}
	return readObjects(c, service.Wanted{Type: request.Type, Filter: request.Filter}, func(ctx context.Context, view objects.View) (json.RawMessage, error) {
		return view.Search(ctx, request)
	})
}

func postLinks(c *call) error {
	var request wire.LinksRequest
	if err := cmp.Or(decodeJSON(c, &request), fromPath(c, "type", &request.Type), fromPath(c, "id", &request.ID), fromPath(c, "link", &request.Link)); err != nil {
		return err
	}
	return readObjects(c, service.Wanted{Type: request.Type, ID: request.ID}, func(ctx context.Context, view objects.View) (json.RawMessage, error) {
		return view.Links(ctx, request)
	})
}

func postAggregate(c *call) error {
	var request wire.AggregateRequest
	if err := cmp.Or(decodeJSON(c, &request), fromPath(c, "type", &request.Type)); err != nil {
		return err
	}
	return readObjects(c, service.Wanted{Type: request.Type, Filter: request.Filter}, func(ctx context.Context, view objects.View) (json.RawMessage, error) {
		return view.Aggregate(ctx, request)
	})
}

// fromPath completes a member of a body with a segment of the path, which the body may only repeat.
func fromPath(c *call, segment string, member *string) error {
	if *member != "" && *member != c.segment(segment) {
		return fault.New(fault.InvalidArguments, "the JSON names another %s than the path", segment)
	}
	*member = c.segment(segment)
	return nil
}
