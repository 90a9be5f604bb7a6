package api_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

func TestExplanationsOverHTTPAndAsATool(t *testing.T) {
	s := startRail(t, nil)
	isOffered := func() bool { return slices.Contains(s.toolNames(s.withRole("dispatcher"), ""), "explain_fact") }
	equal(t, "offered without inference", isOffered(), false)
	s.expect(http.StatusOK, request{
		method: http.MethodPut, path: d + "/ontology?owl=true", contentType: "text/turtle",
		body: "<https://example.org/rail/ns#Wagon> <http://www.w3.org/2002/07/owl#equivalentClass> <https://example.org/rail/ns#Car> .",
	})
	equal(t, "offered with it", isOffered(), true)
	answer := s.expect(http.StatusOK, toolCall("explain_fact", `{"object_type": "Wagon", "object_id": "wag-301"}`)).body
	contains(t, answer, "rdf:type r:Car  [cax-")
	contains(t, answer, `"asserted":1`)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, toolCall("explain_fact", `{"object_type": "Wagon", "object_id": "wag-301", "field": "gage"}`))

	contains(t, s.expect(http.StatusOK, request{path: d + "/why?subject=r:Wagon&predicate=rdfs:subClassOf&object=r:Car"}).body, `"rule":"scm-eqc1"`)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{path: d + "/why?subject=r:Wagon&predicate=a"})
}
