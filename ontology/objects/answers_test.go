package objects_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

const (
	libraryShapes = `:Book a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :title ; sh:datatype xsd:string ; sh:maxCount 1 ],
		[ sh:path :genre ], [ sh:path :author ; sh:class :Author ; sh:maxCount 1 ] .
	:Author a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :name ; sh:datatype xsd:string ; sh:maxCount 1 ],
		[ sh:path :city ; sh:datatype xsd:string ; sh:maxCount 1 ], [ sh:path :born ; sh:datatype xsd:integer ; sh:maxCount 1 ] .`
	books = `id:b1 a :Book ; :title "McTeague" ; :genre "Novel"@en ; :author id:a1 . id:b2 a :Book ; :title "Dune" ; :author id:a1 .
	id:a1 a :Author ; :name "Kim Lee" ; :city "Busan" ; :born 1970 . id:a2 a :Author ; :name "Kim Lee" ; :city "Seoul" ; :born 1970 .`
)

func TestFieldsFollowPaths(t *testing.T) {
	v := newView(t, libraryShapes, books)
	wantText(t, get(t, v, "Book", "b1", "author.city", "title", "author", "author.authorOf.title"),
		`{"id":"b1","type":"Book","properties":{"title":"McTeague"},"links":{"author":{"id":"a1","type":"Author","properties":{"city":"Busan"},"links":{"authorOf":[`+
			`{"id":"b1","type":"Book","properties":{"title":"McTeague"},"links":{}},{"id":"b2","type":"Book","properties":{"title":"Dune"},"links":{}}]}}}}`)
	wantText(t, get(t, v, "Book", "b2", "author.id"),
		`{"id":"b2","type":"Book","properties":{},"links":{"author":{"id":"a1","type":"Author","properties":{},"links":{}}}}`)
	for name, want := range map[string]string{"author.town": `Author has no field "town"`, "title.id": `no link "title"`} {
		_, _, err := v.Get(objects.GetRequest{Type: "Book", ID: "b1", Fields: objects.Names{name}})
		wantError(t, err, fault.InvalidArguments, want)
	}
}

func TestPathsKeepAnObjectWithinItsSize(t *testing.T) {
	data := "id:a a :Author ."
	for i := range 20 {
		data += fmt.Sprintf(`id:b%d a :Book ; :author id:a ; :title %q .`, i, strings.Repeat("x", 900))
	}
	answer := get(t, newView(t, libraryShapes, data), "Author", "a", "authorOf.author.authorOf.title")
	if len(answer) > 70<<10 || len(decode[objects.Object](t, []byte(answer)).Truncated) == 0 {
		t.Errorf("%d bytes, ending in %s", len(answer), answer[len(answer)-100:])
	}
}

func TestCandidatesCarryWhatTellsThemApart(t *testing.T) {
	resolution := must(newView(t, libraryShapes, books).Resolve(t.Context(), objects.ResolveRequest{Type: "Author", Text: "Kim Lee"}))(t)
	wantText(t, string(must(json.Marshal(resolution.Candidates))(t)),
		`[{"id":"a1","type":"Author","label":"Kim Lee","confidence":0.5,"properties":{"city":"Busan"},"links":{"authorOf":[{"id":"b1","type":"Book"},{"id":"b2","type":"Book"}]}},`+
			`{"id":"a2","type":"Author","label":"Kim Lee","confidence":0.5,"properties":{"city":"Seoul"}}]`)
}

func TestAnEmptyAnswerNamesTheCaseThatWouldMatch(t *testing.T) {
	v := newView(t, libraryShapes, books)
	for filter, want := range map[string]string{
		`{"title": "mcteague"}`:                       `title "McTeague" for "mcteague".`,
		`{"genre": ["poem", "novel"]}`:                `genre "Novel" for "novel".`,
		`{"author": "A1"}`:                            `author "a1" for "A1".`,
		`{"id": "B2"}`:                                `id "b2" for "B2".`,
		`{"author.city": "busan", "title": "DUNE"}`:   `city "Busan" for "busan", title "Dune" for "DUNE".`,
		`{"author.city": "seoul"}`:                    "",
		`{"title": "dune", "author.born": {"lt": 0}}`: "",
		`{"title": ["Dune", "mcteague"]}`:             "",
	} {
		asked := json.RawMessage(filter)
		for _, answer := range []json.RawMessage{
			must(v.Search(t.Context(), objects.SearchRequest{Type: "Book", Filter: asked}))(t),
			must(v.Search(t.Context(), objects.SearchRequest{Type: "Book", Filter: asked, Text: "absent"}))(t),
			must(v.Links(t.Context(), objects.LinksRequest{Type: "Author", ID: "a1", Link: "authorOf", Filter: asked}))(t),
			must(v.Aggregate(t.Context(), objects.AggregateRequest{Type: "Book", Filter: asked, Aggregates: objects.Names{"sum(genre)"}}))(t),
			must(v.Aggregate(t.Context(), objects.AggregateRequest{Type: "Book", Filter: asked, GroupBy: objects.Names{"title"}}))(t),
		} {
			_, got, _ := strings.Cut(decode[objects.Page](t, answer).Hint, "the filter with ")
			wantText(t, got, want)
		}
	}
}

func TestTheUsualCasesAreFoundAmongManyValues(t *testing.T) {
	var data strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&data, `id:b%d a :Book ; :title "Volume of %[1]d" .`, i)
	}
	answer := must(newView(t, libraryShapes, data.String()).Search(t.Context(), objects.SearchRequest{Type: "Book", Filter: []byte(`{"title": "VOLUME OF 7"}`)}))(t)
	if hint := decode[objects.Page](t, answer).Hint; !strings.Contains(hint, `"Volume of 7"`) {
		t.Errorf("got %s", answer)
	}
}
