package api

import (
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
	taken   int64
	ended   bool
	refusal error
}

func (c *claim) cover(bytes int64, from *quota) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	more := bytes - bytes%claimStep - c.taken
	if more <= 0 || c.ended {
		return c.refusal
	}
	if c.refusal = from.take(more); c.refusal != nil {
		// Giving way at once lets one of two requests that grow together go on.
		c.endLocked(from)
		return c.refusal
	}
	c.taken += more
	return nil
}

func (c *claim) end(from *quota) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(from)
}

func (c *claim) endLocked(from *quota) {
	if c.taken > 0 {
		from.release(c.taken)
	}
	c.taken, c.ended = 0, true
}

func (c *call) claimSyntax(bytes int64) error {
	c.syntaxBytes = bytes
	return c.claimMemory(0)
}

// claimMemory makes the request's share of the memory for queries cover bytes, or refuses.
func (c *call) claimMemory(bytes int64) error {
	if bytes += c.syntaxBytes; bytes < claimStep {
		return nil
	}
	if total := c.server.limits.TotalQueryMemory; bytes > int64(total) {
		return fault.New(fault.LimitExceeded, "the request needs more than the %s of memory for all queries", total)
	}
	return c.queryClaim.cover(bytes, &c.server.queryBytes)
}

func (c *call) claimParsing(bytes int64) error {
	c.parsingBytes = max(c.parsingBytes, bytes)
	return c.claimLoad(0)
}

// claimLoad does the same with the memory for loads.
func (c *call) claimLoad(bytes int64) error {
	c.builtBytes = max(c.builtBytes, bytes)
	if bytes = c.builtBytes + c.parsingBytes; bytes < claimStep {
		return nil
	}
	if limit := c.server.largestLoad(); bytes > int64(limit) {
		return tooLarge("the load needs more than %s of memory (limits.loadMemory), and changed nothing; load or remove the data in parts", limit)
	}
	return c.loadClaim.cover(bytes, &c.server.loadBytes)
}

// largestLoad is what every replica can build, unless the operator has said otherwise.
func (s *Server) largestLoad() Size {
	if least := s.catalog.Cluster.LeastMemory(); least > 0 && !s.loadMemorySet {
		return min(s.limits.LoadMemory, defaultLoadMemory(least))
	}
	return s.limits.LoadMemory
}

func (c *call) endClaims() {
	c.queryClaim.end(&c.server.queryBytes)
	c.loadClaim.end(&c.server.loadBytes)
}

// guarded makes a handler stop when the process runs short of memory. It is for work that no claim
// covers, such as validation and inference, and that changes nothing when it is cancelled.
func guarded(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		request := c.Request()
		ctx, done := c.server.guard.Watch(request.Context())
		defer done()
		c.SetRequest(request.WithContext(ctx))
		defer c.SetRequest(request)
		err := handle(c)
		// A shutdown cancels too, and may leave a write's outcome unknown.
		if errors.Is(err, context.Canceled) && c.server.stopping.Err() == nil {
			if shortage, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok {
				return shortage
			}
		}
		return err
	}
}
