package graph_test

import (
	"io"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
)

// A collection rewrites the dictionary, and the search indexes must then be built again.
func TestTermsAreCollectedOnlyWhenSomeMayBeUnused(t *testing.T) {
	const quads = 100
	h := newHarness(t, 1, 1)
	quad := func(i int) rdf.Quad { return rdf.Quad{S: iri("node", i), P: iri("p", 0), O: iri("value", i)} }
	load := func(from int) (name string) {
		l := graph.NewLoad(io.Discard)
		for i := range quads {
			h.must(l.Add(quad(from + i)))
		}
		h.must(l.Close())
		prepared, err := h.store.Prepare(h.Context(), l)
		h.must(err)
		defer prepared.Close()
		return prepared.Commit()
	}
	remove := func(from, count int) {
		s := h.store.Snapshot()
		defer s.Release()
		txn := s.Begin()
		for i := range count {
			txn.DeleteTerms(quad(from + i))
		}
		h.store.Commit(txn)
	}
	keepsTermsOf := func(i int) bool {
		h.save()
		h.compact()
		s := h.store.Snapshot()
		defer s.Release()
		_, known := s.Lookup(quad(i).O)
		return known
	}

	h.store.Forget(load(0))
	if remove(0, 1); !keepsTermsOf(0) {
		t.Error("a load and one removal brought a collection")
	}
	second := load(quads)
	if remove(quads, quads); !keepsTermsOf(quads) || keepsTermsOf(0) {
		t.Error("a collection must drop the unused terms, and keep those of a retained load")
	}
	if h.store.Forget(second); keepsTermsOf(quads) {
		t.Error("the terms of a load that is removed and forgotten stay")
	}
}
