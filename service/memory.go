package service

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/internal/fault"
)

// claimStep is the memory that any query or load gets, and the unit in which it claims more.
const claimStep = humanize.MiByte

// A claim is one request's share of a quota of memory: the most that it has held so far.
type claim struct {
	// An update can outlive its request, so it may grow the claim as the request ends it.
	mu      sync.Mutex
	holding Holding
	ended   bool
	refusal error
}

func (c *claim) cover(bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	more := bytes - bytes%claimStep - c.holding.units.Load()
	if more <= 0 || c.ended {
		return c.refusal
	}
	c.refusal = c.holding.Take(more)
	if c.refusal != nil {
		// Giving way at once lets one of two requests that grow together go on.
		c.endLocked()
	}
	return c.refusal
}

// tryCover is cover that leaves the claim as it is if the quota has no room.
func (c *claim) tryCover(bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	more := bytes - bytes%claimStep - c.holding.units.Load()
	return more <= 0 || !c.ended && c.holding.tryTake(more)
}

func (c *claim) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked()
}

func (c *claim) endLocked() {
	c.holding.Release()
	c.ended = true
}

// requestMemory is what one request holds of the node's quotas of memory.
type requestMemory struct {
	// Of the bytes that the request is seen to hold, those past SmallBody are charged to body.
	seen           int64
	body           Holding
	query, load    claim
	syntax         int64 // The parsed request is held beside what it computes.
	parsing, built int64 // These are the parts of load.
}

// SmallBody is how much memory any request gets: before its bytes have come, and outside the quota.
const SmallBody = 64 << 10

// Hold counts n more bytes of the request as held in memory, until it ends.
func (c *Caller) Hold(n int) error {
	quota := c.node.quotas.heldBytes
	c.memory.seen += int64(n)
	if c.memory.seen <= SmallBody {
		return nil
	}
	if c.memory.seen > quota.limit/2 {
		return TooLarge("the request expands to more than %s in memory", Size(quota.limit/2))
	}
	return c.memory.body.Take(int64(n))
}

// ClaimSyntax claims memory for the parsed form of the request.
func (c *Caller) ClaimSyntax(bytes int64) error {
	c.memory.syntax = bytes
	return c.claimQuery(0)
}

// claimQuery makes the request's share of the memory for queries cover bytes, or refuses.
func (c *Caller) claimQuery(bytes int64) error {
	bytes += c.memory.syntax
	if bytes < claimStep {
		return nil
	}
	if total := c.node.limits.TotalQueryMemory; bytes > int64(total) {
		return fault.New(fault.LimitExceeded, "the request needs more than the %s of memory for all queries", total)
	}
	return c.memory.query.cover(bytes)
}

// tryClaimQuery is claimQuery for memory that a query can do without, by spilling.
func (c *Caller) tryClaimQuery(bytes int64) bool {
	return c.memory.query.tryCover(bytes + c.memory.syntax)
}

// ClaimParsing claims memory for what the parser of an upload is holding.
func (c *Caller) ClaimParsing(bytes int64) error {
	c.memory.parsing = max(c.memory.parsing, bytes)
	return c.claimLoad(0)
}

// claimLoad makes the request's share of the memory for loads cover what it has built, or refuses.
func (c *Caller) claimLoad(built int64) error {
	c.memory.built = max(c.memory.built, built)
	bytes := c.memory.built + c.memory.parsing
	if bytes < claimStep {
		return nil
	}
	if limit := c.node.largestLoad(); bytes > int64(limit) {
		return TooLarge("the load needs more than %s of memory (limits.loadMemory), and changed nothing", limit)
	}
	return c.memory.load.cover(bytes)
}

// largestLoad is what every replica can build, unless the operator has said otherwise. It leaves some of
// the memory for all loads to other actors.
func (n *Node) largestLoad() Size {
	least := min(n.available, cmp.Or(n.catalog.Cluster.LeastMemory(), n.available))
	return cmp.Or(n.config.Limits.LoadMemory, Size(least/3*2))
}

// Guard stops work when the process runs short of memory. It is for work that no claim covers, such as
// validation and inference, and that changes nothing when it is cancelled.
func (c *Caller) Guard(ctx context.Context, work func(context.Context) error) error {
	n := c.node
	ctx, done := n.guard.Watch(ctx, c.share)
	defer done()
	err := work(ctx)
	// A shutdown cancels too, and may leave a write's outcome unknown.
	if errors.Is(err, context.Canceled) && n.stopping.Err() == nil {
		if shortage, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok {
			n.metrics.refusals("heap").Inc()
			return shortage
		}
	}
	return err
}
