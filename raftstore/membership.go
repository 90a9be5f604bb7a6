package raftstore

import (
	"context"
	"errors"
	"time"
)

// Join starts a replica of a shard that other nodes hold, after [Shard.AddReplica] has named it
// there. From then on [Node.Start] restarts it. A replica number is never used twice in a shard.
func (n *Node) Join(shard, replica uint64) (*Shard, error) {
	if n.lone() {
		return nil, errNoNetwork
	}
	if err := n.dir.setPlacement(shard, placement{Replica: replica, Joined: true}); err != nil {
		return nil, err
	}
	return n.Start(shard)
}

// AddReplica adds a replica that receives the log but does not vote. Adding a voter that has not
// caught up could stop all writes.
func (s *Shard) AddReplica(ctx context.Context, replica uint64, nodeID string) error {
	return s.changeMembership(ctx, func(ctx context.Context, version uint64) error {
		return s.node.host.SyncRequestAddNonVoting(ctx, s.id, replica, nodeID, version)
	})
}

// Promote gives a vote to a replica that has caught up.
func (s *Shard) Promote(ctx context.Context, replica uint64, nodeID string) error {
	return s.changeMembership(ctx, func(ctx context.Context, version uint64) error {
		return s.node.host.SyncRequestAddReplica(ctx, s.id, replica, nodeID, version)
	})
}

func (s *Shard) changeMembership(ctx context.Context, change func(context.Context, uint64) error) error {
	if s.node.lone() {
		return errNoNetwork
	}
	if err := s.AwaitLead(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	members, err := s.node.host.SyncGetShardMembership(ctx, s.id)
	if err != nil {
		return err
	}
	return change(ctx, members.ConfigChangeID)
}

// TransferLead makes another voter the leader, and waits until this replica has heard that it is.
func (s *Shard) TransferLead(ctx context.Context, replica uint64) error {
	deadline := time.Now().Add(patience)
	for s.leader() != replica {
		if time.Now().After(deadline) {
			return errors.New("the replica did not take the lead")
		}
		// Raft drops a transfer silently if the target lags, so it is asked for again.
		if err := s.node.host.RequestLeaderTransfer(s.id, replica); err != nil && !transient(err) {
			return err
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return nil
}
