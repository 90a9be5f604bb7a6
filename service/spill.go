package service

import (
	"github.com/dustin/go-humanize"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
)

// defaultQuerySpill leaves half of the disk's room to the writes that go on meanwhile.
func (n *Node) defaultQuerySpill() Size {
	const least = 256 * humanize.MiByte
	free, _ := n.catalog.FreeBytes() // If this fails, so does each write of a spill.
	return Size(max(free/2, least))
}

// requestSpill is the disk space of one request's queries.
type requestSpill struct {
	node    *Node
	holding Holding
}

// backgroundShare is that of the commits which no request waits for, such as an action's. No actor's ID begins so.
const backgroundShare = "\x01"

// newSpillSpace returns a space that counts against a share of the disk for queries.
func (n *Node) newSpillSpace(share string) *spill.Space {
	space := n.catalog.NewSpace()
	space.Shared = &requestSpill{node: n, holding: Holding{quota: n.quotas.spillBytes, actor: share}}
	return space
}

func (r *requestSpill) Take(bytes int64) error {
	if limit := r.node.limits.QuerySpill; r.holding.units.Load()+bytes > int64(limit) {
		return fault.New(fault.LimitExceeded, "the query does not fit in memory, and needs more than %s of disk (limits.querySpill)", limit)
	}
	err := r.holding.Take(bytes)
	if err == nil {
		r.node.metrics.spilled.Add(bytes)
	}
	return err
}

func (r *requestSpill) GiveBack(bytes int64) { r.holding.giveBack(bytes) }
