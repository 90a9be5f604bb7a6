package actions

import (
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
)

var (
	errSuperseded = errors.New("the request has been moved on by another node, or settled")
	errDeposed    = errors.New("this node no longer leads the dataset")
	// errNothingToAsk ends a driver: its request has ended, or only a person can end it.
	errNothingToAsk = errors.New("no service can tell more of the request")
)

// A driver makes the calls of one request, in turns that the dispatcher gives it. Between turns it has no
// goroutine and does not keep the request. It may stop at any point: all that the next driver needs is
// committed.
type driver struct {
	supervisor *supervisor
	id         string
	flow       flowKey
	// stopped is closed while there is no point in waiting for the request. The supervisor's mutex guards it.
	stopped chan struct{}
}

// A turn makes at most one lookup and one call for a driver. retry.go decides which.
type turn struct {
	*driver
	Session
	ctx      context.Context
	record   *record
	contract *contracts.Contract
}

// flowOf returns the flow of a request's call.
func (t *txn) flowOf(r *Request, call int) flowKey {
	key := flowKey{dataset: t.dataset.Name(), action: r.Action, actor: r.Actor}
	if contract, err := t.Contracts.Get(r.Action); err == nil { // Its reservation keeps the contract installed.
		key.service = contract.Calls[call].Service
		if source := contract.Calls[call].Source; source != "" {
			key.service = "source:" + source
		}
	}
	return key
}

// turn takes a turn, and then asks for the next or ends the driver.
func (r *driver) turn() {
	w := r.supervisor
	t := &turn{driver: r, Session: w.Session, ctx: w.ctx}
	pause, err := t.take()
	switch {
	case errors.Is(err, errNothingToAsk), err == nil && !t.record.awaitsService():
		w.dismiss(r, finished)
		return
	case err == nil:
		w.setAwaitable(r, t.record.State == Executing)
	case errors.Is(err, errSuperseded):
		pause = 0
	case fault.Is(err, fault.ActionsSuspended):
		w.dismiss(r, suspended)
		return
	case errors.Is(err, errDeposed), raftstore.IsFailure(err), fault.Is(err, fault.NotFound), w.ctx.Err() != nil:
		w.dismiss(r, interrupted)
		return
	default:
		w.service.config.Logger.Warn("an execution was interrupted and will be resumed", "dataset", w.dataset.Name(), "request", r.id, "error", err)
		w.setAwaitable(r, false)
		pause = sweepInterval
	}
	w.service.dispatcher.run(r.flow, pause, r.turn)
}

// take returns the pause before the next turn.
func (t *turn) take() (pause time.Duration, err error) {
	defer damage.Guard(&err)()
	if !t.dataset.Leads() {
		return 0, errDeposed
	}
	dispatchedIn := t.flow
	if err := t.load(); err != nil || t.flow != dispatchedIn {
		return 0, err
	}
	return t.pursue()
}

func (t *turn) load() (err error) {
	t.record, err = inspect(t.ctx, t.Session, func(tx *txn) (*record, error) {
		stored, err := tx.record(t.id)
		if err != nil {
			return nil, err
		} else if !stored.awaitsService() {
			return nil, errNothingToAsk
		}
		t.flow = tx.flowOf(&stored.Request, stored.Execution.currentStep().Call)
		t.contract, err = tx.Contracts.Get(stored.Action)
		return stored, err
	})
	if err == nil {
		t.actor = &policy.Actor{ID: t.record.Actor} // The commit of the effects is the requester's.
	}
	return err
}

func (t *turn) step() *step { return t.record.Execution.currentStep() }

// update commits a change to the request, provided that it is still as this turn last saw it.
func (t *turn) update(change func(*txn, *record) error) error {
	seen := t.record
	updated, err := commit(t.ctx, t.Session, func(tx *txn) (*record, error) {
		stored, err := tx.record(seen.ID)
		if err != nil {
			return nil, err
		}
		if !stored.awaitsService() || len(stored.Execution.Steps) != len(seen.Execution.Steps) ||
			stored.Execution.currentStep().Attempts != seen.Execution.currentStep().Attempts {
			return nil, errSuperseded
		}
		return stored, change(tx, stored)
	})
	if err == nil {
		t.record = updated
	}
	return err
}

// updateStep is update for a change that is not worth an audit event.
func (t *turn) updateStep(change func(*txn, *step) error) error {
	return t.update(func(tx *txn, stored *record) error {
		if err := change(tx, stored.Execution.currentStep()); err != nil {
			return err
		}
		return tx.store(numbered(requestKeys, stored.Number), stored)
	})
}

// conclude commits the final outcome of the current step.
func (t *turn) conclude(outcome Outcome) error {
	return t.update(func(tx *txn, stored *record) error {
		if err := tx.advance(stored, t.contract, outcome); err != nil {
			return err
		}
		return tx.save(stored, KindExecution)
	})
}

// send makes one call or lookup. The text of a failure can name hosts, so it goes only to the
// operator's log.
func (t *turn) send(method func(Executor, context.Context, Call) (Outcome, error), timeout time.Duration) (Outcome, error) {
	ctx, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	call := t.record.call(t.dataset.Name(), t.contract)
	executor, _ := t.executor(t.contract.Calls[t.step().Call]) // invoke reports a missing one.
	outcome, err := invoke(ctx, executor, method, call)
	if err != nil && t.ctx.Err() == nil {
		t.service.config.Logger.Warn("a service gave no outcome", "service", t.flow.service, "operation", call.Operation, "key", call.Key, "error", err)
	}
	return outcome, err
}
