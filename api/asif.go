package api

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/wire"
)

// readAsIf returns the function that makes a query's reader show the change that the request names, if it names one.
func readAsIf(c *call, parsing syntax.Options, options sparql.Options) (func(context.Context, service.Reader) error, error) {
	given := slices.DeleteFunc([]string{"as-if", "as-if-request", "as-if-action"}, func(name string) bool { return !c.params.has(name) })
	switch {
	case len(given) == 0:
		return func(context.Context, service.Reader) error { return nil }, nil
	case len(given) > 1 || c.params.count(given[0]) > 1 || c.params.has("as-of"):
		return nil, fault.New(fault.InvalidArguments, "give only one of as-of, as-if, as-if-request and as-if-action")
	case given[0] == "as-if":
		update, err := syntax.ParseUpdate(c.params.get("as-if"), parsing)
		options.DefaultGraphs, options.NamedGraphs = nil, nil // They are the query's.
		return func(ctx context.Context, reader service.Reader) error {
			return reader.AsIfUpdated(ctx, update, options)
		}, err
	}
	request, err := supposedRequest(c)
	return func(ctx context.Context, reader service.Reader) error { return reader.AsIfSucceeded(ctx, request) }, err
}

// supposedRequest returns the request that a query names, or the dry run of the action that it describes.
func supposedRequest(c *call) (*wire.ActionRequest, error) {
	if c.params.has("as-if-request") {
		log, err := c.actionLog()
		if err != nil {
			return nil, err
		}
		return log.Request(c.ctx(), c.params.get("as-if-request"))
	}
	caller, err := toolCaller(c)
	if err != nil {
		return nil, err
	}
	if err := c.server.node.MustLead(c.op.Dataset); err != nil { // A dry run is logged.
		return nil, err
	}
	return caller.DryRun(c.ctx(), []byte(c.params.get("as-if-action")))
}
