package graph_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
)

// linkedQuads gives quads whose objects are subjects far away, each quad twice.
func linkedQuads(t *testing.T, load *graph.Load, count int) {
	t.Helper()
	for i := range 2 * count {
		n := i % count
		object := iri("node", n*7919%count)
		if n%3 == 0 {
			object = rdf.String(fmt.Sprint("text ", n))
		}
		require.NoError(t, load.Add(rdf.Quad{S: iri("node", n), P: iri("p", n%5), O: object}))
	}
	require.NoError(t, load.Close())
}

// The parts are more than one merge takes, and the terms more than one window of the hash table holds.
func TestALoadInManyPartsEqualsOneInMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("a large load")
	}
	t.Parallel()
	const count = 150_000
	space := &spill.Space{Dir: t.TempDir()}
	var phases []graph.LoadPhase
	whole, inParts := graph.NewLoad(nil), graph.NewLoadWith(graph.LoadOptions{
		PartBytes: 200 << 10, Space: space, Progress: func(phase graph.LoadPhase, _, _ int64) { phases = append(phases, phase) },
	})
	linkedQuads(t, whole, count)
	linkedQuads(t, inParts, count)
	want := whole.Snapshot()
	got, err := inParts.Build(t.Context())
	require.NoError(t, err)
	require.Greater(t, len(phases), 3*256)
	require.Equal(t, []graph.LoadPhase{graph.FindingTerms, graph.WritingTerms, graph.SortingQuads, graph.MergingQuads}, slices.Compact(phases))
	require.Equal(t, want.Predicate(graph.None), got.Predicate(graph.None))
	for q := range want.All() {
		terms := want.Decode(q)
		s, _ := got.Lookup(terms.S)
		p, _ := got.Lookup(terms.P)
		o, found := got.Lookup(terms.O)
		if !found || got.Count(graph.Quad{S: s, P: p, O: o}) != 1 || got.Count(graph.Quad{O: o}) != want.Count(graph.Quad{O: q.O}) {
			t.Fatalf("%v is not there just once", terms)
		}
	}
	got.Release()
	require.Zero(t, space.Used(), "temporary files are left")
}

func TestADiskThatFillsDuringALoadLosesNothing(t *testing.T) {
	t.Parallel()
	errFull, dir, room := errors.New("the disk is full"), t.TempDir(), int64(0)
	left := make(chan int64, 1)
	store, err := graph.OpenWith(dir, nil, graph.Options{Reserve: func(bytes int64) error {
		now := <-left - bytes
		left <- now
		if now < 0 {
			return errFull
		}
		return nil
	}})
	require.NoError(t, err)
	defer store.Close()
	for failures := 0; ; failures++ {
		left <- room
		load := graph.NewLoadWith(graph.LoadOptions{PartBytes: 100 << 10})
		linkedQuads(t, load, 3000)
		prepared, err := store.Prepare(t.Context(), load)
		if err == nil {
			defer prepared.Close()
			require.Equal(t, 3000, prepared.Txn().Snapshot().Len())
			require.Greater(t, failures, 5)
			return
		}
		require.ErrorIs(t, err, errFull)
		files, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, files)
		<-left
		room += 15_000
	}
}
