package cluster

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/records"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

// The keys of the topology's records in the catalog's shard.
const (
	topologyKeys  = "cluster/"
	memberKeys    = topologyKeys + "member/"    // by name
	placementKeys = topologyKeys + "placement/" // by shard
	formedKey     = topologyKeys + "formed"
)

// A memberRecord is the catalog's record of a member.
type memberRecord struct {
	wire.Member
	// Node is the ID of the member's data directory, and empty until it has joined.
	Node string `json:"node,omitempty"`
	// Removed stays set until the name is added again, so that a restart does not undo a removal.
	Removed bool `json:"removed,omitempty"`
}

// Topology is the catalog's records of a cluster. A lone node has none.
type Topology struct {
	members    map[string]memberRecord     // by name
	placements map[uint64]*placement.Shard // the catalog's own included
	// formed is set once the founder's data is on enough members to survive the loss of a minority.
	formed bool
}

func placementKey(shard uint64) string { return placementKeys + strconv.FormatUint(shard, 10) }

// ReadTopology decodes the topology in the catalog's records.
func ReadTopology(stored raftstore.Records) (Topology, error) {
	t := Topology{members: map[string]memberRecord{}, placements: map[uint64]*placement.Shard{}}
	members, membersErr := records.Scan[memberRecord](stored, memberKeys)
	for _, m := range members {
		t.members[m.Name] = m
	}
	placements, placementsErr := records.Scan[*placement.Shard](stored, placementKeys)
	_, formedErr := records.Get(stored, formedKey, &t.formed)
	if err := errors.Join(membersErr, placementsErr, formedErr); err != nil {
		return t, err
	}
	for _, p := range placements {
		t.placements[p.ID] = p
	}
	return t, nil
}

func (t Topology) sortedMembers() []memberRecord {
	return slices.SortedFunc(maps.Values(t.members), func(a, b memberRecord) int { return cmp.Compare(a.Name, b.Name) })
}

// nodes returns the members that may be given replicas.
func (t Topology) nodes() []placement.Node {
	var nodes []placement.Node
	for _, m := range t.sortedMembers() {
		if m.Node != "" && !m.Removed {
			nodes = append(nodes, placement.Node{ID: m.Node, Voter: !m.ReadReplica})
		}
	}
	return nodes
}

func (t Topology) datasets() []*placement.Shard {
	shards := slices.SortedFunc(maps.Values(t.placements), func(a, b *placement.Shard) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(shards, func(s *placement.Shard) bool { return s.ID == CatalogShard })
}

// holds reports whether any shard has a replica on a node.
func (t Topology) holds(node string) bool {
	for _, p := range t.placements {
		if p.On(node) != nil {
			return true
		}
	}
	return false
}

// gone reports whether a member has been removed and holds nothing any more.
func (t Topology) gone(name string) bool {
	record := t.members[name]
	return record.Removed && !t.holds(record.Node)
}

func (t Topology) clone() Topology {
	t.members, t.placements = maps.Clone(t.members), maps.Clone(t.placements)
	for id, p := range t.placements {
		t.placements[id] = p.Clone()
	}
	return t
}

func (t Topology) plan(replicas int) {
	if catalog := t.placements[CatalogShard]; catalog != nil {
		placement.Plan(catalog, t.datasets(), t.nodes(), replicas)
	}
}

// editTopology changes a copy of the topology, plans it, and stores what differs.
func (m *Membership) editTopology(tx *writer.Tx, edit func(*Topology) error) error {
	old, err := ReadTopology(tx.Records)
	if err != nil {
		return err
	}
	next := old.clone()
	if err := edit(&next); err != nil {
		return err
	}
	next.plan(m.settings.Replicas)
	for name, member := range next.members {
		if member != old.members[name] {
			err = errors.Join(err, tx.PutJSON(memberKeys+name, member))
		}
	}
	for id, p := range next.placements {
		if !reflect.DeepEqual(p, old.placements[id]) {
			err = errors.Join(err, tx.PutJSON(placementKey(id), p))
		}
	}
	if next.formed != old.formed {
		err = errors.Join(err, tx.PutJSON(formedKey, next.formed))
	}
	return err
}

// MovedAway reports whether the placement of a shard has had a replica and has it no more.
func (t Topology) MovedAway(shard, replica uint64) bool {
	place := t.placements[shard]
	return place != nil && replica <= place.Last && place.Numbered(replica) == nil
}

// Unplace deletes the placement of a shard.
func Unplace(tx *writer.Tx, shard uint64) { tx.Delete(placementKey(shard)) }

// Detach returns the deletions that take a catalog out of its cluster.
func Detach(stored raftstore.Records) (deletions []raftstore.Record, err error) {
	err = stored.Scan(topologyKeys, func(record raftstore.Record) error {
		deletions = append(deletions, raftstore.Record{Key: record.Key})
		return nil
	})
	return deletions, err
}
