package service

import (
	"context"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/wire"
)

// AsIfUpdated makes the reader show what an update would leave. It needs [wire.ToWrite], as a dry run does: whether an
// update is accepted can depend on data that the caller cannot see.
func (r Reader) AsIfUpdated(ctx context.Context, update *algebra.Update, options sparql.Options) error {
	if err := r.caller.Require(wire.ToWrite, r.dataset.Name()); err != nil {
		return err
	}
	return r.whole.AsIfUpdated(ctx, update, options)
}

// AsIfSucceeded makes the reader show what a request would leave, as far as the request shows its change to the caller.
func (r Reader) AsIfSucceeded(ctx context.Context, request *wire.ActionRequest) error {
	switch state := request.State; {
	case state == wire.StateDenied:
		return fault.New(fault.Forbidden, "the policy denies the action, so there is no change to try")
	case !state.Open() && state != wire.StateProposed && state != wire.StateShadow:
		return fault.New(fault.InvalidArguments, "request %s has ended as %s, so there is no change to try", request.ID, state)
	}
	return r.whole.AsIfChanged(ctx, request.Quads.Removed, request.Quads.Added)
}
