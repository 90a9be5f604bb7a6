

import (
	"net/http"
	"slices"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestExplanationsOverHTTPAndAsATool(t *testing.T) {
	plain := startRail(t, nil)
	equal(t, "offered without inference", slices.Contains(plain.toolNames(plain.withRole("dispatcher"), ""), "explain_fact"), false)

	s := startRail(t, map[string]string{"ontic.yaml": "rules: true", "derived.ttl": `PREFIX r: <https://example.org/rail/ns#>
		PREFIX sh: <http://www.w3.org/ns/shacl#>
		r:GaugeShape sh:targetClass r:Wagon ; sh:property [ sh:path r:gauge ; sh:values 1435 ] .`})
	contains(t, s.expect(http.StatusOK, toolCall("get_object", `{"object_type": "Wagon", "object_id": "wag-301"}`)).body, "1435")
	answer := s.expect(http.StatusOK, toolCall("explain_fact", `{"object_type": "Wagon", "object_id": "wag-301", "field": "gauge", "value": "1435"}`)).body
	contains(t, answer, "[sh:TripleRule of r:GaugeShape]")
	contains(t, s.expect(http.StatusOK, toolCall("explain_fact", `{"object_type": "Wagon", "object_id": "wag-301"}`)).body, `"proofs":[],"asserted":1`)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("explain_fact", `{"object_type": "Wagon", "object_id": "wag-301", "field": "gage"}`))

	contains(t, s.expect(http.StatusOK, request{path: d + "/why?subject=r:Wagon&predicate=r:gauge&object=1435"}).body, `"status":"absent"`)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{path: d + "/why?subject=r:Wagon&predicate=a"})
}
