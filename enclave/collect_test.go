package enclave

import (
	"testing"

	"github.com/onticdb/ontic/enclave/crdt"
)

func TestAnnotationsGoWithTheirDataset(t *testing.T) {
	f := newFleet(t)
	must(f.core.Annotate(f.core.read(nil), "cleo", Target{Type: "Wagon", ID: "wag-301"}, Annotate{AnnotationEdit: crdt.Edit{AddTags: []string{"watch"}}}))
	check(t, f.core.collectDropped(t.Context()))
	equal(t, "spaces while the dataset lives", len(must(f.core.store.Spaces())), 1)
	check(t, f.core.catalog.Drop(t.Context(), rail))
	f.apply()
	check(t, f.core.collectDropped(t.Context()))
	equal(t, "spaces once another has its name", len(must(f.core.store.Spaces())), 0)
}
