package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/raftstore/writer"
	"github.com/onticdb/ontic/wire"
)

const (
	joinCall = "join"
	// memberNote holds the name of the member whose directory this is.
	memberNote = "member"
	// stragglerWait is how long a new cluster waits for all its members before a majority will do.
	stragglerWait = 5 * time.Second
)

// enter makes this node a member, unless it is one. A lone node's directory founds the cluster. An
// empty one joins the cluster that it finds, and founds one only if a majority has nothing either:
// so a founder that has lost its disk does not start a second.
func (m *Membership) enter(hasCatalog bool) (fatal error) {
	if m.hasJoined() {
		// A founder may have stopped before its first records were stored.
		if replica, err := m.node.Replica(CatalogShard); err != nil || replica > 1 || len(m.catalog.State().members) > 0 {
			return err
		}
		m.retryUntilDone(m.found)
		return nil
	}
	founder := false
	m.retryUntilDone(func() (err error) {
		name, holder := m.contacts.find(func(known contact) bool { return known.up && known.HasData })
		switch {
		case name != "" && hasCatalog:
			fatal = fmt.Errorf("both this directory and that of member %s hold data: every member but one must start empty", name)
		case name != "":
			err = m.join(holder.Node)
		default:
			err = m.mayFound(hasCatalog)
			founder = err == nil
		}
		if fault.Is(err, fault.Forbidden) {
			fatal, err = err, nil
		}
		return err
	})
	if !founder {
		return cmp.Or(fatal, m.running.Err())
	}
	if err := m.node.SetNote(memberNote, m.name); err != nil {
		return err
	}
	if err := m.openCatalog(m.node.Start(CatalogShard)); err != nil {
		return err
	}
	m.log.Info("founding the cluster", "member", m.name)
	m.retryUntilDone(m.found)
	return nil
}

func (m *Membership) mayFound(hasCatalog bool) error {
	voters := slices.DeleteFunc(slices.Clone(m.settings.Members()), func(member wire.Member) bool { return member.ReadReplica })
	if m.self().ReadReplica && hasCatalog {
		return fault.New(fault.Forbidden, "a read replica must start with an empty data directory")
	}
	if !hasCatalog && len(voters) > 0 && voters[0].Name != m.name {
		return errors.Join(fmt.Errorf("waiting for member %s to found the cluster", voters[0].Name), m.contacts.named(voters[0].Name).err)
	}
	var silent []error
	for _, member := range voters {
		if known := m.contacts.named(member.Name); member.Name != m.name && (!known.up || known.HasData) {
			silent = append(silent, errors.Join(fmt.Errorf("waiting for member %s", member.Name), known.err))
		}
	}
	if 2*len(silent) < len(voters) && time.Since(m.started) > stragglerWait {
		return nil
	}
	return errors.Join(silent...)
}

// found records the members, and that everything so far is on this one.
func (m *Membership) found() error {
	if err := m.shard.Campaign(m.running); err != nil {
		return err
	}
	return m.catalog.Change(m.running, func(tx *writer.Tx) error {
		shards, err := m.catalog.Shards(tx.Records)
		if err != nil {
			return err
		}
		return m.editTopology(tx, func(t *Topology) error {
			if len(t.members) > 0 {
				return nil
			}
			for _, member := range m.settings.Members() {
				t.members[member.Name] = memberRecord{Member: member}
			}
			t.members[m.name] = memberRecord{Member: m.self(), Node: m.node.ID()}
			for _, id := range append(shards, CatalogShard) {
				t.placements[id] = placement.Alone(id, m.node.ID())
			}
			return nil
		})
	})
}

func (m *Membership) join(via string) error {
	to, _ := m.resolve(via)
	ctx, cancel := context.WithTimeout(m.running, 10*time.Second)
	defer cancel()
	replica, err := peer.Call[uint64](ctx, m.node.Endpoint(), to, joinCall, memberRecord{Member: m.self(), Node: m.node.ID()})
	if err != nil {
		return err
	}
	if err := m.node.SetNote(memberNote, m.name); err != nil {
		return err
	}
	m.log.Info("joining the cluster", "member", m.name, "through", to.Name)
	shard, err := m.node.Host(CatalogShard, replica, nil)
	if err != nil {
		return err
	}
	if err := m.openCatalog(shard, nil); err != nil {
		return fault.New(fault.Forbidden, "%w", err)
	}
	return nil
}

// admit gives a caller with an empty directory its replica of the catalog. If its name had another
// directory, that disk is lost, and the plan replaces all its replicas.
func (m *Membership) admit(ctx context.Context, asker memberRecord) (replica uint64, err error) {
	name := peer.Caller(ctx)
	if _, asked := m.contacts.byName.Load(name); asked && m.contacts.named(name).Node != asker.Node {
		return 0, fault.New(fault.Unavailable, "member %s cannot reach this directory at the address that it has for %s", m.name, name)
	}
	err = m.edit(ctx, func(t *Topology) error {
		record, invited := t.members[name]
		switch {
		case len(t.members) == 0:
			return fault.New(fault.Unavailable, "the cluster is being founded")
		case !invited || record.Removed:
			return fault.New(fault.Forbidden, "%s is not a member of the cluster: run 'ontic cluster add' first", name)
		}
		record.HTTP, record.Raft, record.Node = asker.HTTP, asker.Raft, asker.Node
		t.members[name] = record
		t.plan(m.settings.Replicas)
		replica = t.placements[CatalogShard].On(asker.Node).Number
		return nil
	})
	return replica, err
}

// AddMember lets a member join when it starts. It is given its share of the datasets then.
func (m *Membership) AddMember(ctx context.Context, member wire.Member) error {
	if !m.Clustered() {
		return errAlone()
	}
	return m.edit(ctx, func(t *Topology) error {
		old := t.members[member.Name]
		switch {
		case old.Removed && t.holds(old.Node):
			return fault.New(fault.Unavailable, "member %s is still being removed", member.Name)
		case !old.Removed && old.Node != "":
			return fault.New(fault.AlreadyExists, "there is already a member named %s; if it has lost its disk, start it on an empty directory", member.Name)
		}
		for _, other := range t.members {
			if other.Name != member.Name && !other.Removed && other.Raft == member.Raft {
				return fault.New(fault.AlreadyExists, "member %s has the address %s", other.Name, member.Raft)
			}
		}
		t.members[member.Name] = memberRecord{Member: member}
		return nil
	})
}

// RemoveMember begins to move a member's replicas away. It is gone when [Membership.Status] no longer
// lists it.
func (m *Membership) RemoveMember(ctx context.Context, name string) error {
	if !m.Clustered() {
		return errAlone()
	}
	return m.edit(ctx, func(t *Topology) error {
		record, ok := t.members[name]
		if !ok {
			return fault.New(fault.NotFound, "there is no member named %q", name)
		}
		if record.Removed {
			return nil
		}
		record.Removed = true
		t.members[name] = record
		if record.ReadReplica || record.Node == "" {
			return nil
		}
		if !m.majorityReachable(t.founders()) {
			return fault.New(fault.InvalidArguments, "without %s the cluster would have no quorum: first add a member, or remove those that are down", name)
		}
		return nil
	})
}

func (m *Membership) majorityReachable(nodes []string) bool {
	up := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !m.reachable(node) })
	return 2*len(up) > len(nodes)
}

func errAlone() error {
	return fault.New(fault.InvalidArguments, "this server is not in a cluster: write a fleet file with 'ontic cluster init', and restart it with that")
}
