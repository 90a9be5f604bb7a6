package raftstore

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/client"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/schedule"
)

const (
	// A request to a leader that has died waits out its whole deadline, so attempts are short.
	attemptTimeout = time.Second
	// requestTimeout is how long a request is tried in all.
	requestTimeout    = 30 * time.Second
	retryPause        = time.Millisecond
	clusterRetryPause = 5 * time.Millisecond
)

// A Shard is this node's replica of one Raft group: a graph, its history and its records.
type Shard struct {
	node    *Node
	id      uint64
	replica uint64
	machine *machine
	session *client.Session

	running       context.Context
	stop          context.CancelFunc
	maintenance   sync.WaitGroup
	yielding      sync.Mutex
	trimming      sync.Mutex
	indexRequests chan chan struct{} // for indexLoop, which closes each when it has served it
	leadership    leadership
	lastCommit    atomic.Pointer[time.Time] // of this replica's proposals, in a cluster
	quiescence    quiescence
}

func newShard(node *Node, id, replica uint64, m *machine) *Shard {
	s := &Shard{node: node, id: id, replica: replica, machine: m, session: node.host.GetNoOPSession(id)}
	s.running, s.stop = context.WithCancel(context.Background())
	s.leadership.since, s.leadership.next = time.Now(), make(chan struct{})
	s.startMaintenance()
	return s
}

// ID returns the shard's number.
func (s *Shard) ID() uint64 { return s.id }

// View returns the state that this replica has applied. The caller releases it.
func (s *Shard) View() (*View, error) { return s.machine.acquire() }

// Read returns a view that holds every batch acknowledged before the call. On a standalone node that is
// the local view, provided that [Shard.CatchUp] or a proposal has succeeded since the start.
func (s *Shard) Read(ctx context.Context) (*View, error) {
	if !s.node.standalone() {
		if err := s.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	return s.View()
}

// CatchUp waits until this replica has applied all that was committed before the call. It gives up
// only if no quorum answers and the replica has nothing left to apply, or if it is out of service.
func (s *Shard) CatchUp(ctx context.Context) error {
	if err := s.Failure(); err != nil {
		return err
	}
	return cmp.Or(s.barrier(ctx), s.Failure())
}

// barrier waits until the machine has been given all that was committed before the call.
func (s *Shard) barrier(ctx context.Context) error {
	schedule.Pause(ctx)
	for wait := s.watchProgress(s.node.quorumTimeout()); !wait.stalled(); {
		if err := s.awaitLeader(ctx); err != nil {
			return err
		}
		if done, err := s.readIndex(ctx); done || err != nil {
			return err
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return errNoQuorum()
}

func (s *Shard) readIndex(ctx context.Context) (done bool, err error) {
	deposed := s.leadership.changed()
	request, err := s.node.host.ReadIndex(s.id, attemptTimeout)
	if transient(err) {
		return false, nil
	} else if err != nil {
		return false, errStopped()
	}
	for {
		select {
		case result := <-request.ResultC():
			request.Release()
			return result.Completed(), nil
		case <-deposed:
			return false, nil
		case <-time.After(noQuorumTimeout):
			if s.quorumLost() {
				return false, nil
			}
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// AwaitQuorum is what a cluster's writer calls before it evaluates a batch. An entry that is proposed
// without a quorum has an unknown outcome, whereas this failure is safe to retry. A busy writer has
// just heard from a quorum, and goes straight on.
func (s *Shard) AwaitQuorum(ctx context.Context) error {
	const recently = 2 * time.Millisecond
	if last := s.lastCommit.Load(); s.node.standalone() || last != nil && time.Since(*last) < recently && s.Leads() {
		return nil
	}
	return s.CatchUp(ctx)
}

// Loading reports whether a stage is open on this replica. A change of leader would fail it.
func (s *Shard) Loading() bool {
	for range s.machine.openStages.Range {
		return true
	}
	return false
}

// Applied returns the index of the last log entry that this replica has applied.
func (s *Shard) Applied() uint64 { return s.machine.status().applied }

// Admit holds a writer back while checkpoints lag too far behind the commits.
func (s *Shard) Admit(ctx context.Context) error {
	return s.awaitCheckpoints(ctx, func(v *View) bool { return v.backlogged })
}

func (s *Shard) awaitCheckpoints(ctx context.Context, lagging func(*View) bool) error {
	var timeout <-chan time.Time
	for {
		if err := s.Failure(); err != nil {
			return err
		}
		view := s.machine.view.Load()
		if view == nil {
			return errStopped()
		}
		if !lagging(view) {
			return nil
		}
		if timeout == nil {
			timeout = time.After(requestTimeout)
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

func (s *Shard) pause(ctx context.Context) error {
	wait := retryPause
	if !s.node.standalone() {
		wait = clusterRetryPause
	}
	select {
	case <-time.After(wait):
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
