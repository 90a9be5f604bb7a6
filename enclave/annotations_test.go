package enclave

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/onticdb/ontic/enclave/crdt"
)

func (s *site) annotate(actor, wagon string, edit crdt.Edit) {
	must(s.Annotate(s.read(nil), actor, Target{Type: "Wagon", ID: wagon}, Annotate{AnnotationEdit: edit}))
}

// annotations returns what counts of a wagon's annotations, and the refusals apart.
func (s *site) annotations(wagon string) (string, []crdt.Refused) {
	state := must(s.Annotations(s.read(nil), Target{Type: "Wagon", ID: wagon})).AnnotationState
	refused := state.Refused
	state.Refused = nil
	return string(must(json.Marshal(state))), refused
}

func TestRefusedAnnotationsConvergeAndAreShown(t *testing.T) {
	f := newFleet(t)
	f.north.annotate("ivo", "wag-301", crdt.Edit{Counters: map[string]int64{"checks": 3}, Notes: map[string]string{"triage": "By ivo."}})
	f.exchange()
	f.core.annotate("cleo", "wag-301", crdt.Edit{AddTags: []string{"audit"}, Notes: map[string]string{"triage": "By cleo."}})
	f.exchange()
	want, _ := f.core.annotations("wag-301")
	backup := f.core.backup()

	f.changeTerms(func(terms *Terms) { delete(terms.Actors, "ivo") })
	f.north.annotate("ivo", "wag-301", crdt.Edit{Counters: map[string]int64{"checks": 2}, Notes: map[string]string{"triage": "Too late."}})
	f.north.annotate("mallory", "wag-301", crdt.Edit{AddTags: []string{"hot"}, RemoveTags: []string{"audit"}})
	for round, refusals := range []int{4, 0, 4, 0} {
		if round == 2 {
			f.core = must(f.restore(f.core, backup))
		}
		report, installed := f.exchange()
		equal(t, fmt.Sprint("refused and undone in round ", round), [2]int{report.Annotations.Refused, installed.Annotations.Undone}, [2]int{refusals, refusals})
		atCore, _ := f.core.annotations("wag-301")
		atNorth, refused := f.north.annotations("wag-301")
		equal(t, "at the core", atCore, want)
		equal(t, "at the enclave", atNorth, want)
		equal(t, "shown", [2]int{len(refused), len(must(f.north.Status(t.Context(), rail)).RefusedAnnotations)}, [2]int{4, 4})
	}

	f.changeTerms(func(terms *Terms) { terms.Actors["ivo"] = dispatcher })
	f.north.annotate("ivo", "wag-301", crdt.Edit{Counters: map[string]int64{"checks": 1}})
	f.exchange()
	equal(t, "granted again", must(f.core.Annotations(f.core.read(nil), Target{Type: "Wagon", ID: "wag-301"})).Counters["checks"], 4)
}

func TestAnAnnotationWaitsForItsObject(t *testing.T) {
	f := newMintingFleet(t)
	wagon := "wag-" + f.north.act("ann", "add_wagon", "shp-801", `{}`)
	f.north.annotate("ivo", wagon, crdt.Edit{AddTags: []string{"new"}})
	want, _ := f.north.annotations(wagon)
	must(f.core.admin().Suspend(t.Context(), "cleo", ""))
	f.exchange()
	must(f.core.admin().Resume(t.Context()))
	f.exchange()
	got, _ := f.core.annotations(wagon)
	equal(t, "at the core", got, want)
}
