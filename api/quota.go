package api

import (
	"sync/atomic"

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
		return fault.New(fault.Unavailable, "the server is at its limit of %d %s; try again shortly", q.limit, q.unit)
	}
	return nil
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
