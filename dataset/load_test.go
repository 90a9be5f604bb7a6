package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/raftstore"
	"github.com/onticdb/ontic/rdf"
)

// bothSizes runs a test with padding that leaves a load small, and with padding that has it staged.
func bothSizes(t *testing.T, test func(t *testing.T, padding Document, size int)) {
	t.Parallel()
	for _, size := range []int{0, bulk} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			test(t, filler("padding", size), size)
		})
	}
}

func TestBlankNodesOfEachDocumentAreNew(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, _ int) {
		d := newDataset(t)
		node := rdf.Blank("same")
		document := func(add func(rdf.Quad) error) error {
			return add(rdf.Quad{S: node, P: iri("p"), O: rdf.TripleTerm(node, iri("p"), node), G: node})
		}
		for range 2 {
			_, err := d.Load(t.Context(), loadOf(padding, document, document))
			must(t, err)
		}
		nodes := map[rdf.Term]bool{}
		for q := range contentAt(t, d, At{}) {
			if q.P == iri("p") {
				nodes[q.S] = true
				if q.G != q.S || q.O != rdf.TripleTerm(q.S, q.P, q.S) {
					t.Errorf("one node became several: %v", q)
				}
			}
		}
		if len(nodes) != 4 {
			t.Errorf("got %d nodes, want 4", len(nodes))
		}
	})
}

func TestLoadReplacesOnlyItsGraphs(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, size int) {
		d := newDataset(t)
		_, err := d.Load(t.Context(), loadOf(padding, trig(`:a :p 1 . :g { :a :p 1, 2 } :h { :a :p 1 }`)))
		must(t, err)
		l := loadOf(trig(`:g { :a :p 2, 3 }`))
		l.Replace = []rdf.Term{{}, iri("g"), iri("absent")}
		result, err := d.Load(t.Context(), l)
		if err != nil || result.Added != 1 || result.Removed != size+2 {
			t.Errorf("got %+v, %v", result, err)
		}
		wantData(t, d, `:g { :a :p 2, 3 } :h { :a :p 1 }`)
	})
}

func TestClearingGraphsOfAnySize(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	apply(t, d, personShapes)
	const large = commit.MaxUnstaged + 1
	inGraph := func(name string) Document {
		return func(add func(rdf.Quad) error) error {
			return filler("p", large)(func(q rdf.Quad) error { return add(rdf.Quad{S: q.S, P: q.P, O: q.O, G: iri(name)}) })
		}
	}
	for request, removed := range map[string]int{
		`DROP GRAPH :g`:                          large,
		`CLEAR GRAPH :g; DROP GRAPH :small`:      large + 2,
		`CLEAR NAMED`:                            2*large + 3,
		`DROP ALL; DROP ALL`:                     3*large + 4,
		`DROP GRAPH :h`:                          0, // It holds a name that a person elsewhere needs,
		`CLEAR DEFAULT`:                          0, // and this holds her employer.
		`DROP GRAPH :g; DROP GRAPH :absent`:      large,
		`DROP GRAPH :g; INSERT DATA { :a :p 1 }`: large,
	} {
		update(t, d, `DROP ALL`)
		before, err := d.Load(t.Context(), loadOf(filler("p", large), inGraph("g"), inGraph("h"),
			trig(`:acme a :Company . :small { :ana a :Person; :employer :acme } :h { :ana :name "Ana" }`)))
		must(t, err)
		result, err := tryUpdate(d, request)
		if removed == 0 {
			wantCode(t, err, fault.ShapeViolation)
			continue
		}
		if err != nil || result.Removed != removed || result.Commit.Number != before.Commit.Number+1 {
			t.Fatalf("%s: got %+v, %v; want %d removed", request, result, err, removed)
		}
		diff := func(visit func(bool, rdf.Quad) error) error { return d.Diff(t.Context(), before.Commit.ID, "", visit) }
		wantSet(t, request, replay(t, contentAt(t, d, At{Commit: before.Commit.ID}), diff), contentAt(t, d, At{}))
		wantTracked(t, d)
	}
}

func TestRepeatedLoadIsNoCommit(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, size int) {
		d := newDataset(t)
		for _, added := range []int{size + 1, 0} {
			result, err := d.Load(t.Context(), loadOf(padding, trig(`:a :p 1, 1 .`)))
			if err != nil || result.Added != added || result.Changed != (added > 0) || result.Commit.Number != 1 {
				t.Errorf("got %+v, %v", result, err)
			}
		}
		awaitNoStages(t, d)
	})
}

func TestLoadKeepsPrefixes(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, _ int) {
		d := newDataset(t)
		for _, namespace := range []string{"urn:first:", "urn:second:"} {
			var prefixes rdf.Prefixes
			l := loadOf(padding, pause(func() { prefixes.Set("ex", namespace) }))
			l.Prefixes = &prefixes
			_, err := d.Load(t.Context(), l)
			must(t, err)
		}
		r, err := d.Read(t.Context(), At{})
		must(t, err)
		defer r.Close()
		prefixes, err := r.Prefixes()
		if namespace, _ := prefixes.Namespace("ex"); err != nil || namespace != "urn:first:" {
			t.Errorf("got %q, %v", namespace, err)
		}
	})
}

func TestLoadCannotWriteProtectedGraphs(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	_, err := d.Load(t.Context(), loadOf(trig(`:a :p 1 . <urn:ontic:ontology> { :a :p 1 }`)))
	wantCode(t, err, fault.Forbidden)
	_, err = d.Load(t.Context(), Load{Replace: []rdf.Term{InferredGraph}})
	wantCode(t, err, fault.Forbidden)
	wantData(t, d, "")
}

func TestSmallWritesGoOnDuringALoad(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	_, err := d.Load(t.Context(), loadOf(filler("p", bulk), pause(func() {
		awaitStage(t, d)
		update(t, d, `INSERT DATA { :a :small 1 }`)
		must(t, d.replica.Shard.TrimLog(t.Context(), 0))
		wantData(t, d, `:a :small 1 .`)
	}), filler("q", bulk)))
	must(t, err)
	wantCount(t, d, "p", bulk)
	wantCount(t, d, "q", bulk)
	wantCount(t, d, "small", 1)
}

// Writers add and remove the very quads that loads bring and replace, while checkpoints and merges
// run. Whatever order the commits took, the feed must lead to the data and to each state on the way.
func TestLoadsRacingWithSmallWrites(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), create(t, open(t, t.TempDir(), Config{}), Options{ReportOnly: true})
	apply(t, d, `:S sh:targetSubjectsOf :mark; sh:property [ sh:path :p; sh:minCount 1 ] .`)
	var writers sync.WaitGroup
	var loaded atomic.Bool
	for seed := range uint64(3) {
		writers.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 9)); !loaded.Load(); time.Sleep(time.Millisecond) {
				q := fillerQuad("p", random.IntN(20))
				triple := []string{fmt.Sprint(q.S, q.P, q.O), fmt.Sprint(q.S, " :mark 1")}[random.IntN(2)]
				if _, err := tryUpdate(d, []string{"INSERT", "DELETE"}[random.IntN(2)]+" DATA { "+triple+" }"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for round := range 8 {
		l := loadOf(filler([]string{"p", "q"}[round%3/2], commit.MaxUnstaged+1+round))
		l.Replace = make([]rdf.Term, round%2)
		if _, err := d.Load(ctx, l); err != nil {
			t.Error(err)
		}
	}
	loaded.Store(true)
	writers.Wait()

	wantTracked(t, d)
	state := quadSet{}
	must(t, d.Changes(ctx, "", 0, func(c Commit, changes Changes) error {
		if replayInto(t, state, changes); c.Added+c.Removed > 1 {
			wantSet(t, "the state at "+c.ID, contentAt(t, d, At{Commit: c.ID}), state)
		}
		return nil
	}))
	wantSet(t, "the data", contentAt(t, d, At{}), state)
}

func TestRestartInTheMiddleOfALoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := open(t, dir, Config{})
	d := create(t, c, Options{})
	update(t, d, `INSERT DATA { :a :small 1 }`)
	_, err := d.Load(t.Context(), loadOf(filler("p", bulk), pause(func() {
		awaitStage(t, d)
		must(t, c.Close())
	}), filler("q", bulk)))
	wantCode(t, err, fault.Unavailable)

	d = get(t, open(t, dir, Config{}))
	wantData(t, d, `:a :small 1 .`)
	rafttest.Eventually(t, "the staged file is deleted", func() bool {
		staged, err := filepath.Glob(filepath.Join(dir, "shards", "*", "*", "staged", "*"))
		return err == nil && len(staged) == 0
	})
	_, err = d.Load(t.Context(), loadOf(filler("p", bulk)))
	must(t, err)
	wantCount(t, d, "p", bulk)
}

// prepare takes a load through staging and building, whatever its size.
func prepare(t *testing.T, d *Dataset, l Load) *raftstore.PreparedLoad {
	t.Helper()
	stage := d.replica.Shard.NewStage(t.Context())
	t.Cleanup(stage.Close)
	quads := graph.NewLoad(stage)
	must(t, d.fill(t.Context(), quads, l, math.MaxInt))
	prepared, err := stage.Prepare(quads)
	must(t, err)
	t.Cleanup(prepared.Close)
	return prepared
}

func stages(t testing.TB, d *Dataset) int {
	t.Helper()
	view, err := d.replica.Shard.View()
	must(t, err)
	defer view.Release()
	return view.Stages()
}

func awaitStage(t testing.TB, d *Dataset) {
	t.Helper()
	rafttest.Eventually(t, "a chunk is staged", func() bool { return stages(t, d) > 0 })
}

func awaitNoStages(t testing.TB, d *Dataset) {
	t.Helper()
	rafttest.Eventually(t, "the stage has expired", func() bool { return stages(t, d) == 0 })
}

func TestLoadReplacesTheGraphsOfItsDocuments(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, size int) {
		d := newDataset(t)
		padded := func(add func(rdf.Quad) error) error {
			return padding(func(q rdf.Quad) error { return add(rdf.Quad{S: q.S, P: q.P, O: q.O, G: iri("g")}) })
		}
		replace := func(added, removed int, documents ...Document) {
			t.Helper()
			l := loadOf(documents...)
			l.ReplaceLoaded = true
			result, err := d.Load(t.Context(), l)
			if err != nil || result.Added != added || result.Removed != removed {
				t.Fatalf("got %+v, %v; want %d added and %d removed", result, err, added, removed)
			}
		}
		replace(5, 0, trig(`:a :p 1 . :g { :a :p 1, 2 } :h { :a :p 1 } :i { :a :p 1 }`))
		replace(size+1, 1, padded, trig(`:g { :a :p 2, 3 }`))
		replace(2, size+3, trig(`:g { :a :p 4 }`), trig(`:h { :a :p 5 }`))
		wantData(t, d, `:a :p 1 . :g { :a :p 4 } :h { :a :p 5 } :i { :a :p 1 }`)
		replace(1, 1, trig(`:a :p 6 .`))

		_, err := d.Load(t.Context(), Load{ReplaceLoaded: true, Documents: slices.Values([]Document{trig("")})})
		wantCode(t, err, fault.InvalidArguments)
		wantData(t, d, `:a :p 6 . :g { :a :p 4 } :h { :a :p 5 } :i { :a :p 1 }`)
	})
}

func TestADryRunAnswersAsTheLoadWould(t *testing.T) {
	bothSizes(t, func(t *testing.T, padding Document, size int) {
		c := open(t, t.TempDir(), Config{})
		l := loadOf(padding, func(add func(rdf.Quad) error) error { return trig(`:a :p 2 .`)(add) })
		l.DryRun, l.ReplaceLoaded = true, true
		preview, err := c.Load(t.Context(), "test", l)
		if err != nil || !preview.DryRun || preview.Created || preview.Added != size+1 || len(c.Names()) != 0 {
			t.Fatalf("got %+v, %v and the datasets %v", preview, err, c.Names())
		}

		d := create(t, c, Options{})
		apply(t, d, personShapes)
		latest := update(t, d, `INSERT DATA { :a :p 1 }`).Commit
		preview, err = d.Load(t.Context(), l)
		if want := (Result{Commit: latest, Added: size + 1, Removed: 1, DryRun: true, Sample: preview.Sample}); err != nil || preview != want || len(want.Sample.Removed) != 1 {
			t.Fatalf("got %+v, %v; want %+v", preview, err, want)
		}
		refused := loadOf(padding, trig(`:b a :Person .`))
		refused.DryRun = true
		_, err = d.Load(t.Context(), refused)
		wantCode(t, err, fault.ShapeViolation)
		wantData(t, d, `:a :p 1 .`)

		l.DryRun, l.IfCommit = false, preview.Commit.ID
		result, err := d.Load(t.Context(), l)
		if err != nil || result.DryRun || result.Added != preview.Added || result.Removed != preview.Removed {
			t.Fatalf("got %+v, %v after the preview %+v", result, err, preview)
		}
	})
}

func TestAPatchKeepsItsRemovalsWhenMuchIsInferredFromIt(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	_, err := d.Apply(t.Context(), Apply{Write: tester, Package: pack(t, "rdfs: true", `:p rdfs:subPropertyOf :inferred .`)})
	must(t, err)
	patch := func(memory int64, added, removed Document) {
		t.Helper()
		write := Write{Actor: "tester", LoadMemory: memory}
		_, err := d.Patch(t.Context(), Patch{Write: write, Added: added, Removed: removed, Finish: func(*Tx, *graph.Txn) error { return nil }})
		must(t, err)
	}
	const many = commit.MaxUnstaged + 1
	patch(0, filler("old", 10), filler("none", 0))
	patch(0, filler("p", many), filler("old", 10))
	wantCount(t, d, "old", 0)
	patch(1<<20, filler("old", 10), filler("p", many))
	wantCount(t, d, "p", 0)
	wantCount(t, d, "old", 10)
}
