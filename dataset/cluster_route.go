package dataset

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"

	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/internal/fault"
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

// creatorOf ranks the voters by a hash of the name, so that those who race to create a dataset meet
// on one member, and different datasets begin on different ones.
func (m *cluster) creatorOf(now *contents, name string) string {
	voters := slices.DeleteFunc(now.founders(), func(node string) bool { return !m.reachable(node) })
	if len(voters) == 0 {
		return ""
	}
	rank := func(node string) uint32 {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(name + node))
		return hash.Sum32()
	}
	return slices.MaxFunc(voters, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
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

// Describe returns the settings and size of a dataset, whichever member holds it.
func (c *Catalog) Describe(ctx context.Context, name string) (Info, error) {
	to, err := c.Locate(name, NeedsReplica)
	if err != nil {
		return Info{}, err
	}
	if to != nil {
		return peer.Call[Info](ctx, c.node.Endpoint(), *to, describeCall, name)
	}
	d, err := c.Get(name)
	if err != nil {
		return Info{}, err
	}
	return d.Describe(ctx)
}

func (m *cluster) describeHere(ctx context.Context, name string) (Info, error) {
	d, err := m.getFresh(ctx, name)
	if err != nil {
		return Info{}, err
	}
	return d.Describe(ctx)
}

func (c *Catalog) getFresh(ctx context.Context, name string) (*Dataset, error) {
	if err := c.Refresh(ctx); err != nil {
		return nil, err
	}
	return c.Get(name)
}
