package enclave

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/fault"
)

func TestWorkIsOfferedAgainToACoreThatHasGoneBack(t *testing.T) {
	for _, first := range []string{"delta", "bundle", "bundle without data"} {
		t.Run("first a "+first, func(t *testing.T) {
			f := newFleet(t)
			f.core.patch("Wagon", "wag-302", "defect", "Seen by both.")
			backup := f.core.backup()
			lost := f.north.reroute("shp-801", "rte-tunnel")
			f.exchange()
			equal(t, "before the restore", f.north.standing(lost), "succeeded accepted")
			// These rest on a snapshot that the core will not have.
			f.north.reroute("shp-801", "rte-coast")
			f.north.flag("ivo", "wag-302")
			f.north.flag("ivo", "wag-303")

			f.core = must(f.restore(f.core, backup))
			f.core.patch("Wagon", "wag-303", "defect", "Its commit has the number of the lost snapshot's.")
			if first != "delta" {
				installed := must(f.north.install(f.bundle(first == "bundle")))
				equal(t, "forgotten, kept", [2]int{installed.Forgotten, installed.Kept}, [2]int{1, 4})
				equal(t, "provisional again", f.north.standing(lost), "succeeded unjudged")
				f.north.route("shp-801", "rte-coast")
			}
			report, _ := f.exchange()
			equal(t, "fates", outcomes(report.Actions), "accepted accepted accepted refused:STALE_VERSION")
			equal(t, "noticed", report.WentBack, true)
			equal(t, "afterwards", f.north.standing(lost), "succeeded accepted")
			f.core.route("shp-801", "rte-coast")
			f.north.route("shp-801", "rte-coast")
			equal(t, "outside calls", [2]int64{f.north.signals.calls.Load(), f.core.signals.calls.Load()}, [2]int64{2, 0})
		})
	}
}

func TestACoreWithoutHistoryKnowsItsSnapshots(t *testing.T) {
	f := newFleet(t)
	options := f.core.dataset().Options()
	options.History.Commits = -1
	check(t, f.core.catalog.SetOptions(t.Context(), rail, options))
	f.core.patch("Wagon", "wag-301", "defect", "Seen by both.")
	must(f.north.install(f.bundle(true)))
	f.north.flag("ivo", "wag-301")
	f.core.patch("Wagon", "wag-302", "defect", "The history moves on.")
	report := must(f.core.take(f.delta()))
	equal(t, "the report", fmt.Sprint(outcomes(report.Actions), " ", report.WentBack), "accepted false")
}

func TestLostWorkWhoseParamsWereErasedIsRefused(t *testing.T) {
	f := newFleet(t)
	backup, id := f.core.backup(), f.north.flag("ivo", "wag-301")
	f.exchange()
	must(f.north.admin().EraseArguments(t.Context(), time.Now()))
	if bytes.Contains(must(os.ReadFile(f.delta())), []byte("brake hose")) {
		t.Error("the delta has erased params")
	}
	f.core = must(f.restore(f.core, backup))
	f.exchange()
	equal(t, "the request", f.north.standing(id), "rejected refused INVALID_ARGUMENTS")
}

func TestARestoredEnclaveVerifiesAsAtAnyStart(t *testing.T) {
	f := newFleet(t)
	unsent, backup := f.north.flag("ivo", "wag-301"), f.north.backup()
	f.north = must(f.restore(f.north, backup))
	must(os.Stat(filepath.Join(f.north.path(filesLink), "questions", "detours.rq")))
	f.north.flag("ivo", "wag-302")

	must(bundle.GenerateKey(f.path("next"), ""))
	f.changeTerms(func(terms *Terms) { terms.BundleKeys = []string{f.path("next.pub")} })
	_, err := f.restore(f.north, backup)
	failsWith(t, err, fault.Untrusted, "not trusted")
	_, err = f.start("north")
	failsWith(t, err, fault.Untrusted, "not trusted")

	// Without its copy of the bundle it starts, so that its work can be saved, but it does not act.
	check(t, os.RemoveAll(filepath.Join(f.dirs["north"], ownFolder, bundlesFolder)))
	f.north = must(f.start("north"))
	equal(t, "unverified", must(f.north.Status(t.Context(), rail)).Unverified, true)
	_, err = f.north.as("ann", dispatcher).Propose(t.Context(), actions.Proposal{
		Action: "flag_wagon", ObjectID: "wag-303", Params: []byte(`{"defect":"A door does not close."}`), IdempotencyKey: "door",
	})
	failsWith(t, err, fault.Unavailable, "no verified copy")
	must(f.core.take(f.delta()))
	must(f.north.install(f.bundleFor("north", "next", true)))
	equal(t, "the work in the backup", f.north.standing(unsent), "succeeded accepted")
	f.north.flag("ivo", "wag-303")
}

func TestARestoredEnclaveCannotPassForTheCore(t *testing.T) {
	f := newFleet(t)
	f.north = must(f.restore(f.north, f.north.backup()))
	f.north.shutDown()
	check(t, os.RemoveAll(filepath.Join(f.dirs["north"], ownFolder)))
	catalog := must(dataset.Open(f.dirs["north"], dataset.Config{}))
	defer func() { check(t, catalog.Close()) }()
	if _, err := Start(t.Context(), catalog, Config{}); err == nil || !strings.Contains(err.Error(), "must not pass for the core's") {
		t.Errorf("it started as the core: %v", err)
	}
}
