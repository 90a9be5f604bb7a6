package raftstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/client"
	"github.com/lni/dragonboat/v4/raftio"

	"github.com/onticdb/ontic/internal/fault"
)

const (
	// A request to a leader that has died waits out its whole deadline, so attempts are short.
	attemptTimeout = time.Second
	// patience is how long a request is tried in all.
	patience   = 30 * time.Second
	retryPause = time.Millisecond
)

// A Shard is this node's replica of one Raft group: a graph, its history and its records.
type Shard struct {
	node    *Node
	id      uint64
	replica uint64
	machine *machine
	session *client.Session

	running     context.Context
	stop        context.CancelFunc
	maintenance sync.WaitGroup
	trimming    sync.Mutex
	openStages  sync.Map // StageID to nothing
}

func newShard(node *Node, id, replica uint64, m *machine) *Shard {
	s := &Shard{node: node, id: id, replica: replica, machine: m, session: node.host.GetNoOPSession(id)}
	s.running, s.stop = context.WithCancel(context.Background())
	s.startMaintenance()
	return s
}

// ID returns the shard's number.
func (s *Shard) ID() uint64 { return s.id }

// View returns the state that this replica has applied. The caller releases it.
func (s *Shard) View() (*View, error) { return s.machine.acquire() }

// Read returns a view that holds every batch acknowledged before the call. On a lone node that is
// the local view, provided that [Shard.CatchUp] or a proposal has succeeded since the start.
func (s *Shard) Read(ctx context.Context) (*View, error) {
	if !s.node.lone() {
		if err := s.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	return s.View()
}

// CatchUp waits until this replica has applied all that was committed before the call. Replaying a
// log takes as long as it takes, so it gives up only if the shard stays without a leader.
func (s *Shard) CatchUp(ctx context.Context) error {
	for {
		if err := s.awaitLeader(ctx); err != nil {
			return err
		}
		request, err := s.node.host.ReadIndex(s.id, attemptTimeout)
		if err == nil {
			select {
			case result := <-request.ResultC():
				if request.Release(); result.Completed() {
					return nil
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		} else if !transient(err) {
			return errStopped()
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
}

// leader returns the replica that this one believes to lead, or raftio.NoLeader.
func (s *Shard) leader() uint64 {
	leader, _, _, _ := s.node.host.GetLeaderID(s.id)
	return leader
}

// Leads reports whether this replica believes that it is the leader.
func (s *Shard) Leads() bool { return s.leader() == s.replica }

// HasLeader reports whether this replica knows of a leader.
func (s *Shard) HasLeader() bool { return s.leader() != raftio.NoLeader }

// AwaitLead waits out an election, and fails unless this replica is then the leader.
func (s *Shard) AwaitLead(ctx context.Context) error {
	if err := s.awaitLeader(ctx); err != nil {
		return err
	}
	if !s.Leads() {
		return fault.New(fault.Unavailable, "this node is not the leader")
	}
	return nil
}

func (s *Shard) awaitLeader(ctx context.Context) error {
	// No election is held while the log is being replayed, so progress restarts the clock.
	var deadline time.Time
	var seen *View
	for !s.HasLeader() {
		if view := s.machine.view.Load(); view != seen {
			seen, deadline = view, time.Now().Add(patience)
		}
		if time.Now().After(deadline) && !s.machine.applying.Load() {
			return fault.New(fault.Unavailable, "no leader was elected: too few members can be reached")
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Admit holds a writer back while checkpoints lag too far behind the commits.
func (s *Shard) Admit(ctx context.Context) error {
	var timeout <-chan time.Time
	for {
		view := s.machine.view.Load()
		if view == nil {
			return errStopped()
		}
		if !view.backlogged {
			return nil
		}
		if timeout == nil {
			timeout = time.After(patience)
		}
		signal(s.machine.due)
		select {
		case <-view.superseded:
		case <-timeout:
			return fault.New(fault.Unavailable, "the disk is not keeping up with the writes")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// CheckSpace fails unless size more bytes would leave the reserve free. Dragonboat ends the process
// on a full disk, so a write that adds data asks first.
func (s *Shard) CheckSpace(size uint64) error {
	free, err := s.node.dir.freeBytes()
	if err != nil {
		return err
	}
	if need := s.node.config.ReserveBytes + size; free < need {
		return fault.New(fault.Unavailable, "the disk is nearly full: %d MiB are free and this write needs %d MiB; reads go on",
			free>>20, need>>20)
	}
	return nil
}

func (s *Shard) pause(ctx context.Context) error {
	select {
	case <-time.After(retryPause):
		return nil
	case <-s.running.Done():
		return errStopped()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// transient reports whether Dragonboat turned a request away for now, as it does during start-up.
func transient(err error) bool {
	return errors.Is(err, dragonboat.ErrShardNotReady) || errors.Is(err, dragonboat.ErrSystemBusy) ||
		errors.Is(err, dragonboat.ErrShardNotInitialized)
}

func errStopped() error {
	return fault.New(fault.Unavailable, "the dataset has been dropped or closed")
}
