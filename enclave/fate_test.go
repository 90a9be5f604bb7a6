package enclave

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

func TestARequestShowsItsFateForGood(t *testing.T) {
	f := newFleet(t)
	ann := f.north.as("ann", dispatcher)
	proposal := actions.Proposal{Action: "flag_wagon", ObjectID: "wag-303", Params: []byte(`{"defect":"A door does not close."}`), IdempotencyKey: "door"}
	first := must(ann.Propose(t.Context(), proposal))
	equal(t, "provisional at first", first.Provisional(), true)
	accepted, performed := f.north.flag("ivo", "wag-417"), f.north.reroute("shp-801", "rte-tunnel")
	f.core.patch("Wagon", "wag-303", "defect", "Repainted.")
	f.core.patch("Route", "rte-tunnel", "status", "closed")
	report := must(f.core.take(f.delta()))
	follower := f.north.reroute("shp-801", "rte-coast") // The core has not heard of it.
	for range 3 {
		must(f.north.install(f.bundle(true)))
		equal(t, "the refused", f.north.standing(first.ID), "rejected refused STALE_VERSION")
		equal(t, "its follower", f.north.standing(follower), "rejected refused PRECONDITION_FAILED:predecessor")
		equal(t, "the accepted", f.north.standing(accepted), "succeeded accepted")
		equal(t, "a retry", must(ann.Propose(t.Context(), proposal)).State, actions.Rejected)
		equal(t, "succeeded", len(must(ann.Requests(t.Context(), actions.RequestFilter{State: actions.Succeeded})).Requests), 1)
		found := must(must(ann.RequestObjects(t.Context(), "", nil)).Search(t.Context(), objects.SearchRequest{Type: actions.RequestType, Filter: []byte(`{"fate":"refused"}`)}))
		equal(t, "found as refused", strings.Count(string(found), `"state":"rejected"`), 3)
		equal(t, "events", len(f.north.events(actions.KindFate)), 4)
		equal(t, "the status", outcomes(must(f.north.Status(t.Context(), rail)).Actions),
			"refused:STALE_VERSION refused:PRECONDITION_FAILED:route_open refused:PRECONDITION_FAILED:predecessor")
		must(f.core.take(f.delta()))
	}
	shown := must(ann.Request(t.Context(), accepted))
	equal(t, "the accepted", fmt.Sprint(shown.Provisional(), " ", shown.Fate.Request), "false "+report.Actions[1].Request)
	equal(t, "a warning of the outside effect", len(must(ann.Request(t.Context(), performed)).Warnings), 1)
	equal(t, "rejected", must(f.north.actions.CountRequests(t.Context(), f.north.dataset()))[actions.Rejected], 3)
	equal(t, "the audit chain", must(f.north.admin().VerifyAudit(t.Context())).Valid, true)
	origin := must(f.core.as("cleo", controller).Request(t.Context(), report.Actions[1].Request)).Origin
	equal(t, "the origin at the core", origin.Authority+" "+origin.Request, "north "+accepted)
}

func TestOnlyAChangeToWhatAnActionDependsOnIsSkew(t *testing.T) {
	const flag = "actions/flag_wagon.yaml"
	for name, c := range map[string]struct {
		change func(*fleet)
		want   string
	}{
		"a comment": {func(f *fleet) { f.appendTo("vocabulary.ttl", `r:Wagon rdfs:comment "It rolls."@en .`) }, "accepted"},
		"another property": {func(f *fleet) {
			f.appendTo("shapes.ttl", "r:WagonShape sh:property [ sh:path r:axles ; sh:maxCount 1 ] .")
		}, "accepted"},
		"its wording":      {func(f *fleet) { f.replaceIn(flag, "is already flagged", "was flagged before") }, "accepted"},
		"another contract": {func(f *fleet) { f.replaceIn("actions/reroute_shipment.yaml", "4h", "5h") }, "accepted"},
		"its input":        {func(f *fleet) { f.replaceIn(flag, "maxLength: 500", "maxLength: 400") }, "refused:VERSION_SKEW"},
		"its effects":      {func(f *fleet) { f.replaceIn(flag, "r:defect $defect", `r:defect "Out of order."`) }, "refused:VERSION_SKEW"},
		"a shape that it breaks": {func(f *fleet) {
			f.appendTo("shapes.ttl", `r:WagonShape sh:property [ sh:path r:defect ; sh:not [ sh:pattern "hose" ] ] .`)
		}, "refused:VERSION_SKEW"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.north.flag("ivo", "wag-301")
			// The same action, as format 1 would have told of it.
			f.north.flag("ivo", "wag-302")
			var both []localAction
			check(t, f.north.dataset().Inspect(t.Context(), func(tx *dataset.Tx) (err error) {
				both, err = actionsToOffer(tx)
				return err
			}))
			both[1].Contract, both[1].Effects, both[1].Source.ID = "", "", ""
			delta := f.sign("north", &bundle.Manifest{Kind: bundle.Delta, Enclave: "north", Dataset: rail}, func(_ *bundle.Writer, sink PartSink) error {
				return writeValues(sink, actionsPart, both...)
			})
			c.change(f)
			f.apply()
			equal(t, "fates", outcomes(must(f.core.take(delta)).Actions), c.want+" "+c.want)
			if c.want != "accepted" {
				f.core.has("Wagon", "wag-301", "in_service")
				must(f.north.install(f.bundle(true)))
				f.north.act("ivo", "flag_wagon", "wag-301", `{"defect":"The brake line leaks."}`)
				equal(t, "proposed again", outcomes(must(f.core.take(f.delta())).Actions), "accepted")
			}
		})
	}
}

func TestAReplayIsNotCoercedByWhatTheOntologyNowSays(t *testing.T) {
	f := newFleet(t)
	check(t, os.WriteFile(f.path(rail, "actions", "flag_wagon.yaml"), []byte(`
name: flag_wagon
version: 1
targets: [Wagon]
reads: [r:usualDefect]
modifies: {Wagon: [defect]}
effects: 'INSERT { $this r:defect ?usual } WHERE { r:Wagon r:usualDefect ?usual }'
`), 0o600))
	f.appendTo("vocabulary.ttl", `r:Wagon r:usualDefect "Worn brakes." .`)
	f.apply()
	must(f.north.install(f.bundle(true)))
	f.north.act("ivo", "flag_wagon", "wag-301", `{}`)
	f.replaceIn("vocabulary.ttl", "Worn brakes.", "A broken axle.")
	f.apply()
	equal(t, "fates", outcomes(must(f.core.take(f.delta())).Actions), "refused:VERSION_SKEW")
}

func TestTheCoresControlsTravel(t *testing.T) {
	f := newFleet(t)
	core, north, ctx := f.core.admin(), f.north.admin(), t.Context()
	propose := func() (*actions.Request, error) {
		return f.north.as("ann", dispatcher).Propose(ctx, actions.Proposal{
			Action: "flag_wagon", ObjectID: "wag-302", Params: []byte(`{"defect":"A buffer is cracked."}`), IdempotencyKey: fmt.Sprint(f.serial),
		})
	}
	done := f.north.flag("ivo", "wag-301")
	must(core.Suspend(ctx, "cleo", "a derailment"))
	f.exchange()
	_, err := propose()
	failsWith(t, err, fault.ActionsSuspended, "a derailment")
	_, err = north.Resume(ctx)
	failsWith(t, err, fault.Forbidden, "thrown at the core")
	equal(t, "work under the kill switch", f.north.standing(done), "succeeded waiting")

	must(core.Resume(ctx))
	must(core.SetStage(ctx, "flag_wagon", actions.StageShadow))
	report, _ := f.exchange()
	equal(t, "work at a core in shadow", outcomes(report.Actions), "waiting")
	equal(t, "the stage that the enclave asks for", must(north.SetStage(ctx, "flag_wagon", actions.StageApproved)).Stages["flag_wagon"], actions.StageShadow)
	equal(t, "a proposal in shadow", must(propose()).State, actions.Shadow)

	must(north.Suspend(ctx, "nils", "ice"))
	must(core.SetStage(ctx, "flag_wagon", ""))
	must(f.north.install(f.bundle(false))) // with no further delta
	equal(t, "the work that waited", f.north.standing(done), "succeeded accepted")
	_, err = propose()
	failsWith(t, err, fault.ActionsSuspended, "ice")
	must(north.Resume(ctx))
	equal(t, "a proposal afterwards", must(propose()).State, actions.Succeeded)
	var switched []bool
	for _, event := range f.north.events(actions.KindControl) {
		if event.Suspended != nil {
			switched = append(switched, *event.Suspended)
		}
	}
	equal(t, "the kill switch in the audit log", fmt.Sprint(switched), "[true false true false]")
}

func TestWhatWaitedForAnApprovalNeedsNoSecondImport(t *testing.T) {
	f := newFleet(t)
	defer f.core.JudgeWaiting(f.core.actions)()
	f.north.reroute("shp-801", "rte-tunnel")
	f.north.reroute("shp-801", "rte-coast")
	f.appendTo("policies/action.rego", needsApprovalForTunnel)
	f.apply()
	report := must(f.core.take(f.delta()))
	waiting := func(s *site) (count int) {
		for _, b := range s.Backlogs(t.Context()) {
			count += b.Actions
		}
		return count
	}
	equal(t, "the backlogs", [2]int{waiting(f.north), waiting(f.core)}, [2]int{2, 1})
	must(f.core.as("cleo", controller).Approve(t.Context(), report.Actions[0].Request, ""))
	for {
		watch := must(f.core.dataset().Watch())
		if waiting(f.core) == 0 {
			break
		}
		select {
		case <-watch.Applied:
		case <-time.After(time.Minute):
			t.Fatal("the action that followed the approved one was never judged")
		}
	}
	f.core.route("shp-801", "rte-coast")
	must(f.north.install(f.bundle(true)))
	equal(t, "the enclave's backlog", waiting(f.north), 0)
}

func TestADryRunTellsWhatTheImportDoes(t *testing.T) {
	f := newMintingFleet(t)
	f.north.reroute("shp-804", "rte-tunnel")
	f.north.reroute("shp-804", "rte-coast")
	wagon := "wag-" + f.north.act("ann", "add_wagon", "shp-801", `{}`)
	f.north.flag("ivo", wagon)
	f.north.flag("mallory", "wag-301")
	f.north.flag("ivo", "wag-417")
	f.core.patch("Wagon", "wag-417", "defect", "Repainted.")
	for _, actor := range []string{"ivo", "mallory"} {
		f.north.annotate(actor, wagon, crdt.Edit{AddTags: []string{"new"}})
	}
	delta, before := f.delta(), f.core.mark()
	archive, signature := open(delta)
	preview := must(f.core.Import(t.Context(), f.core.dataset(), f.core.actions, Delta{archive, signature, true}))
	equal(t, "the core", f.core.mark(), before)
	equal(t, "fates", outcomes(preview.Actions), "accepted accepted accepted accepted refused:FORBIDDEN refused:STALE_VERSION")
	report := must(f.core.take(delta))
	for _, r := range []*Report{&preview, &report} {
		r.DryRun = false
		for i := range r.Actions {
			r.Actions[i].Imported, r.Actions[i].Request = time.Time{}, ""
		}
	}
	equal(t, "the report", string(must(json.Marshal(preview))), string(must(json.Marshal(report))))
	equal(t, "annotations", [2]int{report.Annotations.Changed, report.Annotations.Refused}, [2]int{1, 1})
}
