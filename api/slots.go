package api

import (
	"sync/atomic"

	"github.com/onticdb/ontic/internal/fault"
)

// slots bounds how many requests of one kind run at once. A request over the bound is refused
// rather than queued, so that overload shows at once and costs nothing.
type slots struct {
	kind  string
	limit int64
	used  atomic.Int64
}

func (s *slots) take() error {
	if s.used.Add(1) > s.limit {
		s.release()
		return fault.New(fault.Unavailable, "the server is running its limit of %d %s; try again shortly", s.limit, s.kind)
	}
	return nil
}

func (s *slots) release() { s.used.Add(-1) }

// bound makes a handler hold a slot while it runs.
func (s *slots) bound(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := s.take(); err != nil {
			return err
		}
		defer s.release()
		return handle(c)
	}
}
