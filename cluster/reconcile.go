package cluster

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/onticdb/ontic/cluster/placement"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore"
)

const (
	reconcileInterval = 100 * time.Millisecond
	// quiescentPasses is the number of passes in which a quiescent shard is looked at once, if all is well.
	quiescentPasses = 10
	// steadyTime is how long a member must have answered before it is given a lead.
	steadyTime = 2 * time.Second
	// A transfer holds up writes while it lasts, so one that fails is not tried again soon.
	transferTimeout = time.Second
	transferBackOff = 10 * time.Second
)

// reconcile carries out the placements. No member directs the others: a joining replica promotes itself,
// a shard's leader adds and removes replicas, and the catalog's leader plans. Every step can be
// repeated, so any of them may die at any point.
func (m *Membership) reconcile() {
	var planned uint64
	for pass := 0; sleep.For(m.running, reconcileInterval); pass++ {
		now := m.catalog.State()
		suspects := m.suspects(now)
		for id, place := range now.placements {
			if shard := m.replicaOf(now, id); shard != nil {
				if len(suspects) == 0 && pass%quiescentPasses != 0 && shard.Quiescent() {
					continue
				}
				if mustStayAwake(shard, place, suspects) {
					shard.KeepAwake()
				}
			}
			m.feedNonVoters(now, place)
			if step := m.nextStep(now, place); step != nil {
				m.once(&m.busy, id, func() { m.runStep(id, step) })
			}
		}
		if m.shard.Leads() && (planned != now.Position || !now.formed) {
			if m.needsPlan(now) {
				m.once(&m.busy, "plan", func() { m.runStep(CatalogShard, m.replan) })
			} else {
				planned = now.Position
			}
		}
		for _, dataset := range now.Datasets {
			if m.orphaned(now, dataset) {
				m.once(&m.busy, dataset.Name+"/abandon", func() { m.catalog.Abandon(dataset) })
			}
		}
	}
}

// mustStayAwake reports whether a replica needs Raft's heartbeats and elections although it may be idle:
// a follower to replace its leader, and a leader to bring others up to date or to find that it is cut off.
func mustStayAwake(shard *raftstore.Shard, place *placement.Shard, suspects []string) bool {
	leader := place.Numbered(shard.Leader())
	switch {
	case leader == nil || !place.Settled():
		return true
	case leader.Number == shard.Replica():
		return slices.ContainsFunc(suspects, func(node string) bool { return place.On(node) != nil })
	default:
		return slices.Contains(suspects, leader.Node)
	}
}

func (m *Membership) feedNonVoters(now *State, place *placement.Shard) {
	shard := m.replicaOf(now, place.ID)
	for _, r := range place.Replicas {
		if (!r.Voter || r.State == placement.Joining) && shard != nil && shard.Leads() && !shard.Quiescent() && m.contacts.onNode(r.Node).up {
			shard.Feed(r.Number)
		}
	}
}

func (m *Membership) runStep(shard uint64, step func(context.Context) error) {
	if err := step(m.running); err != nil {
		m.log.Debug("a step of the placement will be tried again", "shard", shard, "error", err)
	}
}

// orphaned reports whether nobody is at work on a pending dataset.
func (m *Membership) orphaned(now *State, dataset *Dataset) bool {
	if !dataset.Pending {
		return false
	}
	if dataset.Creator == m.node.ID() {
		return !m.catalog.Creating(dataset.Name)
	}
	return m.shard.Leads() && !slices.Contains(now.nodes(), placement.Node{ID: dataset.Creator, Voter: true})
}

func (m *Membership) needsPlan(now *State) bool {
	next := now.clone()
	next.plan(m.settings.Replicas)
	return !reflect.DeepEqual(next.placements, now.placements) || !now.formed && m.hasFormed(next)
}

func (m *Membership) replan(ctx context.Context) error {
	return m.edit(ctx, func(t *Topology) error {
		t.formed = t.formed || m.hasFormed(*t)
		return nil
	})
}

// hasFormed reports whether every shard is on all its voters or, after a while, on a majority.
func (m *Membership) hasFormed(t Topology) bool {
	voters := 0
	for _, member := range t.members {
		if !member.ReadReplica && !member.Removed {
			voters++
		}
	}
	for id, place := range t.placements {
		want := voters
		if id != CatalogShard {
			want = min(voters, m.settings.Replicas)
		}
		if time.Since(m.started) > stragglerWait && len(place.Voters(placement.Joining)) == 0 {
			want = want/2 + 1
		}
		if len(place.Voters(placement.Serving)) < want {
			return false
		}
	}
	return len(t.placements) > 0
}

// nextStep returns what this member has to do for a shard, or nil.
func (m *Membership) nextStep(now *State, place *placement.Shard) func(context.Context) error {
	own, shard := place.On(m.node.ID()), m.replicaOf(now, place.ID)
	if own == nil {
		return nil
	}
	if number, _ := m.unstartable.Load(place.ID); number == own.Number && own.State != placement.Leaving {
		return func(ctx context.Context) error { return m.giveUp(ctx, place.ID, own.Number) }
	}
	switch {
	case shard == nil || shard.Replica() != own.Number:
		return nil
	case shard.Failure() != nil && shard.Leads():
		return func(ctx context.Context) error { return m.handOver(ctx, shard, place) }
	case own.State == placement.Joining:
		return func(ctx context.Context) error { return m.finishJoining(ctx, shard, *own) }
	case !shard.Leads():
		return nil
	case !place.Settled():
		return func(ctx context.Context) error { return m.reconfigure(ctx, shard, place) }
	case place.Leader != own.Node && !now.pending(place.ID) && m.steady(place.Leader) && m.healthy(place.Leader, place.ID) && !shard.Loading():
		return func(ctx context.Context) error {
			err := withinTransferTime(ctx, shard.YieldLead, place.On(place.Leader).Number)
			if err != nil {
				sleep.For(m.running, transferBackOff)
			}
			return err
		}
	default:
		return nil
	}
}

func (m *Membership) steady(node string) bool {
	known := m.contacts.onNode(node)
	return known.up && known.CaughtUp && !known.Stopping && time.Since(known.since) > steadyTime
}

// editReplica changes a replica's placement, if it still has one.
func (m *Membership) editReplica(ctx context.Context, shard, number uint64, edit func(*placement.Shard, *placement.Replica)) error {
	return m.edit(ctx, func(t *Topology) error {
		if place := t.placements[shard]; place != nil && place.Numbered(number) != nil {
			edit(place, place.Numbered(number))
		}
		return nil
	})
}

// giveUp has a replica that cannot be started replaced by a new one, if the shard has a quorum without it.
func (m *Membership) giveUp(ctx context.Context, shard, number uint64) error {
	defer sleep.For(m.running, time.Second)
	return m.editReplica(ctx, shard, number, func(place *placement.Shard, own *placement.Replica) {
		all := len(place.Voters(placement.Serving, placement.Leaving))
		if !own.Voter || own.State == placement.Joining || 2*(len(place.Voters(placement.Serving))-1) > all {
			own.State = placement.Leaving
		}
	})
}

func (m *Membership) finishJoining(ctx context.Context, shard *raftstore.Shard, own placement.Replica) error {
	err := shard.CatchUp(ctx)
	if err == nil && own.Voter {
		err = shard.Promote(ctx)
	}
	if err != nil {
		return err
	}
	return m.editReplica(ctx, shard.ID(), own.Number, func(_ *placement.Shard, r *placement.Replica) {
		if r.State == placement.Joining {
			r.State = placement.Serving
		}
	})
}

// reconfigure adds the replicas that are joining. When all voters among them have their vote, it
// removes one that is leaving.
func (m *Membership) reconfigure(ctx context.Context, shard *raftstore.Shard, place *placement.Shard) error {
	var leaving []placement.Replica
	for _, r := range place.Replicas {
		switch r.State {
		case placement.Joining:
			if err := shard.AddReplica(ctx, r.Number, r.Node); err != nil {
				return err
			}
		case placement.Leaving:
			leaving = append(leaving, r)
		case placement.Serving:
		}
	}
	if len(leaving) == 0 || len(place.Voters(placement.Joining)) > 0 {
		return nil
	}
	// Those that are down go first, as each such removal makes the quorum safer.
	next := leaving[max(slices.IndexFunc(leaving, func(r placement.Replica) bool { return !m.reachable(r.Node) }), 0)]
	rest := slices.DeleteFunc(place.Voters(placement.Serving, placement.Leaving), func(node string) bool { return node == next.Node })
	switch {
	case next.Voter && !m.majorityReachable(rest):
		return nil
	case next.Number == shard.Replica() && shard.Loading():
		return nil
	case next.Number == shard.Replica():
		return m.handOver(ctx, shard, place)
	}
	if err := shard.RemoveReplica(ctx, next.Number); err != nil {
		return err
	}
	return m.editReplica(ctx, shard.ID(), next.Number, func(place *placement.Shard, _ *placement.Replica) { place.Forget(next.Number) })
}

func withinTransferTime(ctx context.Context, transfer func(context.Context, uint64) error, replica uint64) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return transfer(ctx, replica)
}

// handOver gives a shard's lead to any other voter that will take it.
func (m *Membership) handOver(ctx context.Context, shard *raftstore.Shard, place *placement.Shard) (err error) {
	voters := place.Voters(placement.Serving)
	for i := range voters {
		node := voters[(i+int(place.ID))%len(voters)] // Shards start at different voters, to stay spread.
		if node != m.node.ID() && m.reachable(node) && m.healthy(node, place.ID) && shard.Leads() {
			if err = withinTransferTime(ctx, shard.TransferLead, place.On(node).Number); err == nil {
				break
			}
		}
	}
	return err
}

// HandOver begins a member's shutdown: it gives the lead of its shards to others, so that nobody waits
// for an election. A shard that is taking a load is left until [Membership.Stop].
func (m *Membership) HandOver() {
	if !m.Clustered() || !m.hasJoined() {
		return
	}
	m.stopping.Store(true)
	now := m.catalog.State()
	var transfers sync.WaitGroup
	for id, place := range now.placements {
		if shard := m.replicaOf(now, id); shard != nil && shard.Leads() && !shard.Loading() {
			transfers.Go(func() {
				if err := m.handOver(m.running, shard, place); err != nil {
					m.log.Warn("the lead was not handed over", "shard", id, "error", err)
				}
			})
		}
	}
	transfers.Wait()
}
