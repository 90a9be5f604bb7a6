package api_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/validation/report"
	"github.com/onticdb/ontic/wire"
)

const personShapes = `@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <urn:ex:> .
:PersonShape sh:targetClass :Person ;
	sh:property [ sh:path :name ; sh:minCount 1 ], [ sh:path :email ; sh:minCount 1 ; sh:severity sh:Warning ] .`

func TestWritesAreValidated(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, turtle("PUT", "/ontology", personShapes))
	before := s.size()
	const nameless = "<urn:ex:a> a <urn:ex:Person> ."
	for _, r := range []request{update("INSERT DATA {" + nameless + "}"), turtle("PUT", "/data?graph=urn:g", nameless), turtle("POST", "/load", nameless)} {
		refusal := s.fails(http.StatusUnprocessableEntity, fault.ShapeViolation, r)
		equal(t, "violations", decode[*report.Report](t, string(refusal.Details)).Violations(), 1)
	}
	equal(t, "size", s.size(), before)

	warned := s.commit(`INSERT DATA {` + nameless + ` <urn:ex:a> <urn:ex:name> "A" }`)
	equal(t, "warnings in the reply", len(warned.Report.Results), 1)
	s.fails(http.StatusUnprocessableEntity, fault.ShapeViolation, update("DELETE WHERE { ?s <urn:ex:name> ?o }"))
}

func TestValidate(t *testing.T) {
	s := start(t, service.Config{})
	s.commit("INSERT DATA { <urn:ex:a> a <urn:ex:Person> }")
	installed := request{method: "POST", path: d + "/validate"}
	s.fails(http.StatusNotFound, fault.NotFound, installed)
	given := turtle("POST", "/validate", personShapes)
	contains(t, s.expect(http.StatusOK, given.header("Accept", "text/turtle")).body, "sh:MinCountConstraintComponent")

	s.fails(http.StatusUnprocessableEntity, fault.ShapeViolation, turtle("PUT", "/ontology", personShapes))
	s.expect(http.StatusOK, turtle("PUT", "/ontology?accept-existing", personShapes))
	for _, r := range []request{given, installed, {path: d + "/violations"}} {
		found := decode[*report.Report](t, s.expect(http.StatusOK, r).body)
		equal(t, r.path+" conforms", found.Conforms, false)
		equal(t, r.path+" results", len(found.Results), 2)
	}
	chunked := s.dial("POST %s/validate HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer %s\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", d, s.admin)
	equal(t, "status for an empty chunked body", statusFrom(t, bufio.NewReader(chunked)), http.StatusOK)
}

func TestOntologyVersions(t *testing.T) {
	s := start(t, service.Config{})
	installed := func() wire.Ontology {
		return decode[wire.Ontology](t, s.expect(http.StatusOK, request{path: d + "/ontology"}).body)
	}
	stricter := strings.Replace(personShapes, "; sh:severity sh:Warning", "", 1)
	s.expect(http.StatusOK, turtle("PUT", "/ontology", personShapes))
	s.commit(`INSERT DATA { <urn:ex:a> a <urn:ex:Person> ; <urn:ex:name> "A" }`)

	s.fails(http.StatusBadRequest, fault.InvalidArguments, turtle("PUT", "/ontology?dryrun&accept-existing", stricter))
	equal(t, "would refuse", decode[dataset.Applied](t, s.expect(http.StatusOK, turtle("PUT", "/ontology?dry-run", stricter)).body).WouldRefuse, true)
	equal(t, "version", installed().Number, 1)

	s.expect(http.StatusOK, request{
		method: "PUT", path: d + "/ontology", contentType: "multipart/form-data; boundary=b",
		body: "--b\r\nContent-Disposition: form-data; name=f; filename=shapes.ttl\r\n\r\n" + stricter +
			"\r\n--b\r\nContent-Type: " + wire.UpdateType + "\r\n\r\nINSERT DATA { <urn:ex:a> <urn:ex:email> 'a@example.org' }\r\n--b--\r\n",
	})
	contains(t, s.expect(http.StatusOK, request{path: d + "/ontology/diff?from=1"}).body, "PersonShape")
	contains(t, s.expect(http.StatusOK, request{path: d + "/ontology?version=1"}.header("Accept", "text/turtle")).body, "sh:Warning")

	s.expect(http.StatusOK, request{method: "POST", path: d + "/ontology/rollback?version=1"})
	now := installed()
	equal(t, "versions", len(now.Versions), 3)
	equal(t, "hash", now.Hash, now.Versions[0].Hash)
	s.fails(http.StatusBadRequest, fault.InvalidArguments, request{method: "PUT", path: d + "/ontology", contentType: wire.PackageType, body: "junk"})
}

func TestExplain(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, turtle("POST", "/data?default", numbers(7)))
	plan := s.expect(http.StatusOK, query("SELECT * { ?s <urn:p> ?o }").with("explain").header("Accept", "*/*")).body
	equal(t, "actual rows", decode[struct{ Actual int }](t, plan).Actual, 7)
}
