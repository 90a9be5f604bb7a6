package dataset

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/onticdb/ontic/dataset/placement"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/raftstore/peer"
)

const reportCall = "report"

// A Report is a node's account of itself.
type Report struct {
	// Problem says why the node is not ready.
	Problem   string `json:"problem"`
	FreeBytes uint64 `json:"freeBytes"`
	// Replicas are by dataset name. The catalog's has the empty name.
	Replicas map[string]Progress `json:"replicas"`
	// Reachable is by the names of the other members.
	Reachable map[string]bool `json:"reachable"`
}

// Report describes this node, with the state hash of each replica if asked. It needs no quorum.
func (c *Catalog) Report(ctx context.Context, hashes bool) (r Report, err error) {
	r.Replicas, r.Reachable = map[string]Progress{}, map[string]bool{}
	if err := c.Ready(); err != nil {
		r.Problem = err.Error()
	}
	if r.FreeBytes, err = c.node.FreeBytes(); err != nil {
		return r, err
	}
	if m := c.cluster; m != nil {
		for _, member := range m.others() {
			r.Reachable[member.Name] = m.contacts.named(member.Name).up
		}
		if !m.hasJoined() {
			return r, nil
		}
	}
	now := c.contents.Load()
	for _, desc := range now.shards() {
		if r.Replicas[desc.Name], err = c.progress(ctx, now, desc.Shard, hashes); err != nil {
			return r, err
		}
	}
	maps.DeleteFunc(r.Replicas, func(_ string, p Progress) bool { return !p.Running })
	return r, nil
}

// shards returns the catalog, as a dataset without a name, and then the datasets.
func (c *contents) shards() []*descriptor {
	return append([]*descriptor{{Shard: catalogShard}}, c.sortedNames()...)
}

func (c *Catalog) progress(ctx context.Context, now *contents, id uint64, hash bool) (p Progress, err error) {
	shard := c.replicaOf(now, id)
	if shard == nil {
		return p, nil
	}
	view, err := shard.View()
	if err != nil {
		return p, nil // It has just stopped.
	}
	defer view.Release()
	p = Progress{
		Running: true, Leads: shard.Leads(), HasLeader: shard.HasLeader(), Elections: shard.Elections(),
		Commit: view.Head.Number, Applied: shard.Applied(), Quads: view.Graph.Len(), Position: strconv.FormatUint(view.Position(), 36),
	}
	if hash {
		p.Hash, err = view.Hash(ctx)
	}
	return p, err
}

func (m *cluster) report(ctx context.Context, hashes bool) (Report, error) {
	return m.Report(ctx, hashes)
}

// Status asks every member for its report. It needs no quorum.
func (c *Catalog) Status(ctx context.Context, hashes bool) Status {
	now := c.contents.Load()
	t, self := now.topology, "local"
	if c.cluster != nil {
		self = c.cluster.name
	} else {
		t = topology{members: map[string]memberRecord{self: {Member: Member{Name: self}, Node: c.node.ID()}}, placements: map[uint64]*placement.Shard{}}
		for _, desc := range now.shards() {
			t.placements[desc.Shard] = placement.Alone(desc.Shard, c.node.ID())
		}
	}
	members := slices.DeleteFunc(t.sortedMembers(), func(m memberRecord) bool { return t.gone(m.Name) })
	status, reports := Status{Member: self, Members: make([]MemberStatus, len(members))}, make([]Report, len(members))
	var calls sync.WaitGroup
	for i, member := range members {
		calls.Go(func() { status.Members[i], reports[i] = c.memberStatus(ctx, t, member, hashes) })
	}
	calls.Wait()
	for _, desc := range now.shards() {
		if place := t.placements[desc.Shard]; place != nil {
			status.Shards = append(status.Shards, shardStatus(desc.Name, place, members, reports))
		}
	}
	return status
}

func shardStatus(name string, place *placement.Shard, members []memberRecord, reports []Report) ShardStatus {
	status := ShardStatus{Dataset: name}
	for _, r := range place.Replicas {
		replica := ReplicaStatus{Voter: r.Voter, State: r.State}
		if i := slices.IndexFunc(members, func(m memberRecord) bool { return m.Node == r.Node }); i >= 0 {
			replica.Member, replica.Progress = members[i].Name, reports[i].Replicas[name]
		}
		if replica.Leads {
			status.Leader = replica.Member
		}
		status.Replicas = append(status.Replicas, replica)
	}
	slices.SortFunc(status.Replicas, func(a, b ReplicaStatus) int { return cmp.Compare(a.Member, b.Member) })
	return status
}

func (c *Catalog) memberStatus(ctx context.Context, t topology, member memberRecord, hashes bool) (MemberStatus, Report) {
	status := MemberStatus{Member: member.Member, State: string(placement.Serving)}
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
	report, err := c.reportOf(ctx, member.Node, hashes)
	if err != nil {
		status.Problem = err.Error()
		return status, Report{}
	}
	status.Reachable, status.Ready, status.Problem, status.FreeBytes = true, report.Problem == "", report.Problem, report.FreeBytes
	return status, report
}

func (c *Catalog) reportOf(ctx context.Context, node string, hashes bool) (Report, error) {
	if node == c.node.ID() {
		return c.Report(ctx, hashes)
	}
	to, ok := c.cluster.resolve(node)
	if !ok {
		return Report{}, fault.New(fault.Unavailable, "its address is not known")
	}
	if !hashes {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
	}
	return peer.Call[Report](ctx, c.node.Endpoint(), to, reportCall, hashes)
}
