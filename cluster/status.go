package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/wire"
)

const reportCall = "report"

// A Report is a node's account of itself.
type Report struct {
	// Problem says why the node is not ready.
	Problem   string `json:"problem"`
	FreeBytes uint64 `json:"freeBytes"`
	// Replicas are by dataset name. The catalog's has the empty name.
	Replicas map[string]wire.Progress `json:"replicas"`
	// Reachable is by the names of the other members.
	Reachable map[string]bool     `json:"reachable"`
	Integrity raftstore.Integrity `json:"integrity"`
}

// Report describes this node, with the state hash of each replica if asked. It needs no quorum.
func (m *Membership) Report(ctx context.Context, hashes bool) (r Report, err error) {
	r.Replicas, r.Reachable = map[string]wire.Progress{}, map[string]bool{}
	r.Integrity = m.node.Integrity()
	if err := m.Ready(); err != nil {
		r.Problem = err.Error()
	}
	if r.FreeBytes, err = m.node.FreeBytes(); err != nil {
		return r, err
	}
	if m.Clustered() {
		for _, member := range m.others() {
			r.Reachable[member.Name] = m.contacts.named(member.Name).up
		}
		if !m.hasJoined() {
			return r, nil
		}
	}
	now := m.catalog.State()
	for _, dataset := range now.Shards() {
		if r.Replicas[dataset.Name], err = m.progress(ctx, now, dataset.Shard, hashes); err != nil {
			return r, err
		}
	}
	maps.DeleteFunc(r.Replicas, func(_ string, p wire.Progress) bool { return !p.Running })
	return r, nil
}

func (m *Membership) progress(ctx context.Context, now *State, id uint64, hash bool) (p wire.Progress, err error) {
	shard := m.replicaOf(now, id)
	if shard == nil {
		return p, nil
	}
	p = wire.Progress{Running: true, Leads: shard.Leads(), HasLeader: shard.HasLeader(), Elections: shard.Elections(), Applied: shard.Applied()}
	view, err := shard.View()
	if err == nil {
		defer view.Release()
		p.Commit, p.Quads, p.Position = view.Head.Number, view.Graph.Len(), strconv.FormatUint(view.Position(), 36)
		if hash {
			p.Hash, err = view.Hash(ctx)
		}
	}
	switch {
	case raftstore.IsFailure(err):
		p.Failure, p.Hash = err.Error(), ""
	case view == nil: // It has just stopped.
		p = wire.Progress{}
	default:
		return p, err
	}
	return p, nil
}

// Status asks every member for its report. It needs no quorum.
func (m *Membership) Status(ctx context.Context, hashes bool) wire.ClusterStatus {
	now := m.catalog.State()
	t, self := now.Topology, "local"
	if m.Clustered() {
		self = m.name
	} else {
		t = Topology{members: map[string]memberRecord{self: {Member: wire.Member{Name: self}, Node: m.node.ID()}}, placements: map[uint64]*placement.Shard{}}
		for _, dataset := range now.Shards() {
			t.placements[dataset.Shard] = placement.Alone(dataset.Shard, m.node.ID())
		}
	}
	members := slices.DeleteFunc(t.sortedMembers(), func(member memberRecord) bool { return t.gone(member.Name) })
	status, reports := wire.ClusterStatus{Member: self, Members: make([]wire.MemberStatus, len(members))}, make([]Report, len(members))
	var calls sync.WaitGroup
	for i, member := range members {
		calls.Go(func() { status.Members[i], reports[i] = m.memberStatus(ctx, t, member, hashes) })
	}
	calls.Wait()
	for _, dataset := range now.Shards() {
		if place := t.placements[dataset.Shard]; place != nil {
			status.Shards = append(status.Shards, shardStatus(dataset.Name, place, members, reports))
		}
	}
	return status
}

func shardStatus(name string, place *placement.Shard, members []memberRecord, reports []Report) wire.ShardStatus {
	status := wire.ShardStatus{Dataset: name}
	for _, r := range place.Replicas {
		replica := wire.ReplicaStatus{Voter: r.Voter, State: r.State}
		if i := slices.IndexFunc(members, func(m memberRecord) bool { return m.Node == r.Node }); i >= 0 {
			replica.Member, replica.Progress = members[i].Name, reports[i].Replicas[name]
		}
		if replica.Leads {
			status.Leader = replica.Member
		}
		status.Replicas = append(status.Replicas, replica)
	}
	slices.SortFunc(status.Replicas, func(a, b wire.ReplicaStatus) int { return cmp.Compare(a.Member, b.Member) })
	return status
}

func (m *Membership) memberStatus(ctx context.Context, t Topology, member memberRecord, hashes bool) (wire.MemberStatus, Report) {
	status := wire.MemberStatus{Member: member.Member, State: string(placement.Serving)}
	for _, place := range t.placements {
		if r := place.On(member.Node); r != nil && r.State == placement.Joining {
			status.State = string(placement.Joining)
		}
	}
	if member.Removed {
		status.State = string(placement.Leaving)
	} else if member.Node == "" {
		status.State, status.Problem = "invited", "it has not been started yet"
		return status, Report{}
	}
	report, err := m.reportOf(ctx, member.Node, hashes)
	if err != nil {
		status.Problem = err.Error()
		return status, Report{}
	}
	status.Reachable, status.Ready, status.Problem, status.FreeBytes = true, report.Problem == "", report.Problem, report.FreeBytes
	return status, report
}

func (m *Membership) reportOf(ctx context.Context, node string, hashes bool) (Report, error) {
	if node == m.node.ID() {
		return m.Report(ctx, hashes)
	}
	to, ok := m.resolve(node)
	if !ok {
		return Report{}, fault.New(fault.Unavailable, "its address is not known")
	}
	if !hashes {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	return peer.Call[Report](ctx, m.node.Endpoint(), to, reportCall, hashes)
}
