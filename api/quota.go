package api

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// A quota bounds what all running requests hold of one thing. A request over it is refused rather
// than queued, so that overload shows at once and costs nothing.
type quota struct {
	unit  string
	limit int64
	used  atomic.Int64
}

func (q *quota) take(n int64) error {
	if q.used.Add(n) > q.limit {
		q.release(n)
		return errAtLimit(q.limit, q.unit)
	}
	return nil
}

func errAtLimit(limit int64, unit string) error {
	return fault.New(fault.Unavailable, "the server is at its limit of %d %s; try again shortly", limit, unit)
}

func (q *quota) release(n int64) { q.used.Add(-n) }

// bound makes a handler hold one unit while it runs.
func (q *quota) bound(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := q.take(1); err != nil {
			return err
		}
		defer q.release(1)
		return handle(c)
	}
}

// slotPatience is how long a query waits for its turn. Most take microseconds, so a burst of them
// clears well within it.
const slotPatience = time.Second

// inSlot runs a query as one of the limited number that may run at once.
func (s *Server) inSlot(ctx context.Context, query func() error) error {
	if !s.querySlots.TryAcquire(1) {
		waiting, cancel := context.WithTimeout(ctx, slotPatience)
		err := s.querySlots.Acquire(waiting, 1)
		if cancel(); err != nil {
			return errAtLimit(int64(s.limits.ConcurrentQueries), "queries at once")
		}
	}
	defer s.querySlots.Release(1)
	return query()
}
