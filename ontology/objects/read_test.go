package objects_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/wire"
)

const zooShapes = `
:Animal a rdfs:Class, sh:NodeShape ; sh:property
    [ sh:path :name ; sh:datatype xsd:string ; sh:maxCount 1 ] , [ sh:path :weight ; sh:datatype xsd:decimal ; sh:maxCount 1 ] ,
    [ sh:path :legs ; sh:datatype xsd:int ; sh:maxCount 1 ] , [ sh:path :born ; sh:datatype xsd:dateTime ; sh:maxCount 1 ] ,
    [ sh:path :tame ; sh:datatype xsd:boolean ; sh:maxCount 1 ] , [ sh:path :score ; sh:datatype xsd:integer ] ,
    [ sh:path :note ] , [ sh:path :friend ; sh:class :Animal ] , [ sh:path :keeper ; sh:class :Keeper ; sh:maxCount 1 ] .
:Bird a rdfs:Class, sh:NodeShape ; rdfs:subClassOf :Animal ; sh:property [ sh:path :span ; sh:datatype xsd:double ; sh:maxCount 1 ] .
:Keeper a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :name ; sh:datatype xsd:string ; sh:maxCount 1 ] .
`

func TestGetObject(t *testing.T) {
	v := commerceView(t)
	wantText(t, get(t, v, "Order", "ord-4821", "total", "customer", "placedOn", "shipment"),
		`{"id":"ord-4821","type":"Order","properties":{"placedOn":"2026-03-02","total":340.00},`+
			`"links":{"customer":{"id":"cus-1042","type":"Customer"},"shipment":[{"id":"shp-9904","type":"Shipment"}]}}`)
	shipment := decode[objects.Object](t, []byte(get(t, v, "Shipment", "shp-9871")))
	wantText(t, string(shipment.Links["shipmentOf"]), `{"id":"ord-4790","type":"Order"}`)
	wantText(t, string(shipment.Properties["customsHold"]), `false`)

	for _, c := range []struct {
		request objects.GetRequest
		code    fault.Code
		part    string
	}{
		{objects.GetRequest{Type: "orders", ID: "x"}, fault.InvalidArguments, "did you mean Order"},
		{objects.GetRequest{Type: "Order", ID: "ord-1"}, fault.NotFound, `no Order "ord-1"`},
		{objects.GetRequest{Type: "Order", ID: "cus-1042"}, fault.TypeMismatch, "Customer"},
		{objects.GetRequest{Type: "Order", ID: "a b"}, fault.InvalidArguments, "not an object ID"},
		{objects.GetRequest{Type: "Order", ID: "ord-4821", Fields: objects.Names{"promised_by"}}, fault.InvalidArguments, "did you mean promisedBy"},
	} {
		_, _, err := v.Get(c.request)
		wantError(t, err, c.code, c.part)
	}
}

func TestValuesAreExact(t *testing.T) {
	v := newView(t, zooShapes, `id:a a :Animal, :Bird ; :weight +012345678901234567890.10 ; :span "1.E3"^^xsd:double ; :tame "1"^^xsd:boolean ;
		:note "hi"@en, "2020-01-01"^^xsd:date, "INF"^^xsd:double, .5, "a\"\n\u0001", id:a, "x"^^xsd:integer .`)
	wantText(t, get(t, v, "Animal", "a"), `{"id":"a","type":"Bird","properties":{"note":[{"id":"a","type":"Bird"},0.5,{"value":"INF","datatype":"double"},`+
		`{"value":"2020-01-01","datatype":"date"},"a\"\n\u0001",{"value":"hi","language":"en"},{"value":"x","datatype":"integer"}],`+
		`"span":1E3,"tame":true,"weight":12345678901234567890.10},"links":{}}`)
}

func TestIDsMapBothWays(t *testing.T) {
	v := newView(t, "PREFIX mailto: <urn:trap:>"+zooShapes, `:bare a :Animal . :twice a :Animal . other:twice a :Animal .`)
	for id, node := range map[string]rdf.Term{
		"a/b": rdf.IRI("urn:id:a/b"), "other:a": rdf.IRI("urn:other:a"), "_:b1": rdf.Blank("b1"), "id:a:b": rdf.IRI("urn:id:a:b"),
		"urn:id:..": rdf.IRI("urn:id:.."), "https://example.org/a#b": rdf.IRI("https://example.org/a#b"), "<mailto:a>": rdf.IRI("mailto:a"),
	} {
		if got := must(v.Schema.Node(id))(t); got != node || v.Schema.ID(node) != id {
			t.Errorf("%s gives %v, and %v gives %s", id, got, node, v.Schema.ID(node))
		}
	}
	wantText(t, get(t, v, "Animal", "bare"), `{"id":":bare","type":"Animal","properties":{},"links":{}}`)
	_, _, err := v.Get(objects.GetRequest{Type: "Animal", ID: "twice"})
	wantError(t, err, fault.InvalidArguments, "ambiguous")
}

func TestCollidingNames(t *testing.T) {
	v := newView(t, `:Room a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :size ], [ sh:path other:size ], [ sh:path :id ], [ sh:path :hasPart ; sh:class other:Room ] .
		other:Room a rdfs:Class, sh:NodeShape ; sh:property [ sh:path other:size ], [ sh:path [ sh:inversePath :owns ] ; sh:name "owner" ] .`,
		`id:a a :Room ; :size 1 ; other:size 2 ; :id 3 ; :hasPart id:b ; :owns id:b . id:b a other:Room ; other:size 4 .`)
	wantText(t, get(t, v, ":Room", "a"),
		`{"id":"a","type":":Room","properties":{":id":[3],":size":[1],"other:size":[2]},"links":{"hasPart":[{"id":"b","type":"other:Room"}]}}`)
	wantText(t, get(t, v, "urn:other:Room", "b", "size", "^hasPart", "owner"),
		`{"id":"b","type":"other:Room","properties":{"other:size":[4]},"links":{"^hasPart":[{"id":"a","type":":Room"}],"owner":[{"id":"a","type":":Room"}]}}`)
	_, err := v.Schema.Type("Room")
	wantError(t, err, fault.InvalidArguments, ":Room, other:Room")
	_, err = must(v.Schema.Type(":Room"))(t).Field("size")
	wantError(t, err, fault.InvalidArguments, ":size, other:size")
}

const zoo = `
id:ant a :Animal ; :name "Ant" ; :weight 0.001 ; :legs "6"^^xsd:int ; :score 1, 9 ; :note "Small"@en ; :friend id:bee, id:cat ; :keeper id:kim .
id:bee a :Animal ; :name "Bee" ; :weight 2.0 ; :legs "6"^^xsd:int ; :score 5 ; :tame false ; :friend id:cat ; :keeper id:kim .
id:cat a :Animal ; :name "Cat" ; :weight 4 ; :tame true ; :born "2020-05-01T10:00:00Z"^^xsd:dateTime ; :note 7 ; :keeper id:lee .
:g { id:dove a :Bird, :Animal ; :name "Dove" ; :weight 2 ; :note id:ant . id:ant :name "Ant" }
id:kim a :Keeper ; :name "Kim" . id:lee a :Keeper ; :name "Lee" .`

func TestFilters(t *testing.T) {
	v := newView(t, zooShapes, zoo)
	for filter, want := range map[string]string{
		`null`: "ant bee cat dove", `{}`: "ant bee cat dove",
		`{"name": "Bee"}`: "bee", `{"name": ["Bee", "Elk", "Cat"]}`: "bee cat", `{"name": {"in": []}}`: "",
		`{"weight": 2}`: "bee dove", `{"weight": "2.00"}`: "bee dove", `{"weight": {"$gt": 1e0, "lte": 2}}`: "bee dove",
		`{"legs": {"gt": 5.5}}`: "ant bee", `{"legs": {"ne": 6}}`: "cat dove", `{"legs": null}`: "cat dove",
		`{"tame": [true, null]}`: "ant cat dove", `{"tame": {"exists": true}}`: "bee cat", `{"tame": false}`: "bee",
		`{"score": {"gt": 2, "lt": 8}}`: "bee", `{"score": {"not_in": [9]}}`: "bee cat dove",
		`{"born": {"gte": "2020-05-01"}}`: "cat", `{"name": {"lt": "C"}}`: "ant bee",
		`{"name": {"contains": "E"}}`: "bee dove", `{"name": {"starts_with": "c"}}`: "cat", `{"name": {"regex": "^[AB]"}}`: "ant bee",
		`{"name": {"not": {"endsWith": "t"}}}`: "bee dove", `{"note": "Small"}`: "ant", `{"note": 7}`: "cat", `{"note": "ant"}`: "dove",
		`{"note": {"value": "Small", "language": "en"}}`: "ant",
		`{"id": {"in": ["cat", "kim"]}}`:                 "cat", `{"keeper": "lee"}`: "cat", `{"keeper": {"id": "lee", "type": "Keeper"}}`: "cat",
		`{"keeper": {"name": "Kim"}}`: "ant bee", `{"keeper.name": {"ne": "Kim"}}`: "cat", `{"keeper.id": "lee"}`: "cat",
		`{"friend": {"tame": true, "name": "Bee"}}`: "", `{"friend.tame": true, "friend.name": "Bee"}`: "ant",
		`{"friendOf": {"friendOf": "ant"}}`: "cat", `{"friend": {"or": [{"name": "Bee"}, {"name": "Elk"}]}}`: "ant",
		`{"or": [{"name": "Ant"}, {"weight": {"gt": 3}}]}`: "ant cat", `{"not": {"friend": {"exists": true}}}`: "cat dove",
		`{"AND": [{"legs": 6}, {"not": [{"id": "ant"}]}]}`: "bee",
	} {
		wantIDs(t, filter, searchAll(t, v, objects.SearchRequest{Type: "Animal", Filter: json.RawMessage(filter)}), want)
	}
}

func TestBadFilters(t *testing.T) {
	animal := must(newView(t, zooShapes, "").Schema.Type("Animal"))(t)
	for filter, part := range map[string]string{
		`{"naem": 1}`: "name", `{"keeper": {"nam": 1}}`: `Keeper has no field "nam"; did you mean name`, `{"name.x": 1}`: `no link "name"`,
		`{"weight": {"gtt": 1}}`: "did you mean gt", `{"weight": "heavy"}`: "type decimal", `{"name": 1}`: "type string",
		`{"born": "May"}`: "such as", `{"keeper": {"gt": 1}}`: "does not apply", `{"name": {"regex": "("}}`: "regex",
		`{"legs": {"gt": 1, "gt": 2}}`: `"gt" is given twice`,
		`[1]`:                          "JSON object", `{"name"`: "not valid JSON", `nul`: "JSON object", `{"tame": {"exists": null}}`: "true or false",
		`{"legs": 1, "legs": 2}`: "twice", `{"weight": 1e999999}`: "type decimal", `{"weight": {"gt": null}}`: "type decimal",
	} {
		_, err := animal.ParseFilter(json.RawMessage(filter))
		wantError(t, err, fault.InvalidArguments, part)
	}
	for filter, part := range map[string]string{
		strings.Repeat(`{"not":`, 500) + "{}" + strings.Repeat("}", 500):   "deep",
		strings.Repeat(`{"friend":`, 6) + "{}" + strings.Repeat("}", 6):    "links",
		`{"or": [` + strings.Repeat(`{},`, objects.MaxConditions) + `{}]}`: "conditions",
		`{"legs": [` + strings.Repeat(`1,`, objects.MaxValues) + `1]}`:     "values",
		strings.Repeat("[", objects.MaxFilterBytes+1):                      "larger",
	} {
		_, err := animal.ParseFilter(json.RawMessage(filter))
		wantError(t, err, fault.LimitExceeded, part)
	}
}

func TestOrderAndCursors(t *testing.T) {
	v := newView(t, zooShapes, zoo)
	for order, want := range map[string]string{
		"-weight": "cat bee dove ant", "weight,id desc": "ant dove bee cat", "score": "ant bee cat dove", "-score": "ant bee cat dove",
		"-keeper.name,-name": "cat bee ant dove", "note": "dove cat ant bee", "-id": "dove cat bee ant",
	} {
		for _, limit := range []int{1, 3, 4} {
			wantIDs(t, order, searchAll(t, v, objects.SearchRequest{Type: "Animal", OrderBy: wire.SplitNames(order), Limit: limit}), want)
		}
	}
	request := objects.SearchRequest{Type: "Animal", OrderBy: objects.Names{"weight"}, Limit: 2}
	request.Cursor = decode[objects.Page](t, must(v.Search(t.Context(), request))(t)).NextCursor
	// The first page's objects have gone, and others have come on either side of the cursor.
	later := newView(t, zooShapes, `id:zebu a :Animal ; :weight 1 . id:dove a :Bird ; :weight 2 . id:auk a :Bird ; :weight 3 .`)
	wantIDs(t, "after writes", searchAll(t, later, request), "dove auk")

	request.OrderBy = objects.Names{"name"}
	_, err := v.Search(t.Context(), request)
	wantError(t, err, fault.InvalidArguments, "cursor")
}

func TestLinks(t *testing.T) {
	v := commerceView(t)
	request := objects.LinksRequest{Type: "Customer", ID: "cus-1042", Link: "customerOf", Filter: json.RawMessage(`{"total": 340}`), Fields: objects.Names{"region"}}
	wantText(t, string(must(v.Links(t.Context(), request))(t)), `{"objects":[{"id":"ord-4821","type":"Order","properties":{"region":"KR"},"links":{}}]}`)
	request.Link = "orders"
	_, err := v.Links(t.Context(), request)
	wantError(t, err, fault.InvalidArguments, "did you mean customerOf")

	v = newView(t, zooShapes, `id:a a :Animal ; :friend [ a :Bird ; :friend [ :name "untyped" ] ], "text" .`)
	for _, want := range []string{"Bird", ""} {
		request = objects.LinksRequest{Type: "Animal", ID: "a", Link: "friend"}
		page := decode[objects.Page](t, must(v.Links(t.Context(), request))(t))
		if want == "" {
			request.ID = page.Objects[0].ID
			page = decode[objects.Page](t, must(v.Links(t.Context(), request))(t))
			wantText(t, string(page.Objects[0].Properties["name"]), `["untyped"]`)
		}
		if len(page.Objects) != 1 || page.Objects[0].Type != want {
			t.Errorf("got %+v, want one of type %q", page, want)
		}
	}
}

func TestAggregates(t *testing.T) {
	v := newView(t, zooShapes, zoo)
	for request, want := range map[string]string{
		`{}`: `{"key":{},"values":{"count":4}}`,
		`{"filter": {"name": "Elk"}, "aggregates": "count,sum(weight),avg(weight),min(name)"}`:                                                           `{"key":{},"values":{"count":0,"sum(weight)":0,"avg(weight)":null,"min(name)":null}}`,
		`{"filter": {"score": {"gt": 0}}, "aggregates": ["count", "sum(weight)", "avg(score)", {"op": "count_distinct", "field": "friend", "as": "n"}]}`: `{"key":{},"values":{"count":2,"sum(weight)":2.001,"avg(score)":5.0,"n":2}}`,
		`{"group_by": "keeper", "aggregates": ["min(score)", "max(score)"]}`: `{"key":{"keeper":"kim"},"values":{"min(score)":1,"max(score)":9}},` +
			`{"key":{"keeper":"lee"},"values":{"min(score)":null,"max(score)":null}},{"key":{"keeper":null},"values":{"min(score)":null,"max(score)":null}}`,
		`{"group_by": "friend.keeper.name", "order_by": "-count"}`: `{"key":{"friend.keeper.name":"Lee"},"values":{"count":2}},` +
			`{"key":{"friend.keeper.name":null},"values":{"count":2}},{"key":{"friend.keeper.name":"Kim"},"values":{"count":1}}`,
	} {
		r := decode[objects.AggregateRequest](t, []byte(request))
		r.Type = "Animal"
		wantText(t, string(must(v.Aggregate(t.Context(), r))(t)), `{"groups":[`+want+`]}`)
	}
	answer := must(v.Aggregate(t.Context(), objects.AggregateRequest{Type: "Animal", GroupBy: objects.Names{"name"}, Limit: 1}))(t)
	wantText(t, string(answer), `{"groups":[{"key":{"name":"Ant"},"values":{"count":1}}],"truncated":true}`)
	for aggregate, part := range map[string]string{"sum(name)": "needs numbers", "median(weight)": "avg(field)", "sum": "needs a field", "max(wieght)": "weight"} {
		_, err := v.Aggregate(t.Context(), objects.AggregateRequest{Type: "Animal", Aggregates: objects.Names{aggregate}})
		wantError(t, err, fault.InvalidArguments, part)
	}
}

func TestAnswersAreBounded(t *testing.T) {
	var data strings.Builder
	for i := range 300 {
		fmt.Fprintf(&data, "id:a%d a :Animal ; :keeper id:kim ; :name %q . id:a0 :friend id:a%d ; :score %d .\n", i, strings.Repeat("é", 2000), i, i)
	}
	v := newView(t, zooShapes, data.String()+`id:kim a :Keeper .`)
	wantText(t, get(t, v, "Keeper", "kim"), `{"id":"kim","type":"Keeper","properties":{},"links":{},"truncated":["keeperOf"]}`)
	request := objects.SearchRequest{Type: "Animal", Limit: 100}
	answer := must(v.Search(t.Context(), request))(t)
	page := decode[objects.Page](t, answer)
	if len(answer) > 102<<10 || len(page.Objects) == 100 {
		t.Errorf("a page of %d objects has %d bytes", len(page.Objects), len(answer))
	}
	wantIDs(t, "truncated", page.Objects[0].Truncated, "name score friend")
	if n := len(searchAll(t, v, request)); n != 300 {
		t.Errorf("the pages hold %d objects", n)
	}
}

func TestDescribe(t *testing.T) {
	all := decode[objects.Description](t, must(commerceView(t).Describe(objects.DescribeRequest{Search: "customer"}))(t))
	wantText(t, string(must(json.Marshal(all.Types[0].Properties[4]))(t)),
		`{"name":"tier","type":"string","required":true,"values":["standard","silver","gold"],"description":"The customer's level of service."}`)
	wantText(t, string(must(json.Marshal(all.Types[0].Links))(t)), `[{"name":"customerOf","type":"Order","many":true,"inverse_of":"customer"}]`)
}
