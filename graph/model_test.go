package graph_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A model is the plain map that the store is held against.
type model map[rdf.Quad]bool

func xsd(name string) rdf.Term { return rdf.IRI("http://www.w3.org/2001/XMLSchema#" + name) }

func iri(name string, n int) rdf.Term {
	return rdf.IRI(fmt.Sprintf("http://example.org/%s/%d", name, n))
}

// A generator draws from few enough terms that quads collide often.
type generator struct {
	*rand.Rand
	nodes int
}

func newGenerator(seed uint64, nodes int) generator {
	return generator{rand.New(rand.NewPCG(seed, 1)), nodes}
}

func (g generator) graphName() rdf.Term {
	if g.IntN(2) == 0 {
		return rdf.Term{}
	}
	return iri("graph", g.IntN(3))
}

func (g generator) object() rdf.Term {
	n := g.IntN(g.nodes)
	switch g.IntN(10) {
	case 0:
		return rdf.Typed(fmt.Sprint(n-3), xsd("integer"))
	case 1:
		return rdf.Typed(fmt.Sprintf("0%d", n), xsd("integer"))
	case 2:
		return rdf.Typed(fmt.Sprintf("%04d-02-03T04:05:06Z", 1+n), xsd("dateTime"))
	case 3:
		return rdf.String(strings.Repeat(fmt.Sprintf("a long text, número %d. ", n), 10+n%40))
	case 4:
		return rdf.LangString(fmt.Sprint("word", n), "en-GB", rdf.RightToLeft)
	case 5:
		return rdf.TripleTerm(iri("node", n), iri("p", 0), rdf.String(""))
	case 6:
		return rdf.Blank(fmt.Sprint("b", n))
	default:
		return iri("node", n)
	}
}

func (g generator) quad() rdf.Quad {
	return rdf.Quad{S: iri("node", g.IntN(g.nodes)), P: iri("p", g.IntN(4)), O: g.object(), G: g.graphName()}
}

func compareQuads(order graph.Order) func(a, b graph.Quad) int {
	return func(a, b graph.Quad) int {
		x, y := positions(order, &a), positions(order, &b)
		return cmp.Or(cmp.Compare(*x[0], *y[0]), cmp.Compare(*x[1], *y[1]), cmp.Compare(*x[2], *y[2]), cmp.Compare(a.G, b.G))
	}
}

// positions returns the triple's fields in an order.
func positions(order graph.Order, q *graph.Quad) [3]*graph.ID {
	return [...][3]*graph.ID{
		graph.SPO: {&q.S, &q.P, &q.O}, graph.POS: {&q.P, &q.O, &q.S},
		graph.OSP: {&q.O, &q.S, &q.P}, graph.PSO: {&q.P, &q.S, &q.O},
	}[order]
}

func decodeAll(s *graph.Snapshot, quads func(func(graph.Quad) bool)) model {
	decoded := model{}
	for q := range quads {
		if decoded[s.Decode(q)] {
			return nil
		}
		decoded[s.Decode(q)] = true
	}
	return decoded
}

// check compares a snapshot with the model: its content, and random seeks through every index.
func (m model) check(t *testing.T, g generator, s *graph.Snapshot) {
	t.Helper()
	if got := decodeAll(s, s.All()); s.Len() != len(m) || !maps.Equal(got, m) {
		t.Fatalf("the snapshot lists %d distinct quads and counts %d; want exactly the model's %d", len(got), s.Len(), len(m))
	}
	all, graphs := slices.Collect(s.All()), []graph.ID{}
	for _, q := range all {
		for _, id := range []graph.ID{q.S, q.P, q.O} {
			if back, ok := s.Lookup(s.Term(id)); !ok || back != id || id.Kind() != s.Term(id).Kind() {
				t.Fatalf("%q has ID %x, but looks up as %x", s.Term(id).Key(), id, back)
			}
		}
		if q.G != graph.DefaultGraph {
			graphs = append(graphs, q.G)
		}
	}
	if got := slices.Collect(s.Graphs()); !slices.Equal(got, slices.Compact(graphs)) {
		t.Fatalf("graphs %x, want %x", got, slices.Compact(graphs))
	}
	checkTexts(t, s, all)
	for order := graph.SPO; order <= graph.PSO && len(all) > 0; order++ {
		checkDistinct(t, s, order, graph.Quad{P: all[g.IntN(len(all))].P, G: graph.UnionGraph})
		cursor := s.Cursor(order)
		for range 8 {
			checkSeek(t, g, s, all, cursor, order)
		}
	}
}

func checkSeek(t *testing.T, g generator, s *graph.Snapshot, all []graph.Quad, cursor *graph.Cursor, order graph.Order) {
	t.Helper()
	pick := func() *graph.Quad { return &all[g.IntN(len(all))] }
	pattern, bound := *pick(), g.IntN(4)
	graphs := []graph.ID{graph.DefaultGraph, graph.AnyNamedGraph, graph.UnionGraph, pick().G, s.DefaultWith(s.Decode(*pick()).G)}
	pattern.G = graphs[g.IntN(len(graphs))]
	for i, field := range positions(order, &pattern) {
		if i >= bound {
			*field = graph.None
		} else if g.IntN(6) == 0 {
			*field = *positions(order, pick())[i]
		}
	}
	lo, hi := graph.None, ^graph.None
	if bound < 3 && g.IntN(3) == 0 {
		lo, hi = *positions(order, pick())[bound], *positions(order, pick())[bound]
	}
	var want []graph.Quad
	for _, q := range all {
		if matches(pattern, q) && (bound == 3 || (*positions(order, &q)[bound] >= lo && *positions(order, &q)[bound] <= hi)) {
			if pattern.G.IsUnion() {
				q.G = graph.None
			}
			want = append(want, q)
		}
	}
	if cursor.SeekRange(pattern, lo, hi); cursor.Count() != len(want) {
		t.Fatalf("order %d, pattern %x: count %d, want %d", order, pattern, cursor.Count(), len(want))
	}
	if lo == graph.None && (s.Count(pattern) != len(want) || s.Has(pattern) != (len(want) > 0)) {
		t.Fatalf("pattern %x: the snapshot counts %d, want %d", pattern, s.Count(pattern), len(want))
	}
	slices.SortFunc(want, compareQuads(order))
	want = slices.Compact(want)
	if lo == graph.None && s.CountRows(pattern) != len(want) {
		t.Fatalf("pattern %x: the snapshot counts %d rows, want %d", pattern, s.CountRows(pattern), len(want))
	}
	if got := drain(g, cursor); !slices.Equal(got, want) {
		t.Fatalf("order %d, pattern %x, range %x to %x:\n got %x\nwant %x", order, pattern, lo, hi, got, want)
	}
	if bound == 3 {
		return
	}
	cursor.SeekRange(pattern, lo, hi)
	if got := cursor.AppendValues(nil); !slices.EqualFunc(got, want, func(id graph.ID, q graph.Quad) bool {
		return id == *positions(order, &q)[bound]
	}) {
		t.Fatalf("order %d, pattern %x: values %x, want those of %x", order, pattern, got, want)
	}
}

func matches(pattern, q graph.Quad) bool {
	inGraph := pattern.G == q.G || pattern.G == graph.UnionGraph || (pattern.G == graph.AnyNamedGraph && q.G != graph.DefaultGraph)
	inGraph = inGraph || pattern.G.IsUnion() && (q.G == graph.DefaultGraph || q.G == pattern.G.NamedPart())
	return inGraph && cmp.Or(pattern.S, q.S) == q.S && cmp.Or(pattern.P, q.P) == q.P && cmp.Or(pattern.O, q.O) == q.O
}

// drain reads a cursor to its end, mixing single rows and batches of many sizes.
func drain(g generator, cursor *graph.Cursor) (rows []graph.Quad) {
	const most = 300
	var s, p, o, graphs [most]graph.ID
	for {
		if g.IntN(3) == 0 {
			q, ok := cursor.Next()
			if !ok {
				return rows
			}
			rows = append(rows, q)
		}
		limit := 1 + g.IntN(1+g.IntN(most))
		n := cursor.Read(graph.Columns{S: s[:], P: p[:], O: o[:], G: graphs[:]}, limit)
		for i := range n {
			rows = append(rows, graph.Quad{S: s[i], P: p[i], O: o[i], G: graphs[i]})
		}
		if n < limit {
			return rows
		}
	}
}

// checkChanges compares a net change, which decodes in s, with the difference of two models.
func checkChanges(t *testing.T, s *graph.Snapshot, changes *graph.Changes, before, after model) {
	t.Helper()
	minus := func(a, b model) model {
		rest := maps.Clone(a)
		maps.DeleteFunc(rest, func(q rdf.Quad, _ bool) bool { return b[q] })
		return rest
	}
	added, removed := minus(after, before), minus(before, after)
	additions, removals := changes.Counts()
	if additions != len(added) || removals != len(removed) ||
		!maps.Equal(decodeAll(s, changes.Added()), added) || !maps.Equal(decodeAll(s, changes.Removed()), removed) {
		t.Fatalf("the change counts +%d -%d or lists other quads; want +%d -%d", additions, removals, len(added), len(removed))
	}
}
