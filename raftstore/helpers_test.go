package raftstore_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

const testShard = 7

var must = rafttest.Must

func openLone(t *testing.T, dir string) (*raftstore.Node, *raftstore.Shard) {
	t.Helper()
	node, err := raftstore.Open(dir, raftstore.Config{})
	must(t, err)
	t.Cleanup(func() { must(t, node.Close()) })
	return node, start(t, node)
}

func start(t *testing.T, node *raftstore.Node) *raftstore.Shard {
	t.Helper()
	shard, err := node.Start(testShard)
	must(t, err)
	rafttest.Retry(t, func() error { return shard.CatchUp(t.Context()) })
	return shard
}

// read returns a view that is released when the test ends.
func read(t *testing.T, shard *raftstore.Shard) *raftstore.View {
	t.Helper()
	view, err := shard.Read(t.Context())
	must(t, err)
	t.Cleanup(view.Release)
	return view
}

// quad returns the nth of a series of quads whose literals do not compress.
func quad(n int) rdf.Quad {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	text := fmt.Sprintf("%x%x%x%x%x%x", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
	return rdf.Quad{S: rdf.IRI(fmt.Sprint("urn:s:", n)), P: rdf.IRI("urn:p"), O: rdf.String(text)}
}

// insertion returns a batch that adds the quads from one number up to another, and sets a record.
func insertion(view *raftstore.View, from, to int) *raftstore.Batch {
	txn := view.Graph.Begin()
	for n := from; n < to; n++ {
		txn.InsertTerms(quad(n))
	}
	return &raftstore.Batch{Effects: []raftstore.Effect{{
		Commit:  &raftstore.Commit{Number: view.Head.Number + 1, Actor: "tester", Added: to - from},
		Patch:   txn.AppendPatch(nil),
		Txn:     txn,
		Records: []raftstore.Record{{Key: "end", Value: fmt.Append(nil, to)}},
	}}}
}

func insert(t *testing.T, shard *raftstore.Shard, from, to int) {
	t.Helper()
	view, err := shard.Read(t.Context())
	must(t, err)
	defer view.Release()
	must(t, shard.Propose(t.Context(), view, insertion(view, from, to)))
}

// stagedLoad loads the quads from one number up to another, calling midway when half are staged. A large
// one has parts.
func stagedLoad(t *testing.T, shard *raftstore.Shard, from, to int, midway func()) {
	t.Helper()
	stage := shard.NewStage(t.Context())
	defer stage.Close()
	load := graph.NewLoadWith(graph.LoadOptions{Stream: stage, Reread: stage.Reread, PartBytes: 1 << 20})
	for n := from; n < to; n++ {
		must(t, load.Add(quad(n)))
		if n == (from+to)/2 {
			midway()
		}
	}
	must(t, load.Close())
	prepared, err := stage.Prepare(load)
	must(t, err)
	defer prepared.Close()
	view, err := shard.Read(t.Context())
	must(t, err)
	defer view.Release()
	must(t, shard.Propose(t.Context(), view, &raftstore.Batch{Load: prepared, Effects: []raftstore.Effect{{
		Commit:  &raftstore.Commit{Number: view.Head.Number + 1, Actor: "tester", Added: to - from},
		Records: []raftstore.Record{{Key: "end", Value: fmt.Append(nil, to)}},
	}}}))
}

// wantQuads checks that a shard holds exactly the first quads of the series, and its record of that.
func wantQuads(t *testing.T, shard *raftstore.Shard, count int) {
	t.Helper()
	view := read(t, shard)
	if view.Graph.Len() != count {
		t.Fatalf("the shard has %d quads, want %d", view.Graph.Len(), count)
	}
	held := map[rdf.Quad]bool{}
	for q := range view.Graph.Match(graph.Quad{}) {
		held[view.Graph.Decode(q)] = true
	}
	for n := range count {
		if !held[quad(n)] {
			t.Fatalf("quad %d is missing", n)
		}
	}
	end, err := view.Records.Get("end")
	if err != nil || string(end) != fmt.Sprint(count) {
		t.Fatalf("the record is %q, %v; want %d", end, err, count)
	}
}

func stages(t *testing.T, shard *raftstore.Shard) int {
	t.Helper()
	view, err := shard.View()
	must(t, err)
	defer view.Release()
	return view.Stages()
}
