package api_test

import (
	"net/http"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/service"
)

func TestTraversals(t *testing.T) {
	s := start(t, service.Config{})
	s.expect(http.StatusOK, turtle("POST", "/data?default", `@prefix ex: <urn:ex:> . ex:a ex:name "Ann" .`))
	post := func(route, contentType, body string) request {
		return request{method: "POST", path: d + route, contentType: contentType, body: body}
	}
	for _, r := range []request{
		post("/gizmo", "", `g.V(iri("ex:a")).out(iri("ex:name")).all()`),
		post("/graphql", "application/graphql", `{ nodes(id: <urn:ex:a>) { ex:name } }`),
		post("/graphql", "application/json", `{"query": "{ nodes(id: <urn:ex:a>) { ex:name } }", "variables": null}`),
	} {
		contains(t, s.expect(http.StatusOK, r).body, `"Ann"`)
	}
	s.fails(http.StatusBadRequest, fault.SyntaxError, post("/gizmo", "", "while (true) {}"))
}
