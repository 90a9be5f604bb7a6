package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

const (
	shopShapes = `PREFIX : <urn:shop:> PREFIX id: <urn:id:> PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
:OrderShape sh:targetClass :Order ; sh:property
    [ sh:path :region ; sh:datatype xsd:string ; sh:minCount 1 ; sh:maxCount 1 ] , [ sh:path :number ; sh:datatype xsd:integer ; sh:maxCount 1 ] ,
    [ sh:path :reference ; sh:datatype xsd:string ; sh:maxCount 1 ] , [ sh:path :total ; sh:datatype xsd:decimal ; sh:maxCount 1 ] ,
    [ sh:path :customer ; sh:class :Customer ; sh:minCount 1 ; sh:maxCount 1 ] .
:CustomerShape sh:targetClass :Customer ; sh:property [ sh:path :riskFlags ; sh:datatype xsd:string ] .`
	shopPolicy = `package ontic.read
allow contains {"type": "Order", "filter": {"region": input.actor.attributes.region}}
allow contains {"type": "Customer"}
hide contains {"type": "Customer", "property": "riskFlags"}`
	ordersPerCustomer = 4
)

func shopFiles() fstest.MapFS {
	return fstest.MapFS{
		"ontic.yaml": {Data: []byte("name: shop\nversion: '1'")}, "shapes.ttl": {Data: []byte(shopShapes)}, "policies/read.rego": {Data: []byte(shopPolicy)},
	}
}

// shop serves orders o0, o1 and so on, of which the even ones are in the region of the token.
func shop(t testing.TB, orders int) (s *server, token string) {
	t.Helper()
	s = start(t, service.Config{})
	must(s.catalog.Apply(t.Context(), "d", dataset.Apply{Package: must(ontology.ReadFS(shopFiles()))(t)}))(t)
	var data dataset.Document = func(add func(rdf.Quad) error) (err error) {
		put := func(s, p, o rdf.Term) {
			if err == nil {
				err = add(rdf.Quad{S: s, P: p, O: o})
			}
		}
		term := func(name string) rdf.Term { return rdf.IRI("urn:shop:" + name) }
		for n := range orders {
			order, customer := rdf.IRI(fmt.Sprint("urn:id:o", n)), rdf.IRI(fmt.Sprint("urn:id:c", n/ordersPerCustomer))
			put(order, vocab.RDFType, term("Order"))
			put(order, term("region"), rdf.String([]string{"KR", "US"}[n%2]))
			put(order, term("number"), rdf.Typed(fmt.Sprint(n), vocab.XSDInteger))
			put(order, term("reference"), rdf.String(fmt.Sprint("R-", n)))
			put(order, term("total"), rdf.Typed(fmt.Sprint(n%1000, ".10"), vocab.XSDDecimal))
			put(order, term("customer"), customer)
			if n%ordersPerCustomer == 0 {
				put(customer, vocab.RDFType, term("Customer"))
				put(customer, term("riskFlags"), rdf.String("secret"))
			}
		}
		return err
	}
	must(s.catalog.Load(t.Context(), "d", dataset.Load{Documents: slices.Values([]dataset.Document{data})}))(t)
	return s, s.token(dataset.Grant{Actor: "lead", Roles: []string{wire.RoleWriter}, Attributes: map[string]json.RawMessage{"region": []byte(`"KR"`)}})
}

func objectCall(method, path, body string, header ...string) request {
	r := request{method: method, path: d + "/objects/" + path, contentType: "application/json", body: body}
	if len(header) > 0 {
		r.headers = headers{header[0]: header[1]}
	}
	return r
}

func TestObjectLifeOverHTTP(t *testing.T) {
	s, _ := shop(t, 4)
	const body = `{"properties": {"region": "KR", "total": 0.1000000000000000000001}, "links": {"customer": "c0"}}`
	for _, id := range []string{"new", "a/b", "100%25", "주문", "https://example.org/a?b#c"} {
		path := "Order/" + url.PathEscape(id)
		s.fails(http.StatusConflict, fault.StaleVersion, objectCall("PUT", path, body, "If-Match", "*"))
		created := s.expect(http.StatusCreated, objectCall("PUT", path, body, "If-None-Match", "*"))
		equal(t, "Location", created.Header.Get("Location"), s.url+d+"/objects/"+path)
		read := s.expect(http.StatusOK, objectCall("GET", path, ""))
		equal(t, "object", read.body, `{"id":"`+id+`","type":"Order","version":1,"properties":{"region":"KR","total":0.1000000000000000000001},`+
			`"links":{"customer":{"id":"c0","type":"Customer"}}}`+"\n")
		equal(t, "ETag after writing it back", s.expect(http.StatusOK, objectCall("PUT", path, read.body)).Header.Get("ETag"), read.Header.Get("ETag"))

		s.fails(http.StatusConflict, fault.StaleVersion, objectCall("PUT", path, body, "If-None-Match", "*"))
		patched := s.expect(http.StatusOK, objectCall("PATCH", path, `{"properties": {"total": 2}}`, "If-Match", `"1"`))
		equal(t, "ETag", patched.Header.Get("ETag"), `"2"`)
		s.fails(http.StatusConflict, fault.StaleVersion, objectCall("PUT", path, read.body))
		s.fails(http.StatusConflict, fault.StaleVersion, objectCall("DELETE", path, "", "If-Match", `"1"`))
		s.expect(http.StatusOK, objectCall("DELETE", path, "", "If-Match", `"2"`))
		s.fails(http.StatusNotFound, fault.NotFound, objectCall("GET", path, ""))
		equal(t, "ETag when made again", s.expect(http.StatusCreated, objectCall("PUT", path, body)).Header.Get("ETag"), `"3"`)
	}
	s.expect(http.StatusOK, update(`INSERT DATA { <urn:id:c0> <urn:shop:riskFlags> "more" }`))
	equal(t, "ETag after SPARQL", s.expect(http.StatusOK, objectCall("GET", "Customer/c0", "")).Header.Get("ETag"), `"2"`)
	equal(t, "ETag in the past", s.expect(http.StatusOK, objectCall("GET", "Customer/c0?as-of=2", "")).Header.Get("ETag"), `"1"`)

	s.fails(http.StatusUnprocessableEntity, fault.ShapeViolation, objectCall("DELETE", "Customer/c0", ""))
	s.fails(http.StatusUnprocessableEntity, fault.TypeMismatch, objectCall("GET", "Customer/o0", ""))
	s.fails(http.StatusForbidden, fault.Forbidden, objectCall("PUT", "Order/o0", body).as(s.token(dataset.Grant{Actor: "agent"})))
	for _, bad := range []request{
		objectCall("PUT", "Order/o0", ""), objectCall("PUT", "Order/o0", `{"region": "KR"}`), objectCall("PUT", "Order/o0", `{"id": "o1", "links": {}}`),
		objectCall("PUT", "Order/o0", body, "If-Match", `"1", "2"`), objectCall("GET", "Order?filter=%7B", ""), objectCall("GET", "Order?limit=1001", ""),
	} {
		s.fails(http.StatusBadRequest, fault.InvalidArguments, bad)
	}
}

func TestObjectsThroughTheClient(t *testing.T) {
	s, _ := shop(t, 8)
	c, ctx := s.client().Dataset("d"), t.Context()
	link := map[string]json.RawMessage{"customer": []byte(`"fresh"`)}
	result := must(c.EditObjects(ctx, objects.Edit{Op: objects.Patch, Type: "Order", ID: "o1", Links: link}, objects.Edit{Type: "Customer", ID: "fresh"}))(t)
	equal(t, "outcomes", fmt.Sprint(result.Objects), "[{o1 Order 2 false false} {fresh Customer 1 true false}]")
	_, err := c.EditObjects(ctx, objects.Edit{Type: "Customer", ID: "x"}, objects.Edit{Type: "Custmer", ID: "y"})
	contains(t, fmt.Sprint(err), `edits[1]: there is no object type "Custmer"; did you mean Customer?`)

	equal(t, "types", must(c.ObjectTypes(ctx, objects.DescribeRequest{}))(t).Total, 2)
	equal(t, "version", must(c.Object(ctx, objects.GetRequest{Type: "Order", ID: "o1"}))(t).Version, 2)
	search := objects.SearchRequest{Type: "Order", Filter: []byte(`{"region": "US"}`), OrderBy: objects.Names{"-total"}, Limit: 3}
	search.Cursor = must(c.SearchObjects(ctx, search))(t).NextCursor
	equal(t, "second page", must(c.SearchObjects(ctx, search))(t).Objects[0].ID, "o1")
	equal(t, "links", len(must(c.Links(ctx, objects.LinksRequest{Type: "Customer", ID: "c0", Link: "customerOf"}))(t).Objects), 3)
	groups := must(c.AggregateObjects(ctx, objects.AggregateRequest{Type: "Order", GroupBy: objects.Names{"region"}, Aggregates: objects.Names{"sum(total)"}}))(t)
	equal(t, "sum", string(groups.Groups[0].Values["sum(total)"]), "12.4")
}

func TestObjectsUnderAReadPolicy(t *testing.T) {
	s, lead := shop(t, 4)
	customer := s.expect(http.StatusOK, objectCall("GET", "Customer/c0", "").as(lead)).body
	equal(t, "customer", customer, `{"id":"c0","type":"Customer","version":1,"properties":{},`+
		`"links":{"customerOf":[{"id":"o0","type":"Order"},{"id":"o2","type":"Order"}]}}`+"\n")
	for _, hidden := range []request{objectCall("GET", "Order/o1", ""), objectCall("GET", "Customer/o1", ""), objectCall("DELETE", "Order/o1", "", "If-Match", `"9"`)} {
		s.fails(http.StatusNotFound, fault.NotFound, hidden.as(lead))
	}
	probe := objectCall("GET", "Customer?filter="+url.QueryEscape(`{"customerOf.region": "US"}`), "")
	equal(t, "probe", s.expect(http.StatusOK, probe.as(lead)).body, `{"objects":[]}`+"\n")
	contains(t, s.expect(http.StatusOK, request{path: d + "/aggregates/Order"}.as(lead)).body, `{"count":2}`)

	for token, want := range map[string]bool{lead: false, s.admin: true} {
		equal(t, "riskFlags described", strings.Contains(s.expect(http.StatusOK, request{path: d + "/objects"}.as(token)).body, "riskFlags"), want)
	}
	elsewhere := s.token(dataset.Grant{Actor: "lead", Attributes: map[string]json.RawMessage{"region": []byte(`"JP"`)}})
	for token, want := range map[string]bool{lead: false, elsewhere: true} {
		described := decode[objects.Description](t, s.expect(http.StatusOK, request{path: d + "/objects?type=Order"}.as(token)).body)
		equal(t, "no orders", described.Types[0].Empty, want)
	}

	s.expect(http.StatusOK, objectCall("PUT", "Customer/c0", customer).as(lead))
	contains(t, s.expect(http.StatusOK, objectCall("GET", "Customer/c0", "")).body, "secret")
	s.fails(http.StatusForbidden, fault.Forbidden, objectCall("PUT", "Order/o1", `{"properties": {"region": "KR"}, "links": {"customer": "c0"}}`).as(lead))
}
