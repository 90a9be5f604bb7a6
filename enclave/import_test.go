package enclave

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/policy"
)

const needsApprovalForTunnel = `needs_approval contains "TUNNEL" if input.params.routeId == "rte-tunnel"`

var controller = Identity{Roles: []string{"controller"}}

func TestDeltasMayBeLostRepeatedAndReordered(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {2}, {2, 1, 0, 2}, {1, 1, 0, 2}} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			f := newFleet(t)
			// The two sides now count the shipment's versions differently.
			f.core.patch("Shipment", "shp-801", "cargo", "rye")
			f.core.patch("Shipment", "shp-801", "cargo", "wheat")
			must(f.north.install(f.bundle(true)))
			var deltas []string
			shipment := Target{Type: "Shipment", ID: "shp-801"}
			for i, route := range []string{"rte-tunnel", "rte-coast", "rte-tunnel"} {
				f.north.reroute("shp-801", route)
				edit := crdt.Edit{Counters: map[string]int64{"calls": 1}, Notes: map[string]string{"triage": fmt.Sprint(i)}}
				must(f.north.Annotate(f.north.read(nil), "ann", shipment, Annotate{AnnotationEdit: edit}))
				deltas = append(deltas, f.delta())
			}
			judged := 0
			for _, i := range order {
				report := must(f.core.take(deltas[i]))
				equal(t, "fates", outcomes(report.Actions)+" ", strings.Repeat("accepted ", i+1))
				judged += report.Judged
			}
			equal(t, "judged", judged, 3)
			f.core.route("shp-801", "rte-tunnel")
			state := must(f.core.Annotations(f.core.read(nil), shipment))
			equal(t, "annotations", fmt.Sprint(state.Counters["calls"], " ", state.Notes["triage"].Text), "3 2")
			equal(t, "outside calls", [2]int64{f.north.signals.calls.Load(), f.core.signals.calls.Load()}, [2]int64{3, 0})

			before := f.core.mark()
			equal(t, "merged again", must(f.core.take(deltas[2])).Annotations, crdt.Merged{})
			equal(t, "the core after a repeat", f.core.mark(), before)
		})
	}
}

func TestTheCoreIsNeverOverwritten(t *testing.T) {
	f := newFleet(t)
	f.north.flag("ivo", "wag-417") // its contract has no version check
	f.north.reroute("shp-801", "rte-tunnel")
	f.north.reroute("shp-801", "rte-coast")
	f.core.patch("Wagon", "wag-417", "defect", "Repainted.")
	f.core.patch("Route", "rte-tunnel", "status", "closed")
	report := must(f.core.take(f.delta()))
	equal(t, "fates", outcomes(report.Actions), "refused:STALE_VERSION refused:PRECONDITION_FAILED:route_open refused:PRECONDITION_FAILED:predecessor")
	equal(t, "performed", report.Actions[1].Performed, true)
	f.core.has("Wagon", "wag-417", "Repainted.")
	f.core.route("shp-801", "rte-valley")
	audit := must(f.core.as("admin", Identity{Roles: []string{policy.RoleAdmin}}).Audit(t.Context(), actions.AuditFilter{}))
	equal(t, "audit events", len(audit.Entries), 3)
	for _, entry := range audit.Entries {
		equal(t, "origin", must(entry.Decode()).Origin.Authority, "north")
	}
}

func TestAChainWaitsForApproval(t *testing.T) {
	for verb, want := range map[actions.Verb]string{actions.Approve: "accepted accepted", actions.Reject: "refused refused:PRECONDITION_FAILED:predecessor"} {
		t.Run(string(verb), func(t *testing.T) {
			f := newFleet(t)
			f.north.reroute("shp-801", "rte-tunnel")
			f.north.reroute("shp-801", "rte-coast")
			f.appendTo("policies/action.rego", needsApprovalForTunnel)
			f.apply()
			delta := f.delta()
			report := must(f.core.take(delta))
			equal(t, "fates", outcomes(report.Actions), "needs_approval waiting")
			review := f.core.as("cleo", controller).Approve
			if verb == actions.Reject {
				review = f.core.as("cleo", controller).Reject
			}
			must(review(t.Context(), report.Actions[0].Request, ""))
			equal(t, "fates afterwards", outcomes(must(f.core.take(delta)).Actions), want)
			equal(t, "outside calls at the core", f.core.signals.calls.Load(), 0)
		})
	}
}

func TestASuspendedCoreJudgesLater(t *testing.T) {
	f := newFleet(t)
	f.north.flag("ivo", "wag-301")
	admin, delta := f.core.as("admin", Identity{Roles: []string{policy.RoleAdmin}}), f.delta()
	must(admin.Suspend(t.Context(), "cleo", "an incident"))
	equal(t, "while suspended", outcomes(must(f.core.take(delta)).Actions), "waiting")
	must(admin.Resume(t.Context()))
	equal(t, "afterwards", outcomes(must(f.core.take(delta)).Actions), "accepted")
}

func TestAnEnclaveSpeaksOnlyForItsGrants(t *testing.T) {
	f := newFleet(t)
	f.north.reroute("shp-802", "rte-coast")
	f.north.flag("mallory", "wag-301")
	// At the enclave ivo acts as a dispatcher, but the core knows an inspector.
	f.north.act("ivo", "reroute_shipment", "shp-804", `{"shipmentVersion":1,"routeId":"rte-tunnel","reason":"The line is flooded."}`)
	for actor, target := range map[string]Target{"mallory": {Type: "Wagon", ID: "wag-301"}, "ivo": {Type: "Shipment", ID: "shp-801"}, "ann": {Type: "Wagon", ID: "wag-301"}} {
		must(f.north.Annotate(f.north.read(nil), actor, target, Annotate{AnnotationEdit: crdt.Edit{AddTags: []string{actor}}}))
	}
	report := must(f.core.take(f.delta()))
	equal(t, "fates", outcomes(report.Actions), "accepted refused:FORBIDDEN refused:NOT_FOUND")
	equal(t, "annotations", [2]int{report.Annotations.Changed, report.Annotations.Refused}, [2]int{1, 2})

	terms := f.terms["north"]
	terms.Actions = []string{"reroute_shipment"}
	f.terms["north"] = terms
	f.north.flag("ivo", "wag-302")
	equal(t, "an action that is not granted", outcomes(must(f.core.take(f.delta())).Actions[3:]), "refused:FORBIDDEN")
}

func TestOnlyTheEnclavesOwnDeltaIsImported(t *testing.T) {
	f := newFleet(t)
	f.north.flag("ivo", "wag-301")
	delete(f.terms, "core")
	before := f.core.mark()
	custom := func(parts ...string) string {
		return f.sign("north", &bundle.Manifest{Kind: bundle.Delta, Enclave: "north", Dataset: rail}, func(w *bundle.Writer, sink PartSink) error {
			check(t, w.AddStream(parts[0], strings.NewReader(parts[1])))
			return writeValues(sink, actionsPart, f.north.firstLogged())
		})
	}
	for words, path := range map[string]string{
		"not trusted":         f.deltaSignedBy("core"),
		"not one of its keys": f.deltaSignedBy("south"),
		"not a delta":         f.bundleFor("north", "north", false),
		"only actions":        custom(dataPart, ""),
	} {
		_, err := f.core.take(path)
		failsWith(t, err, fault.Untrusted, words)
	}
	_, err := f.core.take(custom(annotationsPart, "{"))
	failsWith(t, err, fault.InvalidArguments, annotationsPart)
	equal(t, "the core", f.core.mark(), before)
}
