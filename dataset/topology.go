package dataset

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/raftstore"
)

// A memberRecord is the catalog's record of a member.
type memberRecord struct {
	Member
	// Node is the ID of the member's data directory, and empty until it has joined.
	Node string `json:"node,omitempty"`
	// Removed stays set until the name is added again, so that a restart does not undo a removal.
	Removed bool `json:"removed,omitempty"`
}

// topology is the catalog's records of a cluster. A lone node has none.
type topology struct {
	members    map[string]memberRecord     // by name
	placements map[uint64]*placement.Shard // the catalog's own included
	// formed is set once the founder's data is on enough members to survive the loss of a minority.
	formed bool
}

func placementKey(shard uint64) string { return placementKeys + strconv.FormatUint(shard, 10) }

func readTopology(records raftstore.Records) (topology, error) {
	t := topology{members: map[string]memberRecord{}, placements: map[uint64]*placement.Shard{}}
	members, membersErr := scanJSON[memberRecord](records, memberKeys)
	for _, m := range members {
		t.members[m.Name] = m
	}
	placements, placementsErr := scanJSON[*placement.Shard](records, placementKeys)
	_, formedErr := getJSON(records, formedKey, &t.formed)
	if err := errors.Join(membersErr, placementsErr, formedErr); err != nil {
		return t, err
	}
	for _, p := range placements {
		t.placements[p.ID] = p
	}
	return t, nil
}

func (t topology) sortedMembers() []memberRecord {
	return slices.SortedFunc(maps.Values(t.members), func(a, b memberRecord) int { return cmp.Compare(a.Name, b.Name) })
}

// nodes returns the members that may be given replicas.
func (t topology) nodes() []placement.Node {
	var nodes []placement.Node
	for _, m := range t.sortedMembers() {
		if m.Node != "" && !m.Removed {
			nodes = append(nodes, placement.Node{ID: m.Node, Voter: !m.ReadReplica})
		}
	}
	return nodes
}

func (t topology) datasets() []*placement.Shard {
	shards := slices.SortedFunc(maps.Values(t.placements), func(a, b *placement.Shard) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(shards, func(s *placement.Shard) bool { return s.ID == catalogShard })
}

// holds reports whether any shard has a replica on a node.
func (t topology) holds(node string) bool {
	for _, p := range t.placements {
		if p.On(node) != nil {
			return true
		}
	}
	return false
}

// gone reports whether a member has been removed and holds nothing any more.
func (t topology) gone(name string) bool {
	record := t.members[name]
	return record.Removed && !t.holds(record.Node)
}

func (t topology) clone() topology {
	t.members, t.placements = maps.Clone(t.members), maps.Clone(t.placements)
	for id, p := range t.placements {
		t.placements[id] = p.Clone()
	}
	return t
}

func (t topology) plan(replicas int) {
	if catalog := t.placements[catalogShard]; catalog != nil {
		placement.Plan(catalog, t.datasets(), t.nodes(), replicas)
	}
}

// editTopology changes a copy of the topology, plans it, and stores what differs.
func (tx *transaction) editTopology(replicas int, edit func(*topology) error) error {
	old, err := readTopology(tx.records)
	if err != nil {
		return err
	}
	next := old.clone()
	if err := edit(&next); err != nil {
		return err
	}
	next.plan(replicas)
	for name, m := range next.members {
		if m != old.members[name] {
			err = errors.Join(err, tx.putJSON(memberKeys+name, m))
		}
	}
	for id, p := range next.placements {
		if !reflect.DeepEqual(p, old.placements[id]) {
			err = errors.Join(err, tx.putJSON(placementKey(id), p))
		}
	}
	if next.formed != old.formed {
		err = errors.Join(err, tx.putJSON(formedKey, next.formed))
	}
	return err
}
