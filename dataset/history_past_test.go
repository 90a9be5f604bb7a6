package dataset

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf"
)

// The literals are long, so that a few commits fill a span of the index.
func TestALongPastAgreesWithAModel(t *testing.T) {
	t.Parallel()
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 7))
	c := open(t, dir, Config{})
	const keep = 45
	d := create(t, c, Options{History: Retention{Commits: keep}})
	states := []quadSet{{}}
	for step := range 70 {
		edits := quadSet{}
		for range 1 + random.IntN(40) {
			n := step + random.IntN(50)
			edits[rdf.Quad{S: iri("long"), P: iri("p"), O: rdf.String(fmt.Sprint(n, strings.Repeat(".", 10_000))), G: []rdf.Term{{}, iri("g")}[n%2]}] = true
		}
		// Such an update is staged as a load. After the first, each also removes quads.
		for n := 0; step%20 == 10 && n < commit.MaxUnstaged+2; n++ {
			edits[rdf.Quad{S: iri(fmt.Sprint(step/20*commit.MaxUnstaged/2 + n)), P: iri("p"), O: iri("o")}] = true
		}
		state, toggled := maps.Clone(states[step]), []rdf.Quad(nil)
		for q := range edits {
			if toggled, state[q] = append(toggled, q), !state[q]; !state[q] {
				delete(state, q)
			}
		}
		toggleAll(t, d, toggled)
		states = append(states, state)
		if step == 40 {
			must(t, c.Close())
			c = open(t, dir, Config{})
			d = get(t, c)
		}
		if step%3 != 0 {
			continue
		}
		retained := func() int { return len(states) - 1 - random.IntN(min(keep, len(states))) }
		from, to := retained(), retained()
		wantSet(t, fmt.Sprint("the state at ", from), contentAt(t, d, At{Commit: fmt.Sprint(from)}), states[from])
		diff := func(visit func(bool, rdf.Quad) error) error {
			return d.Diff(ctx, fmt.Sprint(from), fmt.Sprint(to), visit)
		}
		wantSet(t, fmt.Sprint("the difference from ", from, " to ", to), replay(t, states[from], diff), states[to])
	}
}

// growByThousands makes commits of a thousand quads each, which take about 130 KiB as patches.
func growByThousands(t *testing.T, d *Dataset, commits int) {
	for round := range commits {
		_, err := d.Load(t.Context(), loadOf(filler(fmt.Sprint("p", round), 1000)))
		must(t, err)
	}
}

func TestWhatAReadOfThePastHoldsDoesNotGrowWithTheChangesSince(t *testing.T) {
	t.Parallel()
	d := newDataset(t)
	growByThousands(t, d, 60)
	// To decode the changes after the first commit would take 5 MiB.
	access := d.As(nil).Within(memory.Budget{Limit: 2 << 20})
	var readers errgroup.Group
	for i := range 16 {
		readers.Go(func() error {
			r, err := access.Read(t.Context(), At{Commit: fmt.Sprint(i / 2)})
			if err != nil {
				return err
			}
			defer r.Close()
			if size := r.Snapshot().Len(); size != i/2*1000 {
				return fmt.Errorf("commit %d has %d quads", i/2, size)
			}
			return nil
		})
	}
	must(t, readers.Wait())
}

func TestAReadOfThePastKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	ctx, d, first := t.Context(), newDataset(t), At{Commit: "1"}
	growByThousands(t, d, 3)
	var held int64
	charged := d.As(nil).Within(memory.Budget{Claim: func(bytes int64) error {
		held = bytes
		return nil
	}})
	tight := d.As(nil).Within(memory.Budget{Limit: 1 << 10})
	refusal := errors.New("refused")
	refused := d.As(nil).Within(memory.Budget{Claim: func(int64) error { return refusal }})
	// The second round finds the state that the first has left in the cache.
	for range 2 {
		_, err := tight.Read(ctx, first)
		wantCode(t, err, fault.LimitExceeded)
		wantCode(t, tight.Diff(ctx, "1", "", nil), fault.LimitExceeded)
		if _, err := refused.Read(ctx, first); !errors.Is(err, refusal) {
			t.Fatalf("got %v, want the claim's refusal", err)
		}
		r, err := charged.Read(ctx, first)
		must(t, err)
		whileOpen := held
		r.Close()
		if whileOpen == 0 || held != 0 {
			t.Fatalf("the reader was charged %d bytes while open, and %d when closed", whileOpen, held)
		}
	}
}

func TestAReaderOfThePastOutlivesItsHistoryAndItsCatalog(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	d := create(t, c, Options{History: Retention{Commits: 20}})
	growByThousands(t, d, 20)
	r, err := d.Read(t.Context(), At{Commit: "2"})
	must(t, err)
	defer r.Close()
	want := contentOf(r)
	update(t, d, "CLEAR ALL")
	for i := range 20 {
		update(t, d, fmt.Sprintf("INSERT DATA { :a :p %d }", i))
	}
	must(t, d.replica.Shard.TrimLog(t.Context(), 0))
	must(t, c.Close())
	wantSet(t, "the state", contentOf(r), want)
}
