package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// distributions give the kinds of data on which approximate indexes differ most.
var distributions = []struct {
	name string
	new  func(r *rand.Rand, size int) func() []float32
}{
	{"uniform", func(r *rand.Rand, size int) func() []float32 { return around(r, [][]float32{make([]float32, size)}, 1) }},
	{"clustered", func(r *rand.Rand, size int) func() []float32 { return around(r, centres(r, size, 200), 0.8) }},
	{"offset", func(r *rand.Rand, size int) func() []float32 { return around(r, centres(r, size, 1), 0.4) }},
	{"sparse", func(r *rand.Rand, size int) func() []float32 {
		return func() []float32 {
			vector := make([]float32, size)
			for range 4 {
				vector[r.IntN(size)] = 0.1 + r.Float32()
			}
			return vector
		}
	}},
}

func centres(r *rand.Rand, size, n int) (vectors [][]float32) {
	for next := around(r, [][]float32{make([]float32, size)}, 1); len(vectors) < n; {
		vectors = append(vectors, next())
	}
	return vectors
}

func around(r *rand.Rand, centres [][]float32, spread float64) func() []float32 {
	return func() []float32 {
		vector := slices.Clone(centres[r.IntN(len(centres))])
		for i := range vector {
			vector[i] += float32(spread * r.NormFloat64())
		}
		return vector
	}
}

func literal(vector ...float32) rdf.Term {
	return rdf.Typed(string(AppendVector(nil, vector)), VectorDatatype)
}

func withVectors(t testing.TB, n int, next func() []float32) (data *graph.Snapshot, vectors [][]float32) {
	load := graph.NewLoad(nil)
	for i := range n {
		vectors = append(vectors, next())
		check(t, load.Add(rdf.Quad{S: node(i), P: name, O: literal(vectors[i]...)}))
	}
	check(t, load.Close())
	return load.Snapshot(), vectors
}

func exactCosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

// recall returns the share of the ten nearest of every nth vector that a search gives, with their cosines.
func recall(t testing.TB, scope Scope, vectors [][]float32, every int, query []float32) float64 {
	var exact []Hit
	for i := 0; i < len(vectors); i += every {
		exact = append(exact, Hit{Term: node(i), Score: exactCosine(vectors[i], query)})
	}
	slices.SortFunc(exact, compareHits)
	hits, err := Nearest(t.Context(), scope, VectorQuery{Vector: query})
	check(t, err)
	found := 0.0
	for _, want := range exact[:10] {
		if slices.ContainsFunc(hits, func(hit Hit) bool { return hit.Term == want.Term && math.Abs(hit.Score-want.Score) < 1e-5 }) {
			found++
		}
	}
	return found / 10
}

func everyNth(data *graph.Snapshot, n int) *termFilter {
	return &termFilter{data: data, admits: func(t rdf.Term) bool {
		i, err := strconv.Atoi(strings.TrimPrefix(t.Value(), "urn:x:n-"))
		return err == nil && i%n == 0
	}}
}

func TestRecall(t *testing.T) {
	const queries = 10
	for _, distribution := range distributions[:effort(len(distributions))] {
		for _, size := range []int{7, 100} {
			next := distribution.new(rand.New(rand.NewPCG(2, uint64(size))), size)
			data, vectors := withVectors(t, 4000, next)
			for _, every := range []int{1, 300} {
				filter, sum := everyNth(data, every), 0.0
				for range queries {
					sum += recall(t, Scope{Data: data, Predicates: []rdf.Term{name}, Filter: filter, Limit: 10}, vectors, every, next())
				}
				if sum/queries < 0.98 || every == 1 && filter.listed || every > 1 && !filter.listed {
					t.Errorf("%s, %d numbers, 1 in %d: recall %.3f, filter listed: %v", distribution.name, size, every, sum/queries, filter.listed)
				}
			}
		}
	}
}

func TestNearestInAViewEqualsThatInACopy(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	next := distributions[0].new(r, 300)
	data, _ := withVectors(t, 1500, next)
	for range effort(6) {
		txn := data.Begin()
		for range 100 { // some nodes get several vectors
			txn.InsertTerms(rdf.Quad{S: node(r.IntN(1600)), P: name, O: literal(next()...)})
		}
		data = txn.Snapshot()
		oneIn := graph.ID(1 + 2*r.IntN(20))
		view := data.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.O%oneIn == 0 }))
		quads := quadsOf(view)
		r.Shuffle(len(quads), func(i, j int) { quads[i], quads[j] = quads[j], quads[i] })
		copied := graph.FromQuads(quads)
		for range 20 {
			query := VectorQuery{Vector: next()}
			got, err := Nearest(t.Context(), Scope{Data: view, Predicates: []rdf.Term{name}, Limit: 20}, query)
			check(t, err)
			want, err := Nearest(t.Context(), Scope{Data: copied, Predicates: []rdf.Term{name}, Limit: 20}, query)
			check(t, err)
			if wantSameHits(t, "the view", got, want); len(got) != 20 {
				t.Fatalf("got %d hits", len(got))
			}
		}
	}
}

func TestValuesThatCannotBeCompared(t *testing.T) {
	var quads []rdf.Quad
	for i, value := range []rdf.Term{literal(0, 2), literal(1, 0, 0), literal(0, 0), rdf.Typed("[1,", VectorDatatype), rdf.String("[0,1]"), node(0)} {
		quads = append(quads, rdf.Quad{S: node(i), P: name, O: value})
	}
	scope := Scope{Data: graph.FromQuads(quads), Predicates: []rdf.Term{name}, Limit: 10}
	hits, err := Nearest(t.Context(), scope, VectorQuery{Vector: []float32{0, 1e30}})
	check(t, err)
	wantSameHits(t, "two numbers", hits, []Hit{{Term: node(0), Score: 1}})
	if _, err = Nearest(t.Context(), scope, VectorQuery{Vector: []float32{1}}); err == nil || !strings.Contains(err.Error(), "have 2") {
		t.Errorf("one number: %v", err)
	}
	scope.Data = scope.Data.Filtered(graph.FilterFunc(func(graph.Quad) bool { return false }))
	if hits, err = Nearest(t.Context(), scope, VectorQuery{Vector: []float32{1}}); err != nil || len(hits) > 0 {
		t.Errorf("hidden vectors gave %v, %v", hits, err)
	}
}

func TestParseVector(t *testing.T) {
	if got, err := ParseVector(" [1, -2.5e-1,\n0] "); err != nil || !slices.Equal(got, []float32{1, -0.25, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "[]", "1,2", "[1,]", "[0,0]", "[NaN]", "[Inf]", "[1e40]", "[[1]]", `["1"]`, "[" + strings.Repeat("1,", MaxDimensions) + "1]"} {
		if _, err := ParseVector(text); !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

// BenchmarkRecall reports recall at 10 against an exact search of 100,000 vectors, and the latency.
func BenchmarkRecall(b *testing.B) {
	const queries = 30
	for _, distribution := range distributions {
		b.Run(distribution.name, func(b *testing.B) {
			next := distribution.new(rand.New(rand.NewPCG(4, 4)), 384)
			data, vectors := withVectors(b, 100_000, next)
			scope, sum := Scope{Data: data, Predicates: []rdf.Term{name}, Limit: 10}, 0.0
			for range queries {
				sum += recall(b, scope, vectors, 1, next())
			}
			if sum/queries < 0.95 {
				b.Errorf("recall is %.3f", sum/queries)
			}
			for b.Loop() {
				_, err := Nearest(b.Context(), scope, VectorQuery{Vector: next()})
				check(b, err)
			}
			b.ReportMetric(sum/queries, "recall@10")
		})
	}
}
