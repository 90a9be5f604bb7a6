package raftstore_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

// It is not parallel, so that no other test has sockets open.
func TestLoneNodeOpensNoSocket(t *testing.T) {
	sockets := func() (count int) {
		entries, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Skip("skipped: this system does not list a process's open files")
		}
		for _, entry := range entries {
			if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(target, "socket:") {
				count++
			}
		}
		return count
	}
	before := sockets()
	_, shard := openLone(t, t.TempDir())
	insert(t, shard, 0, 1)
	if after := sockets(); after > before {
		t.Fatalf("the node opened %d sockets", after-before)
	}
}

func TestDirectoryInUseIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, shard := openLone(t, dir)
	_, err := raftstore.Open(dir, raftstore.Config{})
	wantError(t, err, "in use by another process")
	insert(t, shard, 0, 1)
}

func TestNewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node, _ := openLone(t, dir)
	must(t, node.Close())
	path := filepath.Join(dir, "FORMAT")
	if text, err := os.ReadFile(path); err != nil || string(text) != fmt.Sprintln(raftstore.FormatVersion) {
		t.Fatalf("FORMAT holds %q, %v", text, err)
	}
	must(t, os.WriteFile(path, fmt.Appendln(nil, raftstore.FormatVersion+1), 0o600))
	_, err := raftstore.Open(dir, raftstore.Config{})
	wantError(t, err, "use a newer release")
}

func TestOlderFormatIsRaisedWhenOpened(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node, _ := openLone(t, dir)
	must(t, node.Close())
	path := filepath.Join(dir, "FORMAT")
	must(t, os.WriteFile(path, []byte("1\n"), 0o600))
	openLone(t, dir)
	if text, err := os.ReadFile(path); err != nil || string(text) == "1\n" {
		t.Errorf("FORMAT holds %q, %v", text, err)
	}
}

func TestMissingFilesAreAnError(t *testing.T) {
	t.Parallel()
	for folder, message := range map[string]string{"raft": "the log of shard 7 is missing", "shards": filepath.Join("shards", "7") + " is damaged"} {
		dir := t.TempDir()
		node, shard := openLone(t, dir)
		insert(t, shard, 0, 1)
		must(t, node.Close())
		must(t, os.RemoveAll(filepath.Join(dir, folder)))
		node, err := raftstore.Open(dir, raftstore.Config{})
		must(t, err)
		if shard, err = node.Start(testShard); err == nil {
			_, err = shard.View()
		}
		wantError(t, err, message)
		must(t, node.Close())
	}
}

func TestForeignFilesAreLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	theirs := filepath.Join(dir, "raft", "drawings")
	must(t, os.MkdirAll(theirs, 0o700))
	_, err := raftstore.Open(dir, raftstore.Config{})
	wantError(t, err, "is not a data directory")
	_, err = os.Stat(theirs)
	must(t, err)
}

func TestBatchOnAnOldViewIsNotApplied(t *testing.T) {
	t.Parallel()
	_, shard := openLone(t, t.TempDir())
	old := read(t, shard)
	insert(t, shard, 0, 2)
	if err := shard.Propose(t.Context(), old, insertion(old, 10, 15)); !errors.Is(err, raftstore.ErrConflict) {
		t.Fatalf("got %v, want a conflict", err)
	}
	wantQuads(t, shard, 2)
	if old.Graph.Len() != 0 {
		t.Error("an old view changed")
	}
}

func TestRemovedShardLeavesNoFilesAndOpenViewsStayValid(t *testing.T) {
	t.Parallel()
	node, shard := openLone(t, t.TempDir())
	insert(t, shard, 0, 100)
	must(t, shard.Checkpoint())
	view := read(t, shard)
	must(t, node.Remove(testShard))
	if stored, err := node.Stored(); err != nil || len(stored) > 0 {
		t.Errorf("still stored: %v, %v", stored, err)
	}
	if _, found := view.Graph.Lookup(quad(50).O); !found {
		t.Error("the open view lost its graph")
	}
	if _, err := shard.View(); !fault.Is(err, fault.Unavailable) {
		t.Errorf("a view of the removed shard: %v", err)
	}
}

func TestLogShrinksAfterALoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node, shard := openLone(t, dir)
	const count = 200_000 // some 24 MB of log
	stagedLoad(t, shard, 0, count, func() {})
	rafttest.Eventually(t, "only the graph's files are large", func() bool {
		graphSize := rafttest.DirSize(filepath.Join(dir, "shards", "7", "1", "graph"))
		return rafttest.DirSize(dir)-graphSize < 8<<20
	})
	must(t, node.Close())
	_, shard = openLone(t, dir)
	wantQuads(t, shard, count)
}

func TestNearlyFullDiskRefusesAStage(t *testing.T) {
	t.Parallel()
	node, err := raftstore.Open(t.TempDir(), raftstore.Config{ReserveBytes: math.MaxInt64})
	must(t, err)
	defer func() { must(t, node.Close()) }()
	stage := start(t, node).NewStage(t.Context())
	defer stage.Close()
	load := graph.NewLoad(stage)
	must(t, load.Add(quad(0)))
	must(t, load.Close())
	_, err = stage.Prepare(load)
	wantError(t, err, "nearly full")
}

func TestWritersWaitForAStalledCheckpoint(t *testing.T) {
	t.Parallel()
	_, shard := openLone(t, t.TempDir())
	release := shard.HoldCheckpoints()
	view := read(t, shard)
	txn := view.Graph.Begin()
	subject, predicate := txn.Intern(quad(0).S), txn.Intern(quad(0).P)
	for n := range int64(graph.UnsavedCap + 1) {
		object, _ := graph.IntegerID(n)
		txn.Insert(graph.Quad{S: subject, P: predicate, O: object})
	}
	effect := raftstore.Effect{Commit: &raftstore.Commit{Number: 1}, Patch: txn.AppendPatch(nil), Txn: txn}
	proposed := shard.Propose(t.Context(), view, &raftstore.Batch{Effects: []raftstore.Effect{effect}})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	admitted := shard.Admit(ctx)
	release()
	must(t, proposed)
	if !errors.Is(admitted, context.DeadlineExceeded) {
		t.Fatalf("a writer was not held back: %v", admitted)
	}
	must(t, shard.Admit(t.Context()))
}
