package raftstore_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

func hashOf(t *testing.T, shard *raftstore.Shard) string {
	t.Helper()
	hash, err := read(t, shard).Hash(t.Context())
	must(t, err)
	return hash
}

func TestReplicaThatNeverStartsStopsNoWrite(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	must(t, leader.AddReplica(t.Context(), 2, "0b0e1f6c-52b1-4c1e-9d57-0123456789ab"))
	insert(t, leader, 0, 3)
	wantQuads(t, leader, 3)
}

func TestReplicaNumberIsNotUsedTwice(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader, node := start(t, cluster.Open(t, t.TempDir())), cluster.Open(t, t.TempDir())
	rafttest.AddVoter(t, leader, node, 2)
	insert(t, leader, 0, 3)
	rafttest.Retry(t, func() error { return leader.RemoveReplica(t.Context(), 2) })
	must(t, node.Remove(testShard))
	if _, err := node.Host(testShard, 2, nil); !errors.Is(err, raftstore.ErrRemoved) {
		t.Fatalf("the removed replica started: %v", err)
	}
	wantQuads(t, rafttest.AddVoter(t, leader, node, 3), 3)
}

func TestLeaderWithoutAQuorumProposesNothing(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader, node := start(t, cluster.Open(t, t.TempDir())), cluster.Open(t, t.TempDir())
	rafttest.AddVoter(t, leader, node, 2)
	must(t, node.Close())
	if err := leader.AwaitQuorum(t.Context()); !fault.Is(err, fault.Unavailable) {
		t.Fatalf("got %v", err)
	}
}

func TestEveryReplicaCommitsALoadWithItsSupplement(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	early := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
	const each = 15_000
	stage := func(name rdf.Term) (*raftstore.Stage, *graph.Load) {
		stage := leader.NewStage(t.Context())
		t.Cleanup(stage.Close)
		load := graph.NewLoad(stage)
		for n := range each {
			q := quad(n)
			q.G = name
			must(t, load.Add(q))
		}
		must(t, load.Close())
		return stage, load
	}
	first, load := stage(rdf.Term{})
	prepared, err := first.Prepare(load)
	must(t, err)
	defer prepared.Close()
	second, load := stage(rdf.IRI("urn:g"))
	must(t, second.Supplement(prepared, load))
	// This one gets the stages in a snapshot, and so builds nothing ahead.
	must(t, leader.TrimLog(t.Context(), 0))
	late := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 3)
	view := read(t, leader)
	must(t, leader.Propose(t.Context(), view, &raftstore.Batch{Load: prepared, Effects: []raftstore.Effect{{
		Commit: &raftstore.Commit{Number: view.Head.Number + 1, Actor: "tester", Added: 2 * each},
	}}}))
	for _, shard := range []*raftstore.Shard{leader, early, late} {
		if got := read(t, shard).Graph.Len(); got != 2*each || hashOf(t, shard) != hashOf(t, leader) || stages(t, shard) > 0 {
			t.Errorf("a replica has %d quads and %d stages, or differs from the leader", got, stages(t, shard))
		}
	}
	if early.LoadsBuiltAhead() != 1 || late.LoadsBuiltAhead() != 0 {
		t.Errorf("the followers built %d and %d loads ahead", early.LoadsBuiltAhead(), late.LoadsBuiltAhead())
	}
}

func TestFollowerBuildsALoadBeforeItsCommit(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	follower := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
	stagedLoad(t, leader, 0, 20_000, func() {})
	wantQuads(t, follower, 20_000)
	if built := follower.LoadsBuiltAhead(); built != 1 {
		t.Errorf("it built %d loads ahead", built)
	}
	before := hashOf(t, follower)
	if before != hashOf(t, leader) {
		t.Error("the hashes differ")
	}
	if insert(t, leader, 20_000, 20_001); hashOf(t, follower) == before {
		t.Error("a write left the hash as it was")
	}
}

// An imported shard's log does not hold its data, so a new replica must not be fed from the log.
func TestImportedShardReachesANewReplica(t *testing.T) {
	t.Parallel()
	_, source := openLone(t, t.TempDir())
	insert(t, source, 0, 50)
	var export bytes.Buffer
	must(t, source.Export(t.Context(), &export))
	dir := t.TempDir()
	node, err := raftstore.Open(dir, raftstore.Config{})
	must(t, err)
	must(t, node.Import(t.Context(), testShard, &export, func(raftstore.Records) ([]raftstore.Record, error) { return nil, nil }))
	must(t, node.Close())

	var cluster rafttest.Cluster
	follower := rafttest.AddVoter(t, start(t, cluster.Open(t, dir)), cluster.Open(t, t.TempDir()), 2)
	wantQuads(t, follower, 50)
	if hashOf(t, follower) != hashOf(t, source) {
		t.Error("the hashes differ")
	}
}

// Dragonboat panics on these, or returns neither a host nor an error.
func TestDamagedLogIsAnError(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"dragonboat.ds", "NODEHOST.ID", "*/*/logdb-0/MANIFEST-*"} {
		dir := t.TempDir()
		node, _ := openLone(t, dir)
		must(t, node.Close())
		paths, _ := filepath.Glob(filepath.Join(dir, "raft", pattern))
		if len(paths) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, path := range paths {
			must(t, os.WriteFile(path, bytes.Repeat([]byte("damage"), 20), 0o600))
		}
		_, err := raftstore.Open(dir, raftstore.Config{})
		wantError(t, err, filepath.Join(dir, "raft"))
	}
}

func TestFileDamagedWhileOpenIsNotExported(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, shard := openLone(t, dir)
	insert(t, shard, 0, 50)
	must(t, shard.Checkpoint())
	paths, _ := filepath.Glob(filepath.Join(dir, "shards", "*", "*", "graph", "*"))
	file, err := os.OpenFile(paths[0], os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte("damage"), 16)
	must(t, errors.Join(err, file.Close()))
	wantError(t, shard.Export(t.Context(), new(bytes.Buffer)), filepath.Base(paths[0]))
}

// hostNonVoter returns a replica without a vote that has caught up.
func hostNonVoter(t *testing.T, leader *raftstore.Shard, node *raftstore.Node, replica uint64) *raftstore.Shard {
	t.Helper()
	rafttest.Retry(t, func() error { return leader.AddReplica(t.Context(), replica, node.ID()) })
	shard, err := node.Host(testShard, replica, nil)
	must(t, err)
	rafttest.Retry(t, func() error { return shard.CatchUp(t.Context()) })
	return shard
}

func TestNonVoterIsHeardFromAfterTheShardShrinksToOneVoter(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader, dir := start(t, cluster.Open(t, t.TempDir())), t.TempDir()
	rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
	node := cluster.Open(t, dir)
	hostNonVoter(t, leader, node, 3)
	must(t, node.Close())

	reading, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for reading.Err() == nil {
				impatient, cancel := context.WithTimeout(reading, 20*time.Microsecond)
				_ = leader.CatchUp(impatient) // One is to be waiting when the voter goes.
				cancel()
			}
		})
	}
	rafttest.Retry(t, func() error { return leader.RemoveReplica(t.Context(), 2) })
	stop()
	readers.Wait()

	insert(t, leader, 0, 3)
	restarted, err := cluster.Open(t, dir).Start(testShard)
	must(t, err)
	rafttest.Retry(t, func() error { return restarted.CatchUp(t.Context()) })
	wantQuads(t, restarted, 3)
}
