package objects_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/wire"
)

const herdSize = 600

// hub is the keeper of most animals, and a bird that has many as its friends.
var hub = rdf.IRI("urn:id:k")

// herdQuads draws what is said about some animals.
func (g generator) herdQuads(animals int) (quads []rdf.Quad) {
	for range animals {
		animal, name := rdf.IRI(fmt.Sprint("urn:id:a", g.IntN(herdSize))), rdf.Term{}
		add := func(predicate, value rdf.Term) {
			quads = append(quads, rdf.Quad{S: animal, P: predicate, O: value, G: name})
		}
		if g.IntN(4) == 0 {
			name = rdf.IRI("urn:x:g")
		}
		add(vocab.RDFType, rdf.IRI("urn:x:"+g.pick("Animal", "Animal", "Bird", "Keeper")))
		add(rdf.IRI("urn:x:keeper"), rdf.IRI("urn:id:"+g.pick("k", "k", "k", "other")))
		if g.IntN(2) == 0 {
			add(rdf.IRI("urn:x:score"), rdf.Typed(fmt.Sprint(g.pick("", "", "0"), g.IntN(40)), vocab.XSDInteger))
		}
		if g.IntN(2) == 0 {
			quads = append(quads, rdf.Quad{S: hub, P: rdf.IRI("urn:x:friend"), O: animal})
		}
		if g.IntN(3) == 0 {
			add(rdf.IRI("urn:x:legs"), rdf.Typed(fmt.Sprint(g.IntN(9)), vocab.XSDInteger))
		}
	}
	return quads
}

// A herd is the model of a view: the quads that it shows, by subject.
type herd map[rdf.Term][]rdf.Quad

func herdOf(data *graph.Snapshot) herd {
	h := herd{}
	for q := range data.All() {
		q := data.Decode(q)
		if h[q.S] = append(h[q.S], q); h[q.O] == nil && strings.HasPrefix(q.O.Key(), "Iurn:id:") {
			h[q.O] = []rdf.Quad{}
		}
	}
	return h
}

func (h herd) has(animal rdf.Term, object string) bool {
	return slices.ContainsFunc(h[animal], func(q rdf.Quad) bool { return q.O.Value() == object })
}

// rank is less for the animal that comes first by a key such as "-score".
func (h herd) rank(animal rdf.Term, key string) int {
	field, descending := strings.CutPrefix(key, "-")
	least := 1000
	if field == "friendOf" && h.has(hub, animal.Value()) {
		return 0
	}
	for _, q := range h[animal] {
		if q.P.Value() == "urn:x:"+field {
			n, _ := strconv.Atoi(q.O.Value())
			if descending {
				n = -n
			}
			least = min(least, n)
		}
	}
	return least
}

func (h herd) list(keys []string, wanted func(rdf.Term) bool) (ids []string) {
	animals := slices.DeleteFunc(slices.Collect(maps.Keys(h)), func(animal rdf.Term) bool { return !wanted(animal) })
	ranks := map[rdf.Term][]int{}
	for _, animal := range animals {
		for _, key := range keys {
			ranks[animal] = append(ranks[animal], h.rank(animal, key))
		}
	}
	slices.SortFunc(animals, func(a, b rdf.Term) int {
		byID := strings.Compare(a.Value(), b.Value())
		if slices.Contains(keys, "-id") {
			byID = -byID
		}
		return cmp.Or(slices.Compare(ranks[a], ranks[b]), byID)
	})
	for _, animal := range animals {
		ids = append(ids, strings.TrimPrefix(animal.Value(), "urn:id:"))
	}
	return ids
}

func (g generator) checkPages(t *testing.T, v objects.View) {
	t.Helper()
	h := herdOf(v.Data)
	for _, order := range []string{"", "-id", "score", "-score", "legs,-id", "-score,legs", "weight", "friendOf"} {
		keys, filter, limit := wire.SplitNames(order), g.pick("{}", `{"score": {"lt": 30}}`), 1+g.IntN(30)
		meets := func(a rdf.Term) bool { return filter == "{}" || h.rank(a, "score") < 30 }
		want := h.list(keys, func(a rdf.Term) bool { return meets(a) && (h.has(a, "urn:x:Animal") || h.has(a, "urn:x:Bird")) })
		got := searchAll(t, v, objects.SearchRequest{Type: "Animal", Filter: json.RawMessage(filter), OrderBy: keys, Limit: limit, Fields: []string{"id"}})
		wantIDs(t, fmt.Sprintf("%s by %q", filter, order), got, strings.Join(want, " "))

		links := objects.LinksRequest{Type: "Keeper", ID: "k", Link: "keeperOf", Filter: json.RawMessage(filter), OrderBy: keys, Limit: limit}
		want = h.list(keys, func(a rdf.Term) bool { return meets(a) && h.has(a, hub.Value()) })
		if g.IntN(2) == 0 {
			links.Type, links.Link = "Bird", "friend"
			want = h.list(keys, func(a rdf.Term) bool { return meets(a) && h.has(hub, a.Value()) })
		}
		wantIDs(t, fmt.Sprintf("%s, %s by %q", links.Link, filter, order), allLinks(t, v, links), strings.Join(want, " "))
	}
}

func allLinks(t *testing.T, v objects.View, request objects.LinksRequest) (ids []string) {
	t.Helper()
	for {
		page := decode[objects.Page](t, must(v.Links(t.Context(), request))(t))
		if ids, request.Cursor = append(ids, idsOf(page)...), page.NextCursor; page.NextCursor == "" {
			return ids
		}
	}
}

// toggle commits the opposite of what a store says about each quad, or fills an empty store.
func toggle(t *testing.T, store *graph.Store, quads []rdf.Quad, reorganise bool) *graph.Snapshot {
	before := store.Snapshot()
	defer before.Release()
	txn := before.Begin()
	for _, q := range quads {
		_ = txn.InsertTerms(q) || before.Len() > 0 && txn.DeleteTerms(q)
	}
	if store.Commit(txn); reorganise {
		checkpoint := store.Checkpoint()
		must(checkpoint.Write())(t)
		checkpoint.Done()
		must(store.Compact(t.Context()))(t)
	}
	after := store.Snapshot()
	t.Cleanup(after.Release)
	return after
}

// The orders that one snapshot leaves with its layers serve later, earlier and filtered ones.
func TestPagesOfManyMatchesFollowTheModel(t *testing.T) {
	g, v, store := generator{rand.New(rand.NewPCG(1, 2))}, newView(t, zooShapes, ""), must(graph.Open(t.TempDir(), nil))(t)
	t.Cleanup(store.Close)
	types := []rdf.Quad{{S: hub, P: vocab.RDFType, O: rdf.IRI("urn:x:Keeper")}, {S: hub, P: vocab.RDFType, O: rdf.IRI("urn:x:Bird")}}
	first := toggle(t, store, append(g.herdQuads(herdSize), types...), true)
	v.Data = first
	t.Run("readers that sort at once", func(t *testing.T) {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				generator{rand.New(rand.NewPCG(seed, 7))}.checkPages(t, v)
			})
		}
	})

	// These animals leave the dictionary, while the first layer still has their rows.
	var gone []rdf.Quad
	for q := range first.All() {
		if q := first.Decode(q); strings.HasSuffix(q.S.Value(), "7") || q.O.IsIRI() && strings.HasSuffix(q.O.Value(), "7") {
			gone = append(gone, q)
		}
	}
	if v.Data = toggle(t, store, gone, true); known(v.Data, gone[0].S) && known(v.Data, gone[0].O) {
		t.Fatal("no term was collected")
	}
	g.checkPages(t, v)
	v.Data = first
	g.checkPages(t, v)

	v.Data = toggle(t, store, g.herdQuads(150), false)
	g.checkPages(t, v)
	spared, _ := v.Data.Lookup(hub)
	v.Data = v.Data.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.S == spared || (q.S+q.O)%5 > 0 }))
	g.checkPages(t, v)
}

func known(data *graph.Snapshot, term rdf.Term) bool {
	_, found := data.Lookup(term)
	return found
}

func largeHerd(t testing.TB, size int) objects.View {
	v, r := newView(t, zooShapes, ""), rand.New(rand.NewPCG(3, 4))
	var quads []rdf.Quad
	for _, i := range r.Perm(size) {
		animal := rdf.IRI(fmt.Sprintf("urn:id:a%06d", i))
		quads = append(quads, rdf.Quad{S: animal, P: vocab.RDFType, O: rdf.IRI("urn:x:Animal")},
			rdf.Quad{S: animal, P: rdf.IRI("urn:x:score"), O: rdf.Typed(fmt.Sprint(i/2), vocab.XSDInteger)},
			rdf.Quad{S: animal, P: rdf.IRI("urn:x:legs"), O: rdf.Typed(fmt.Sprint(i%2), vocab.XSDInteger)})
	}
	v.Data = graph.FromQuads(quads)
	return v
}

func TestAPageReadsAboutItsSize(t *testing.T) {
	v, read := largeHerd(t, graph.MaxBlockRows+5000), 0
	v.Data = v.Data.Filtered(graph.FilterFunc(func(graph.Quad) bool { read++; return true }))
	for order, want := range map[string]string{"": "a000005 a000007", "-score": "a070531 a070529"} {
		request := objects.SearchRequest{Type: "Animal", Filter: json.RawMessage(`{"legs": 1}`), OrderBy: wire.SplitNames(order), Limit: 2}
		request.Cursor = decode[objects.Page](t, must(v.Search(t.Context(), request))(t)).NextCursor
		read = 0
		wantIDs(t, order, idsOf(decode[objects.Page](t, must(v.Search(t.Context(), request))(t))), want)
		if read > 2000 {
			t.Errorf("the second page by %q read %d quads", order, read)
		}
	}
}

func BenchmarkPage(b *testing.B) {
	v := largeHerd(b, 100_000)
	for _, order := range []string{"", "-score", "legs,score", "friend.score"} {
		request := objects.SearchRequest{Type: "Animal", OrderBy: wire.SplitNames(order)}
		request.Cursor = decode[objects.Page](b, must(v.Search(b.Context(), request))(b)).NextCursor
		b.Run("by "+order, func(b *testing.B) {
			for b.Loop() {
				must(v.Search(b.Context(), request))(b)
			}
		})
	}
}

// Few matches have their keys read one by one, and many by a query. Both must cut long texts alike.
func TestLongTextsGiveEachObjectOnePlace(t *testing.T) {
	g, stem := generator{rand.New(rand.NewPCG(8, 9))}, strings.Repeat("x", 255)
	var data strings.Builder
	for i := range herdSize {
		fmt.Fprintf(&data, "id:a%d a :Animal .\n", i)
		for range 2 {
			fmt.Fprintf(&data, "id:a%d :note \"%s%s\"%s .\n", i, stem, g.pick("", "a", "ab", "é", "éa", strings.Repeat("z", 1000)), g.pick("", "", "@en", "^^:html"))
		}
	}
	v := newView(t, zooShapes, data.String())
	for _, order := range []string{"note", "-note"} {
		request := objects.SearchRequest{Type: "Animal", OrderBy: wire.SplitNames(order), Limit: 40, Fields: []string{"id"}}
		walked := searchAll(t, v, request)
		if distinct := slices.Compact(slices.Sorted(slices.Values(walked))); len(walked) != herdSize || len(distinct) != herdSize {
			t.Errorf("by %s: %d objects, %d of them distinct", order, len(walked), len(distinct))
		}
		request.Filter = json.RawMessage(`{"note": {"regex": "x"}}`) // which only a query runs
		if !slices.Equal(searchAll(t, v, request), walked) {
			t.Errorf("by %s, a query and a walk disagree", order)
		}
		if cursor := decode[objects.Page](t, must(v.Search(t.Context(), request))(t)).NextCursor; len(cursor) > 600 {
			t.Errorf("by %s, a cursor has %d bytes", order, len(cursor))
		}
	}
}

func TestBlocksAreSortedOnlyInMemoryThatIsGranted(t *testing.T) {
	const size = 20_000
	v, read := largeHerd(t, size), 0
	v.Data = v.Data.Filtered(graph.FilterFunc(func(graph.Quad) bool { read++; return true }))
	request, refusing, small := objects.SearchRequest{Type: "Animal", Limit: 2}, v, v
	refusing.Memory.Claim = func(int64) error { return fault.New(fault.Unavailable, "no memory") }
	_, err := refusing.Search(t.Context(), request)
	wantError(t, err, fault.Unavailable, "no memory")

	small.Memory.Limit = 2 << 20
	for i, v := range []objects.View{small, v, small, refusing} {
		read = 0
		wantIDs(t, "the page", idsOf(decode[objects.Page](t, must(v.Search(t.Context(), request))(t))), "a000000 a000001")
		if walked := read < size; walked != (i > 0) {
			t.Errorf("search %d read %d quads", i, read)
		}
	}
}
