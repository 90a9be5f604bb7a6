package eval

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/wire"
)

// A clock is a scratch server's [actions.Clock]. It stands still until it is moved, so hours of retries
// take no time, and a request moves on only when its case says so.
type clock struct {
	// armed gets a value when a timer is added.
	armed chan struct{}

	mu     sync.Mutex
	now    time.Time
	timers []timer // the earliest first
}

type timer struct {
	due  time.Time
	fire func()
}

func newClock() *clock { return &clock{now: time.Now(), armed: make(chan struct{}, 1)} }

// Now implements [actions.Clock].
func (c *clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// AfterFunc implements [actions.Clock].
func (c *clock) AfterFunc(pause time.Duration, fire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timers = append(c.timers, timer{c.now.Add(pause), fire})
	slices.SortStableFunc(c.timers, func(a, b timer) int { return a.due.Compare(b.due) })
	select {
	case c.armed <- struct{}{}:
	default:
	}
}

// moveTo fires no timer, and never moves the clock back.
func (c *clock) moveTo(later time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if later.After(c.now) {
		c.now = later
	}
}

// takeTimer removes the earliest timer, if it is due by a time.
func (c *clock) takeTimer(by time.Time) (first timer, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.timers) == 0 || c.timers[0].due.After(by) {
		return timer{}, false
	}
	first, c.timers = c.timers[0], c.timers[1:]
	return first, true
}

// skipPauses ends the pauses between tries one by one, for at most some time on the clock. It asks done
// before each, while nothing is under way.
func (s *scratch) skipPauses(ctx context.Context, atMost time.Duration, done func() (bool, error)) error {
	for limit := s.clock.Now().Add(atMost); ; {
		if err := s.node.CatchUp(ctx, scratchDataset); err != nil {
			return err
		}
		if isDone, err := done(); isDone || err != nil {
			return err
		}
		next, found := s.clock.takeTimer(limit)
		if !found {
			return nil
		}
		s.clock.moveTo(next.due)
		next.fire()
	}
}

// letPass moves the clock, with all that would happen meanwhile.
func (s *scratch) letPass(ctx context.Context, duration time.Duration) error {
	end := s.clock.Now().Add(duration)
	if err := s.skipPauses(ctx, duration, func() (bool, error) { return false, nil }); err != nil {
		return err
	}
	s.clock.moveTo(end)
	return s.node.CatchUp(ctx, scratchDataset)
}

// skipPausesInBackground spares an agent the wait for each request, until that has ended or its outcome is
// shown as unknown. A failure abandons the case.
func (s *scratch) skipPausesInBackground(ctx context.Context) {
	const longerThanAnyPause = 365 * 24 * time.Hour
	ctx, stop := context.WithCancel(ctx)
	noneExecutes := func() (bool, error) {
		page, err := s.admin.Requests(ctx, wire.RequestFilter{State: actions.Executing, Limit: 1})
		return len(page.Requests) == 0, err
	}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-s.clock.armed:
			}
			if err := s.skipPauses(ctx, longerThanAnyPause, noneExecutes); err != nil && ctx.Err() == nil {
				s.standIns.abandon(err)
			}
		}
	})
	s.onClose(func() error {
		stop()
		running.Wait()
		return nil
	})
}
