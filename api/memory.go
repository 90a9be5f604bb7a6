package api

import (
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/internal/fault"
)

// claimStep is the memory that any query gets, and the unit in which it claims more.
const claimStep = humanize.MiByte

// A claim is one request's share of the memory for all queries: the most that it has held so far.
type claim struct {
	syntax int64 // for the parsed request, which is held beside what it computes

	// An update can outlive its request, so it may grow the claim as the request ends it.
	mu    sync.Mutex
	taken int64
	ended bool
}

func (c *call) claimSyntax(bytes int64) error {
	c.claim.syntax = bytes
	return c.claimMemory(0)
}

// claimMemory makes the request's share cover bytes, or refuses.
func (c *call) claimMemory(bytes int64) error {
	if bytes += c.claim.syntax; bytes < claimStep {
		return nil
	}
	if total := c.server.limits.TotalQueryMemory; bytes > int64(total) {
		return fault.New(fault.LimitExceeded, "the request needs more than the %s of memory for all queries", total)
	}
	c.claim.mu.Lock()
	defer c.claim.mu.Unlock()
	more := bytes - bytes%claimStep - c.claim.taken
	if more <= 0 || c.claim.ended {
		return nil
	}
	if err := c.server.queryBytes.take(more); err != nil {
		return err
	}
	c.claim.taken += more
	return nil
}

func (c *call) endClaim() {
	c.claim.mu.Lock()
	defer c.claim.mu.Unlock()
	if c.claim.ended = true; c.claim.taken > 0 {
		c.server.queryBytes.release(c.claim.taken)
	}
}
