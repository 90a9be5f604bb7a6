package service

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/wire"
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
	// queryWait is how long a query waits to be let in. Most take microseconds, so a burst of them
	// clears well within it.
	queryWait = time.Second
)

// quotas are shared by all the requests of a node.
type quotas struct {
	requests, queries, streams, zstdDecoders      *quota
	queryBytes, loadBytes, heldBytes, headerBytes *quota
	spillBytes                                    *quota
}

// setLimits fits the limits and quotas to a process with so many bytes of memory.
func (n *Node) setLimits(available int64) {
	l, add := n.config.Limits.withDefaults(available), n.metrics.newQuota
	n.limits, n.available, n.guard = l, available, memory.NewGuard(available)
	n.scheduler = schedule.New(schedule.DefaultSlots())
	if n.config.OwnsProcess {
		n.scheduler.UseSpareProcessor()
	}
	n.quotas = quotas{
		requests:     add("connections", "connections with a request under way", int64(l.Connections)),
		queries:      add("queries", "queries at once", int64(l.ConcurrentQueries)),
		streams:      add("streams", "loads, exports and feeds at once", int64(l.ConcurrentStreams)),
		zstdDecoders: add("zstd", "zstd bodies at once", max(available/4/zstdBytes, 2)),
		queryBytes:   add("query_memory", "bytes of memory for all queries", int64(l.TotalQueryMemory)),
		spillBytes:   add("query_spill", "bytes of disk for all queries", int64(l.QuerySpill)),
		loadBytes:    add("load_memory", "bytes of memory for all loads", int64(l.LoadMemory)),
		heldBytes:    add("body_memory", "bytes of large requests in memory", min(heldRequests*int64(l.RequestSize), max(available/8, 2*int64(l.RequestSize)))),
		headerBytes:  add("header_memory", "bytes of large headers", max(available/16, 2*HeaderWeight*http.DefaultMaxHeaderBytes)),
	}
}

// Begin gives an admitted request its place in its actor's share of the node, until the caller is
// closed. All its work must run under the context that Begin returns.
func (c *Caller) Begin(ctx context.Context, op Operation) (context.Context, error) {
	if op.Right == wire.NoToken {
		return ctx, nil
	}
	if c.token != nil {
		c.share = c.token.Actor
	} else {
		c.share = addressShare(c.credentials.Address())
	}
	q := &c.node.quotas
	c.connection, c.memory.body = c.holding(q.requests), c.holding(q.heldBytes)
	c.stream, c.decoders = c.holding(q.streams), c.holding(q.zstdDecoders)
	c.memory.query.holding, c.memory.load.holding = c.holding(q.queryBytes), c.holding(q.loadBytes)
	c.task = c.node.scheduler.Start(ctx, c.share)
	c.spill = c.node.newSpillSpace(c.share)
	ctx = spill.NewContext(c.task, c.spill)
	if op.Forwarded {
		return ctx, nil
	}
	return ctx, c.connection.Take(1)
}

// Close gives back all that the request holds.
func (c *Caller) Close() {
	if c.task == nil {
		return
	}
	c.task.End()
	c.connection.Release()
	c.memory.body.Release()
	c.memory.query.end()
	c.memory.load.end()
}

// addressShare names the share of a client who is not known as an actor. No actor's ID begins so.
func addressShare(address string) string { return "\x00" + address }

func (c *Caller) holding(q *quota) Holding { return Holding{quota: q, actor: c.share} }

// HeaderMemory returns an empty holding of the memory for what a connection sends past [SmallHeader].
func (n *Node) HeaderMemory(address string) *Holding {
	return &Holding{quota: n.quotas.headerBytes, actor: addressShare(address)}
}

// Stream runs one of the limited number of loads, exports and feeds, which have no time limit.
func (c *Caller) Stream(run func() error) error { return c.stream.withOne(run) }

// DecodeZstd runs one of the limited number of zstd decoders. One may run within another.
func (c *Caller) DecodeZstd(run func() error) error { return c.decoders.withOne(run) }

// withTimeLimit returns a context that ends at the time limit for queries, or at a shorter one that was asked for.
func (n *Node) withTimeLimit(ctx context.Context, asked time.Duration) (context.Context, context.CancelFunc) {
	limit := n.limits.QueryTimeout
	return context.WithTimeout(ctx, min(limit, cmp.Or(asked, limit)))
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
