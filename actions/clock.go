package actions

import (
	"cmp"
	"context"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/sleep"
)

// Time is that of the commit, unless the service has been given a clock.
func (t *txn) Time() time.Time { return t.clockOr(t.Tx.Time()) }

// Began is to [dataset.Tx.Began] as Time is to [dataset.Tx.Time].
func (t *txn) Began() time.Time { return t.clockOr(t.Tx.Began()) }

func (t *txn) clockOr(ofCommit time.Time) time.Time {
	if clock := t.service.config.Clock; clock != (systemClock{}) {
		return clock.Now().UTC().Truncate(time.Microsecond)
	}
	return ofCommit
}

// CatchUp is for a program that moves [Config.Clock] itself. It waits until no try or lookup is under way,
// and then does what has fallen due in a dataset, such as escalating and expiring requests.
func (s *Service) CatchUp(ctx context.Context, d *dataset.Dataset) error {
	for !s.dispatcher.isIdle() {
		if !sleep.For(ctx, time.Millisecond) {
			return ctx.Err()
		}
	}
	system := s.asSystem(d)
	due, err := inspect(ctx, system, func(t *txn) (agenda, error) {
		controls, err := t.controls()
		if err != nil {
			return agenda{}, err
		}
		return t.agenda(controls)
	})
	for _, job := range due.jobs {
		err = cmp.Or(err, job(ctx, system))
	}
	return err
}

func (d *dispatcher) isIdle() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, q := range d.services {
		if q.running > 0 {
			return false
		}
	}
	return true
}
