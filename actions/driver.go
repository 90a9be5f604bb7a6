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

const maxBackoff = time.Minute

var (
	errSuperseded = errors.New("another node has moved the request on")
	errDeposed    = errors.New("this node no longer leads the dataset")
)

// A driver makes the calls of one executing request, in turns that the dispatcher gives it. Between turns
// it has no goroutine and does not keep the request. It may stop at any point: all that the next driver
// needs is committed.
type driver struct {
	supervisor *supervisor
	id         string
	flow       flowKey
	stopped    chan struct{} // guarded by the supervisor's mutex
	progress
}

// progress is what a driver has learnt about the last try of the current step.
type progress struct {
	// steps and attempts tell which try that is.
	steps, attempts int
	// last is what became of it. If another driver made it, it may still be on its way.
	last error
	// lookups counts those made since, and failures those of them that got no answer.
	lookups, failures int
	pendingUntil      time.Time
}

// A turn makes at most one lookup and one call for a driver.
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
	case err == nil && t.record.State != Executing:
		w.dismiss(r, false)
		return
	case err == nil:
	case errors.Is(err, errDeposed), raftstore.IsFailure(err), fault.Is(err, fault.ActionsSuspended), fault.Is(err, fault.NotFound), w.ctx.Err() != nil:
		w.dismiss(r, true)
		return
	default:
		w.service.config.Logger.Warn("an execution was interrupted and will be resumed", "dataset", w.dataset.Name(), "request", r.id, "error", err)
		w.interrupt(r)
		r.progress, pause = progress{}, sweepInterval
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
	if err := t.load(); err != nil || t.record.State != Executing || t.flow != dispatchedIn {
		return 0, err
	}
	outcome, pause, err := t.resolve()
	if err != nil || pause > 0 {
		return pause, err
	}
	return 0, t.update(func(tx *txn, stored *record) error {
		if err := tx.advance(stored, t.contract, outcome); err != nil {
			return err
		}
		return tx.save(stored, KindExecution)
	})
}

func (t *turn) load() (err error) {
	t.record, err = inspect(t.ctx, t.Session, func(tx *txn) (*record, error) {
		stored, err := tx.record(t.id)
		if err != nil || stored.State != Executing {
			return stored, err
		}
		t.flow = tx.flowOf(&stored.Request, stored.Execution.currentStep().Call)
		t.contract, err = tx.Contracts.Get(stored.Action)
		return stored, err
	})
	if err != nil || t.record.State != Executing {
		return err
	}
	t.actor = &policy.Actor{ID: t.record.Actor} // The commit of the effects is the requester's.
	if e := t.record.Execution; t.steps != len(e.Steps) || t.attempts != e.currentStep().Attempts {
		t.noteTry(errSuperseded)
	}
	return nil
}

func (t *turn) noteTry(fate error) {
	e := t.record.Execution
	t.progress = progress{steps: len(e.Steps), attempts: e.currentStep().Attempts, last: fate}
}

// update commits a change to the request, provided that it is still as this turn last saw it.
func (t *turn) update(change func(*txn, *record) error) error {
	seen := t.record
	updated, err := commit(t.ctx, t.Session, func(tx *txn) (*record, error) {
		stored, err := tx.record(seen.ID)
		if err != nil {
			return nil, err
		}
		if stored.State != Executing || len(stored.Execution.Steps) != len(seen.Execution.Steps) ||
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

// resolve returns the outcome of the current step, or else a pause after which to go on. It never tries
// again before a lookup has shown that the service has no trace of the earlier tries.
func (t *turn) resolve() (_ Outcome, pause time.Duration, _ error) {
	s := *t.record.Execution.currentStep()
	if s.Attempts > 0 && (s.Doubtful || !errors.Is(t.last, ErrNotSent)) {
		outcome, pause := t.lookUp()
		if err := t.ctx.Err(); err != nil || pause > 0 || outcome.Status != StatusNotFound {
			return outcome, pause, err
		}
	}
	doubtful := s.Attempts > 0 && (s.Doubtful || !errors.Is(t.last, ErrNotSent) && !errors.Is(t.last, ErrAnswered))
	if s.Attempts >= t.contract.Retries.Attempts && doubtful {
		return Outcome{Status: statusUnknown, Message: "a try went unanswered, and may yet arrive"}, 0, nil
	} else if s.Attempts >= t.contract.Retries.Attempts {
		return Outcome{Status: StatusFailed, Message: "the service was not available, or turned the calls away; the server's log has its answers"}, 0, nil
	}
	if err := t.beginAttempt(doubtful); err != nil {
		return Outcome{}, 0, err
	}
	outcome, err := t.send(Executor.Call, t.record.Execution.currentStep().Deadline)
	if err == nil && outcome.Status.final() {
		return outcome, 0, nil
	}
	t.noteTry(err)
	return Outcome{}, t.backoff(s.Attempts), nil
}

func (t *turn) beginAttempt(doubtful bool) error {
	return t.update(func(tx *txn, stored *record) error {
		controls, err := tx.controls()
		if err != nil {
			return err
		} else if err := checkRunning(&controls); err != nil {
			return err
		}
		s := stored.Execution.currentStep()
		s.Attempts, s.Doubtful, s.Deadline = s.Attempts+1, doubtful, time.Now().Add(t.contract.Retries.Timeout)
		return tx.store(numbered(requestKeys, stored.Number), stored)
	})
}

// lookUp returns a final status, that the service has no trace of the call, or that the outcome is
// unknown; or else a pause after which to ask again. No trace of another driver's try counts only after
// that try's deadline.
func (t *turn) lookUp() (_ Outcome, pause time.Duration) {
	retries := t.contract.Retries
	if t.lookups == 0 {
		t.pendingUntil = time.Now().Add(time.Duration(retries.Attempts) * retries.Timeout)
	}
	remaining := time.Until(t.record.Execution.currentStep().Deadline)
	outcome, err := t.send(Executor.Lookup, time.Now().Add(retries.Timeout))
	pause = t.backoff(t.lookups)
	t.lookups++
	switch {
	case err != nil:
		if t.failures++; t.failures >= retries.Attempts {
			return Outcome{Status: statusUnknown, Message: "the service did not answer lookups"}, 0
		}
		return Outcome{}, pause
	case outcome.Status == StatusPending && time.Now().After(t.pendingUntil):
		return Outcome{Status: statusUnknown, Message: "the service still has it pending"}, 0
	case outcome.Status == StatusPending:
		return Outcome{}, min(pause, retries.Timeout)
	case outcome.Status == StatusNotFound && errors.Is(t.last, errSuperseded) && remaining > 0:
		return Outcome{}, min(pause, remaining)
	default:
		return outcome, 0
	}
}

// send makes one call or lookup. The text of a failure can name hosts, so it goes only to the
// operator's log.
func (t *turn) send(method func(Executor, context.Context, Call) (Outcome, error), deadline time.Time) (Outcome, error) {
	ctx, cancel := context.WithDeadline(t.ctx, deadline)
	defer cancel()
	call := t.record.call(t.dataset.Name(), t.contract)
	executor, _ := t.executor(t.contract.Calls[t.record.Execution.currentStep().Call]) // invoke reports a missing one.
	outcome, err := invoke(ctx, executor, method, call)
	if err != nil && t.ctx.Err() == nil {
		t.service.config.Logger.Warn("a service gave no outcome", "service", t.flow.service, "operation", call.Operation, "key", call.Key, "error", err)
	}
	return outcome, err
}

func (t *turn) backoff(round int) time.Duration {
	const maxDoublings = 16
	return min(t.contract.Retries.Backoff<<min(round, maxDoublings), maxBackoff)
}
