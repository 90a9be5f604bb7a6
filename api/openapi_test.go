package api_test

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// An operation is what /openapi.json says of one route's JSON.
type operation struct {
	method, path         string
	pattern              *regexp.Regexp
	input, output, fails *jsonschema.Schema
}

// described holds the operations of the first server that was asked, the most specific path first.
var described struct {
	once       sync.Once
	operations []operation
}

// readOpenAPI refuses members that a schema does not name, so that a schema of the wrong type fails.
func readOpenAPI(t testing.TB, text string) (operations []operation) {
	document := must(jsonschema.UnmarshalJSON(strings.NewReader(text)))(t).(map[string]any)
	closeObjects(document["components"].(map[string]any)["schemas"])
	compiler := jsonschema.NewCompiler()
	check(t, compiler.AddResource("urn:openapi", document))
	for path, methods := range document["paths"].(map[string]any) {
		for method, o := range methods.(map[string]any) {
			compile := func(place ...string) *jsonschema.Schema {
				place = append(place, "content", "application/json")
				media := o
				for _, name := range place {
					members, _ := media.(map[string]any)
					if media = members[name]; media == nil {
						return nil
					}
				}
				pointer := "urn:openapi#/paths"
				for _, name := range slices.Concat([]string{path, method}, place, []string{"schema"}) {
					pointer += "/" + url.PathEscape(strings.ReplaceAll(name, "/", "~1"))
				}
				return must(compiler.Compile(pointer))(t)
			}
			pattern := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.ReplaceAll(path, "{path}", ".+"), "[^/]+")
			operations = append(operations, operation{
				strings.ToUpper(method), path, regexp.MustCompile("^" + pattern + "$"),
				compile("requestBody"), compile("responses", "2XX"), compile("responses", "default"),
			})
		}
	}
	slices.SortFunc(operations, func(a, b operation) int { return strings.Count(a.path, "{") - strings.Count(b.path, "{") })
	return operations
}

func closeObjects(value any) {
	if object, ok := value.(map[string]any); ok {
		for _, member := range object {
			closeObjects(member)
		}
		if object["type"] == "object" && object["additionalProperties"] == nil {
			object["additionalProperties"] = false
		}
	}
}

func (s *server) operationOf(r request) *operation {
	described.once.Do(func() {
		own := serve(s.t, service.Config{Demo: []wire.DemoActor{{Actor: "visitor"}}})
		described.operations = readOpenAPI(s.t, string(must(io.ReadAll(own.open(request{path: "/openapi.json"}).Body))(s.t)))
	})
	path, _, _ := strings.Cut(r.path, "?")
	for i, o := range described.operations {
		if o.method == cmp.Or(r.method, "GET") && o.pattern.MatchString(path) {
			return &described.operations[i]
		}
	}
	return nil
}

// holdToOpenAPI checks the JSON of an exchange. Every test's requests pass through it.
func (s *server) holdToOpenAPI(r request, answer response) {
	s.t.Helper()
	if _, timed := s.t.(*testing.B); timed {
		return
	}
	o := s.operationOf(r)
	if o == nil || answer.Header.Get("Content-Type") != "application/json" || answer.Header.Get("Content-Encoding") != "" {
		return
	}
	validate := func(schema *jsonschema.Schema, text string) {
		s.t.Helper()
		if schema == nil {
			s.t.Fatalf("%s %s has no schema", o.method, o.path)
		}
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text)))(s.t)); err != nil {
			s.t.Errorf("%s %s: %v\n%.500s", o.method, o.path, err, text)
		}
	}
	switch tool := strings.Contains(o.path, "/tools/"); {
	case answer.StatusCode >= http.StatusBadRequest && strings.HasPrefix(answer.body, `{"jsonrpc"`):
	case answer.StatusCode >= http.StatusBadRequest:
		validate(o.fails, answer.body)
	case !tool && o.input != nil && strings.HasPrefix(r.body, `{"`): // Tools forgive more than their schemas ask for.
		validate(o.input, r.body)
		fallthrough
	default:
		validate(o.output, answer.body)
	}
}

func TestRealAnswersFitTheOpenAPISchemas(t *testing.T) {
	s := startRail(t, nil)
	post := func(path, body string) request {
		return request{method: "POST", path: path, contentType: "application/json", body: body}
	}
	const nested = `@prefix sh: <http://www.w3.org/ns/shacl#> . [] sh:targetNode <urn:a> ; sh:node [ sh:property [
		sh:path ( <urn:p> [ sh:inversePath <urn:q> ] ) ; sh:minCount 1 ] ] .`
	requests := []request{
		post(d+"/tools/wagon_flag_wagon", `{"object_id": "wag-301", "idempotency_key": "k", "params": {"defect": "The brake hose leaks."}}`).as(s.withRole("inspector")),
		post("/v1/tokens", `{"actor": "ann", "attributes": {"limit": 3}, "expires": "2999-01-01T00:00:00Z"}`),
		post(d+"/graphql", `{"query": "{ nodes(first: 1) { id } }"}`), post(d+"/gizmo", `{"query": "g.V().limit(1).all()"}`),
		turtle("POST", "/validate", nested), query("SELECT * { ?s ?p ?o OPTIONAL { ?o ?q ?r } }").with("explain").header("Accept", "application/json"),
	}
	for _, path := range []string{
		"/ontology/types?type=Wagon", "/ontology/diff?from=1", "/diff?from=1", "/node?id=wag-301", "/node/history?id=wag-301", "/objects/Wagon",
		"/objects/Wagon/wag-301", "/aggregates/Wagon?aggregates=count", "/resolve/Wagon?text=wag-301", "/objects?type=Wagon",
	} {
		requests = append(requests, request{path: d + path})
	}
	for _, r := range requests {
		if answer := s.do(r); answer.StatusCode >= http.StatusMultipleChoices {
			t.Errorf("%s: %s", r.path, answer.body)
		}
	}
	for _, o := range described.operations {
		if path := strings.Replace(o.path, "{dataset}", "d", 1); o.method == "GET" && !strings.Contains(path, "{") {
			s.do(request{path: path})
		}
	}
}
