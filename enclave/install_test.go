package enclave

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

func TestFatesComeBack(t *testing.T) {
	for _, withData := range []bool{true, false} {
		t.Run(fmt.Sprint("data=", withData), func(t *testing.T) {
			f := newFleet(t)
			f.north.flag("ivo", "wag-417")
			f.north.reroute("shp-801", "rte-coast")
			f.north.reroute("shp-804", "rte-tunnel")
			f.appendTo("policies/action.rego", needsApprovalForTunnel+"\n"+`deny contains "COAST" if input.params.routeId == "rte-coast"`)
			f.apply()
			report := must(f.core.take(f.delta()))
			equal(t, "fates", outcomes(report.Actions), "accepted refused:FORBIDDEN needs_approval")
			// The core has not heard of these two, and the first follows a refused action.
			f.north.reroute("shp-801", "rte-tunnel")
			f.north.flag("ivo", "wag-301")

			installed := must(f.north.install(f.bundle(withData)))
			equal(t, "accepted, dropped, kept", [3]int{installed.Accepted, installed.Dropped, installed.Kept}, [3]int{1, 2, 2})
			f.north.has("Wagon", "wag-417", "flagged")
			f.north.route("shp-801", "rte-valley")
			f.north.has("Shipment", "shp-801", `"status":"held"`)
			f.north.route("shp-804", "rte-tunnel")
			f.north.has("Wagon", "wag-301", "flagged")

			must(f.core.as("cleo", controller).Approve(t.Context(), report.Actions[2].Request, ""))
			equal(t, "the next delta", outcomes(must(f.core.take(f.delta())).Actions), "accepted refused:PRECONDITION_FAILED:predecessor accepted")
			installed = must(f.north.install(f.bundle(withData)))
			equal(t, "the next bundle", [3]int{installed.Accepted, installed.Dropped, installed.Kept}, [3]int{2, 0, 0})
			equal(t, "left to judge", len(must(f.core.take(f.delta())).Actions), 0)
			f.north.route("shp-801", "rte-valley")
			f.north.route("shp-804", "rte-tunnel")
		})
	}
}

func TestWorkGoesOnAfterARefusalAndAnAcceptance(t *testing.T) {
	for _, withData := range []bool{true, false} {
		t.Run(fmt.Sprint("data=", withData), func(t *testing.T) {
			f := newFleet(t)
			f.north.reroute("shp-801", "rte-tunnel")
			f.north.reroute("shp-801", "rte-coast")
			f.core.patch("Route", "rte-coast", "status", "closed")
			equal(t, "fates", outcomes(must(f.core.take(f.delta())).Actions), "accepted refused:PRECONDITION_FAILED:route_open")
			f.core.patch("Route", "rte-coast", "status", "open")
			must(f.north.install(f.bundle(withData)))
			f.north.route("shp-801", "rte-tunnel")
			f.north.reroute("shp-801", "rte-coast")
			equal(t, "a second try", outcomes(must(f.core.take(f.delta())).Actions), "accepted")
		})
	}
}

func TestAKeptChangeReplacesTheCoresValueOnlyLocally(t *testing.T) {
	f := newFleet(t)
	f.north.reroute("shp-801", "rte-tunnel")
	f.core.reroute("shp-801", "rte-coast")
	_, untouched := f.north.object("Wagon", "wag-301")
	must(f.north.install(f.bundle(true)))
	f.north.route("shp-801", "rte-tunnel")
	equal(t, "violations", len(must(f.north.dataset().Violations(t.Context())).Results), 0)
	_, version := f.north.object("Wagon", "wag-301")
	equal(t, "the version of an object that did not change", version, untouched)
	equal(t, "fates", outcomes(must(f.core.take(f.delta())).Actions), "refused:STALE_VERSION")
	must(f.north.install(f.bundle(false)))
	f.north.route("shp-801", "rte-coast")
}

func TestAKeptChangeReplacesAValueInANamedGraph(t *testing.T) {
	f := newFleet(t)
	must(f.core.dataset().Update(t.Context(), dataset.Write{}, must(syntax.ParseUpdate("MOVE DEFAULT TO <urn:freight>", syntax.Options{})), sparql.Options{}))
	f.appendTo("policies/read.rego", `graphs contains "*"`)
	f.apply()
	must(f.north.install(f.bundle(true)))
	f.north.reroute("shp-801", "rte-tunnel")
	f.core.reroute("shp-801", "rte-coast")
	must(f.north.install(f.bundle(true)))
	equal(t, "violations", len(must(f.north.dataset().Violations(t.Context())).Results), 0)
	f.north.route("shp-801", "rte-tunnel")
}

func TestABundleIsCutByTheReadPolicy(t *testing.T) {
	f := newFleet(t)
	if text, _ := f.north.object("Customer", "cus-11"); strings.Contains(text, "creditTerms") {
		t.Errorf("the enclave has %s", text)
	}
	wagon, shipment := Target{Type: "Wagon", ID: "wag-301"}, Target{Type: "Shipment", ID: "shp-801"}
	for _, target := range []Target{wagon, shipment} {
		must(f.core.Annotate(f.core.read(nil), "cleo", target, Annotate{AnnotationEdit: crdt.Edit{AddTags: []string{"watch"}}}))
	}
	terms := f.terms["north"]
	terms.ReadAs = &Identity{Roles: []string{"inspector"}}
	f.terms["north"] = terms
	equal(t, "annotations", must(f.north.install(f.bundle(true))).Annotations.Changed, 1)
	_, err := f.north.Annotations(f.north.read(nil), shipment)
	failsWith(t, err, fault.NotFound, "shp-801")
	_, err = f.core.Annotations(f.core.read(must(terms.ReadAs.actor("ivo"))), shipment)
	failsWith(t, err, fault.NotFound, "shp-801")
}

func TestOnlyANewerBundleForThisEnclaveIsInstalled(t *testing.T) {
	f := newFleet(t)
	older, newer := f.bundle(true), f.bundle(true)
	must(f.north.install(newer))
	before := f.north.mark()
	equal(t, "repeated", must(f.north.install(newer)).Repeated, true)
	_, err := f.north.install(older)
	failsWith(t, err, fault.StaleVersion, "not newer")
	for words, path := range map[string]string{
		"not trusted":  f.bundleFor("north", "south", true),
		"meant for":    f.bundleFor("south", "core", true),
		"not a bundle": f.deltaSignedBy("core"),
	} {
		_, err := f.north.install(path)
		failsWith(t, err, fault.Untrusted, words)
	}
	equal(t, "the enclave", f.north.mark(), before)
	equal(t, "bundles on disk", len(must(os.ReadDir(f.north.path(bundlesFolder)))), 1)
}

func TestEveryStartVerifies(t *testing.T) {
	f := newFleet(t)
	shelf := f.north.bundlePath(f.serial)
	file := filepath.Join(f.north.path(filesLink), "questions", must(os.ReadDir(f.path(rail, "questions")))[0].Name())
	original := must(os.ReadFile(file))
	f.north.shutDown()

	check(t, os.WriteFile(file, []byte("changed"), 0o600))
	_, err := f.start("north")
	failsWith(t, err, fault.Untrusted, "does not match its hash")
	check(t, os.WriteFile(file, original, 0o600))

	check(t, os.Rename(shelf, f.path("aside")))
	_, err = f.start("north")
	failsWith(t, err, fault.Untrusted, "is missing")
	check(t, os.Rename(f.path("aside"), shelf))
	must(f.start("north")).has("Wagon", "wag-301", "in_service")
}

func TestKeysRotate(t *testing.T) {
	f := newFleet(t)
	must(bundle.GenerateKey(f.path("next"), ""))
	restart := func(keys ...string) error {
		terms := f.terms["north"]
		terms.BundleKeys = keys
		f.terms["north"] = terms
		f.north.shutDown()
		started, err := f.start("north")
		if err == nil {
			f.north = started
		}
		return err
	}
	failsWith(t, restart(f.path("next.pub")), fault.Untrusted, "not trusted")
	check(t, restart(f.path("core.pub"), f.path("next.pub")))
	must(f.north.install(f.bundleFor("north", "next", false)))
	check(t, restart(f.path("next.pub")))
	_, err := f.north.install(f.bundle(false))
	failsWith(t, err, fault.Untrusted, "not trusted")
}
