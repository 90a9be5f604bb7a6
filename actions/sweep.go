package actions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/damage"
)

const (
	// maxSweep bounds the records that one background transaction rewrites.
	maxSweep = 256
	// tidyDelay is how long after the last execution the reservations are tidied. Until then each write
	// looks for some; but tidying makes every slow write that is under way start again.
	tidyDelay = time.Minute
	// afterAnyKey ends no scan.
	afterAnyKey = "\xff"
)

var errStopScan = errors.New("enough records were scanned")

// A job is work that a dataset needs done without a caller asking.
type job func(context.Context, Session) error

// inOneCommit returns the job of a transaction.
func inOneCommit(run func(*txn) error) job {
	return func(ctx context.Context, s Session) error {
		_, err := commit(ctx, s, func(t *txn) (struct{}, error) { return struct{}{}, run(t) })
		return err
	}
}

// An agenda is the jobs that are due now, and when the next will be, or zero.
type agenda struct {
	now, next time.Time
	jobs      []job
}

func (a *agenda) add(due time.Time, job job) {
	if !due.After(a.now) {
		a.jobs = append(a.jobs, job)
	} else if a.next.IsZero() || due.Before(a.next) {
		a.next = due
	}
}

// sweep resumes executions and does what is due. It returns when more will be, or zero. Each job changes
// the dataset, so another sweep follows for whatever it has left.
func (w *supervisor) sweep() (next time.Time, err error) {
	defer damage.Guard(&err)()
	// What this replica has yet to apply brings on another sweep too.
	local := dataset.WithFreshness(w.ctx, dataset.Freshness{Local: true})
	due, err := inspect(local, w.Session, func(t *txn) (agenda, error) {
		if t.ledger.Events == 0 {
			return agenda{}, nil
		}
		controls, err := t.controls()
		if err != nil {
			return agenda{}, err
		}
		if controls.Suspension == nil {
			w.unpark()
		}
		if err := w.resume(t); err != nil {
			return agenda{}, err
		}
		return t.agenda(controls)
	})
	for _, job := range due.jobs {
		err = cmp.Or(err, job(w.ctx, w.Session))
	}
	return due.next, err
}

// resume gives a driver to each request that awaits a service and lacks one. After a change of leader or a
// suspension it looks at all the reservations, and otherwise only at the new audit events.
func (w *supervisor) resume(t *txn) (err error) {
	var ids []string
	switch wasComplete := w.setComplete(true); {
	case !t.ledger.mayHave(Executing) && !t.ledger.mayHave(OutcomeUnknown):
	case wasComplete:
		ids, err = t.executingAfter(w.followed)
	default:
		ids, err = t.Holders()
		slices.SortFunc(ids, func(a, b string) int { return cmp.Compare(numberOf(a), numberOf(b)) })
	}
	for _, id := range slices.DeleteFunc(ids, w.knows) {
		r, failure := t.record(id)
		err = cmp.Or(err, failure)
		if failure != nil || !r.awaitsService() {
			continue
		}
		s, pause := r.Execution.currentStep(), time.Duration(0)
		if s.Attempts > 0 { // As repeats, the lookups of a new leader are spread out.
			pause = repeatInterval
		}
		w.drive(id, t.flowOf(&r.Request, s.Call), pause)
	}
	if err != nil {
		w.setComplete(false)
	}
	w.followed = t.ledger.Events
	return err
}

// executingAfter returns the requests that the events after one have left executing.
func (t *txn) executingAfter(sequence uint64) (ids []string, _ error) {
	for sequence++; sequence <= t.ledger.Events; sequence++ {
		stored, err := t.Get(numbered(eventKeys, sequence))
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(stored, []byte(Executing)) { // Decoding costs far more.
			continue
		}
		_, event, err := t.entry(sequence)
		if err != nil {
			return nil, err
		}
		if event.State == Executing && event.Request != "" {
			ids = append(ids, event.Request)
		}
	}
	return ids, nil
}

func (t *txn) agenda(controls Controls) (agenda, error) {
	a := agenda{now: t.Time()}
	if t.ledger.Counted < t.ledger.Requests { // Format 1 had neither counts nor an index of reservations.
		a.add(a.now, inOneCommit(func(t *txn) error { return cmp.Or(t.TidyReservations(), t.countEarlier()) }))
	}
	if t.ledger.Released != 0 && !t.ledger.mayHave(Executing) && !t.ledger.mayHave(OutcomeUnknown) {
		a.add(time.Unix(t.ledger.Released, 0).Add(tidyDelay), inOneCommit(func(t *txn) error {
			t.ledger.Released = 0
			return t.TidyReservations()
		}))
	}
	if t.ledger.Checked < t.Version.Number && t.ledger.mayHave(NeedsApproval) {
		a.add(a.now, func(ctx context.Context, s Session) error {
			return s.service.supervisors.Of(s.dataset).endOutdatedUnlessInstalling(ctx)
		})
	}
	err := cmp.Or(t.addDeadline(&a, expiryKeys, (*txn).expire), t.addDeadline(&a, escalationKeys, (*txn).escalate), t.addErasure(&a, controls))
	return a, err
}

// addDeadline notes when the first request of an index by time is due, and what is then done to it.
func (t *txn) addDeadline(a *agenda, prefix string, act func(*txn, *record) error) error {
	err := t.Scan(prefix, func(key string, _ []byte) error {
		a.add(deadlineOf(prefix, key), inOneCommit(func(t *txn) error { return t.actOnDue(prefix, act) }))
		return errStopScan
	})
	if errors.Is(err, errStopScan) {
		return nil
	}
	return err
}

// indexed returns up to limit request numbers from the keys that have a prefix and precede end.
func (t *txn) indexed(prefix, end string, limit int) (numbers []uint64, err error) {
	err = t.Scan(prefix, func(key string, value []byte) error {
		if key >= end || len(numbers) == limit {
			return errStopScan
		}
		number, err := strconv.ParseUint(string(value), 10, 64)
		numbers = append(numbers, number)
		return err
	})
	if errors.Is(err, errStopScan) {
		err = nil
	}
	return numbers, err
}

func (t *txn) actOnDue(prefix string, act func(*txn, *record) error) error {
	numbers, err := t.indexed(prefix, numbered(prefix, uint64(t.Time().UnixMicro()+1)), maxSweep)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		r, err := t.recordAt(number)
		if err == nil {
			err = act(t, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
