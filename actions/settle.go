package actions

import (
	"context"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
)

// Settle ends a request in the state OutcomeUnknown. As Failed, it also stops the tries of an executing one whose
// service is down, and has its earlier calls undone. The actor must not be its requester.
func (s Session) Settle(ctx context.Context, id string, settlement Settlement) (*Request, error) {
	if state := settlement.State; state != Succeeded && state != Failed && state != Compensated {
		return nil, fault.New(fault.InvalidArguments, "a request is settled as %s, %s or %s", Succeeded, Failed, Compensated)
	}
	return commit(ctx, s, func(t *txn) (*Request, error) {
		r, review, err := t.beginReview(id, Settle, settlement.Comment)
		if err != nil {
			return nil, err
		}
		stopsTries := r.State == Executing && settlement.State == Failed && !r.Execution.currentStep().Undo
		if r.State != OutcomeUnknown && !stopsTries {
			return nil, t.errDecided(r, "awaiting_settlement")
		}
		if step := r.Execution.currentStep(); r.awaitsService() && (step.isUnderWay(s.service.config.Clock.Now()) || stopsTries && step.mayYetArrive()) {
			return nil, fault.New(fault.Unavailable, "a call of request %s is under way, and may settle it; try again", r.ID)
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

func (t *txn) settle(r *record, settlement Settlement) error {
	if r.State == OutcomeUnknown && settlement.State != Succeeded {
		r.Error = fault.New(fault.ExecutionFailed, "%s settled the request as %s", t.actor.ID, settlement.State)
		return t.release(r, settlement.State)
	}
	contract, err := t.Contracts.Get(r.Action)
	if err != nil {
		return err
	} else if r.State == Executing {
		return t.advance(r, contract, Outcome{Status: StatusFailed, Message: t.actor.ID + " stopped the tries"})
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
