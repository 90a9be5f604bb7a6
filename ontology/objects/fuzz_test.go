package objects_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// wantAnswerOrRefusal fails unless a request got JSON, or an error that its sender can act on.
func wantAnswerOrRefusal(t *testing.T, answer json.RawMessage, err error) {
	t.Helper()
	if err == nil && !json.Valid(answer) {
		t.Fatalf("the answer is not JSON: %s", answer)
	}
	if refusal, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || refusal.Code == fault.Internal) {
		t.Fatalf("the error is not a refusal: %v", err)
	}
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{
		`{"region":"KR"}`, `{"total":{"gt":100,"lte":340.5}}`, `{"or":[{"id":"ord-4821"},{"not":{"region":["KR",null]}}]}`,
		`{"customer":{"tier":{"in":["gold"]}}}`, `{"customer.tier":{"regex":"^g"}}`, `{"region":{"exists":false}}`,
		`{"region":{"contains":"k","nin":["US"]}}`, `{"total":{"value":"340","datatype":"xsd:decimal"}}`,
	} {
		f.Add([]byte(seed))
	}
	v := commerceView(f)
	order := must(v.Schema.Type("Order"))(f)
	all := searchAll(f, v, objects.SearchRequest{Type: order.Name, Fields: objects.Names{"region"}})
	f.Fuzz(func(t *testing.T, text []byte) {
		filter, err := order.ParseFilter(text)
		if wantAnswerOrRefusal(t, json.RawMessage("{}"), err); err != nil {
			return
		}
		var matched string
		matcher := filter.Matcher(v.Data)
		for _, id := range all {
			if node, _ := v.Data.Lookup(must(v.Schema.Node(id))(t)); matcher.Matches(node) {
				matched += id + " "
			}
		}
		wantIDs(t, "the search", searchAll(t, v, objects.SearchRequest{Type: order.Name, Filter: text, Fields: objects.Names{"region"}}), matched)
	})
}

func FuzzSearch(f *testing.F) {
	v := commerceView(f)
	for _, request := range []objects.SearchRequest{
		{Type: "Order", Limit: 1},
		{Type: "Order", Limit: 1, OrderBy: objects.Names{"-total", "customer.tier"}, Fields: objects.Names{"total"}},
		{Type: "Order", Limit: 1, Text: "ord"},
	} {
		request.Cursor = decode[objects.Page](f, must(v.Search(f.Context(), request))(f)).NextCursor
		f.Add(must(json.Marshal(request))(f))
	}
	f.Add([]byte(`{"object_type":"Order","group_by":["region"],"aggregates":["sum(total) as revenue","count"],"order_by":"-revenue"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var search objects.SearchRequest
		if json.Unmarshal(text, &search) == nil {
			answer, err := v.Search(t.Context(), search)
			wantAnswerOrRefusal(t, answer, err)
		}
		var grouping objects.AggregateRequest
		if json.Unmarshal(text, &grouping) == nil {
			answer, err := v.Aggregate(t.Context(), grouping)
			wantAnswerOrRefusal(t, answer, err)
		}
	})
}

// FuzzEdit holds edits to quads that an export can write and a load can read again.
func FuzzEdit(f *testing.F) {
	f.Add([]byte(`{"op":"patch","type":"Order","id":"ord-4821","properties":{"total":12.5,"label":[{"value":"a","language":"en"}]}}`))
	f.Add([]byte(`{"type":"Order","id":"_:new","properties":{"label":{"value":"1","datatype":"xsd:int"}},"links":{"customer":"<urn:c>"}}`))
	f.Add([]byte(`{"op":"delete","type":"Order","id":"ord-7310"}`))
	v := commerceView(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		var edit objects.Edit
		if json.Unmarshal(text, &edit) != nil {
			return
		}
		txn := v.Data.Begin()
		_, err := v.Schema.Apply(txn, edit, nil)
		if wantAnswerOrRefusal(t, json.RawMessage("{}"), err); err != nil {
			return
		}
		for q := range txn.Changes().Added() {
			value := txn.Snapshot().Term(q.O)
			if read, err := rdfio.ParseTerm(value.String()); err != nil || read != value {
				t.Fatalf("%s reads back as %s, %v", value, read, err)
			}
		}
	})
}
