package graph_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/rdf"
)

// A harness drives a store and its model together, and plays the caller who keeps the manifest.
type harness struct {
	*testing.T
	generator
	dir      string
	store    *graph.Store
	model    model
	manifest []byte
	saved    model
	history  []pastCommit // since the last restart
}

type pastCommit struct {
	before model
	patch  []byte
	load   string
}

func newHarness(t *testing.T, seed uint64, nodes int) *harness {
	h := &harness{T: t, generator: newGenerator(seed, nodes), dir: t.TempDir(), saved: model{}}
	h.open()
	t.Cleanup(func() { h.store.Close() })
	return h
}

func (h *harness) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) open() {
	var err error
	h.store, err = graph.Open(h.dir, h.manifest)
	h.must(err)
	h.model, h.history = maps.Clone(h.saved), nil
}

func (h *harness) restart() {
	h.store.Close()
	h.open()
}

func (h *harness) verify() {
	h.Helper()
	s := h.store.Snapshot()
	defer s.Release()
	h.model.check(h.T, h.generator, s)
}

// commit makes random changes. The store may be reorganised by meanwhile before they are published.
func (h *harness) commit(meanwhile func()) {
	s := h.store.Snapshot()
	defer s.Release()
	txn, after, existing := s.Begin(), maps.Clone(h.model), slices.Collect(s.All())
	for range h.IntN(80) {
		q, insert := h.quad(), h.IntN(5) < 3
		if !insert && len(existing) > 0 && h.IntN(3) > 0 {
			q = s.Decode(existing[h.IntN(len(existing))])
		}
		if (insert && txn.InsertTerms(q) == after[q]) || (!insert && txn.DeleteTerms(q) != after[q]) {
			h.Fatalf("insert=%v misreports its effect on %v", insert, q)
		}
		if after[q] = true; !insert {
			delete(after, q)
		}
		if h.IntN(20) == 0 {
			txn.Snapshot()
		}
	}
	checkChanges(h.T, txn.Snapshot(), txn.Changes(), h.model, after)
	if undone := txn.Snapshot().Without(txn.Changes()); !maps.Equal(decodeAll(undone, undone.All()), h.model) {
		h.Fatal("undoing a transaction does not give its base")
	}
	meanwhile()
	h.store.Commit(txn)
	if !maps.Equal(decodeAll(s, s.All()), h.model) {
		h.Fatal("a commit changed an earlier snapshot")
	}
	h.history = append(h.history, pastCommit{before: h.model, patch: txn.AppendPatch(nil)})
	h.model = after
}

func (h *harness) checkpoint(meanwhile func()) {
	checkpoint, fixed := h.store.Checkpoint(), h.model
	meanwhile()
	manifest, err := checkpoint.Write()
	h.must(err)
	if h.IntN(8) == 0 {
		checkpoint.Abandon()
		return
	}
	h.manifest, h.saved = manifest, fixed
	checkpoint.Done()
}

func (h *harness) compact() {
	_, err := h.store.Compact(h.Context())
	h.must(err)
}

func rereading(stream *bytes.Buffer) graph.Rereader {
	return func(read func(io.Reader) error) error { return read(bytes.NewReader(stream.Bytes())) }
}

func quadsOf(t *testing.T, load *graph.Load) (quads []rdf.Quad) {
	t.Helper()
	err := load.Each(func(q rdf.Quad, _ bool) error {
		quads = append(quads, q)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return quads
}

// randomLoad returns a load that may have parts. If so, others commit between the phases of its build.
func (h *harness) randomLoad() (load *graph.Load, quads, removed model, replaced []rdf.Term) {
	var stream bytes.Buffer
	options := graph.LoadOptions{Stream: &stream, Reread: rereading(&stream), PartBytes: []int64{0, 1 << 10, 8 << 10, 32 << 10}[h.IntN(4)]}
	isCopied := h.IntN(2) == 0
	if !isCopied && h.IntN(2) == 0 {
		options.Stream, options.Reread = nil, nil
	}
	options.Progress = h.commitBetweenPhases
	// Most loads leave a graph to their supplement.
	spared := iri("graph", h.IntN(4))
	draw := func() rdf.Quad {
		for {
			if q := h.quad(); q.G != spared {
				return q
			}
		}
	}
	load, quads, removed = graph.NewLoadWith(options), model{}, model{}
	for range h.IntN(900) {
		q := draw()
		h.must(load.Add(q))
		quads[q] = true
	}
	for h.IntN(3) == 0 {
		replaced = append(replaced, h.graphName())
		load.ReplaceGraph(replaced[len(replaced)-1])
	}
	if h.IntN(2) == 0 {
		load.StartRemoving()
		for range h.IntN(900) {
			if q := draw(); !quads[q] {
				h.must(load.Add(q))
				removed[q] = true
			}
		}
	}
	h.must(load.Close())
	if isCopied {
		var err error
		load, err = graph.ReadLoad(rereading(&stream))
		h.must(err)
	}
	return load, quads, removed, replaced
}

func (h *harness) load() {
	load, quads, removed, replaced := h.randomLoad()
	prepared, err := h.store.Prepare(h.Context(), load)
	h.must(err)
	defer prepared.Close()
	for range h.IntN(5) {
		[]func(){h.plainCommit, h.plainCommit, h.plainCheckpoint, h.compact}[h.IntN(4)]()
	}
	if h.IntN(2) == 0 {
		h.supplement(prepared, quads, removed, replaced)
		h.plainCommit()
	}
	after := maps.Clone(h.model)
	maps.DeleteFunc(after, func(q rdf.Quad, _ bool) bool { return removed[q] || slices.Contains(replaced, q.G) })
	maps.Copy(after, quads)
	txn := prepared.Txn()
	after.check(h.T, h.generator, txn.Snapshot())
	checkChanges(h.T, txn.Snapshot(), txn.Changes(), h.model, after)
	if h.IntN(5) > 0 {
		h.history = append(h.history, pastCommit{before: h.model, load: prepared.Commit()})
		h.model = after
	}
}

// supplement adds to a load, and to its model, a change to the graphs that the load leaves alone.
func (h *harness) supplement(prepared *graph.Prepared, quads, removed model, replaced []rdf.Term) {
	used := slices.Clone(replaced)
	for _, side := range []model{quads, removed} {
		for q := range side {
			used = append(used, q.G)
		}
	}
	terms, sides := graph.Empty().Begin(), [2][]graph.Quad{}
	for range h.IntN(900) {
		q, side := h.quad(), h.IntN(2)
		if !slices.Contains(used, q.G) && !quads[q] && !removed[q] {
			[]model{quads, removed}[side][q] = true
			sides[side] = append(sides[side], graph.Quad{S: terms.Intern(q.S), P: terms.Intern(q.P), O: terms.Intern(q.O), G: terms.Intern(q.G)})
		}
	}
	load := graph.NewLoadWith(graph.LoadOptions{PartBytes: int64(h.IntN(2)) << 10, Progress: h.commitBetweenPhases})
	h.must(load.AddChanges(terms.Snapshot(), slices.Values(sides[0]), slices.Values(sides[1]), h.Context().Err))
	h.must(load.Close())
	h.must(prepared.Supplement(h.Context(), load))
}

func (h *harness) commitBetweenPhases(phase graph.LoadPhase, done, total int64) {
	if phase != graph.MergingQuads && (done == 0 || done == total) {
		h.plainCommit()
	}
}

func (h *harness) plainCommit() { h.commit(func() {}) }

func (h *harness) plainCheckpoint() { h.checkpoint(func() {}) }

// lookBack undoes the commits one by one, then forgets the oldest.
func (h *harness) lookBack() {
	current := h.store.Snapshot()
	defer current.Release()
	s := current
	for _, commit := range slices.Backward(h.history) {
		s = h.undo(s, commit)
		commit.before.check(h.T, h.generator, s)
	}
	for len(h.history) > 2 {
		h.store.Forget(h.history[0].load)
		h.history = h.history[1:]
	}
}

func TestStoreAgreesWithMap(t *testing.T) {
	for seed := range uint64(9) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if testing.Short() && seed > 1 {
				t.Skip("two seeds are enough to look for races")
			}
			h := newHarness(t, seed, []int{4, 12, 150}[seed%3])
			steps := []func(){
				h.plainCommit, h.plainCommit, h.plainCheckpoint, h.compact, h.compact, h.load, h.restart, h.lookBack,
				func() { h.commit(h.compact) },
				func() { h.commit(h.plainCheckpoint) },
				func() { h.checkpoint(func() { h.plainCommit(); h.compact() }) },
			}
			for range 60 {
				steps[h.IntN(len(steps))]()
				h.verify()
			}
		})
	}
}

func (h *harness) save() {
	checkpoint := h.store.Checkpoint()
	manifest, err := checkpoint.Write()
	h.must(err)
	h.manifest, h.saved = manifest, h.model
	checkpoint.Done()
}

func (h *harness) diskBytes() (total int64) {
	entries, err := os.ReadDir(h.dir)
	h.must(err)
	for _, entry := range entries {
		info, err := entry.Info()
		h.must(err)
		total += info.Size()
	}
	return total
}

// rewrite gives every node the value of a round in place of the previous round's.
func (h *harness) rewrite(value func(node, round int) rdf.Term, round int) {
	s := h.store.Snapshot()
	defer s.Release()
	txn := s.Begin()
	h.model = model{}
	for node := range h.nodes {
		q := rdf.Quad{S: iri("node", node), P: iri("p", 0), O: value(node, round-1)}
		txn.DeleteTerms(q)
		q.O = value(node, round)
		txn.InsertTerms(q)
		h.model[q] = true
	}
	h.store.Commit(txn)
}

func TestDiskStaysBoundedUnderRewrites(t *testing.T) {
	h := newHarness(t, 1, 300)
	var first int64
	for round := range 40 {
		h.rewrite(func(node, round int) rdf.Term { return rdf.String(fmt.Sprintf("%080d", node*1000+round)) }, round)
		if h.store.Unsaved() < h.nodes {
			t.Fatalf("%d changes count as %d unsaved", h.nodes, h.store.Unsaved())
		}
		h.save()
		h.compact()
		if h.save(); h.store.Unsaved() != 0 {
			t.Fatalf("%d changes are unsaved after a checkpoint", h.store.Unsaved())
		}
		if round == 0 {
			first = h.diskBytes()
		} else if now := h.diskBytes(); now > 3*first {
			t.Fatalf("round %d takes %d bytes, and the same amount of data first took %d", round, now, first)
		}
	}
	h.restart()
	h.verify()
}

// Values come back into use while their terms are being collected.
func TestCommitsRaceWithMaintenance(t *testing.T) {
	h := newHarness(t, 1, 100)
	var background sync.WaitGroup
	stop := make(chan struct{})
	background.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
			}
			if _, err := h.store.Compact(t.Context()); err != nil {
				t.Error(err)
			}
		}
	})
	defer background.Wait()
	defer close(stop)
	for round := range 90 {
		h.rewrite(func(node, round int) rdf.Term { return rdf.String(fmt.Sprint(node, " is ", (round+3)%3)) }, round)
		if round%2 == 0 {
			h.save()
		}
		h.verify()
	}
}

func TestAbandonedLoadLeavesNoFile(t *testing.T) {
	h := newHarness(t, 3, 50)
	load, _, _, _ := h.randomLoad()
	prepared, err := h.store.Prepare(t.Context(), load)
	h.must(err)
	if h.diskBytes() == 0 {
		t.Fatal("preparing wrote nothing")
	}
	if prepared.Close(); h.diskBytes() != 0 {
		t.Fatalf("%d bytes are left", h.diskBytes())
	}
}

func TestCorruptFileIsNamedAndKept(t *testing.T) {
	h := newHarness(t, 1, 20)
	h.rewrite(func(node, _ int) rdf.Term { return iri("value", node) }, 0)
	h.save()
	h.store.Close()
	names, err := graph.ManifestFiles(h.manifest)
	if h.must(err); len(names) != 2 {
		t.Fatalf("files %v, want quads and terms", names)
	}
	for _, name := range names {
		path := filepath.Join(h.dir, name)
		good, err := os.ReadFile(path)
		h.must(err)
		flipped := slices.Clone(good)
		flipped[len(good)/2] ^= 1
		for _, bad := range [][]byte{flipped, good[:len(good)-1], good[:3]} {
			h.must(os.WriteFile(path, bad, 0o600))
			if _, err := graph.Open(h.dir, h.manifest); !damage.In(err) || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v, want a corruption error that names %s", err, name)
			}
		}
		h.must(os.WriteFile(path, good, 0o600))
	}
	h.open()
	h.verify()
}

func TestLargeLoadThroughItsStream(t *testing.T) {
	g, want := newGenerator(1, 5000), model{}
	var stream bytes.Buffer
	load := graph.NewLoad(&stream)
	for range 20000 {
		q := g.quad()
		if want[q] = true; load.Add(q) != nil {
			t.Fatal("Add failed")
		}
	}
	if err := load.Close(); err != nil {
		t.Fatal(err)
	}
	want.check(t, g, load.Snapshot())
	if _, err := graph.ReadLoad(rereading(bytes.NewBuffer(stream.Bytes()[:stream.Len()-9]))); err == nil {
		t.Error("a stream without its end was accepted")
	}
	copied, err := graph.ReadLoad(rereading(&stream))
	if err != nil {
		t.Fatal(err)
	}
	want.check(t, g, graph.FromQuads(quadsOf(t, copied)))
}

func TestPredicateStats(t *testing.T) {
	var quads []rdf.Quad
	for i := range 60 {
		quads = append(quads, rdf.Quad{S: iri("node", i%20), P: iri("p", 0), O: iri("value", i%3)})
	}
	s := graph.FromQuads(append(quads, rdf.Quad{S: iri("node", 0), P: iri("p", 1), O: iri("value", 7)}))
	p, _ := s.Lookup(iri("p", 0))
	for id, want := range map[graph.ID]graph.PredicateStats{p: {Quads: 60, Subjects: 20, Objects: 3}, graph.None: {Quads: 61, Subjects: 20, Objects: 4}} {
		if got := s.Predicate(id); got != want {
			t.Errorf("predicate %x: %+v, want %+v", id, got, want)
		}
	}
}
