package enclave

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"testing"

	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/enclave/crdt"
	"github.com/onticdb/ontic/internal/fault"
)

// FuzzImport gives one core well-signed deltas of any content. Each is refused whole, or is judged
// within the enclave's grants and then changes nothing when it comes again.
func FuzzImport(fuzz *testing.F) {
	f := startFleet(fuzz)
	f.north.reroute("shp-801", "rte-tunnel")
	f.north.reroute("shp-801", "rte-coast")
	f.north.flag("mallory", "wag-301")
	edit := crdt.Edit{AddTags: []string{"hot"}, Counters: map[string]int64{"calls": 1}}
	must(f.north.Annotate(f.north.read(nil), "ann", Target{Type: "Wagon", ID: "wag-301"}, Annotate{AnnotationEdit: edit}))
	parts := map[string]*bytes.Buffer{actionsPart: {}, lineagesPart: {}, annotationsPart: {}}
	check(fuzz, f.north.Export(fuzz.Context(), rail, func(name string) (io.Writer, error) { return parts[name], nil }))
	actions, annotations := parts[actionsPart].Bytes(), parts[annotationsPart].Bytes()
	fuzz.Add(actions[:len(actions)/2], annotations)
	fuzz.Add(actions, annotations)
	fuzz.Add([]byte(`{"id":"\u0000","actor":"ann","action":"flag_wagon","object":"<","params":7,"follows":{"<":"\u0000"}}`), []byte("null"))
	fuzz.Add([]byte(`{"id":"a","actor":"ann","action":"flag_wagon","object":"<","follows":{"<":""}}`), []byte(`{"stamp":"ffffffffffffffff"}`))
	fuzz.Fuzz(func(t *testing.T, actions, annotations []byte) {
		f.t, f.core.t = t, t
		delta := f.sign("north", &bundle.Manifest{Kind: bundle.Delta, Enclave: "north", Dataset: rail}, func(w *bundle.Writer, _ PartSink) error {
			return cmp.Or(w.AddStream(actionsPart, bytes.NewReader(actions)), w.AddStream(annotationsPart, bytes.NewReader(annotations)))
		})
		before := f.core.mark()
		report, err := f.core.take(delta)
		if fault.Is(err, fault.InvalidArguments) {
			equal(t, "the core after a refusal", f.core.mark(), before)
			return
		}
		check(t, err)
		waits := false
		for _, fate := range report.Actions {
			_, granted := f.terms["north"].Actors[fate.Actor]
			equal(t, fmt.Sprint(fate, " is granted or refused"), granted || fate.Outcome == Refused, true)
			waits = waits || fate.Outcome == Waiting
		}
		again := must(f.core.take(delta))
		equal(t, "annotations merged again", again.Annotations.Changed, 0)
		if !waits {
			equal(t, "judged again", again.Judged, 0)
		}
	})
}
