package api

import (
	"context"
	"encoding/json"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/traverse"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

type traversal func(context.Context, *graph.Snapshot, string, traverse.Options) (json.RawMessage, error)

// traversalHandler answers one of Cayley's query languages.
func traversalHandler(run traversal) func(*call) error {
	return func(c *call) error {
		text, err := traversalText(c)
		if err != nil {
			return err
		}
		base, err := c.base("")
		if err != nil {
			return err
		}
		return runQuery(c, func(ctx context.Context, reader service.Reader) error {
			options, err := reader.TraversalOptions(base)
			if err != nil {
				return err
			}
			answer, err := run(ctx, reader.Snapshot(), text, options)
			if err != nil {
				return err
			}
			return sendEncoded(c, answer)
		})
	}
}

// traversalText is the body, or its field "query" if it is JSON, as GraphQL clients send it.
func traversalText(c *call) (string, error) {
	mediaType, err := mediaTypeOf(c.Request().Header.Get("Content-Type"))
	if err != nil {
		return "", err
	}
	if mediaType != jsonOffer.mediaType {
		text, err := c.bytes()
		return string(text), err
	}
	text, err := c.jsonText()
	if err != nil {
		return "", err
	}
	var request wire.TraversalRequest
	if err := json.Unmarshal(text, &request); err != nil {
		return "", fault.New(fault.InvalidArguments, `a JSON body must be {"query": TEXT}: %w`, err)
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil {
		return "", err
	}
	if err := checkKeys(members, "query", "variables"); err != nil {
		return "", err
	}
	if len(request.Variables) > 0 {
		return "", fault.New(fault.InvalidArguments, "variables are not supported; write their values in the query")
	}
	return request.Query, nil
}
