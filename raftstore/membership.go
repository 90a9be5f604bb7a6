package raftstore

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/raftio"
	"github.com/lni/dragonboat/v4/raftpb"
)

// ErrRemoved is returned by [Node.Host] for a replica that this node has held and given up.
var ErrRemoved = errors.New("the replica has been removed")

// Host starts a numbered replica of a shard, in place of any earlier one that this node has stopped.
// The founders, as node IDs by replica number, vote from the shard's first moment. Any other replica
// waits for [Shard.AddReplica] to name it. From then on [Node.Start] restarts it. A replica number is
// never used twice in a shard.
func (n *Node) Host(shard, replica uint64, founders map[uint64]string) (*Shard, error) {
	if n.standalone() {
		return nil, errNoNetwork
	}
	old, err := n.dir.placement(shard)
	if err != nil {
		return nil, err
	}
	if replica < old.Replica || replica == old.Replica && old.Removed {
		return nil, ErrRemoved
	}
	_, missing := os.Stat(n.dir.shardPath(shard))
	if missing == nil && replica == old.Replica {
		return n.Start(shard)
	}
	if missing == nil {
		if err := n.Remove(shard); err != nil {
			return nil, err
		}
	}
	place := placement{Replica: replica, Joined: founders[replica] == ""}
	if !place.Joined {
		place.Founders = founders
	}
	if err := n.dir.setPlacement(shard, place); err != nil {
		return nil, err
	}
	return n.Start(shard)
}

// Replica returns the number of the replica of a shard that this node holds, or held last.
func (n *Node) Replica(shard uint64) (uint64, error) {
	place, err := n.dir.placement(shard)
	return place.Replica, err
}

// Replica returns the replica's number.
func (s *Shard) Replica() uint64 { return s.replica }

// AddReplica adds a replica that receives the log but does not vote. Adding a voter that has not
// caught up could stop all writes. Like the other changes of membership it can be asked of any
// replica, and does nothing if it has been done.
func (s *Shard) AddReplica(ctx context.Context, replica uint64, nodeID string) error {
	return s.changeMembership(ctx, func(ctx context.Context, m *dragonboat.Membership) error {
		if m.Nodes[replica] != "" || m.NonVotings[replica] != "" {
			return nil
		}
		return s.node.host.SyncRequestAddNonVoting(ctx, s.id, replica, nodeID, m.ConfigChangeID)
	})
}

// Feed has the leader send a replica without a vote what it lacks of the log. Call it now and then
// for each that is up. Dragonboat resumes sending only on the answer to a heartbeat, and sends such
// replicas no heartbeat while any read is waiting, which under steady load is always.
func (s *Shard) Feed(replica uint64) {
	s.deliver(raftpb.Message{Type: raftpb.HeartbeatResp, From: replica})
}

// deliver hands this replica a message, as if from another. Dragonboat would panic at one that came once it has closed.
func (s *Shard) deliver(message raftpb.Message) {
	s.node.delivering.RLock()
	defer s.node.delivering.RUnlock()
	if s.node.hostClosed {
		return
	}
	message.ShardID, message.To = s.id, s.replica
	s.node.transport.messages(raftpb.MessageBatch{
		DeploymentId: deploymentID, BinVer: raftio.TransportBinVersion, Requests: []raftpb.Message{message},
	})
}

// Promote gives this replica a vote, once it has caught up.
func (s *Shard) Promote(ctx context.Context) error {
	return s.changeMembership(ctx, func(ctx context.Context, m *dragonboat.Membership) error {
		if m.Nodes[s.replica] != "" {
			return nil
		}
		return s.node.host.SyncRequestAddReplica(ctx, s.id, s.replica, s.node.ID(), m.ConfigChangeID)
	})
}

// RemoveReplica takes another replica out of the shard for good.
func (s *Shard) RemoveReplica(ctx context.Context, replica uint64) error {
	return s.changeMembership(ctx, func(ctx context.Context, m *dragonboat.Membership) error {
		if _, removed := m.Removed[replica]; !removed {
			if err := s.node.host.SyncRequestDeleteReplica(ctx, s.id, replica, m.ConfigChangeID); err != nil {
				return err
			}
		}
		delete(m.Nodes, replica)
		if len(m.Nodes) == 1 && m.Nodes[s.replica] != "" {
			return s.renewTerm(ctx)
		}
		return nil
	})
}

// renewTerm has a sole voter elect itself again. A read that was waiting for the last other voter
// stays in Dragonboat's queue until the term ends, and keeps all heartbeats from the non-voters.
func (s *Shard) renewTerm(ctx context.Context) error {
	_, term, _, err := s.node.host.GetLeaderID(s.id)
	if err != nil {
		return err
	}
	deposed := s.leadership.changed()
	s.deliver(raftpb.Message{Type: raftpb.NoOP, From: s.replica, Term: term + 1})
	select {
	case <-deposed:
		return s.Campaign(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Shard) changeMembership(ctx context.Context, change func(context.Context, *dragonboat.Membership) error) error {
	if s.node.standalone() {
		return errNoNetwork
	}
	if err := s.CatchUp(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, leaderlessTimeout)
	defer cancel()
	members, err := s.node.host.SyncGetShardMembership(ctx, s.id)
	if err != nil {
		return err
	}
	return change(ctx, members)
}

// TransferLead makes another voter the leader, and waits until this replica has heard that it is.
func (s *Shard) TransferLead(ctx context.Context, replica uint64) error {
	deadline := time.Now().Add(requestTimeout)
	for s.Leader() != replica {
		if time.Now().After(deadline) {
			return errors.New("the replica did not take the lead")
		}
		s.KeepAwake()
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

// YieldLead is TransferLead for when there is no hurry: it does nothing while a stage is open, which
// the transfer would fail, and holds new stages back.
func (s *Shard) YieldLead(ctx context.Context, replica uint64) error {
	s.yielding.Lock()
	defer s.yielding.Unlock()
	if s.Loading() {
		return nil
	}
	return s.TransferLead(ctx, replica)
}

// standForElection delivers the message that ends a transfer of the lead.
func (s *Shard) standForElection() {
	s.deliver(raftpb.Message{Type: raftpb.TimeoutNow, From: s.replica})
}

// Campaign has a founder of a new shard stand for election until there is a leader, which spares
// the shard its first election timeout.
func (s *Shard) Campaign(ctx context.Context) error {
	const firstWait, lastWait = 10 * time.Millisecond, 500 * time.Millisecond
	for wait := firstWait; !s.node.standalone() && !s.HasLeader() && wait < lastWait; wait += wait / 2 {
		changed := s.leadership.changed()
		s.standForElection()
		select {
		case <-changed:
			time.Sleep(firstWait)
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return s.CatchUp(ctx)
}
