package actions

import (
	"context"
	"errors"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
)

const maxBackoff = time.Minute

var errSuperseded = errors.New("another node has moved the request on")

// A driver makes the calls of one executing request. It may stop at any point: all that the next
// driver needs is committed.
type driver struct {
	Session
	ctx      context.Context
	record   *record
	contract *contracts.Contract
}

// drive starts a driver for a request unless it has one. The channel is closed when the driver ends.
func (s *Service) drive(d *dataset.Dataset, id string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if done := s.drivers[id]; done != nil {
		return done
	} else if s.running.Err() != nil {
		return s.running.Done()
	}
	done := make(chan struct{})
	s.drivers[id] = done
	s.workers.Go(func() {
		r := &driver{Session: s.asSystem(d), ctx: s.running}
		if err := r.runToEnd(id); err != nil && s.running.Err() == nil && !fault.Is(err, fault.ActionsSuspended) {
			s.config.Logger.Warn("an execution was interrupted and will be resumed", "dataset", d.Name(), "request", id, "error", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.drivers, id)
		close(done)
	})
	return done
}

// await reports whether a request's driver ended before the context did.
func (s *Service) await(ctx context.Context, d *dataset.Dataset, id string) bool {
	schedule.Pause(ctx)
	select {
	case <-s.drive(d, id):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *driver) runToEnd(id string) (err error) {
	defer damage.Guard(&err)()
	r.record, err = inspect(r.ctx, r.Session, func(t *txn) (*record, error) {
		stored, err := t.record(id)
		if err == nil && stored.State == Executing { // Its reservation keeps the contract installed.
			r.contract, err = t.Contracts.Get(stored.Action)
		}
		return stored, err
	})
	if err != nil {
		return err
	}
	r.actor = &policy.Actor{ID: r.record.Actor} // The commit of the effects is the requester's.
	for r.record.State == Executing {
		outcome, err := r.resolve()
		if err != nil {
			return err
		}
		err = r.update(func(t *txn, stored *record) error {
			if err := t.advance(stored, r.contract, outcome); err != nil {
				return err
			}
			return t.save(stored, KindExecution)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// update commits a change to the request, provided that it is still as this driver last saw it.
func (r *driver) update(change func(*txn, *record) error) error {
	seen := r.record
	updated, err := commit(r.ctx, r.Session, func(t *txn) (*record, error) {
		stored, err := t.record(seen.ID)
		if err != nil {
			return nil, err
		}
		if stored.State != Executing || len(stored.Execution.Steps) != len(seen.Execution.Steps) ||
			stored.Execution.currentStep().Attempts != seen.Execution.currentStep().Attempts {
			return nil, errSuperseded
		}
		return stored, change(t, stored)
	})
	if err == nil {
		r.record = updated
	}
	return err
}

// resolve finds the outcome of the current step. It never tries again before a lookup has shown that
// the service has no trace of the earlier tries.
func (r *driver) resolve() (Outcome, error) {
	// What became of the last try. If another driver made it, it may still be on its way.
	last := errSuperseded
	for {
		s := *r.record.Execution.currentStep()
		if s.Attempts > 0 && (s.Doubtful || !errors.Is(last, ErrNotSent)) {
			if outcome, err := r.lookUp(errors.Is(last, errSuperseded)); err != nil || outcome.Status != StatusNotFound {
				return outcome, err
			}
		}
		doubtful := s.Attempts > 0 && (s.Doubtful || !errors.Is(last, ErrNotSent) && !errors.Is(last, ErrAnswered))
		if s.Attempts >= r.contract.Retries.Attempts && doubtful {
			return Outcome{Status: statusUnknown, Message: "a try went unanswered, and may yet arrive"}, nil
		} else if s.Attempts >= r.contract.Retries.Attempts {
			return Outcome{Status: StatusFailed, Message: "the service was not available, or turned the calls away; the server's log has its answers"}, nil
		}
		if err := r.beginAttempt(doubtful); err != nil {
			return Outcome{}, err
		}
		var outcome Outcome
		if outcome, last = r.send(Executor.Call, r.record.Execution.currentStep().Deadline); last == nil && outcome.Status.final() {
			return outcome, nil
		}
		if !sleep.For(r.ctx, r.backoff(s.Attempts)) {
			return Outcome{}, r.ctx.Err()
		}
	}
}

func (r *driver) beginAttempt(doubtful bool) error {
	return r.update(func(t *txn, stored *record) error {
		controls, err := t.controls()
		if err != nil {
			return err
		} else if err := checkRunning(&controls); err != nil {
			return err
		}
		s := stored.Execution.currentStep()
		s.Attempts, s.Doubtful, s.Deadline = s.Attempts+1, doubtful, time.Now().Add(r.contract.Retries.Timeout)
		return t.store(numbered(requestKeys, stored.Number), stored)
	})
}

// lookUp asks until the service gives a final status or has no trace of the call, or else concludes
// that the outcome is unknown. With inFlight, no trace counts only after the last try's deadline.
func (r *driver) lookUp(inFlight bool) (Outcome, error) {
	retries := r.contract.Retries
	pendingUntil := time.Now().Add(time.Duration(retries.Attempts) * retries.Timeout)
	for round, failures := 0, 0; ; round++ {
		remaining := time.Until(r.record.Execution.currentStep().Deadline)
		outcome, err := r.send(Executor.Lookup, time.Now().Add(retries.Timeout))
		wait := r.backoff(round)
		switch {
		case r.ctx.Err() != nil:
			return Outcome{}, r.ctx.Err()
		case err != nil:
			if failures++; failures >= retries.Attempts {
				return Outcome{Status: statusUnknown, Message: "the service did not answer lookups"}, nil
			}
		case outcome.Status == StatusPending:
			if time.Now().After(pendingUntil) {
				return Outcome{Status: statusUnknown, Message: "the service still has it pending"}, nil
			}
			wait = min(wait, retries.Timeout)
		case outcome.Status == StatusNotFound && inFlight && remaining > 0:
			wait = min(wait, remaining)
		default:
			return outcome, nil
		}
		if !sleep.For(r.ctx, wait) {
			return Outcome{}, r.ctx.Err()
		}
	}
}

// send makes one call or lookup. The text of a failure can name hosts, so it goes only to the
// operator's log.
func (r *driver) send(method func(Executor, context.Context, Call) (Outcome, error), deadline time.Time) (Outcome, error) {
	ctx, cancel := context.WithDeadline(r.ctx, deadline)
	defer cancel()
	service := r.contract.Calls[r.record.Execution.currentStep().Call].Service
	call := r.record.call(r.dataset.Name(), r.contract)
	outcome, err := invoke(ctx, r.service.config.Executors[service], method, call)
	if err != nil && r.ctx.Err() == nil {
		r.service.config.Logger.Warn("a service gave no outcome", "service", service, "operation", call.Operation, "key", call.Key, "error", err)
	}
	return outcome, err
}

func (r *driver) backoff(round int) time.Duration {
	const maxDoublings = 16
	return min(r.contract.Retries.Backoff<<min(round, maxDoublings), maxBackoff)
}
