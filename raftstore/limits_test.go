package raftstore_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
)

func TestLibrarySettingsInTheWorkingDirectoryAreRefused(t *testing.T) {
	t.Parallel()
	program, err := os.Executable()
	must(t, err)
	for _, name := range []string{"dragonboat-hard-settings.json", "dragonboat-soft-settings.json"} {
		for _, content := range []string{"{}", "{"} {
			start := exec.CommandContext(t.Context(), program, "-test.run=^$")
			start.Dir = t.TempDir()
			must(t, os.WriteFile(filepath.Join(start.Dir, name), []byte(content), 0o600))
			output, err := start.CombinedOutput()
			wantError(t, err, "exit status 2")
			if !strings.HasPrefix(string(output), "ontic: "+name) {
				t.Errorf("with %s in %s the program printed %s", content, name, output)
			}
		}
	}
}

func propose(t *testing.T, shard *raftstore.Shard, effect raftstore.Effect) {
	t.Helper()
	view, err := shard.Read(t.Context())
	must(t, err)
	defer view.Release()
	must(t, shard.Propose(t.Context(), view, &raftstore.Batch{Effects: []raftstore.Effect{effect}}))
}

func TestLargeBatchIsSplitWhateverMakesItLarge(t *testing.T) {
	t.Parallel()
	const entries = 3
	large := strings.Repeat("x", entries*raftstore.MaxEntryBytes)
	_, shard := openLone(t, t.TempDir())
	for part, effect := range map[string]raftstore.Effect{
		"record": {Records: []raftstore.Record{{Key: "key", Value: []byte(large)}}},
		"commit": {Commit: &raftstore.Commit{Number: 1, Actor: large}},
	} {
		before := shard.Applied()
		propose(t, shard, effect)
		if took := shard.Applied() - before; took <= entries {
			t.Errorf("a large %s took only %d entries", part, took)
		}
	}
}

// A full queue drops messages, which Raft has to make up for.
func TestReplicaCatchesUpAfterMoreWritesThanItsQueueHolds(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leaderNode, followerNode := cluster.Open(t, t.TempDir()), cluster.Open(t, t.TempDir())
	send, receive := leaderNode.QueueLimits()
	if send == 0 || receive == 0 {
		t.Fatalf("a queue has no limit: %d bytes to send, %d to receive", send, receive)
	}
	leader, link := start(t, leaderNode), cluster.Intercept(t, followerNode)
	rafttest.Retry(t, func() error { return leader.AddReplica(t.Context(), 2, followerNode.ID()) })
	follower, err := followerNode.Host(testShard, 2, nil)
	must(t, err)
	rafttest.Retry(t, func() error { return follower.CatchUp(t.Context()) })

	link.Cut.Store(true)
	const valueBytes = 1 << 20
	for n := range 3 * send / 2 / valueBytes {
		propose(t, leader, raftstore.Effect{Records: []raftstore.Record{{Key: "key", Value: bytes.Repeat([]byte{byte(n)}, valueBytes)}}})
	}
	if follower.Applied() == leader.Applied() {
		t.Fatal("the writes passed a link that was cut")
	}
	link.Cut.Store(false)
	rafttest.Retry(t, func() error { return follower.CatchUp(t.Context()) })
	if hashOf(t, follower) != hashOf(t, leader) {
		t.Error("the hashes differ")
	}
}
