package cluster

import (
	"cmp"
	"slices"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/raftstore/writer"
)

// ErrElsewhere is in the error of a request that changed nothing because it is another member's to
// answer: that member leads the dataset, or holds it.
var ErrElsewhere = raftstore.ErrNotLeader

// Need is what a request asks of the member that answers it.
type Need int

// The needs.
const (
	// NeedsReplica is met by any replica that has caught up once.
	NeedsReplica Need = iota
	NeedsLeader
	// NeedsCreator is NeedsLeader for a request that creates the dataset if there is none.
	NeedsCreator
)

// Locate returns the member that should answer a request about a dataset, or nil for this one. It
// goes by what this member has heard, and does not wait: an error may pass with the next election.
func (m *Membership) Locate(name string, need Need) (*peer.Peer, error) {
	if !m.Clustered() {
		return nil, nil
	}
	now := m.catalog.State()
	var node string
	switch desc := now.Named[name]; {
	case need != NeedsReplica && !now.formed:
		return nil, fault.New(fault.Unavailable, "the cluster is still forming")
	case desc != nil && now.placements[desc.Shard] != nil:
		place := now.placements[desc.Shard]
		if node = m.locate(now, place, need); node == "" {
			if err := m.firstFailure(now, place); err != nil {
				return nil, err
			}
		}
	case need == NeedsCreator:
		node = m.creatorOf(now, name)
	default:
		return nil, nil
	}
	if node == m.node.ID() {
		return nil, nil
	}
	if to, ok := m.resolve(node); ok && node != "" {
		return &to, nil
	}
	return nil, fault.New(fault.Unavailable, "dataset %q has no leader that this member can reach", name)
}

func (m *Membership) locate(now *State, place *placement.Shard, need Need) (node string) {
	self := m.node.ID()
	if shard := m.replicaOf(now, place.ID); shard != nil {
		usable := shard.Failure() == nil
		if own := place.On(self); usable && need == NeedsReplica && own != nil && own.State == placement.Serving {
			return self
		}
		if leader := place.Numbered(shard.Leader()); leader != nil && (leader.Node == self && usable || m.healthy(leader.Node, place.ID)) {
			return leader.Node
		}
	}
	leads := func(known contact) bool {
		return known.up && slices.Contains(known.Leads, place.ID) && known.Failed[place.ID] == ""
	}
	if _, known := m.contacts.find(leads); known.up {
		return known.Node
	}
	for _, r := range place.Replicas {
		// A new dataset has its planned leader before a heartbeat says so.
		if r.Node != self && r.State == placement.Serving && m.reachable(r.Node) && m.healthy(r.Node, place.ID) &&
			(need == NeedsReplica || r.Node == place.Leader) {
			return r.Node
		}
	}
	return ""
}

// creatorOf returns the voter that leads the fewest shards, so that the new one need not move. Members
// agree on it, so those who race to create a dataset take turns there.
func (m *Membership) creatorOf(now *State, name string) string {
	voters := slices.DeleteFunc(now.founders(), func(node string) bool { return !m.reachable(node) })
	if len(voters) == 0 {
		return ""
	}
	led := map[string]int{}
	for id, place := range now.placements {
		if desc := now.Datasets[id]; desc != nil && desc.Name == name && slices.Contains(voters, desc.Creator) {
			return desc.Creator
		}
		led[place.Leader]++
	}
	return slices.MinFunc(voters, func(a, b string) int { return cmp.Compare(led[a], led[b]) })
}

// founders returns the nodes on which a new shard may begin.
func (t Topology) founders() []string {
	nodes := t.nodes()
	return slices.DeleteFunc(t.placements[CatalogShard].Voters(placement.Serving), func(node string) bool {
		return !slices.Contains(nodes, placement.Node{ID: node, Voter: true})
	})
}

// Place gives a new shard its replicas, with this member as the first.
func (m *Membership) Place(tx *writer.Tx, shard uint64) error {
	if !m.Clustered() {
		return nil
	}
	return m.editTopology(tx, func(t *Topology) error {
		if !t.formed || !slices.Contains(t.founders(), m.node.ID()) {
			return fault.New(fault.Unavailable, "this member cannot create a dataset now: %w", ErrElsewhere)
		}
		candidates := t.founders()
		up := slices.DeleteFunc(slices.Clone(candidates), func(node string) bool { return !m.reachable(node) })
		if len(up) >= m.settings.Replicas {
			candidates = up
		}
		t.placements[shard] = placement.Found(shard, m.node.ID(), candidates, m.settings.Replicas, t.datasets())
		return nil
	})
}
