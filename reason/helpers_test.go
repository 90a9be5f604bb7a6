package reason

import (
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacltest"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func expectLines(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func reasoner(t testing.TB, turtle string, rdfs bool) *Reasoner {
	t.Helper()
	return New(shacltest.Compile(t, turtle, rdfs))
}

func inferredTriples(r *Reasoner, data *graph.Snapshot) []string {
	name := r.program().model.Prefixes.Format
	var triples []string
	for id := range data.All() {
		if q := data.Decode(id); q.G.Value() == Graph {
			triples = append(triples, name(q.S)+" "+name(q.P)+" "+name(q.O))
		}
	}
	slices.Sort(triples)
	return triples
}

func inferAll(t testing.TB, r *Reasoner, data *graph.Snapshot) *graph.Snapshot {
	t.Helper()
	txn := data.Begin()
	if err := r.InferAll(t.Context(), txn); err != nil {
		t.Fatal(err)
	}
	return txn.Snapshot()
}
