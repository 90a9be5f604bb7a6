package actions

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/onticdb/ontic/ontology/contracts"
)

const (
	// arrivalLimit is how long after its deadline a try that went unanswered is taken to be able to arrive.
	arrivalLimit = time.Hour
	// maxRetryAfter bounds the pause that a service can ask for.
	maxRetryAfter = time.Hour
)

// A Clock times the tries and lookups of calls.
type Clock interface {
	Now() time.Time
	AfterFunc(time.Duration, func())
}

type systemClock struct{}

func (systemClock) Now() time.Time                      { return time.Now() }
func (systemClock) AfterFunc(d time.Duration, f func()) { time.AfterFunc(d, f) }

func (t *turn) now() time.Time { return t.service.config.Clock.Now() }

func (t *turn) recovery() contracts.Recovery {
	return t.contract.Calls[t.step().Call].Recovery(t.step().Undo, t.step().Pending)
}

// began is the time of the step's first try, which format 1 did not record.
func (r *record) began() time.Time { return cmp.Or(r.Execution.currentStep().Began, r.Created) }

// mayTry reports whether the contract allows another try.
func (r *record) mayTry(retries contracts.Retries, now time.Time) bool {
	made := r.Execution.currentStep().Attempts
	return made == 0 || (retries.Attempts == 0 || made < retries.Attempts) && now.Sub(r.began()) < retries.Within
}

func (t *turn) mayTry() bool { return t.record.mayTry(t.contract.Retries, t.now()) }

// pursue does what is next for the current step, and returns the pause after it. A try that may have taken
// effect is repeated only if a lookup finds nothing or, where there is none, if the service is idempotent.
func (t *turn) pursue() (pause time.Duration, _ error) {
	s, recovery := t.step(), t.recovery()
	switch {
	case t.now().Before(s.NotBefore):
		return t.wait("the service has asked for a pause")
	case s.inDoubt() && recovery.Lookup:
		return t.lookUp()
	case s.isUnderWay(t.now()): // Another node made the try, and may yet record its outcome.
		return s.Deadline.Sub(t.now()), nil
	case s.inDoubt() && (!recovery.Idempotent || !t.mayTry()):
		return 0, cmp.Or(t.showUnknown("the service cannot be asked, and the call cannot be repeated"), errNothingToAsk)
	case t.mayTry():
		return t.try()
	default:
		return 0, t.giveUp()
	}
}

func (t *turn) giveUp() error {
	return t.conclude(Outcome{Status: StatusFailed, Message: fmt.Sprintf(
		"the service was not available, or turned the calls away (tries: %d); the server's log has its answers", t.step().Attempts)})
}

func (t *turn) lookUp() (pause time.Duration, _ error) {
	// Finding nothing says nothing of a try that began after the lookup did, or that was still under way.
	s, asked := t.step(), t.now()
	outcome, err := t.send(Executor.Lookup, t.contract.Retries.Timeout)
	switch {
	case t.ctx.Err() != nil:
		return 0, t.ctx.Err()
	case err != nil:
		return t.noteAndWait(outcome, s.Fate, "the service did not answer lookups")
	case outcome.Status.final():
		return 0, t.conclude(outcome)
	case outcome.Status == StatusPending:
		return t.noteAndWait(outcome, fateAccepted, "the service still has it pending")
	case s.isUnderWay(asked):
		return max(min(t.backoff(), s.Deadline.Sub(t.now())), repeatInterval), nil
	case !t.recovery().Idempotent && s.Fate == fateAccepted:
		return t.wait("the service accepted it, and now knows nothing of it")
	case !t.recovery().Idempotent && s.mayYetArrive() && asked.Before(s.Deadline.Add(t.contract.Retries.UnknownAfter/2)):
		// Such a service would act on both tries, so the first is given time to show.
		return t.wait("a try went unanswered")
	case t.mayTry():
		return t.try()
	case !s.mayYetArrive() || asked.After(s.Deadline.Add(arrivalLimit)):
		return 0, t.giveUp()
	default:
		return t.backoff(), t.showUnknown("a try went unanswered, and may yet arrive")
	}
}

func (t *turn) try() (pause time.Duration, _ error) {
	lookedUp := t.recovery().Lookup
	err := t.updateStep(func(tx *txn, s *step) error {
		controls, err := tx.controls()
		if err != nil {
			return err
		}
		now := t.now()
		// Without a lookup, nothing has shown that an answered try did nothing.
		if s.Doubtful = s.mayYetArrive() || s.inDoubt() && !lookedUp; !s.Doubtful {
			s.InDoubtSince = now
		}
		s.Attempts, s.Fate, s.Began, s.Deadline = s.Attempts+1, fateUnderWay, cmp.Or(s.Began, now), now.Add(t.contract.Retries.Timeout)
		return checkRunning(&controls)
	})
	if err != nil {
		return 0, err
	}
	outcome, err := t.send(Executor.Call, t.step().Deadline.Sub(t.now()))
	switch {
	case err == nil && outcome.Status.final():
		return 0, t.conclude(outcome)
	case errors.Is(err, ErrNotSent):
		return t.noteAndWait(outcome, fateNoEffect, "the service is not available")
	case errors.Is(err, ErrAnswered):
		return t.noteAndWait(outcome, fateAnswered, "the service answered with an error")
	case err == nil && outcome.Status == StatusPending:
		return t.noteAndWait(outcome, fateAccepted, "the service still has it pending")
	default:
		return t.noteAndWait(outcome, fateUnanswered, "a try went unanswered")
	}
}

// noteAndWait commits what is new in an answer that is not final.
func (t *turn) noteAndWait(outcome Outcome, fate fate, problem string) (pause time.Duration, _ error) {
	// The answer to a repeated try may name another job, which is then the one to ask about.
	hasHandle := outcome.Status == StatusPending && len(outcome.Result) > 0 && (len(t.step().Pending) == 0 || t.step().Fate == fateUnderWay)
	if fate != t.step().Fate || outcome.RetryAfter > 0 || hasHandle {
		err := t.updateStep(func(_ *txn, s *step) error {
			s.Fate = fate
			if outcome.RetryAfter > 0 {
				s.NotBefore = t.now().Add(min(outcome.RetryAfter, maxRetryAfter))
			}
			if hasHandle {
				s.Pending = outcome.Result
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return t.wait(problem)
}

func (t *turn) backoff() time.Duration {
	return t.contract.Retries.Pause(t.now().Sub(t.record.began()))
}

// wait returns the pause before the service is next asked. A request that has been in doubt for long, or
// that has long had something to undo, is shown as unknown meanwhile so that a person can look into it.
func (t *turn) wait(problem string) (pause time.Duration, _ error) {
	s, now := t.step(), t.now()
	pause = max(t.backoff(), s.NotBefore.Sub(now))
	since := cmp.Or(s.InDoubtSince, t.record.began())
	switch recovery := t.recovery(); {
	case s.inDoubt() && !recovery.Lookup && !recovery.Idempotent:
		return 0, cmp.Or(t.showUnknown(problem+", and the call can be neither looked up nor repeated"), errNothingToAsk)
	case !s.inDoubt() && !t.mayTry():
		return 0, t.giveUp()
	case t.record.State == OutcomeUnknown || !s.inDoubt() && !s.Undo:
		return pause, nil
	case s.Undo:
		since = t.record.began()
	}
	if left := since.Add(t.contract.Retries.UnknownAfter).Sub(now); left > 0 {
		return min(pause, left), nil
	}
	return pause, t.showUnknown(problem)
}

// showUnknown puts the request in the state OutcomeUnknown, which does not end the asking.
func (t *turn) showUnknown(problem string) error {
	if t.record.State == OutcomeUnknown {
		return nil
	}
	return t.update(func(tx *txn, stored *record) error {
		stored.markOutcomeUnknown("it is not known whether " + operationOf(t.step(), t.contract) + " took effect: " + problem)
		return tx.save(stored, KindExecution)
	})
}
