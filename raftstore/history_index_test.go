package raftstore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// A pastModel makes commits, and remembers the quads that each left. The commits overstate their size, so
// that a few quads fill a span.
type pastModel struct {
	t      *testing.T
	random *rand.Rand
	shard  *raftstore.Shard
	states []map[rdf.Quad]bool
}

func newPastModel(t *testing.T, seed uint64, shard *raftstore.Shard) *pastModel {
	return &pastModel{t, rand.New(rand.NewPCG(seed, 17)), shard, []map[rdf.Quad]bool{{}}}
}

// commit toggles a few quads, after a load of others if asked, and keeps so many commits.
func (m *pastModel) commit(bytes uint64, withLoad bool, keep uint64) {
	t, state := m.t, maps.Clone(m.states[len(m.states)-1])
	// The range moves on, so that terms fall out of use.
	someQuad := func() rdf.Quad { return quad(len(m.states)/8 + m.random.IntN(12)) }
	view, err := m.shard.Read(t.Context())
	must(t, err)
	defer view.Release()
	commit := &raftstore.Commit{Number: view.Head.Number + 1, TotalBytes: view.Head.TotalBytes + bytes}
	batch, txn := &raftstore.Batch{KeepFrom: commit.Number - min(keep, commit.Number)}, view.Graph.Begin()
	if withLoad {
		stage := m.shard.NewStage(t.Context())
		defer stage.Close()
		load := graph.NewLoad(stage)
		load.ReplaceGraph(rdf.Term{})
		clear(state)
		for range 6 {
			q := someQuad()
			must(t, load.Add(q))
			state[q] = true
		}
		must(t, load.Close())
		batch.Load, err = stage.Prepare(load)
		must(t, err)
		defer batch.Load.Close()
		txn = batch.Load.Txn().Snapshot().Begin()
	}
	for range m.random.IntN(5) {
		q := someQuad()
		if state[q] = txn.InsertTerms(q); !state[q] {
			txn.DeleteTerms(q)
			delete(state, q)
		}
	}
	batch.Effects = []raftstore.Effect{{Commit: commit, Patch: txn.AppendPatch(nil)}}
	must(t, m.shard.Propose(t.Context(), view, batch))
	m.states = append(m.states, state)
}

// undo returns a state with the commits after from, up to to, undone, and how many parts that took.
func undo(t *testing.T, view *raftstore.View, data *graph.Snapshot, from, to uint64) (_ *graph.Snapshot, parts int) {
	t.Helper()
	sum := data.Sum()
	must(t, view.Changes(from, to, func(retained *graph.Changes, patch []byte) error {
		parts++
		if retained != nil {
			sum.Add(retained)
		}
		return sum.AddPatch(patch, t.Context().Err)
	}))
	net, terms, err := sum.Finish()
	must(t, err)
	return terms.Without(net), parts
}

// check goes back to a random commit and from there to an earlier one, through whatever index there is.
func (m *pastModel) check() {
	m.t.Helper()
	view, err := m.shard.View()
	must(m.t, err)
	defer view.Release()
	data, at := view.Graph, view.Head.Number
	for range 2 {
		to := view.Oldest + m.random.Uint64N(at-view.Oldest+1)
		data, _ = undo(m.t, view, data, to, at)
		got := map[rdf.Quad]bool{}
		for q := range data.All() {
			got[data.Decode(q)] = true
		}
		if !maps.Equal(got, m.states[to]) || data.Len() != len(got) {
			m.t.Fatalf("going from commit %d to %d gives %d quads, want %d, with %v", at, to, data.Len(), len(m.states[to]), view.Spans())
		}
		at = to
	}
}

func TestTheIndexedPastAgreesWithAModel(t *testing.T) {
	t.Parallel()
	for seed, keep := range []uint64{1000, 60, 15} {
		t.Run(fmt.Sprint("keep ", keep), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			node, shard := openLone(t, dir)
			m := newPastModel(t, uint64(seed), shard)
			for step := range 160 {
				bytes := m.random.Uint64N(raftstore.ShortSpanBytes / 2)
				if m.random.IntN(8) == 0 {
					bytes *= 20
				}
				m.commit(bytes, m.random.IntN(10) == 0, keep)
				switch {
				case step == 100:
					m.shard.DropIndex()
					fallthrough
				case step == 60:
					must(t, m.shard.Checkpoint())
					must(t, node.Close())
					node, m.shard = openLone(t, dir)
				case m.random.IntN(15) == 0:
					must(t, m.shard.Checkpoint())
				case m.random.IntN(6) == 0:
					must(t, m.shard.IndexHistory())
				}
				m.check()
			}
		})
	}
}

func TestAReaderGetsTheIndexBuiltAndThenUndoesFewParts(t *testing.T) {
	t.Parallel()
	const commits = 400
	_, shard := openLone(t, t.TempDir())
	m := newPastModel(t, 0, shard)
	for range commits {
		m.commit(raftstore.ShortSpanBytes/2, false, commits)
	}
	view, err := shard.Indexed(t.Context(), read(t, shard), 0, commits)
	must(t, err)
	defer view.Release()
	for from := range uint64(commits) {
		// Each of the three lengths of span is needed up to seven times at either end.
		if _, parts := undo(t, view, view.Graph, from, commits); parts > 32 {
			t.Fatalf("undoing the commits after %d takes %d parts", from, parts)
		}
	}
}

func TestExpiryDoesNotHaveTheIndexWrittenAgain(t *testing.T) {
	t.Parallel()
	const commits, keep = 240, 140
	_, shard := openLone(t, t.TempDir())
	m := newPastModel(t, 0, shard)
	written := map[string]bool{}
	for range commits {
		m.commit(raftstore.ShortSpanBytes, false, keep)
		must(t, shard.IndexHistory())
		for _, name := range read(t, shard).Spans() {
			written[name] = true
		}
	}
	if most := commits + commits/8 + commits/64; len(written) <= commits || len(written) > most {
		t.Errorf("%d spans were written, want more than %d and at most %d", len(written), commits, most)
	}
	if kept, most := len(read(t, shard).Spans()), keep+keep/8+keep/64; kept > most {
		t.Errorf("%d spans are kept, want at most %d", kept, most)
	}
}

func TestATrickleOfWritesIsIndexedUnaskedAndThenSaved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node, shard := openLone(t, dir)
	m := newPastModel(t, 0, shard)
	m.commit(raftstore.ShortSpanBytes, false, 1<<20)
	rafttest.Eventually(t, "a span is written", func() bool {
		m.commit(1, false, 1<<20)
		return len(read(t, shard).Spans()) > 0
	})
	rafttest.Eventually(t, "the shard sleeps", shard.Asleep)
	must(t, node.Close())
	if _, shard = openLone(t, dir); len(read(t, shard).Spans()) == 0 {
		t.Error("the index was not saved")
	}
}
