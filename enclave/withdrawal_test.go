package enclave

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
)

func TestTheNextBundleRemovesWhatIsWithdrawn(t *testing.T) {
	const secret = "Zirconium for the navy"
	for name, narrow := range map[string]func(*fleet){
		"by the policy": func(f *fleet) {
			f.replaceIn("policies/read.rego", `"dispatcher": {"Customer", "Route", "Shipment", "Wagon"}`, `"dispatcher": {"Wagon"}`)
			f.apply()
		},
		"by the terms": func(f *fleet) {
			f.changeTerms(func(terms *Terms) { terms.ReadAs = &Identity{Roles: []string{"inspector"}} })
		},
	} {
		for _, withData := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", data=", withData), func(t *testing.T) {
				f := newFleet(t)
				shipment := Target{Type: "Shipment", ID: "shp-801"}
				note := func(s *site, actor, text string) {
					must(s.Annotate(s.read(nil), actor, shipment, Annotate{AnnotationEdit: crdt.Edit{Notes: map[string]string{text[:4]: text}}}))
				}
				f.core.patch("Shipment", "shp-801", "cargo", secret)
				note(f.core, "cleo", "Core's note")
				note(f.north, "ann", "Sent note")
				rerouted := f.north.reroute("shp-801", "rte-tunnel")
				_, before := f.exchange()
				note(f.north, "ann", "Unsent note")
				unsent := f.north.flag("ivo", "wag-301")
				held := func(want ...bool) {
					t.Helper()
					backup := f.north.backup()
					for i, text := range []string{secret, "Core's note", "Sent note", "Unsent note"} {
						equal(t, "the backup has "+text, bytes.Contains(backup, []byte(text)), want[i])
					}
				}
				held(true, true, true, true)

				narrow(f)
				installed := must(f.north.install(f.bundle(withData)))
				equal(t, "shipments are withdrawn", strings.Contains(fmt.Sprint(installed.Withdrawn), "every Shipment"), true)
				_, err := f.north.dataset().Read(t.Context(), dataset.At{Commit: before.Commit.ID})
				failsWith(t, err, fault.HistoryExpired, "")
				check(t, f.north.dataset().Changes(t.Context(), "", 0, func(c dataset.Commit, _ dataset.Changes) error {
					return fmt.Errorf("the change feed has commit %s", c.ID)
				}))
				request := must(f.north.admin().Request(t.Context(), rerouted))
				equal(t, "its diff and evidence", len(request.Diff)+len(request.Evidence), 0)
				equal(t, "events", len(f.north.events(actions.KindBundle)), 1)
				held(false, false, false, true)

				f.north.has("Wagon", "wag-301", "flagged")
				f.exchange()
				equal(t, "the work in between", f.north.standing(unsent), "succeeded accepted")
				held(false, false, false, false)
			})
		}
	}
}

func TestABundleThatWithdrawsNothingKeepsTheHistory(t *testing.T) {
	f := newFleet(t)
	first := f.north.read(nil).Commit().ID
	f.replaceIn("policies/read.rego", `hide contains {"type": "Customer", "property": "creditTerms"}`, "")
	f.apply()
	equal(t, "withdrawn", len(must(f.north.install(f.bundle(true))).Withdrawn), 0)
	must(f.north.dataset().Read(t.Context(), dataset.At{Commit: first})).Close()

	f.changeTerms(func(terms *Terms) { terms.ReadAs = nil })
	must(f.north.install(f.bundle(true)))
	_, err := f.north.Annotations(f.north.read(nil), Target{Type: "Wagon", ID: "wag-301"})
	failsWith(t, err, fault.NotFound, "wag-301")
}
