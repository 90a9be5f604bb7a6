package enclave

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

// addWagon makes a wagon whose ID comes from the request's.
const addWagon = `
name: add_wagon
version: 1
targets: [Shipment]
reads: [r:wagon, r:status]
modifies: {Shipment: [wagon], Wagon: [type, status]}
effects: |
  INSERT { $this r:wagon ?new . ?new a r:Wagon ; r:status "in_service" }
  WHERE { BIND(IRI(CONCAT(STR(id:wag-), $request)) AS ?new) }
`

func newMintingFleet(t *testing.T) *fleet {
	f := newFleet(t)
	check(t, os.WriteFile(f.path(rail, "actions", "add_wagon.yaml"), []byte(addWagon), 0o600))
	f.appendTo("policies/action.rego", `allow if input.action.name == "add_wagon"`)
	for name, terms := range f.terms {
		terms.Actions = append(terms.Actions, "add_wagon")
		f.terms[name] = terms
	}
	f.apply()
	must(f.north.install(f.bundle(true)))
	return f
}

func TestAMintedObjectKeepsItsID(t *testing.T) {
	for name, rule := range map[string]string{"at once": "", "after approval": `needs_approval contains "NEW" if input.action.name == "add_wagon"`} {
		t.Run(name, func(t *testing.T) {
			f := newMintingFleet(t)
			wagon := "wag-" + f.north.act("ann", "add_wagon", "shp-801", `{}`)
			f.north.flag("ivo", wagon)
			f.appendTo("policies/action.rego", rule)
			f.apply()
			if rule != "" {
				report := must(f.core.take(f.delta()))
				equal(t, "fates before", outcomes(report.Actions), "needs_approval waiting")
				must(f.core.as("cleo", controller).Approve(t.Context(), report.Actions[0].Request, ""))
			}
			equal(t, "fates", outcomes(must(f.core.take(f.delta())).Actions), "accepted accepted")
			f.core.has("Wagon", wagon, "flagged")
			f.core.has("Shipment", "shp-801", wagon)

			_, before := f.north.object("Wagon", wagon)
			equal(t, "accepted", must(f.north.install(f.bundle(true))).Accepted, 2)
			_, after := f.north.object("Wagon", wagon)
			equal(t, "its version at the enclave", after, before)
		})
	}
}

func TestAnEnclaveCannotMintUnderAnothersID(t *testing.T) {
	f := newMintingFleet(t)
	atCore, atNorth := f.core.act("ann", "add_wagon", "shp-802", `{}`), f.north.act("ann", "add_wagon", "shp-801", `{}`)
	equal(t, "north's own", outcomes(must(f.core.take(f.delta())).Actions), "accepted")
	fromSouth := func(id string) (Report, error) {
		a := f.north.firstLogged()
		a.ID, a.Object, a.Follows = id, "shp-804", map[string]string{"shp-804": ""}
		m := &bundle.Manifest{Kind: bundle.Delta, Enclave: "south", Dataset: rail}
		return f.core.take(f.sign("south", m, func(_ *bundle.Writer, sink PartSink) error { return writeValues(sink, actionsPart, a) }))
	}
	for id, want := range map[string]string{atCore: "refused:FORBIDDEN", atNorth: "refused:FORBIDDEN", "req-9-aaaaaaaaaaaaa": "accepted"} {
		equal(t, id, outcomes(must(fromSouth(id)).Actions), want)
	}
	_, err := fromSouth("301")
	failsWith(t, err, fault.InvalidArguments, "not well-formed")
}

func TestAnObjectThatBothSidesCreateIsStale(t *testing.T) {
	f := newMintingFleet(t)
	wagon := "wag-" + f.north.act("ann", "add_wagon", "shp-801", `{}`)
	edit := objects.Edit{Op: objects.Put, Type: "Wagon", ID: wagon, Properties: map[string]json.RawMessage{"status": []byte(`"in_service"`)}}
	must(f.core.dataset().EditObjects(t.Context(), dataset.Write{}, []objects.Edit{edit}))
	equal(t, "fates", outcomes(must(f.core.take(f.delta())).Actions), "refused:STALE_VERSION")
}
