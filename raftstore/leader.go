package raftstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lni/dragonboat/v4/raftio"

	"github.com/onticdb/ontic/internal/fault"
)

const (
	// leaderlessTimeout is how long a cluster's shard may be without a quorum before requests fail. It
	// covers two or three elections.
	leaderlessTimeout = 2500 * time.Millisecond
	// noQuorumTimeout replaces it when the other voters are known to be down. One may just have come back.
	noQuorumTimeout = 300 * time.Millisecond
	// minimumWait is how long a request waits for a leader when that time is over.
	minimumWait = 50 * time.Millisecond
)

// ErrNotLeader is in the error of a write that changed nothing because another replica leads.
var ErrNotLeader = errors.New("this member is not the leader")

func errNoQuorum() error {
	return fault.New(fault.Unavailable, "there is no quorum: too few members can be reached")
}

// leadership follows a shard's leader, as Dragonboat reports it.
type leadership struct {
	mu      sync.Mutex
	leader  uint64
	since   time.Time
	changes uint64
	next    chan struct{}
}

// changed returns a channel that is closed when the leader changes or is lost.
func (l *leadership) changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.next
}

func (l *leadership) set(leader uint64) (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if leader == l.leader {
		return false
	}
	if leader != raftio.NoLeader {
		l.changes++
	}
	close(l.next)
	l.leader, l.since, l.next = leader, time.Now(), make(chan struct{})
	return true
}

// leaderlessFor returns how long there has been no leader.
func (l *leadership) leaderlessFor() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leader != raftio.NoLeader {
		return 0
	}
	return time.Since(l.since)
}

type leaderListener struct{ node *Node }

func (l leaderListener) LeaderUpdated(info raftio.LeaderInfo) {
	s := l.node.running(info.ShardID)
	if s != nil && s.leadership.set(info.LeaderID) && info.LeaderID == s.replica && !l.node.standalone() {
		l.node.config.Logger.Info("took the lead", "shard", s.id, "term", info.Term)
	}
}

// Led lists the shards in which this node has last heard that it leads.
func (n *Node) Led() (shards []uint64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, s := range n.shards {
		s.leadership.mu.Lock()
		if s.leadership.leader == s.replica {
			shards = append(shards, id)
		}
		s.leadership.mu.Unlock()
	}
	return shards
}

// Leader returns the number of the replica that this one believes to lead, or 0.
func (s *Shard) Leader() uint64 {
	leader, _, _, _ := s.node.host.GetLeaderID(s.id)
	return leader
}

// Leads reports whether this replica believes that it is the leader.
func (s *Shard) Leads() bool { return s.Leader() == s.replica }

// HasLeader reports whether this replica knows of a leader.
func (s *Shard) HasLeader() bool { return s.Leader() != raftio.NoLeader }

// Elections counts the leaders that this replica has seen since it started.
func (s *Shard) Elections() uint64 {
	s.leadership.mu.Lock()
	defer s.leadership.mu.Unlock()
	return s.leadership.changes
}

// AwaitLead waits out an election, and fails unless this replica is then the leader and in service.
func (s *Shard) AwaitLead(ctx context.Context) error {
	if err := s.awaitLeader(ctx); err != nil {
		return err
	}
	if !s.Leads() {
		return fault.New(fault.Unavailable, "%w", ErrNotLeader)
	}
	return s.Failure()
}

func (s *Shard) awaitLeader(ctx context.Context) error {
	if s.HasLeader() {
		return nil
	}
	wait := s.watchProgress(max(s.node.quorumTimeout()-s.leadership.leaderlessFor(), minimumWait))
	for !s.HasLeader() {
		if wait.stalled() {
			return errNoQuorum()
		}
		if s.node.standalone() {
			s.standForElection()
		}
		s.KeepAwake()
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) quorumTimeout() time.Duration {
	if n.standalone() {
		return requestTimeout
	}
	return leaderlessTimeout
}

// A progressWatch is a deadline that starts again whenever the replica applies something. No
// election is held and no read is answered while a log is replayed, and that takes as long as it takes.
type progressWatch struct {
	shard           *Shard
	updates         uint64
	began, deadline time.Time
}

func (s *Shard) watchProgress(first time.Duration) progressWatch {
	now := time.Now()
	return progressWatch{s, s.machine.updates.Load(), now, now.Add(first)}
}

func (w *progressWatch) stalled() bool {
	m := w.shard.machine
	updates := m.updates.Load()
	// In a cluster only one long step counts: a follower that hears its leader but cannot reach it
	// applies entries for ever.
	if lone := w.shard.node.standalone(); m.applying.Load() && updates == w.updates || lone && updates != w.updates {
		w.deadline = time.Now().Add(w.shard.node.quorumTimeout())
	}
	w.updates = updates
	return time.Now().After(w.deadline) || time.Since(w.began) >= noQuorumTimeout && w.shard.quorumLost()
}

func (s *Shard) quorumLost() bool {
	network := s.node.config.Network
	return network != nil && network.CutOff != nil && network.CutOff(s.id)
}
