package dataset

import (
	"cmp"
	"context"
	"slices"

	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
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

// Clustered reports whether the node is a member of a cluster.
func (c *Catalog) Clustered() bool { return c.cluster != nil }

// Locate returns the member that should answer a request about a dataset, or nil for this one. It
// goes by what this member has heard, and does not wait: an error may pass with the next election.
func (c *Catalog) Locate(name string, need Need) (*peer.Peer, error) {
	m := c.cluster
	if m == nil {
		return nil, nil
	}
	now := c.contents.Load()
	var node string
	switch desc := now.named[name]; {
	case need != NeedsReplica && !now.formed:
		return nil, fault.New(fault.Unavailable, "the cluster is still forming")
	case desc != nil && now.placements[desc.Shard] != nil:
		node = m.locate(now, now.placements[desc.Shard], need)
	case need == NeedsCreator:
		node = m.creatorOf(now, name)
	default:
		return nil, nil
	}
	if node == c.node.ID() {
		return nil, nil
	}
	if to, ok := m.resolve(node); ok && node != "" {
		return &to, nil
	}
	return nil, fault.New(fault.Unavailable, "dataset %q has no leader that this member can reach", name)
}

func (m *cluster) locate(now *contents, place *placement.Shard, need Need) (node string) {
	self := m.node.ID()
	if shard := m.replicaOf(now, place.ID); shard != nil {
		if own := place.On(self); need == NeedsReplica && own != nil && own.State == placement.Serving {
			return self
		}
		if leader := place.Numbered(shard.Leader()); leader != nil && (leader.Node == self || m.contacts.onNode(leader.Node).up) {
			return leader.Node
		}
	}
	if _, known := m.contacts.find(func(known contact) bool { return known.up && slices.Contains(known.Leads, place.ID) }); known.up {
		return known.Node
	}
	for _, r := range place.Replicas {
		// A new dataset has its planned leader before a pulse says so.
		if r.Node != self && r.State == placement.Serving && m.reachable(r.Node) && (need == NeedsReplica || r.Node == place.Leader) {
			return r.Node
		}
	}
	return ""
}

// creatorOf returns the voter that leads the fewest shards, so that the new one need not move. Members
// agree on it, so those who race to create a dataset take turns there.
func (m *cluster) creatorOf(now *contents, name string) string {
	voters := slices.DeleteFunc(now.founders(), func(node string) bool { return !m.reachable(node) })
	if len(voters) == 0 {
		return ""
	}
	led := map[string]int{}
	for id, place := range now.placements {
		if desc := now.descriptors[id]; desc != nil && desc.Name == name && slices.Contains(voters, desc.Creator) {
			return desc.Creator
		}
		led[place.Leader]++
	}
	return slices.MinFunc(voters, func(a, b string) int { return cmp.Compare(led[a], led[b]) })
}

// founders returns the nodes on which a new shard may begin.
func (t topology) founders() []string {
	nodes := t.nodes()
	return slices.DeleteFunc(t.placements[catalogShard].Voters(placement.Serving), func(node string) bool {
		return !slices.Contains(nodes, placement.Node{ID: node, Voter: true})
	})
}

// place gives a new shard its replicas, with this member as the first.
func (m *cluster) place(tx *transaction, shard uint64) error {
	return tx.editTopology(m.settings.Replicas, func(t *topology) error {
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

const describeCall = "describe"

type describeRequest struct {
	Name  string        `json:"name"`
	Actor *policy.Actor `json:"actor"`
}

// Describe returns the settings of a dataset and its size as an actor sees it, whichever member holds it.
func (c *Catalog) Describe(ctx context.Context, name string, actor *policy.Actor) (Info, error) {
	to, err := c.Locate(name, NeedsReplica)
	if err != nil {
		return Info{}, err
	}
	if to != nil {
		return peer.Call[Info](ctx, c.node.Endpoint(), *to, describeCall, describeRequest{name, actor})
	}
	return c.describeHere(ctx, describeRequest{name, actor})
}

func (c *Catalog) describeHere(ctx context.Context, r describeRequest) (Info, error) {
	d, err := c.Get(r.Name)
	if fault.Is(err, fault.NotFound) && c.Refresh(ctx) == nil {
		d, err = c.Get(r.Name)
	}
	if err != nil {
		return Info{}, err
	}
	return d.As(r.Actor).Describe(ctx)
}
