package actions

import (
	"context"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
)

// Settle ends a request in the state OutcomeUnknown. The actor must not be its requester.
func (s Session) Settle(ctx context.Context, id string, settlement Settlement) (*Request, error) {
	if state := settlement.State; state != Succeeded && state != Failed && state != Compensated {
		return nil, fault.New(fault.InvalidArguments, "a request is settled as %s, %s or %s", Succeeded, Failed, Compensated)
	}
	return commit(ctx, s, func(t *txn) (*Request, error) {
		r, review, err := t.beginReview(id, Settle, settlement.Comment)
		switch {
		case err != nil:
			return nil, err
		case repeatsSettlement(settlement, r):
			return t.present(r)
		case r.State != OutcomeUnknown:
			return nil, errState(r, "awaiting_settlement")
		}
		r.Settlement = review
		if err := t.settle(r, settlement); err != nil {
			return nil, err
		}
		if err := t.save(r, KindSettlement); err != nil {
			return nil, err
		}
		return t.present(r)
	})
}

// repeatsSettlement reports whether a request has been settled in just this way.
func repeatsSettlement(s Settlement, r *record) bool {
	return r.Settlement != nil && r.State == s.State &&
		(s.State != Succeeded || len(s.Result) == 0 || r.Erased || sameJSON(r.Result, s.Result))
}

func (t *txn) settle(r *record, settlement Settlement) error {
	if settlement.State != Succeeded {
		r.Error = fault.New(fault.ExecutionFailed, "%s settled the request as %s", t.actor.ID, settlement.State)
		return t.release(r, settlement.State)
	}
	contract, err := t.Contracts.Get(r.Action)
	if err != nil {
		return err
	}
	hasResult := len(settlement.Result) > 0
	if hasResult {
		if _, err := contracts.DecodeParams(settlement.Result); err != nil {
			return fault.New(fault.InvalidArguments, "the result must be a JSON object of up to %d KiB", contracts.MaxValueBytes>>10)
		}
		r.Result = settlement.Result
		if err := contract.BindResult(r.Execution.Bindings, r.Result); err != nil {
			return err
		}
	}
	draft, err := t.draftReserved(r, contract, hasResult)
	if err != nil {
		return err
	}
	return t.finish(r, contract, draft)
}
