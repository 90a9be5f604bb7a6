package dataset

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

func TestConcurrentIncrementsAreSerial(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	update(t, d, `INSERT DATA { :counter :value 0 }`)
	const clients, rounds = 16, 20
	var numbers sync.Map
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			for range rounds {
				result, err := tryUpdate(d, `DELETE { :counter :value ?n } INSERT { :counter :value ?m } WHERE { :counter :value ?n BIND(?n + 1 AS ?m) }`)
				if _, twice := numbers.LoadOrStore(result.Commit.Number, nil); err != nil || twice || result.Added != 1 || result.Removed != 1 {
					t.Errorf("got %+v, %v", result, err)
				}
			}
		})
	}
	group.Wait()
	wantData(t, d, fmt.Sprintf(`:counter :value %d .`, clients*rounds))
}

func TestWriteWithoutEffectIsNoCommit(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	first := update(t, d, `INSERT DATA { :a :p 1 }`)
	again := update(t, d, `INSERT DATA { :a :p 1, 2 }; DELETE DATA { :a :p 2, 3 }`)
	if !first.Changed || again.Changed || again.Commit != first.Commit || again.Added != 0 {
		t.Errorf("got %+v, then %+v", first, again)
	}
}

func TestConditionalWrites(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	for _, size := range []int{1, bulk} {
		old := update(t, d, fmt.Sprintf(`INSERT DATA { :a :q %d }`, size)).Commit.ID
		l := loadOf(filler("p", size))
		l.IfCommit = old
		_, err := d.Load(t.Context(), l)
		must(t, err)
		l = loadOf(filler("late", size))
		l.IfCommit = old
		_, err = d.Load(t.Context(), l)
		wantCode(t, err, fault.StaleVersion)
		wantCount(t, d, "late", 0)
	}
}

func TestFailedTransactionLeavesNothingAndTheWriterGoesOn(t *testing.T) {
	t.Parallel()
	d := create(t, open(t, t.TempDir(), Config{WriteTimeout: time.Second}), Options{})
	stuck := make(chan struct{})
	defer close(stuck)
	failures := map[fault.Code]func(*graph.Txn) error{
		fault.NotFound: func(*graph.Txn) error { return fault.New(fault.NotFound, "no") },
		fault.Internal: func(*graph.Txn) error { panic("bug") },
		fault.Timeout: func(*graph.Txn) error {
			<-stuck // It ignores its context.
			return nil
		},
		fault.InvalidArguments: func(txn *graph.Txn) error {
			txn.InsertTerms(rdf.Quad{S: rdf.String("literal"), P: iri("p"), O: iri("o")})
			return nil
		},
		fault.Forbidden: func(txn *graph.Txn) error {
			txn.InsertTerms(rdf.Quad{S: iri("s"), P: iri("p"), O: iri("o"), G: InferredGraph})
			return nil
		},
	}
	for code, fail := range failures {
		_, err := d.Transact(t.Context(), tester, func(_ context.Context, txn *graph.Txn) error {
			txn.InsertTerms(fillerQuad("lost", 0))
			return fail(txn)
		})
		wantCode(t, err, code)
		update(t, d, fmt.Sprintf(`INSERT DATA { :a :p %q }`, code))
	}
	wantCount(t, d, "lost", 0)
	wantCount(t, d, "p", len(failures))
}

func TestCancelledWriteChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := d.Load(ctx, loadOf(filler("p", bulk), pause(cancel), filler("q", bulk)))
	if wantCode(t, err, fault.Timeout); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantData(t, d, "")
	awaitNoStages(t, d)
}

func TestReaderKeepsItsCommit(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	d := create(t, c, Options{})
	loaded, err := d.Load(t.Context(), loadOf(filler("p", bulk)))
	must(t, err)
	r, err := d.Read(t.Context(), At{})
	must(t, err)
	defer r.Close()
	update(t, d, `CLEAR ALL`)
	wantCount(t, d, "p", 0)
	must(t, c.Drop(t.Context(), "test"))
	if _, found := r.Snapshot().Lookup(fillerQuad("p", 7).O); !found || r.Snapshot().Len() != bulk || r.Commit() != loaded.Commit {
		t.Errorf("the reader has %d quads at %+v", r.Snapshot().Len(), r.Commit())
	}
}
