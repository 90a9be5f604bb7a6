package dataset

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/wire"
)

// overtaken has something happen once, when a change has first been accepted outside the writer.
func overtaken(change *commit.Change, meanwhile func()) *commit.Change {
	once := sync.OnceFunc(meanwhile)
	change.Finish = func(e *commit.Evaluation) error {
		if e.Outside() && (e.Changed || e.Load != nil || e.Edited()) {
			once()
		}
		return nil
	}
	return change
}

func updating(t testing.TB, d *Dataset, actor, text string) *commit.Change {
	t.Helper()
	parsed, err := syntax.ParseUpdate(prologue+text, syntax.Options{})
	must(t, err)
	return &commit.Change{Actor: actor, Edit: func(e *commit.Evaluation, txn *graph.Txn) error {
		return sparql.Update(e.Context, txn, parsed, d.updateOptions(sparql.Options{}))
	}}
}

// A slowWrite is an update that never fits in a turn, and whose evaluations outside the writer each end
// when the test says so.
type slowWrite struct {
	evaluated, proceed chan struct{}
	result             chan error
	evaluations        atomic.Int32
}

// startSlowly returns once the update has been evaluated for the first time.
func startSlowly(t *testing.T, d *Dataset, actor, text string) *slowWrite {
	t.Helper()
	w := &slowWrite{evaluated: make(chan struct{}), proceed: make(chan struct{}), result: make(chan error, 1)}
	change := updating(t, d, actor, text)
	edit := change.Edit
	change.Edit = func(e *commit.Evaluation, txn *graph.Txn) error {
		if !e.Outside() {
			<-e.Context.Done()
			return e.Context.Err()
		}
		w.evaluations.Add(1)
		return edit(e, txn)
	}
	seen := int32(0)
	change.Finish = func(e *commit.Evaluation) error {
		if n := w.evaluations.Load(); n > seen {
			seen = n
			select {
			case w.evaluated <- struct{}{}:
			case <-e.Context.Done():
			}
			select {
			case <-w.proceed:
			case <-e.Context.Done():
			}
		}
		return nil
	}
	go func() {
		_, err := d.pipeline.Commit(t.Context(), change)
		w.result <- err
	}()
	<-w.evaluated
	return w
}

// finish lets every evaluation end, and returns the outcome.
func (w *slowWrite) finish() error {
	for {
		select {
		case w.proceed <- struct{}{}:
		case <-w.evaluated:
		case err := <-w.result:
			return err
		}
	}
}

const sumPrices = `INSERT { :shop :total ?sum } WHERE { SELECT (SUM(?n) AS ?sum) { ?item :price ?n } }`

func TestWritesGoOnBesideASlowOne(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	update(t, d, `INSERT DATA { :a :price 1 . :b :price 2 }`)
	slow := startSlowly(t, d, "slow", sumPrices)
	update(t, d, `INSERT DATA { :a :label "A" . :c :label "C" . :shop :label "S" . :mall :total 9 }`)
	must(t, d.Control(t.Context(), "other", func(tx *Tx) error {
		tx.Put("key", []byte("value"))
		return nil
	}))
	must(t, slow.finish())
	require.EqualValues(t, 1, slow.evaluations.Load(), "nothing that it read has changed")
	wantData(t, d, `:a :price 1; :label "A" . :b :price 2 . :c :label "C" . :shop :label "S"; :total 3 . :mall :total 9 .`)
}

func TestASlowWriteIsNotStarvedByThoseThatChangeWhatItReads(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	update(t, d, `INSERT DATA { :a :price 1 }`)
	slow := startSlowly(t, d, "slow", sumPrices)
	update(t, d, `INSERT DATA { :b :price 2 }`)
	slow.proceed <- struct{}{}
	<-slow.evaluated

	later := make(chan error, 1)
	go func() {
		_, err := tryUpdate(d, `INSERT DATA { :c :price 4 }`)
		later <- err
	}()
	rafttest.Eventually(t, "the later write is held", func() bool { return d.WriterStats().Held > 0 })
	update(t, d, `INSERT DATA { :c :label "C" }`)
	urgent := updating(t, d, "operator", `INSERT DATA { :switch :thrown true }`)
	urgent.Urgent = true
	_, err := d.pipeline.Commit(t.Context(), urgent)
	must(t, err)
	wantCount(t, d, "price", 2)

	must(t, slow.finish())
	must(t, <-later)
	wantData(t, d, `:a :price 1 . :b :price 2 . :c :price 4; :label "C" . :switch :thrown true . :shop :total 3 .`)
}

func TestASlowWriteSeesWhatOthersSayWithItsNewTerms(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	slow := startSlowly(t, d, "slow", `INSERT { :shop :owner :ana } WHERE { FILTER NOT EXISTS { :shop :owner [] } }`)
	update(t, d, `INSERT DATA { :shop :owner :ben }`)
	must(t, slow.finish())
	wantData(t, d, `:shop :owner :ben .`)
}

func TestOfSlowWritesThatTogetherBreakAShapeOneCommits(t *testing.T) {
	t.Parallel()
	const onCall = `:Ward sh:targetNode :ward; sh:property [ sh:path :onCall; sh:minCount 1 ] .`
	for name, c := range map[string]struct{ shapes, data, first, second string }{
		"too many values": {personShapes, `:ana a :Person; :name "Ana"`, `INSERT DATA { :ana :spouse :x }`, `INSERT DATA { :ana :spouse :y }`},
		"too few values":  {onCall, `:ward :onCall :x, :y`, `DELETE DATA { :ward :onCall :x }`, `DELETE DATA { :ward :onCall :y }`},
		"a link to what goes": {
			personShapes, `:ana a :Person; :name "Ana" . :acme a :Company`, `INSERT DATA { :ana :employer :acme }`, `DELETE DATA { :acme a :Company }`,
		},
		"a node that neither knew": {personShapes, ``, `INSERT DATA { :new a :Person; :name "One" }`, `INSERT DATA { :new a :Person; :name "Two" }`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDataset(t)
			update(t, d, `INSERT DATA { `+c.data+` }`)
			apply(t, d, c.shapes)
			first, second := startSlowly(t, d, "first", c.first), startSlowly(t, d, "second", c.second)
			must(t, second.finish())
			wantCode(t, first.finish(), fault.ShapeViolation)
			require.Zero(t, wantTracked(t, d))
		})
	}
}

func TestASlowWriteCommitsWithoutAHistory(t *testing.T) {
	t.Parallel()
	d := create(t, open(t, t.TempDir(), Config{}), Options{History: wire.HistoryRetention{Commits: -1}})
	update(t, d, `INSERT DATA { :a :price 1 }`)
	slow := startSlowly(t, d, "slow", sumPrices)
	update(t, d, `INSERT DATA { :b :price 2 }`)
	must(t, slow.finish())
	wantData(t, d, `:a :price 1 . :b :price 2 . :shop :total 3 .`)
}

func TestAnEditThatIgnoresItsContextHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	began, resume, done := make(chan struct{}), make(chan struct{}), make(chan error)
	begin := sync.OnceFunc(func() { close(began) })
	go func() {
		_, err := d.Transact(t.Context(), tester, func(_ context.Context, txn *graph.Txn) error {
			begin()
			<-resume
			txn.InsertTerms(fillerQuad("size", txn.Snapshot().Len()))
			return nil
		})
		done <- err
	}()
	<-began
	update(t, d, `INSERT DATA { :a :p 1, 2 }`)
	close(resume)
	must(t, <-done)
	require.True(t, contentAt(t, d, At{})[fillerQuad("size", 2)])
	wantCount(t, d, "size", 1)
}

func TestALargeUpdateIsStagedWhileOthersWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := open(t, dir, Config{})
	d := create(t, c, Options{})
	_, err := d.Load(t.Context(), loadOf(filler("old", bulk)))
	must(t, err)
	before := contentAt(t, d, At{})
	slow := startSlowly(t, d, "slow", `DELETE { ?s :old ?o } INSERT { GRAPH :g { ?s :new ?n } } WHERE { ?s :old ?o BIND(CONCAT(?o, "!") AS ?n) }`)
	other := update(t, d, `INSERT DATA { :old7 :label "seven" }`)
	must(t, slow.finish())
	require.EqualValues(t, 1, slow.evaluations.Load())

	view, err := d.replica.Shard.View()
	must(t, err)
	change, err := view.Change(view.Head.Number)
	must(t, err)
	require.Equal(t, fmt.Sprint(true, 0, bulk, bulk), fmt.Sprint(change.Load != nil, len(change.Patch), view.Head.Added, view.Head.Removed))
	view.Release()

	after := contentAt(t, d, At{})
	must(t, c.Close())
	d = get(t, open(t, dir, Config{}))
	wantCount(t, d, "old", 0)
	wantSet(t, "the data after a restart", contentAt(t, d, At{}), after)
	require.Len(t, after, bulk+1)
	require.Len(t, contentAt(t, d, At{Commit: other.Commit.ID}), len(before)+1)
}

func TestSlowWritesThatConflictQueueAndHoldUpNoOther(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	update(t, d, `INSERT DATA { :tally :n 0 }`)
	var writes []*slowWrite
	for range 8 {
		writes = append(writes, startSlowly(t, d, "slow", `DELETE { :tally :n ?n } INSERT { :tally :n ?m } WHERE { :tally :n ?n BIND(?n + 1 AS ?m) }`))
	}
	must(t, writes[0].finish())
	writes[1].proceed <- struct{}{}
	<-writes[1].evaluated
	for i, w := range writes[2:] {
		w.proceed <- struct{}{}
		rafttest.Eventually(t, "it waits for the one before", func() bool { return d.WriterStats().Held > uint64(i) })
	}
	for i, w := range writes[1:] {
		update(t, d, fmt.Sprintf(`INSERT DATA { :visitor :seen %d }`, i))
		must(t, w.finish())
		require.EqualValues(t, 2, w.evaluations.Load())
	}
	wantData(t, d, `:tally :n 8 . :visitor :seen 0, 1, 2, 3, 4, 5, 6 .`)
}

func TestASlowWriteThatEarlierOnesOvertakeClaimsNoMoreThanItReads(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	var earlier []*slowWrite
	for n := range 10 {
		earlier = append(earlier, startSlowly(t, d, "slow", fmt.Sprintf(`INSERT DATA { :item%d :price 1 }`, n)))
	}
	sum := startSlowly(t, d, "slow", sumPrices)
	for _, w := range earlier {
		must(t, w.finish())
		sum.proceed <- struct{}{}
		<-sum.evaluated
	}
	unrelated := make(chan error, 1)
	go func() {
		_, err := tryUpdate(d, `INSERT DATA { :shop :label "S" }`)
		unrelated <- err
	}()
	rafttest.Eventually(t, "the write is answered or held", func() bool { return len(unrelated) > 0 || d.WriterStats().Held > 0 })
	require.Zero(t, d.WriterStats().Held)
	must(t, <-unrelated)
	must(t, sum.finish())
	require.True(t, contentAt(t, d, At{})[rdf.Quad{S: iri("shop"), P: iri("total"), O: rdf.Typed("10", vocab.XSDInteger)}])
}

// An action drafts its change with the result of its call, and again without if that is refused.
func TestADraftOutsideTheWriterGetsNoInferenceOfAnEarlierDraft(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	_, err := d.Apply(t.Context(), Apply{Package: pack(t, "rdfs: true", `:refused rdfs:domain :Wrong . :kept rdfs:domain :Right .`)})
	must(t, err)
	startSlowly(t, d, "slow", `INSERT DATA { :never :committed true }`)
	must(t, d.Control(t.Context(), "slow", func(tx *Tx) (err error) {
		var draft *Draft
		for _, name := range [...]string{"refused", "kept"} {
			draft, err = tx.Draft(Intent{Target: iri("a"), Input: func() string { return name }, Make: func(txn *graph.Txn) error {
				txn.InsertTerms(rdf.Quad{S: iri("a"), P: iri(name), O: iri("b")})
				return nil
			}})
			if err != nil {
				return err
			}
		}
		_, _, err = tx.Adopt(draft)
		return err
	}))
	wantSet(t, "the data", withoutOntology(contentAt(t, d, At{})), quadSet{
		{S: iri("a"), P: iri("kept"), O: iri("b")}:                         true,
		{S: iri("a"), P: vocab.RDFType, O: iri("Right"), G: InferredGraph}: true,
	})
}

func TestManySmallGraphsAreClearedByALoad(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	var data strings.Builder
	for n := range 2*commit.MaxUnstaged + 4 {
		fmt.Fprintf(&data, "GRAPH :g%d { :s :p %d } ", n%2*n%64, n)
	}
	_, err := d.Load(t.Context(), loadOf(trig(data.String()+`:s :p "kept" .`)))
	must(t, err)
	require.Equal(t, 2*commit.MaxUnstaged+4, update(t, d, `CLEAR GRAPH :g1; DROP NAMED`).Removed)
	wantData(t, d, `:s :p "kept" .`)

	view, err := d.replica.Shard.View()
	must(t, err)
	defer view.Release()
	change, err := view.Change(view.Head.Number)
	must(t, err)
	require.Zero(t, len(change.Patch), "a patch is made in the writer's turn")
}

func TestASlowReadPolicyIsEvaluatedOutsideTheWriter(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	pkg, err := ontology.ReadFS(fstest.MapFS{
		ontology.ManifestFile: {Data: []byte("name: people\nversion: 1.0.0")},
		"shapes.ttl":          {Data: []byte(prologue + personShapes)},
		"read.rego": {Data: []byte(`package ontic.read
			d := [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
			allow contains {"type": "Person"} if {
				input.actor.id == "endless"
				d[_] + d[_] + d[_] + d[_] + d[_] + d[_] + d[_] + d[_] + d[_] + d[_] < 0
			}`)},
	})
	must(t, err)
	_, err = d.Apply(t.Context(), Apply{Package: pkg})
	must(t, err)
	before := d.WriterStats().Outside
	change := updating(t, d, "endless", `INSERT DATA { :ana a :Person; :name "Ana" }`)
	change.As = &policy.Actor{ID: "endless"}
	_, err = d.pipeline.Commit(t.Context(), change)
	require.ErrorContains(t, err, "ontic.read")
	require.Equal(t, before+1, d.WriterStats().Outside)
}

func TestALargeUpdateWaitsForAnEarlierSlowWriteThatReadsWhatItChanges(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	update(t, d, `INSERT DATA { :a :price 1 }`)
	sum := startSlowly(t, d, "slow", sumPrices)
	// This one is staged before there is a claim, and is then overtaken, so it has a load to give up.
	large := startSlowly(t, d, "large", `INSERT { ?s :price ?n } WHERE { ?s :price 1 `+many()+` }`)
	update(t, d, `INSERT DATA { :b :price 1 }`)
	large.proceed <- struct{}{}
	<-large.evaluated
	sum.proceed <- struct{}{}
	<-sum.evaluated
	result := make(chan error, 1)
	go func() { result <- large.finish() }()
	rafttest.Eventually(t, "the large update is answered or held", func() bool { return len(result) > 0 || d.WriterStats().Held > 0 })

	_, err := d.Load(t.Context(), loadOf(filler("other", bulk)))
	must(t, err)
	must(t, sum.finish())
	must(t, <-result)
	require.True(t, contentAt(t, d, At{})[rdf.Quad{S: iri("shop"), P: iri("total"), O: rdf.Typed("2", vocab.XSDInteger)}])
	wantCount(t, d, "price", 2*(commit.MaxUnstaged+64))
}
