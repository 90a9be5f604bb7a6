package objects_test

import (
	"encoding/json"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func realView(t *testing.T, shapes, data string) objects.View {
	t.Helper()
	pkg := must(ontology.Read(shareddata.Path(t, "real/"+shapes)))(t)
	return viewOf(t, pkg, must(rdfio.ReadFile(shareddata.Path(t, "real/"+data), rdfio.Options{}))(t))
}

// readEverything reads each object in a view under each of its types, and writes it back.
func readEverything(t *testing.T, v objects.View) (types int) {
	t.Helper()
	for request := (objects.DescribeRequest{}); ; {
		answer := must(v.Describe(request))(t)
		page := decode[objects.Description](t, answer)
		if len(answer) > 24<<10 {
			t.Errorf("a page of types has %d bytes", len(answer))
		}
		for _, d := range page.Types {
			if detail := must(v.Describe(objects.DescribeRequest{Type: d.Name}))(t); len(detail) > 40<<10 {
				t.Errorf("the description of %s has %d bytes", d.Name, len(detail))
			}
			ids := idsOf(decode[objects.Page](t, must(v.Search(t.Context(), objects.SearchRequest{Type: d.Name, Limit: 5}))(t)))
			if types++; d.Empty != (len(ids) == 0) {
				t.Errorf("%s has the objects %v, but empty is %t", d.Name, ids, d.Empty)
			}
			for _, id := range ids {
				wantChange(t, v, get(t, v, d.Name, id), "", "")
			}
		}
		if request.Cursor = page.NextCursor; request.Cursor == "" {
			return types
		}
	}
}

func TestBrick(t *testing.T) {
	v := realView(t, "brick/shapes/Brick.ttl", "brick/data/soda_brick.ttl")
	if types := readEverything(t, v); types != len(v.Schema.Types()) || types < 1400 {
		t.Errorf("%d of %d types were described", types, len(v.Schema.Types()))
	}
	const soda = "https://brickschema.org/schema/1.0.2/building_example#"
	feeding := objects.SearchRequest{Type: "Equipment", Filter: json.RawMessage(`{"brick:feeds": "` + soda + `vav_C180"}`)}
	wantIDs(t, "what feeds a VAV", searchAll(t, v, feeding), soda+"ahu_A1")
	wantText(t, get(t, v, "Equipment", soda+"vav_C180", "^brick:feeds"),
		`{"id":"`+soda+`vav_C180","type":"VAV","properties":{},"links":{"^brick:feeds":[{"id":"`+soda+`ahu_A1","type":"AHU"}]}}`)
	_, err := v.Schema.Type("Building")
	wantError(t, err, fault.InvalidArguments, "brick:Building, rec:Building")
}

func TestDCATAP(t *testing.T) {
	for _, shapes := range []string{"shapes/dcat-ap-SHACL.ttl", "shapes-handwritten"} {
		v := realView(t, "dcat-ap/"+shapes, "dcat-ap/data/example-bee-population-dataset-series-issued.ttl")
		readEverything(t, v)
		request := objects.SearchRequest{Type: "Dataset", Filter: json.RawMessage(`{"title": {"contains": "bee"}, "issued": {"gte": "2023-01-01"}}`)}
		wantIDs(t, shapes, searchAll(t, v, request), "https://data.gov.gr/id/dataset/BeePopulation2023")
	}
}
