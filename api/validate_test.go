package api_test

import (
	"net/http"
	"testing"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/validation/report"
)

func TestValidateClaimsNoConformanceToWhatItCannotCheck(t *testing.T) {
	s := start(t, service.Config{})
	s.commit("INSERT DATA { <urn:ex:a> a <urn:ex:Person> }")
	const shapes = `@prefix sh: <http://www.w3.org/ns/shacl#> . <urn:ex:S> sh:targetClass <urn:ex:Person> ; sh:node <urn:ex:Undefined> .`
	found := decode[*report.Report](t, s.expect(http.StatusOK, turtle("POST", "/validate", shapes)).body)
	equal(t, "conforms", found.Conforms, false)
	equal(t, "unchecked", len(found.Unchecked), 1)
}
