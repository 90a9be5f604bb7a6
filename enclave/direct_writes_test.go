package enclave

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

func (s *site) loadNumbers(count int) error {
	numbers := func(add func(rdf.Quad) error) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = add(rdf.Quad{S: rdf.IRI(fmt.Sprint("urn:n:", i)), P: rdf.IRI("urn:p"), O: rdf.String("o")})
		}
		return err
	}
	_, err := s.dataset().Load(s.t.Context(), dataset.Load{Documents: slices.Values([]dataset.Document{numbers})})
	return err
}

func TestDirectWritesAreKeptWhenASnapshotReplacesThem(t *testing.T) {
	f := newFleet(t)
	f.north.flag("ivo", "wag-301")
	f.north.patch("Shipment", "shp-801", "cargo", "weighed here")
	check(t, f.north.loadNumbers(5000))
	failsWith(t, f.north.loadNumbers(60_000), fault.LimitExceeded, "make it at the core")
	counts := func() [2]int {
		status := must(f.north.Status(t.Context(), rail))
		return [2]int{status.DirectWrites, status.ReplacedWrites}
	}
	equal(t, "replaced without data", must(f.north.install(f.bundle(false))).ReplacedWrites, 0)
	equal(t, "standing, replaced", counts(), [2]int{2, 0})
	equal(t, "replaced with data", must(f.north.install(f.bundle(true))).ReplacedWrites, 2)
	equal(t, "replaced by the next", must(f.north.install(f.bundle(true))).ReplacedWrites, 0)
	equal(t, "events", len(f.north.events(actions.KindBundle)), 1)

	later := must(f.north.update(`INSERT DATA { <urn:a> <urn:b> <urn:c> }`)).Commit.ID
	writes := must(f.north.DirectWrites(t.Context(), rail, "")).Writes
	equal(t, "the edit", strings.Contains(writes[0].Added, `"weighed here"`) && strings.Contains(writes[0].Removed, "cargo"), true)
	equal(t, "the load", strings.Count(writes[1].Added, "\n"), 5000)
	equal(t, "the update", fmt.Sprint(writes[2].Commit.ID, " ", writes[2].Commit.Actor, " ", writes[2].Replaced), later+" admin false")
	equal(t, "forgotten", must(f.north.ForgetDirectWrites(t.Context(), rail, "admin", later)).Forgotten, 2)
	equal(t, "standing, replaced", counts(), [2]int{1, 0})
}

func TestDirectWritesFromBeforeTheFirstSnapshotAreKept(t *testing.T) {
	f := newFleet(t)
	south := must(f.start("south"))
	must(south.install(f.bundleFor("south", "core", false)))
	check(t, south.loadNumbers(3))
	equal(t, "replaced", must(south.install(f.bundleFor("south", "core", true))).ReplacedWrites, 1)
	equal(t, "quads", must(south.DirectWrites(t.Context(), rail, "")).Writes[0].Commit.Added, 3)
}
