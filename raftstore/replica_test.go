package raftstore_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
)

// The directory of a standalone node, moved to another path and host, becomes the first member of a group.
func TestMovedLoneNodeSendsASnapshotToANewReplica(t *testing.T) {
	t.Parallel()
	oldDir, newDir := filepath.Join(t.TempDir(), "old"), filepath.Join(t.TempDir(), "new place é")
	node, shard := openLone(t, oldDir)
	insert(t, shard, 0, 10)
	stagedLoad(t, shard, 10, 20_000, func() {})
	must(t, shard.TrimLog(t.Context(), 0))
	insert(t, shard, 20_000, 20_005)
	must(t, node.Close())
	must(t, raftstore.MoveToHost(oldDir, "another-host"))
	must(t, os.Rename(oldDir, newDir))

	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, newDir))
	wantQuads(t, leader, 20_005)
	followerDir := t.TempDir()
	followerNode := cluster.Open(t, followerDir)
	follower := rafttest.AddVoter(t, leader, followerNode, 2)
	if follower.Snapshots() == 0 {
		t.Fatal("the replica caught up without a snapshot")
	}
	wantQuads(t, follower, 20_005)
	change, err := read(t, follower).Change(2)
	must(t, err)
	if added, _ := change.Load.Counts(); added != 19_990 {
		t.Errorf("the replica's history has a load of %d quads", added)
	}

	// The promoted replica restarts on another port, replays its promotion, and can lead.
	insert(t, leader, 20_005, 20_010)
	must(t, followerNode.Close())
	follower = start(t, cluster.Open(t, followerDir))
	if !follower.Leads() {
		must(t, leader.TransferLead(t.Context(), 2))
	}
	insert(t, follower, 20_010, 20_015)
	wantQuads(t, leader, 20_015)
}

func TestStagedChunksReachAReplicaInASnapshot(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	var follower *raftstore.Shard
	stagedLoad(t, leader, 0, 100_000, func() {
		rafttest.Eventually(t, "a chunk is staged", func() bool { return stages(t, leader) == 1 })
		must(t, leader.TrimLog(t.Context(), 0))
		follower = rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
		if view := read(t, follower); follower.Snapshots() == 0 || view.Stages() != 1 || view.Graph.Len() != 0 {
			t.Errorf("midway: %d snapshots, %d stages, %d quads", follower.Snapshots(), view.Stages(), view.Graph.Len())
		}
	})
	wantQuads(t, follower, 100_000)
	if stages(t, follower) != 0 {
		t.Error("the stage outlived its load")
	}
}

func TestOversizedBatchIsStaged(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	follower := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
	insert(t, leader, 0, 40_000)
	wantQuads(t, leader, 40_000)
	wantQuads(t, follower, 40_000)
	if stages(t, follower) != 0 {
		t.Error("the stage outlived its batch")
	}
}

// Without its only peer the leader cannot commit, so attempts time out while the entry is in its log.
func TestProposalInDoubtIsResolvedByItsID(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	peerDir := t.TempDir()
	peerNode := cluster.Open(t, peerDir)
	rafttest.AddVoter(t, leader, peerNode, 2)
	view := read(t, leader)
	must(t, peerNode.Close())

	outcome := make(chan error)
	go func() { outcome <- leader.Propose(t.Context(), view, insertion(view, 0, 5)) }()
	select {
	case err := <-outcome:
		t.Fatalf("answered without a quorum: %v", err)
	case <-time.After(1500 * time.Millisecond):
	}
	peerNode = cluster.Open(t, peerDir)
	peer := start(t, peerNode)
	must(t, <-outcome)
	wantQuads(t, peer, 5)
	if head := read(t, peer).Head.Number; head != 1 {
		t.Errorf("the latest commit is number %d", head)
	}

	// A proposer that gives up must not be told that it is safe to repeat the write.
	if !leader.Leads() {
		must(t, peer.TransferLead(t.Context(), 1))
	}
	view = read(t, leader)
	must(t, peerNode.Close())
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := leader.Propose(ctx, view, insertion(view, 5, 10)); !fault.Is(err, fault.Timeout) {
		t.Fatalf("got %v, want an unknown outcome", err)
	}
	wantQuads(t, start(t, cluster.Open(t, peerDir)), 10)
	wantQuads(t, leader, 10)
}

// Raft forwards a deposed leader's proposal, so only the parent check keeps it from applying.
func TestDeposedLeadersBatchNeedsTheRightParent(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	first := start(t, cluster.Open(t, t.TempDir()))
	second := rafttest.AddVoter(t, first, cluster.Open(t, t.TempDir()), 2)
	stale := read(t, first)
	must(t, first.TransferLead(t.Context(), 2))
	insert(t, second, 0, 3)
	wantError(t, first.Propose(t.Context(), stale, insertion(stale, 10, 20)), raftstore.ErrConflict.Error())
	wantQuads(t, first, 3)
	wantQuads(t, second, 3)
}
