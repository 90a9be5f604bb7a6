package api_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// A typedDocument is a dataset's OpenAPI document, as one token got it.
type typedDocument struct {
	s           *server
	token, text string
	compiler    *jsonschema.Compiler
	paths       map[string]map[string]json.RawMessage
}

func (s *server) typedDocument(token, params string) typedDocument {
	document := typedDocument{s: s, token: token, compiler: jsonschema.NewCompiler()}
	document.text = s.expect(http.StatusOK, request{path: d + "/openapi.json" + params, token: token}).body
	check(s.t, document.compiler.AddResource("urn:typed", must(jsonschema.UnmarshalJSON(strings.NewReader(document.text)))(s.t)))
	document.paths = decode[struct {
		Paths map[string]map[string]json.RawMessage
	}](s.t, document.text).Paths
	return document
}

// judge validates the JSON at one place of a POST.
func (document typedDocument) judge(path, place, text string) error {
	pointer := "urn:typed#/paths/" + url.PathEscape(strings.ReplaceAll(path, "/", "~1")) + "/post/" + place + "/content/application~1json/schema"
	return must(document.compiler.Compile(pointer))(document.s.t).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text)))(document.s.t))
}

// post holds a real exchange to the document.
func (document typedDocument) post(path, id, body string) string {
	document.s.t.Helper()
	posted := request{method: "POST", path: strings.Replace(path, "{id}", url.PathEscape(id), 1), contentType: "application/json", body: body, token: document.token}
	answer := document.s.expect(http.StatusOK, posted).body
	check(document.s.t, document.judge(path, "requestBody", body))
	check(document.s.t, document.judge(path, "responses/200", answer))
	return answer
}

// readAll searches every type, and follows every link of its first object. It returns the links' paths.
func (document typedDocument) readAll() (followed string) {
	for path := range document.paths {
		name, isSearch := strings.CutPrefix(path, d+"/search/")
		if !isSearch {
			continue
		}
		found := decode[wire.ObjectPage](document.s.t, document.post(path, "", `{"limit": 100}`)).Objects
		for link := range document.paths {
			if len(found) > 0 && strings.HasPrefix(link, d+"/objects/"+name+"/{id}/links/") {
				document.post(link, found[0].ID, "{}")
				followed += link + " "
			}
		}
	}
	return followed
}

func TestADatasetsDocumentTypesItsObjectsAndActions(t *testing.T) {
	s, lead := startCommerce(t)
	document := s.typedDocument(lead, "")
	contains(t, document.post(d+"/search/Order", "", `{"filter": {"total": {"gt": 100}, "customer": {"tier": ["gold"]}, "not": {"shipment": {"exists": false}}},
		"fields": ["total", "customer.tier"], "order_by": ["-total"]}`), `"tier":"gold"`)
	contains(t, document.post(d+"/aggregates/Order", "", `{"filter": {"id": "ord-4821"}, "aggregates": ["sum(total)"]}`), "340")
	const proposal = `{"object_id": "ord-4821", "idempotency_key": "k",
		"params": {"orderId": "ord-4821", "orderVersion": 1, "targetService": "next_day", "reason": "It is running late."}}`
	contains(t, document.post(d+"/actions/expedite_shipment", "", proposal), `"needs_approval"`)
	followed := document.readAll()
	contains(t, followed, "/Customer/{id}/links/customerOf")
	contains(t, followed, "/ActionRequest/{id}/links/target")
	for _, c := range []struct{ path, place, text string }{
		{"/search/Order", "requestBody", `{"filter": {"totl": 1}}`},
		{"/search/Order", "requestBody", `{"filter": {"total": {"gt": "much"}}}`},
		{"/search/Order", "requestBody", `{"filter": {"customer": {"tier": "golden"}}}`},
		{"/search/Order", "requestBody", `{"fields": ["customer.teir"]}`},
		{"/search/Order", "responses/200", `{"objects": [{"id": "o", "type": "Order", "links": {}, "properties": {"total": "340"}}]}`},
		{"/actions/expedite_shipment", "requestBody", strings.Replace(proposal, "next_day", "same_day", 1)},
	} {
		equal(t, c.text+" is refused", document.judge(d+c.path, c.place, c.text) != nil, true)
	}
	contains(t, s.expect(http.StatusOK, request{path: d + "/objects/Order/ord-4821?fields=total&fields=region"}).body, `"region":"KR","total"`)
	for path, body := range map[string]string{"/search/Order": `{"object_type": "Customer"}`, "/actions/reassign_inventory": `{"action_type": "expedite_shipment", ` + proposal[1:]} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments, request{method: "POST", path: d + path, contentType: "application/json", body: body, token: lead})
	}
}

func TestADatasetsDocumentShowsOnlyWhatItsReaderMaySee(t *testing.T) {
	s, lead := startCommerce(t)
	whole, leads := s.typedDocument(s.admin, "").text, s.typedDocument(lead, "").text
	strangers := s.typedDocument(s.token(dataset.Grant{Actor: "stranger"}), "").text
	for _, hidden := range []string{"riskFlags", `"patch"`} {
		contains(t, whole, hidden)
		equal(t, "a lead is shown "+hidden, strings.Contains(leads, hidden), false)
	}
	for _, hidden := range []string{"Shipment", "expedite_shipment", "targetService"} {
		contains(t, leads, hidden)
		equal(t, "a stranger is shown "+hidden, strings.Contains(strangers, hidden), false)
	}
	unknown := s.fails(http.StatusBadRequest, fault.InvalidArguments, request{path: d + "/openapi.json?types=Order", token: s.token(dataset.Grant{Actor: "stranger"})})
	equal(t, "the error names other types", strings.Contains(unknown.Message+string(unknown.Details), "OrderLine"), false)
	equal(t, "other types beside the chosen one", s.typedDocument(lead, "?types=Order").paths[d+"/search/Customer"] != nil, false)
}

func TestAwkwardTypesKeepToTheirDocument(t *testing.T) {
	const prefixes = `PREFIX : <urn:x:> PREFIX o: <urn:o:> PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
		PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> `
	const shapes = prefixes + `:Part a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :code ; sh:datatype xsd:string ], [ sh:path :open ], [ sh:path :not ],
			[ sh:path :title ; sh:datatype rdf:langString ], [ sh:path :grade ; sh:in (1 2) ], [ sh:path :mixed ; sh:in (1 "a") ], [ sh:path :kind ; sh:in (:a :b) ],
			[ sh:path :hasPart ; sh:class :Part ], [ sh:path :any ; sh:nodeKind sh:IRI ] .
		:PartPage a rdfs:Class, sh:NodeShape ; rdfs:subClassOf :Part ; sh:property [ sh:path :code ; sh:maxCount 1 ] .
		o:Part a rdfs:Class . :부품 a rdfs:Class .`
	s := start(t, service.Config{})
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(ontology.ReadFS(fstest.MapFS{"shapes.ttl": {Data: []byte(shapes)}}))(t)}))(t)
	s.expect(http.StatusOK, turtle("POST", "/load", prefixes+`:p a :Part ; :code "a", "b" ; :open 1, "x"@en, :q, true, "2026-01-01"^^xsd:date ; :title "T"@en ;
		:grade 2 ; :mixed "a" ; :kind :a ; :hasPart :q ; :any :q . :q a :PartPage ; :code "c" . :r a o:Part . :s a :부품 .`))
	document := s.typedDocument(s.admin, "")
	contains(t, document.readAll(), "/PartPage/{id}/links/%5EhasPart")
	equal(t, "^hasPart is a member beside hasPart", strings.Contains(document.text, `"^hasPart":`), false)
}
