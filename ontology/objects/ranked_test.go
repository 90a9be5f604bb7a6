package objects_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

const peopleShapes = `
:Person a rdfs:Class . :Pilot a rdfs:Class ; rdfs:subClassOf :Person . :Town a rdfs:Class .
[] sh:targetClass :Person ; sh:property [ sh:path :name ; sh:datatype xsd:string ; sh:maxCount 1 ], [ sh:path :bio ],
	[ sh:path :age ; sh:datatype xsd:integer ; sh:maxCount 1 ], [ sh:path :town ; sh:class :Town ],
	[ sh:path :face ; sh:datatype <urn:ontic:vector> ; sh:maxCount 1 ] .
[] sh:targetClass :Pilot ; sh:property [ sh:path :callSign ] .
[] sh:targetClass :Town ; sh:property [ sh:path :name ] .`

func peopleView(t testing.TB) objects.View {
	return newView(t, peopleShapes, `
id:p-1 a :Person ; :name "Ana Núñez" ; :age 30 ; :face "[1, 0]"^^<urn:ontic:vector> ; :undeclared "zebra" .
id:p-2 a :Person ; :name "Ana Núñez Ortiz" ; :age 50 ; :bio "keeps bees"@en ; :face "[1, 1]"^^<urn:ontic:vector> .
id:p-3 a :Pilot ; :name "Kim Minsu" ; :age 40 ; :callSign "Heron" ; :bio "flew with Ana" ; :face "[-1, 0]"^^<urn:ontic:vector> .
id:p-4 a :Person ; :name "Kim Minsu" ; :age 20 .
id:p-5 a :Person ; :name "Person Holdings" .
id:t-1 a :Town ; :name "Santa Ana" .`)
}

func TestRankedSearch(t *testing.T) {
	v := peopleView(t)
	for arguments, want := range map[string]string{
		`"text": "ana"`:                                     "p-1 p-2 p-3",
		`"text": "ana", "limit": 1`:                         "p-1 p-2 p-3",
		`"text": "ana", "search_fields": ["bio"]`:           "p-3",
		`"text": "ana", "filter": {"age": {"gt": 35}}`:      "p-2 p-3",
		`"text": "ana", "order_by": ["-age"], "limit": 2`:   "p-2 p-3 p-1",
		`"text": "nobody", "order_by": ["-age"]`:            "",
		`"text": "NUNES bees"`:                              "p-2 p-1",
		`"text": "heron"`:                                   "p-3",
		`"text": "4"`:                                       "p-4",
		`"text": "zebra"`:                                   "",
		`"vector": [2, 3], "limit": 2`:                      "p-2 p-1 p-3",
		`"vector": [1, 0], "filter": {"name": "Kim Minsu"}`: "p-3",
	} {
		wantIDs(t, arguments, searchAll(t, v, decode[objects.SearchRequest](t, []byte(`{"object_type": "Person", `+arguments+`}`))), want)
	}
	page := must(v.Search(t.Context(), objects.SearchRequest{Type: "Pilot", Vector: []float32{-1, 1}, Fields: objects.Names{"face"}}))(t)
	wantText(t, string(page), `{"objects":[{"id":"p-3","type":"Pilot","properties":{"face":[-1,0]},"links":{},"score":0.7071}]}`)
}

func TestBadRankedSearches(t *testing.T) {
	v := peopleView(t)
	first := decode[objects.Page](t, must(v.Search(t.Context(), objects.SearchRequest{Type: "Person", Text: "ana", Limit: 1}))(t))
	for arguments, want := range map[string]string{
		`"text": "a", "vector": [1]`:                          "only one of",
		`"text": "a", "search_fields": ["hair"]`:              `no field "hair"`,
		`"text": "a", "search_fields": ["town"]`:              "is a link",
		`"search_fields": ["name"]`:                           "goes with text",
		`"text": "kim", "cursor": "` + first.NextCursor + `"`: "not a next_cursor",
		`"vector": [1, 2, 3]`:                                 "have 2",
		`"vector": [1, 2], "order_by": ["age"]`:               "order_by cannot",
		`"vector": [1, 2], "search_fields": ["bio"]`:          "no vectors",
		`"meaning": "a beekeeper"`:                            "needs an embeddings endpoint",
	} {
		_, err := v.Search(t.Context(), decode[objects.SearchRequest](t, []byte(`{"object_type": "Person", `+arguments+`}`)))
		wantError(t, err, fault.InvalidArguments, want)
	}
}

func TestAnEmptyVectorCountsAsNone(t *testing.T) {
	v := peopleView(t)
	search := func(more string) string {
		return string(must(v.Search(t.Context(), decode[objects.SearchRequest](t, []byte(`{"object_type": "Person"`+more+`}`))))(t))
	}
	if got, want := search(`, "vector": []`), search(""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASelectiveFilterIsNotStarved(t *testing.T) {
	var data strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&data, `id:p%d a :Person ; :name "smith%s" ; :age %d ; :face "[1, %[1]d]"^^<urn:ontic:vector> .`+"\n", i, strings.Repeat(" jr", i/5000), i)
	}
	v, oldest := newView(t, peopleShapes, data.String()), json.RawMessage(`{"age": {"gt": 5997}}`)
	wantIDs(t, "text", searchAll(t, v, objects.SearchRequest{Type: "Person", Text: "smith", Filter: oldest}), "p5998 p5999")
	wantIDs(t, "vector", searchAll(t, v, objects.SearchRequest{Type: "Person", Vector: []float32{1, 0}, Filter: oldest}), "p5998 p5999")
}

func TestVectorsInObjects(t *testing.T) {
	v := peopleView(t)
	patch := func(face string) error {
		txn := v.Data.Begin()
		_, err := v.Schema.Apply(txn, objects.Edit{Op: objects.Patch, Type: "Person", ID: "p-4", Properties: map[string]json.RawMessage{"face": []byte(face)}}, nil)
		if err == nil {
			v.Data = txn.Snapshot()
		}
		return err
	}
	if err := patch(`[0.10, -2]`); err != nil {
		t.Fatal(err)
	}
	wantError(t, patch(`[1, "x"]`), fault.InvalidArguments, "face: a vector is an array")
	wantText(t, get(t, v, "Person", "p-4", "face"), `{"id":"p-4","type":"Person","properties":{"face":[0.1,-2]},"links":{}}`)
	wantText(t, get(t, v, "Person", "p-4"), `{"id":"p-4","type":"Person","properties":{"age":20,"name":"Kim Minsu"},"links":{},"truncated":["face"]}`)
	wantIDs(t, "after the patch", searchAll(t, v, objects.SearchRequest{Type: "Person", Vector: []float32{0, -1}})[:1], "p-4")
}

func TestResolve(t *testing.T) {
	v := peopleView(t)
	for _, c := range []struct{ text, filter, want string }{
		{"p-3", "", "resolved p-3 1"},
		{" person  p-3 ", "", "resolved p-3 1"},
		{"Person 3", "", "resolved p-3 0.925"},
		{"person holdings", "", "resolved p-5 1"},
		{"ana nunez ortiz", "", "resolved p-2 0.9189"},
		{"Ana Núñez", "", "resolved p-1 0.5927"},
		{"Ortis", "", "resolved p-2 0.63"},
		{"Kim Minsu", "", "ambiguous p-3 0.5 p-4 0.5"},
		{"Kim Minsu", `{"age": 20}`, "resolved p-4 1"},
		{"Acme Holdings", "", "ambiguous p-5 0.5"},
		{"p-3", `{"age": 20}`, "not_found"},
		{"p-99", "", "not_found"},
		{"Santa", "", "not_found"},
	} {
		resolution := must(v.Resolve(t.Context(), objects.ResolveRequest{Type: "Person", Text: c.text, Filter: []byte(c.filter)}))(t)
		got, matches := string(resolution.Status), resolution.Candidates
		if resolution.Object != nil {
			matches = append(matches, *resolution.Object)
		}
		for _, m := range matches {
			got += fmt.Sprint(" ", m.ID, " ", m.Confidence)
			node := must(v.Schema.Node(m.ID))(t)
			if confidence := must(v.MatchConfidence(t.Context(), v.TypeOf(node), c.text, node))(t); confidence != m.Confidence && c.filter == "" && m.Type == "Person" {
				t.Errorf("%q: MatchConfidence gives %s %v", c.text, m.ID, confidence)
			}
		}
		if got != c.want || resolution.Ambiguous != (resolution.Status == objects.Ambiguous) {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
	resolution := must(v.Resolve(t.Context(), objects.ResolveRequest{Type: "Person", Text: "heron"}))(t)
	wantText(t, string(must(json.Marshal(resolution))(t)), `{"status":"resolved","ambiguous":false,"object":{"id":"p-3","type":"Pilot","label":"Kim Minsu","confidence":1}}`)
	_, err := v.Resolve(t.Context(), objects.ResolveRequest{Type: "Person", Text: " "})
	wantError(t, err, fault.InvalidArguments, "text is required")
}
