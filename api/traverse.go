package api

import (
	"context"
	"encoding/json"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/traverse"
	"github.com/onticdb/ontic/internal/fault"
)

type traversal func(context.Context, *graph.Snapshot, string, traverse.Options) (json.RawMessage, error)

// traversalHandler answers one of Cayley's query languages.
func (s *Server) traversalHandler(run traversal) func(*call) error {
	return func(c *call) error {
		text, err := c.traversalText()
		if err != nil {
			return err
		}
		options := traverse.Options{MemoryBudget: min(int64(s.limits.QueryMemory), traverse.DefaultMemoryBudget), ClaimMemory: c.claimMemory}
		if options.Base, err = c.base(""); err != nil {
			return err
		}
		return c.withReader(func(ctx context.Context, reader *dataset.Reader) error {
			if options.Prefixes, err = reader.Prefixes(); err != nil {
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

// The forms of the JSON that package traverse writes.
type (
	gizmoAnswer struct {
		Result []json.RawMessage `json:"result"`
	}
	graphQLAnswer struct {
		Data map[string]json.RawMessage `json:"data"`
	}
)

type traversalRequest struct {
	Query string `json:"query"`
	// Variables must be empty.
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
}

// traversalText is the body, or its field "query" if it is JSON, as GraphQL clients send it.
func (c *call) traversalText() (string, error) {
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
	var request traversalRequest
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
