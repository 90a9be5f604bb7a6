package service

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
)

const (
	// SmallHeader is how much any connection may send before a request on it is authorized.
	SmallHeader = 16 << 10
	// HeaderWeight is the most memory that net/http needs for a byte of a header.
	HeaderWeight = 16
	// heldRequests is how many requests of the largest size may be in memory at once.
	heldRequests = 8
	// zstdBytes is the memory that a few bytes of zstd can make its decoder take.
	zstdBytes = 128 << 20
)

// Quotas are shared by all the requests of a node.
type Quotas struct {
	// Streams counts the loads, exports and feeds, which have no time limit.
	Streams Quota
	// ZstdDecoders counts the compressed bodies that are being read.
	ZstdDecoders Quota
	// HeaderBytes counts the memory for what passes SmallHeader.
	HeaderBytes Quota
}

// setLimits fits the limits and quotas to a process with so many bytes of memory.
func (n *Node) setLimits(available int64) {
	l := n.config.Limits.withDefaults(available)
	n.limits, n.guard = l, memory.NewGuard(available)
	n.querySlots = semaphore.NewWeighted(int64(l.ConcurrentQueries))
	n.queryBytes = Quota{unit: "bytes of memory for all queries", limit: int64(l.TotalQueryMemory)}
	n.loadBytes = Quota{unit: "bytes of memory for all loads", limit: int64(l.LoadMemory)}
	n.heldBytes = Quota{unit: "bytes of large requests in memory", limit: min(heldRequests*int64(l.RequestSize), max(available/8, 2*int64(l.RequestSize)))}
	n.Quotas = Quotas{
		Streams:      Quota{unit: "loads, exports and feeds at once", limit: int64(l.ConcurrentStreams)},
		ZstdDecoders: Quota{unit: "zstd bodies at once", limit: max(available/4/zstdBytes, 2)},
		HeaderBytes:  Quota{unit: "bytes of large headers", limit: max(available/16, 2*HeaderWeight*http.DefaultMaxHeaderBytes)},
	}
}

// A LimitError refuses a request for its size, or for coming too soon after others.
type LimitError struct {
	Fault *fault.Error
	// RetryAfter is the seconds to wait. It is zero if the request is too large.
	RetryAfter int
}

func (e *LimitError) Error() string { return e.Fault.Message }

func (e *LimitError) Unwrap() error { return e.Fault }

// TooLarge returns the error for a request that is too large.
func TooLarge(format string, args ...any) error {
	return &LimitError{Fault: fault.New(fault.LimitExceeded, format, args...)}
}

// A Quota bounds what all running requests hold of one thing. A request over it is refused rather
// than queued, so that overload shows at once and costs nothing.
type Quota struct {
	unit  string
	limit int64
	used  atomic.Int64
}

// Take takes n units, or refuses.
func (q *Quota) Take(n int64) error {
	if q.used.Add(n) > q.limit {
		q.Release(n)
		return errAtLimit(q.limit, q.unit)
	}
	return nil
}

func errAtLimit(limit int64, unit string) error {
	return fault.New(fault.Unavailable, "the server is at its limit of %d %s; try again shortly", limit, unit)
}

// Release gives back units that were taken.
func (q *Quota) Release(n int64) { q.used.Add(-n) }

// slotTimeout is how long a query waits for its turn. Most take microseconds, so a burst of them
// clears well within it.
const slotTimeout = time.Second

func (n *Node) takeQuerySlot(ctx context.Context) error {
	if n.querySlots.TryAcquire(1) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, slotTimeout)
	defer cancel()
	if n.querySlots.Acquire(ctx, 1) != nil {
		return errAtLimit(int64(n.limits.ConcurrentQueries), "queries at once")
	}
	return nil
}

// withTimeLimit returns a context that ends at the time limit for queries, or at a shorter one that was asked for.
func (n *Node) withTimeLimit(ctx context.Context, asked time.Duration) (context.Context, context.CancelFunc) {
	limit := n.limits.QueryTimeout
	return context.WithTimeout(ctx, min(limit, cmp.Or(asked, limit)))
}
