package raftstore_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
)

func stageRecords(t *testing.T, shard *raftstore.Shard, changes map[string]string) *raftstore.StagedRecords {
	t.Helper()
	var sorted []raftstore.Record
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		sorted = append(sorted, raftstore.Record{Key: key, Value: []byte(changes[key])})
	}
	staged, err := shard.StageRecords(t.Context(), sorted)
	must(t, err)
	t.Cleanup(staged.Close)
	return staged
}

func putRecords(t *testing.T, shard *raftstore.Shard, staged []*raftstore.StagedRecords, key, value string) error {
	t.Helper()
	effect := raftstore.Effect{Records: []raftstore.Record{{Key: key, Value: []byte(value)}}}
	return shard.Propose(t.Context(), read(t, shard), &raftstore.Batch{Staged: staged, Effects: []raftstore.Effect{effect}})
}

// largeRecords fills several chunks, and deletes the first record.
func largeRecords() map[string]string {
	changes := map[string]string{recordKey(0): ""}
	for n := 1; n < recordKeys; n++ {
		changes[recordKey(n)] = strings.Repeat(fmt.Sprintf("%08d", n), 8<<10)
	}
	return changes
}

func TestStagedRecordsSurviveARestartAndASnapshotBeforeTheirCommit(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader, dir := start(t, cluster.Open(t, t.TempDir())), t.TempDir()
	steady := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
	node := cluster.Open(t, dir)
	rafttest.AddVoter(t, leader, node, 3)
	must(t, putRecords(t, leader, nil, recordKey(0), "old"))

	want := largeRecords()
	staged := stageRecords(t, leader, want)
	must(t, putRecords(t, leader, nil, recordKey(1), "older than the commit"))
	must(t, node.Close())
	node = cluster.Open(t, dir)
	restarted := start(t, node)
	must(t, leader.TrimLog(t.Context(), 0))
	late := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 4)
	require.NotZero(t, late.Snapshots())
	replicas := []*raftstore.Shard{leader, steady, restarted, late}
	for _, replica := range replicas {
		wantRecords(t, read(t, replica).Records, map[string]string{recordKey(0): "old", recordKey(1): "older than the commit"})
		require.Equal(t, 1, stages(t, replica))
	}

	must(t, putRecords(t, leader, []*raftstore.StagedRecords{staged}, recordKey(2), "a correction"))
	delete(want, recordKey(0))
	want[recordKey(2)] = "a correction"
	for _, replica := range replicas {
		wantRecords(t, read(t, replica).Records, want)
		require.Zero(t, stages(t, replica))
	}
	must(t, node.Close())
	wantRecords(t, read(t, start(t, cluster.Open(t, dir))).Records, want)
}

func TestStagedRecordsThatHaveExpiredAreNotCommitted(t *testing.T) {
	t.Parallel()
	_, shard := openLone(t, t.TempDir())
	staged := stageRecords(t, shard, largeRecords())
	require.True(t, staged.HeldBy(read(t, shard)))
	require.Empty(t, shard.AbandonedStages(read(t, shard)))
	staged.Close()
	view := read(t, shard)
	must(t, shard.Propose(t.Context(), view, &raftstore.Batch{Expire: shard.AbandonedStages(view)}))

	require.False(t, staged.HeldBy(read(t, shard)))
	if err := putRecords(t, shard, []*raftstore.StagedRecords{staged}, recordKey(2), "x"); !errors.Is(err, raftstore.ErrConflict) {
		t.Fatal(err)
	}
	wantRecords(t, read(t, shard).Records, nil)
}
