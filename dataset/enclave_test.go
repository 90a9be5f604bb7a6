package dataset

import (
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestNoOptionWeakensABundle(t *testing.T) {
	t.Parallel()
	dir, weak := t.TempDir(), Options{ReportOnly: true, AnonymousRead: true, UnionDefaultGraph: true}
	before := open(t, dir, Config{Local: true})
	apply(t, create(t, before, weak), personShapes)
	must(t, before.Close())

	c := open(t, dir, Config{Local: true, Bundled: "test"})
	if options, _ := c.Options("test"); options != (Options{UnionDefaultGraph: true}) {
		t.Errorf("the stored options hold: %+v", options)
	}
	for _, options := range []Options{{ReportOnly: true}, {AnonymousRead: true}} {
		wantCode(t, c.SetOptions(t.Context(), "test", options), fault.Forbidden)
		_, err := open(t, t.TempDir(), Config{Local: true, Bundled: "test"}).Create(t.Context(), "test", options)
		wantCode(t, err, fault.Forbidden)
	}
	wantCode(t, c.Drop(t.Context(), "test"), fault.Forbidden)
	must(t, c.SetOptions(t.Context(), "test", Options{History: Retention{Commits: 5}}))
	_, err := tryUpdate(get(t, c), `INSERT DATA { :a a :Person }`)
	wantCode(t, err, fault.ShapeViolation)

	own, err := c.Create(t.Context(), "scratch", weak)
	if err != nil || own.Options() != weak {
		t.Fatalf("another dataset cannot have the options: %v", err)
	}
}
