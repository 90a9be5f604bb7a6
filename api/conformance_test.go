package api_test

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/onticdb/ontic/api"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/sparql/results"
)

const (
	ht  = "http://www.w3.org/2011/http#"
	cnt = "http://www.w3.org/2011/content#"
	ut  = "http://www.w3.org/2009/sparql/tests/test-update#"
	sd  = "http://www.w3.org/ns/sparql-service-description#"
)

func TestW3CProtocol(t *testing.T) {
	runHTTPSuite(t, "sparql/sparql11/protocol/manifest.ttl", 34, "/sparql/", "/sparql")
}

func TestW3CGraphStoreProtocol(t *testing.T) {
	runHTTPSuite(t, "sparql/sparql11/graph-store-protocol/manifest.ttl", 13, "/gsp", "/data")
}

// runHTTPSuite replays a manifest's requests, with its path prefix replaced by a route.
func runHTTPSuite(t *testing.T, manifest string, count int, prefix, route string) {
	tests := w3c.Load(t, manifest)
	equal(t, "tests", len(tests), count)
	root := start(t, service.Config{})
	root.expect(http.StatusOK, request{method: "PATCH", path: d, body: `{"strictDefaultGraph": true}`})
	for _, test := range tests {
		t.Run(test.Name, func(t *testing.T) {
			s := root.in(t)
			s.commit("DROP ALL")
			for _, data := range test.All(ut + "graphData") {
				content := must(os.ReadFile(data.Get(ut + "graph").Path()))(t)
				s.expect(http.StatusCreated, turtle("PUT", "/data?graph="+url.QueryEscape(data.Get(vocab.RDFSLabel.Value()).Value()), string(content)))
			}
			steps := test.Action.Get(ht + "requests").List()
			if len(steps) == 0 {
				t.Fatal("the test has no requests")
			}
			location := ""
			for _, step := range steps {
				path := strings.NewReplacer(prefix, d+route, "$LOCATION$", location).Replace
				answer := s.do(requestOf(t, step, path))
				checkResponse(t, answer, step.Get(ht+"resp"))
				location = cmp.Or(answer.Header.Get("Location"), location)
			}
		})
	}
}

func headersOf(message w3c.Node) headers {
	all := headers{}
	for _, header := range message.Get(ht + "headers").List() {
		all[header.Get(ht+"fieldName").Value()] = header.Get(ht + "fieldValue").Value()
	}
	return all
}

func requestOf(t *testing.T, step w3c.Node, relocate func(string) string) request {
	path, params, hasParams := strings.Cut(step.Get(ht+"absolutePath").Value(), "?")
	if path = relocate(path); hasParams {
		if strings.Contains(params, "$") {
			params = relocate(params)
		}
		path += "?" + params
	}
	body := step.Get(ht + "body")
	text := body.Get(cnt + "chars").Value()
	if body.Get(cnt+"characterEncoding").Value() == "UTF-16" {
		text = must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text))(t)
	}
	return request{method: step.Get(ht + "methodName").Value(), path: path, body: text, headers: headersOf(step)}
}

func checkResponse(t *testing.T, got response, want w3c.Node) {
	t.Helper()
	status := strings.ReplaceAll(http.StatusText(got.StatusCode), " ", "")
	if !slices.ContainsFunc(want.All(w3c.MF+"expectedStatus"), func(n w3c.Node) bool {
		return strings.HasSuffix(n.Value(), "#"+status) || strings.HasSuffix(n.Value(), "#StatusCode"+got.Status[:1]+"xx")
	}) {
		t.Fatalf("unexpected status %s: %s", got.Status, got.body)
	}
	for name, value := range headersOf(want) {
		equal(t, name, got.Header.Get(name), value)
	}
	if !want.Get(w3c.MF + "expectedLocation").IsZero() {
		equal(t, "has a Location", rdf.IsValidIRI(got.Header.Get("Location")), true)
	}
	if body := want.Get(ht + "body").Get(cnt + "chars"); !body.IsZero() {
		equal(t, "difference", w3c.Diff(graphOf(t, got), parse(t, strings.NewReader(body.Value()), rdfio.Turtle)), "")
	}
	switch want.Get(w3c.MF + "expectedFormat").Value() {
	case "RDF":
		graphOf(t, got)
	case "tabular":
		equal(t, "is boolean", solutionsOf(t, got).Boolean != nil, false)
	case "boolean":
		equal(t, "is boolean", solutionsOf(t, got).Boolean != nil, true)
	}
	if boolean := want.Get(w3c.MF + "expectedBoolean"); !boolean.IsZero() {
		equal(t, "answer", *solutionsOf(t, got).Boolean, boolean.Value() == "true")
	}
}

func parse(t *testing.T, text io.Reader, format rdfio.Format) []rdf.Quad {
	t.Helper()
	return must(rdfio.NewReader(text, format, rdfio.Options{}).All())(t)
}

func graphOf(t *testing.T, r response) []rdf.Quad {
	t.Helper()
	format, ok := rdfio.FormatOfMediaType(r.Header.Get("Content-Type"))
	if !ok {
		t.Fatalf("%s is not RDF", r.Header.Get("Content-Type"))
	}
	return parse(t, strings.NewReader(r.body), format)
}

func solutionsOf(t *testing.T, r response) *results.Document {
	t.Helper()
	format, ok := results.ForMediaType(r.Header.Get("Content-Type"))
	if !ok {
		t.Fatalf("%s is not a result format", r.Header.Get("Content-Type"))
	}
	return must(results.Read(strings.NewReader(r.body), format))(t)
}

// descriptionShapes are the vocabulary's domains and ranges, and section 4's cardinalities.
const descriptionShapes = `
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix sd: <` + sd + `> .
[] sh:targetSubjectsOf sd:endpoint, sd:feature, sd:supportedLanguage, sd:resultFormat, sd:inputFormat, sd:defaultDataset ;
   sh:class sd:Service ;
   sh:property [ sh:path sd:endpoint ; sh:minCount 1 ; sh:nodeKind sh:IRI ],
     [ sh:path sd:supportedLanguage ; sh:in (sd:SPARQL10Query sd:SPARQL11Query sd:SPARQL11Update) ],
     [ sh:path sd:feature ; sh:in (sd:DereferencesURIs sd:UnionDefaultGraph sd:RequiresDataset sd:EmptyGraphs sd:BasicFederatedQuery) ],
     [ sh:path sd:defaultDataset ; sh:class sd:Dataset ] .
[] sh:targetClass sd:Dataset ;
   sh:property [ sh:path sd:defaultGraph ; sh:minCount 1 ; sh:maxCount 1 ; sh:class sd:Graph ],
     [ sh:path sd:namedGraph ; sh:class sd:NamedGraph ] .
[] sh:targetClass sd:NamedGraph ;
   sh:property [ sh:path sd:name ; sh:minCount 1 ; sh:maxCount 1 ; sh:nodeKind sh:IRI ], [ sh:path sd:graph ; sh:class sd:Graph ] .`

// The manifest only names its tests, so each name has its check here.
func TestW3CServiceDescription(t *testing.T) {
	tests := w3c.Load(t, "sparql/sparql11/service-description/manifest.ttl")
	equal(t, "tests", len(tests), 3)
	root := start(t, service.Config{})
	root.commit("INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:p> 1 } }")
	answer := root.expect(http.StatusOK, request{path: d + "/sparql"})
	for _, test := range tests {
		t.Run(test.Name, func(t *testing.T) {
			s, quads := root.in(t), graphOf(t, answer)
			switch _, name, _ := strings.Cut(test.Value(), "#"); name {
			case "returns-rdf":
				equal(t, "has triples", len(quads) > 0, true)
			case "has-endpoint-triple":
				equal(t, "names the endpoint", slices.ContainsFunc(quads, func(q rdf.Quad) bool {
					return q.P == rdf.IRI(sd+"endpoint") && q.O == rdf.IRI(s.url+d+"/sparql")
				}), true)
			case "conforms-to-schema":
				s.expect(http.StatusOK, turtle("PUT", "/data?default", answer.body))
				contains(t, s.expect(http.StatusOK, turtle("POST", "/validate", descriptionShapes)).body, `"conforms":true,"focusNodes":3`)
			default:
				t.Fatal("no check is written for this test")
			}
		})
	}
}

func TestServiceDescriptionCounts(t *testing.T) {
	s := start(t, service.Config{}, api.Config{PublicURL: "https://example.org/ontic/"})
	s.commit("INSERT DATA { <urn:s> <urn:p> 1, 2 . GRAPH <urn:g> { <urn:s> <urn:p> 1, 2, 3 } }")
	description := s.expect(http.StatusOK, request{path: d + "/sparql"}).body
	s.expect(http.StatusOK, turtle("PUT", "/data?default", description))
	equal(t, "counts", s.rows(query(`PREFIX sd: <`+sd+`> PREFIX void: <http://rdfs.org/ns/void#>
		SELECT ?endpoint ?all ?default ?named { [] sd:endpoint ?endpoint ; sd:defaultDataset [ void:triples ?all ;
			sd:defaultGraph/void:triples ?default ; sd:namedGraph [ sd:name <urn:g> ; sd:graph/void:triples ?named ] ] }`)),
		"https://example.org/ontic/v1/datasets/d/sparql,5,3,3")
}

func TestFormWithCharset(t *testing.T) {
	read := func(name string) string {
		return string(must(os.ReadFile(filepath.Join("..", "testdata", "cases", "protocol-form-charset", name)))(t))
	}
	recipe := decode[struct {
		Method  string
		Field   string `json:"form_field"`
		Headers headers
		Expect  struct {
			Status    int
			MediaType string `json:"media_type"`
		}
	}](t, read("http.json"))
	s := start(t, service.Config{})
	s.expect(http.StatusOK, turtle("POST", "/data?default", read("data.ttl")))
	answer := s.expect(recipe.Expect.Status, request{
		method: recipe.Method, path: d + "/sparql", headers: recipe.Headers, body: url.Values{recipe.Field: {read("query.rq")}}.Encode(),
	})
	equal(t, "media type", answer.Header.Get("Content-Type"), recipe.Expect.MediaType)
	got, want := solutionsOf(t, answer), must(results.Read(strings.NewReader(read("expected.srj")), results.JSON))(t)
	if !slices.Equal(got.Variables, want.Variables) || !slices.EqualFunc(got.Rows, want.Rows, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
