package objects_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// discreet hides the type Facility, and a customer's riskFlags.
type discreet struct{}

func (discreet) ShowsClass(class rdf.Term) bool { return !strings.HasSuffix(class.Value(), "Facility") }

func (discreet) HidesLinksTo(_, _ rdf.Term) bool { return false }

func (discreet) HidesProperty(class, predicate rdf.Term) bool {
	return strings.HasSuffix(class.Value(), "Customer") && strings.HasSuffix(predicate.Value(), "riskFlags")
}

func TestSuggestionsLeaveOutHiddenNames(t *testing.T) {
	open, ctx := commerceView(t), t.Context()
	restricted := open
	restricted.Policy = discreet{}
	failures := func(v objects.View, typeName, field string) (all [5]error) {
		filter := json.RawMessage(`{"` + field + `": 1}`)
		_, _, all[0] = v.Get(objects.GetRequest{Type: typeName, ID: "cus-1042", Fields: []string{field}})
		_, all[1] = v.Search(ctx, objects.SearchRequest{Type: typeName, Filter: filter})
		_, all[2] = v.Aggregate(ctx, objects.AggregateRequest{Type: typeName, Filter: filter})
		_, all[3] = v.Resolve(ctx, objects.ResolveRequest{Type: typeName, Text: "x", Filter: filter})
		_, all[4] = v.Links(ctx, objects.LinksRequest{Type: strings.Replace(typeName, "Customer", "Order", 1), ID: "ord-4821", Link: "customer", Filter: filter})
		return all
	}
	for _, c := range [][3]string{{"Customer", "risk", "riskFlags"}, {"Customer", "zzzzzz", "riskFlags"}, {"Facilty", "name", "Facility"}} {
		shown := failures(open, c[0], c[1])
		for i, err := range failures(restricted, c[0], c[1]) {
			wantError(t, shown[i], fault.InvalidArguments, c[2])
			wantError(t, err, fault.InvalidArguments, "; choose from ")
			if text := string(must(json.Marshal(err))(t)); strings.Contains(text, c[2]) {
				t.Errorf("call %d names %s: %s", i, c[2], text)
			}
		}
	}
}

func TestSuggestionsKeepOperatorsUnderAPolicy(t *testing.T) {
	v := commerceView(t)
	v.Policy = discreet{}
	_, err := v.Search(t.Context(), objects.SearchRequest{Type: "Order", Filter: json.RawMessage(`{"total": {"between": [1, 20]}}`)})
	wantError(t, err, fault.InvalidArguments, "gte")
}
