package service

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
)

// A quota bounds what all running requests hold of one thing, and shares that among actors: each may
// hold as much as it leaves free. So one actor gets at most half, however many requests it sends, and
// there is always some left for the next. This is the dynamic threshold of Choudhury and Hahne.
//
// One request may need more than that, as a large load does. While it is its actor's only one it may
// take all but a reserve, and the reserve too if nobody else holds anything.
type quota struct {
	unit  string
	limit int64
	// overShare and full count the refusals of an actor who holds some already, and of one who does not.
	overShare, full prometheus.Counter

	mu      sync.Mutex
	used    int64
	held    map[string]int64     // by actor
	waiting map[string][]*waiter // by actor, in order
}

// reserveFraction is the part of a quota that is kept for small requests.
const reserveFraction = 16

// A Holding is what one request holds of a quota. It is safe for concurrent use, and must not be copied
// once it holds anything.
type Holding struct {
	quota *quota
	actor string
	units atomic.Int64 // changed under the quota's mutex
}

type waiter struct {
	holding *Holding
	granted chan struct{}
}

// Take takes n more units, or refuses. Most requests are refused rather than queued, so that overload
// shows at once and costs nothing.
func (h *Holding) Take(n int64) error {
	q := h.quota
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.takeLocked(h, n) {
		return q.refuseLocked(h)
	}
	return nil
}

// tryTake is Take for what the request can do without, so a failure does not count as a refusal.
func (h *Holding) tryTake(n int64) bool {
	h.quota.mu.Lock()
	defer h.quota.mu.Unlock()
	return h.quota.takeLocked(h, n)
}

// withOne holds one more unit while it calls run.
func (h *Holding) withOne(run func() error) error {
	if err := h.Take(1); err != nil {
		return err
	}
	defer h.giveBack(1)
	return run()
}

// await takes one unit, and waits for it up to a timeout. It reports how long it waited.
func (h *Holding) await(ctx context.Context, timeout time.Duration) (time.Duration, error) {
	q := h.quota
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.takeLocked(h, 1) {
		return 0, nil
	}
	began, w := time.Now(), &waiter{h, make(chan struct{})}
	q.waiting[h.actor] = append(q.waiting[h.actor], w)
	q.mu.Unlock()
	schedule.Pause(ctx)
	select {
	case <-w.granted:
	case <-ctx.Done():
	case <-time.After(timeout):
	}
	q.mu.Lock()
	if i := slices.Index(q.waiting[h.actor], w); i >= 0 {
		q.setWaitingLocked(h.actor, slices.Delete(q.waiting[h.actor], i, i+1))
		return time.Since(began), q.refuseLocked(h)
	}
	return time.Since(began), nil
}

// Release gives back all that is held.
func (h *Holding) Release() {
	if h.units.Load() > 0 {
		h.giveBack(math.MaxInt64)
	}
}

// giveBack gives back up to n units, and lets in those who wait for them.
func (h *Holding) giveBack(n int64) {
	q := h.quota
	q.mu.Lock()
	defer q.mu.Unlock()
	n = min(n, h.units.Load())
	h.units.Add(-n)
	q.used -= n
	if left := q.held[h.actor] - n; left > 0 {
		q.held[h.actor] = left
	} else {
		delete(q.held, h.actor)
	}
	for actor, queue := range q.waiting {
		for len(queue) > 0 && q.takeLocked(queue[0].holding, 1) {
			close(queue[0].granted)
			queue = queue[1:]
		}
		q.setWaitingLocked(actor, queue)
	}
}

func (q *quota) takeLocked(h *Holding, n int64) bool {
	own, held, free := h.units.Load()+n, q.held[h.actor]+n, q.limit-q.used-n
	onlyRequest := held == own && (free >= q.limit/reserveFraction || free >= 0 && q.used+n == own)
	if held > free && !onlyRequest {
		return false
	}
	q.used += n
	q.held[h.actor] = held
	h.units.Store(own)
	return true
}

func (q *quota) refuseLocked(h *Holding) error {
	if others := q.held[h.actor] - h.units.Load(); others > 0 {
		q.overShare.Inc()
		return fault.New(fault.Unavailable, "your other requests hold %d of the server's limit of %d %s, which is your share; try again when some have finished", others, q.limit, q.unit)
	}
	q.full.Inc()
	return fault.New(fault.Unavailable, "the server is at its limit of %d %s; try again shortly", q.limit, q.unit)
}

func (q *quota) setWaitingLocked(actor string, queue []*waiter) {
	if len(queue) > 0 {
		q.waiting[actor] = queue
	} else {
		delete(q.waiting, actor)
	}
}

// usage returns the part of the quota that is held, from 0 to 1.
func (q *quota) usage() float64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return float64(q.used) / float64(q.limit)
}
