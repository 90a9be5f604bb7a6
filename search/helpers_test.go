package search

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

var name, note, secret = rdf.IRI("urn:x:name"), rdf.IRI("urn:x:note"), rdf.IRI("urn:x:secret")

func node(i int) rdf.Term { return rdf.IRI(fmt.Sprintf("urn:x:n-%d", i)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// effort returns n, or a tenth of it in a short run.
func effort(n int) int {
	if testing.Short() {
		return max(1, n/10)
	}
	return n
}

func quadsOf(data *graph.Snapshot) (quads []rdf.Quad) {
	for q := range data.All() {
		quads = append(quads, data.Decode(q))
	}
	return quads
}

// A termFilter admits nodes by their terms, so it means the same in every snapshot.
type termFilter struct {
	data   *graph.Snapshot
	admits func(rdf.Term) bool
	listed bool
}

func (f *termFilter) Admits(node graph.ID) bool { return f.admits(f.data.Term(node)) }

func (f *termFilter) Each(_ context.Context, visit func(graph.ID)) error {
	f.listed = true
	for q := range f.data.All() {
		if f.Admits(q.S) {
			visit(q.S)
		}
	}
	return nil
}

func wantSameHits(t *testing.T, what string, got, want []Hit) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b Hit) bool { return a.Term == b.Term && a.Score == b.Score }) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got[:min(len(got), 12)], want[:min(len(want), 12)])
	}
}
