package raftstore

import (
	"sync/atomic"
	"time"

	"github.com/lni/dragonboat/v4/raftpb"
)

// In a cluster, a shard that has had no read or write for 12 seconds is quiescent: Dragonboat sends no
// heartbeats for it and holds no elections. The next read or write wakes it. Safety rests on none of this,
// as each of those needs a quorum. But a quiescent shard notices no failure, so whoever watches the
// members calls [Shard.KeepAwake] when one may have failed.

// wakeInterval is well below the time after which a shard becomes quiescent.
const wakeInterval = 2 * time.Second

// quiescence follows Dragonboat's state, which it does not show, from the messages that a replica gets.
type quiescence struct {
	quiescent atomic.Bool
	woken     atomic.Pointer[time.Time]
}

// Quiescent reports whether the other replicas have last said that the shard is idle.
func (s *Shard) Quiescent() bool { return s.quiescence.quiescent.Load() }

// KeepAwake ends the shard's quiescence, or puts it off by some seconds. It does not wait. If the leader
// does not answer a follower that was quiescent, that one stands for election at its next tick.
func (s *Shard) KeepAwake() {
	q := &s.quiescence
	if last := q.woken.Load(); s.node.standalone() || !q.quiescent.Swap(false) && last != nil && time.Since(*last) < wakeInterval {
		return
	}
	q.woken.Store(new(time.Now()))
	// A read is what reaches all the voters at once. If it is turned away, the next call tries again.
	if _, err := s.node.host.ReadIndex(s.id, attemptTimeout); err != nil {
		q.woken.Store(nil)
	}
}

// withholds notes a message from another member, and reports whether Dragonboat must not get it.
//
// A quiescent replica has not heard from its leader for long, so it would vote for whoever asked: for a
// follower that has restarted, or that a read has woken just before its tick. So the first such request
// is withheld, and has the leader show that it is there. If it is not, the next request passes.
func (n *Node) withholds(message raftpb.Message) bool {
	isHeartbeat := message.Type == raftpb.Heartbeat || message.Type == raftpb.HeartbeatResp
	if isHeartbeat && message.Hint == 0 { // Those of a read have a hint.
		return false
	}
	s := n.running(message.ShardID)
	if s == nil {
		return false
	}
	if message.Type != raftpb.RequestPreVote || !s.Quiescent() {
		s.quiescence.quiescent.Store(message.Type == raftpb.Quiesce)
		return false
	}
	if s.Leads() {
		s.KeepAwake()
	}
	s.quiescence.quiescent.Store(false)
	return true
}
