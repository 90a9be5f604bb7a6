package raftstore_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/raftstore"
)

func shardFiles(dir string, names ...string) string {
	return filepath.Join(dir, "shards", "7", "*", filepath.Join(names...))
}

func flipText(t *testing.T, pattern, text string) (name string) {
	t.Helper()
	paths, err := rafttest.FlipText(pattern, text)
	must(t, err)
	return filepath.Base(paths[0])
}

// repair gives a failed replica the state of another.
func repair(ctx context.Context, failed, healthy *raftstore.Shard, meanwhile func()) error {
	return failed.Repair(ctx, func(ctx context.Context) (io.ReadCloser, error) {
		var export bytes.Buffer
		err := healthy.Export(ctx, &export)
		meanwhile()
		return io.NopCloser(&export), err
	})
}

func TestDamagedRecordsAreNamedAndNotServed(t *testing.T) {
	t.Parallel()
	get := func(key string) func(*raftstore.Shard) error {
		return func(shard *raftstore.Shard) error {
			_, err := read(t, shard).Records.Get(key)
			return err
		}
	}
	export := func(shard *raftstore.Shard) error { return shard.Export(t.Context(), io.Discard) }
	text := func(text string) func(string) { return func(path string) { flipText(t, path, text) } }
	// A leaf's header has its flags at byte 8 and its number of records at byte 10.
	dropLastOfLeaves := func(path string) {
		content, err := os.ReadFile(path)
		must(t, err)
		for at := 0; at < len(content); at += os.Getpagesize() {
			if count := content[at+10]; binary.LittleEndian.Uint16(content[at+8:]) == 2 && count > 10 {
				must(t, rafttest.Flip(path, at+10, count^(count-1)))
			}
		}
	}
	for name, c := range map[string]struct {
		damage func(path string)
		meet   func(*raftstore.Shard) error
	}{
		"a value":                 {text("key-0500value"), get("key-0500")},
		"a key, to a later one":   {text("key-0500"), get("key-0500")},
		"a key, to an earlier":    {text("key-0501"), get("key-0501")},
		"the state":               {text(`"actor":"tester`), (*raftstore.Shard).Scrub},
		"lost records, at export": {dropLastOfLeaves, export},
		"lost records, at scrub":  {dropLastOfLeaves, (*raftstore.Shard).Scrub},
	} {
		dir := t.TempDir()
		node, shard := openLone(t, dir)
		view := read(t, shard)
		batch := insertion(view, 0, 1)
		for n := range 1000 {
			batch.Effects[0].Records = append(batch.Effects[0].Records, raftstore.Record{Key: fmt.Sprintf("key-%04d", n), Value: []byte("value")})
		}
		must(t, shard.Propose(t.Context(), view, batch))
		must(t, shard.Checkpoint())
		must(t, shard.Scrub())
		t.Log(name)
		c.damage(filepath.Join(dir, "shards", "7", "1", "state.db"))
		wantError(t, c.meet(shard), "state.db is damaged")
		_, err := shard.View()
		wantError(t, err, "restore a backup")

		must(t, node.Close())
		node, err = raftstore.Open(dir, raftstore.Config{})
		must(t, err)
		shard, err = node.Start(testShard)
		must(t, err)
		wantError(t, shard.Failure(), "state.db is damaged")
		must(t, node.Remove(testShard))
		must(t, node.Close())
	}
}

func TestManyRecordsAreVerifiedAfterTheStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node, shard := openLone(t, dir)
	for n := range 20 {
		view := read(t, shard)
		batch := insertion(view, n, n+1)
		batch.Effects[0].Records = []raftstore.Record{{Key: fmt.Sprint("key-", n), Value: fmt.Appendf(make([]byte, 1<<20), "value-%d.", n)}}
		must(t, shard.Propose(t.Context(), view, batch))
	}
	must(t, node.Close())

	node, shard = openLone(t, dir)
	wantAll := func() {
		for n := range 20 {
			if value, err := read(t, shard).Records.Get(fmt.Sprint("key-", n)); err != nil || value == nil {
				t.Fatalf("record %d is missing (%v)", n, err)
			}
		}
	}
	wantAll()
	rafttest.Eventually(t, "the filter is complete", shard.HasFilter)
	wantAll()
	must(t, node.Close())

	flipText(t, shardFiles(dir, "state.db"), "value-17.")
	node, err := raftstore.Open(dir, raftstore.Config{})
	must(t, err)
	defer func() { must(t, node.Close()) }()
	shard, err = node.Start(testShard)
	must(t, err)
	rafttest.Eventually(t, "the damage is found", func() bool { return shard.Failure() != nil })
	wantError(t, shard.Failure(), "state.db is damaged")
	if shard.HasFilter() {
		t.Fatal("the filter of damaged records is trusted")
	}
}

func TestReadsVerifyAgainWhatEarlierOnesRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, shard := openLone(t, dir)
	insert(t, shard, 0, 10)
	must(t, shard.Checkpoint())
	wantQuads(t, shard, 10)
	name := flipText(t, shardFiles(dir, "graph", "*"), quad(3).O.Value())
	time.Sleep(time.Millisecond) // An epoch lasts 10 µs for each of the few blocks.
	view := read(t, shard)
	wantError(t, damage.Catch(func() error {
		view.Graph.Lookup(quad(3).O)
		return nil
	}), name)
	wantError(t, shard.CatchUp(t.Context()), name)
}

func TestFilesOlderThanTheLogAreDamage(t *testing.T) {
	t.Parallel()
	dir, old := t.TempDir(), filepath.Join(t.TempDir(), "old")
	node, shard := openLone(t, dir)
	insert(t, shard, 0, 1)
	must(t, node.Close())
	must(t, os.CopyFS(old, os.DirFS(filepath.Join(dir, "shards"))))
	node, shard = openLone(t, dir)
	insert(t, shard, 1, 2)
	must(t, shard.TrimLog(t.Context(), 0))
	must(t, errors.Join(node.Close(), os.RemoveAll(filepath.Join(dir, "shards")), os.Rename(old, filepath.Join(dir, "shards"))))
	node, err := raftstore.Open(dir, raftstore.Config{})
	must(t, err)
	defer func() { must(t, node.Close()) }()
	shard, err = node.Start(testShard)
	must(t, err)
	wantError(t, shard.CatchUp(t.Context()), "older than the start of the log")
}

// An entry comes between the shard's own checkpoint and Dragonboat's, which fails.
func TestLogIsNotTrimmedPastAFailedCheckpoint(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var shard *raftstore.Shard
	var checkpoints atomic.Int64
	checkpoints.Store(-1000)
	node, err := raftstore.Open(dir, raftstore.Config{Hook: func(_ damage.Step, path string) error {
		if filepath.Base(path) != "state.db" {
			return nil
		}
		n := checkpoints.Add(1)
		if n == 1 {
			insert(t, shard, 1, 2)
		} else if n > 1 {
			return syscall.EIO
		}
		return nil
	}})
	must(t, err)
	shard = start(t, node)
	insert(t, shard, 0, 1)
	checkpoints.Store(0)
	if err := shard.TrimLog(t.Context(), 0); !errors.Is(err, syscall.EIO) {
		t.Fatalf("the trim gave %v", err)
	}
	insert(t, shard, 2, 3)
	if err := node.Close(); !errors.Is(err, syscall.EIO) {
		t.Fatalf("closing gave %v", err)
	}
	_, shard = openLone(t, dir)
	wantQuads(t, shard, 3)
}

func TestDamagedLeaderSendsNoSnapshotAndIsRepaired(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	dir := t.TempDir()
	node := cluster.Open(t, dir)
	leader := start(t, node)
	healthy := rafttest.AddVoter(t, leader, cluster.Open(t, t.TempDir()), 2)
	insert(t, leader, 0, 10)
	must(t, leader.TrimLog(t.Context(), 0))
	newNode := cluster.Open(t, t.TempDir())
	rafttest.Retry(t, func() error { return leader.AddReplica(t.Context(), 3, newNode.ID()) })
	name := flipText(t, shardFiles(dir, "graph", "*"), quad(3).O.Value())
	newcomer, err := newNode.Host(testShard, 3, nil)
	must(t, err)
	rafttest.Eventually(t, "the snapshot meets the damage", func() bool { return leader.Failure() != nil })
	wantError(t, leader.Failure(), name)

	// Without the failed replica's vote the other could neither lead nor commit.
	must(t, leader.TransferLead(t.Context(), 2))
	insert(t, healthy, 10, 20)
	must(t, repair(t.Context(), leader, healthy, func() { insert(t, healthy, 20, 30) }))
	rafttest.Retry(t, func() error { return newcomer.CatchUp(t.Context()) })
	wantQuads(t, newcomer, 30)
	wantQuads(t, leader, 30)
	must(t, node.Close())
	wantQuads(t, start(t, cluster.Open(t, dir)), 30)
}

func TestReplicaThatCannotInstallASnapshotIsRepairedAfterARestart(t *testing.T) {
	t.Parallel()
	var cluster rafttest.Cluster
	leader := start(t, cluster.Open(t, t.TempDir()))
	insert(t, leader, 0, 10)
	must(t, leader.TrimLog(t.Context(), 0))
	cluster.Hook = func(_ damage.Step, path string) error {
		if filepath.Ext(path) == ".terms" {
			return syscall.EIO
		}
		return nil
	}
	dir := t.TempDir()
	node := cluster.Open(t, dir)
	rafttest.Retry(t, func() error { return leader.AddReplica(t.Context(), 2, node.ID()) })
	follower, err := node.Host(testShard, 2, nil)
	must(t, err)
	rafttest.Eventually(t, "the snapshot fails", func() bool { return follower.Failure() != nil })
	insert(t, leader, 10, 20)
	must(t, node.Close())

	cluster.Hook = nil
	follower, err = cluster.Open(t, dir).Start(testShard)
	must(t, err)
	rafttest.Retry(t, func() error {
		return errors.Join(repair(t.Context(), follower, leader, func() {}), follower.CatchUp(t.Context()))
	})
	wantQuads(t, follower, 20)
}

func TestIdleShardSleepsUntilTheNextEntry(t *testing.T) {
	t.Parallel()
	_, shard := openLone(t, t.TempDir())
	rafttest.Eventually(t, "it sleeps", shard.Asleep)
	insert(t, shard, 0, 1)
	rafttest.Eventually(t, "it saves the entry and sleeps again", func() bool { return len(read(t, shard).Graph.Files()) > 0 && shard.Asleep() })
}

func TestLoadOnADamagedReplicaNamesTheFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node, shard := openLone(t, dir)
	insert(t, shard, 0, 10)
	must(t, node.Close())
	name := flipText(t, shardFiles(dir, "graph", "*"), quad(3).O.Value())
	node, err := raftstore.Open(dir, raftstore.Config{})
	must(t, err)
	defer node.Close()
	shard, err = node.Start(testShard)
	must(t, err)
	stage := shard.NewStage(t.Context())
	defer stage.Close()
	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = stage.Write(chunk)
	}
	wantError(t, err, name)
}

func TestRepairDoesNotFillTheDisk(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, shard := openLone(t, dir)
	insert(t, shard, 0, 10)
	must(t, shard.Checkpoint())
	flipText(t, shardFiles(dir, "graph", "*"), quad(3).O.Value())
	if shard.Export(t.Context(), io.Discard) == nil {
		t.Fatal("a damaged replica was exported")
	}
	header := fmt.Sprintf(`{"format": 1, "files": [{"path": "graph/large", "size": %d}]}`, int64(1)<<60)
	err := shard.Repair(t.Context(), func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(sized.Append(sized.Append(nil, header), ""))), nil
	})
	if !errors.Is(err, raftstore.ErrDiskFull) {
		t.Errorf("a copy that does not fit gave %v", err)
	}
}
