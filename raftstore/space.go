package raftstore

import (
	"errors"
	"time"

	"github.com/onticdb/ontic/internal/fault"
)

// ErrDiskFull is in the error of a write for which some replica has no room.
var ErrDiskFull = errors.New("the disk is nearly full")

// CheckSpace fails unless size more bytes would leave the reserve free on every replica. Dragonboat
// ends the process on a full disk, so a write that adds data asks first.
func (s *Shard) CheckSpace(size uint64) error {
	if err := s.node.checkSpace(size); err != nil || s.node.standalone() || s.node.config.Network.CheckRoom == nil {
		return err
	}
	return s.node.config.Network.CheckRoom(s.id, size)
}

func (n *Node) checkSpace(size uint64) error { return n.checkFree(n.config.ReserveBytes + size) }

// checkSpaceForCopy is for a new copy of a replica or of its files, which may use half of the reserve. The old
// copy is deleted only afterwards, and a nearly full member that has missed one entry could otherwise never catch up.
func (n *Node) checkSpaceForCopy(size uint64) error {
	return n.checkFree(min(n.config.ReserveBytes, defaultReserve)/2 + size)
}

// The free space is not asked for again for freeSpaceLife if it was plentyOfSpace more than a write needs.
// No disk is written to fast enough to fill up in that time.
const freeSpaceLife, plentyOfSpace = 20 * time.Millisecond, 1 << 30

type freeSpace struct {
	bytes uint64
	at    time.Time
}

func (n *Node) checkFree(need uint64) error {
	if last := n.lastFree.Load(); last != nil && last.bytes-min(last.bytes, plentyOfSpace) >= need && time.Since(last.at) < freeSpaceLife {
		return nil
	}
	free, err := n.dir.freeBytes()
	if err != nil {
		return err
	}
	n.lastFree.Store(&freeSpace{free, time.Now()})
	if free >= need {
		return nil
	}
	where := ""
	if !n.standalone() {
		where = " on member " + n.config.Network.Member
	}
	return fault.New(fault.Unavailable, "%w%s: %d MiB are free and this write needs %d MiB; reads go on", ErrDiskFull, where, free>>20, need>>20)
}
