package cluster

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/wire"
)

// State is the catalog as one node last decoded it. It is never changed.
type State struct {
	// Position identifies the log entry up to which it was decoded.
	Position uint64
	Topology
	// Datasets is by shard, and includes the pending ones. Named has the others, by name.
	Datasets map[uint64]*Dataset
	Named    map[string]*Dataset
	// Replicas holds the datasets' shards that run on this node.
	Replicas map[uint64]*raftstore.Shard
}

// A Dataset is the catalog's record of a dataset. A shard's number is never used again.
type Dataset struct {
	Shard   uint64              `json:"shard"`
	Name    string              `json:"name"`
	Created time.Time           `json:"created"`
	Options wire.DatasetOptions `json:"options"`
	// Pending hides a dataset while its first write is under way, so that a refusal leaves nothing.
	Pending bool `json:"pending,omitempty"`
	// Creator is the node that a pending dataset is being made on.
	Creator string `json:"creator,omitempty"`
}

// Shards returns the catalog, as a dataset without a name, and then the named datasets in order.
func (s *State) Shards() []*Dataset {
	named := slices.SortedFunc(maps.Values(s.Named), func(a, b *Dataset) int { return cmp.Compare(a.Name, b.Name) })
	return append([]*Dataset{{Shard: CatalogShard}}, named...)
}

// pending reports whether a shard's first write is under way, on the member that is creating it.
func (s *State) pending(shard uint64) bool {
	return s.Datasets[shard] != nil && s.Datasets[shard].Pending
}
