package objects_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

// hiding hides the classes and properties with these local names.
type hiding []string

func (h hiding) ShowsClass(class rdf.Term) bool { return !h.HidesProperty(class, class) }

func (hiding) HidesLinksTo(_, _ rdf.Term) bool { return false }

func (h hiding) HidesProperty(_, predicate rdf.Term) bool {
	return slices.Contains(h, strings.TrimPrefix(predicate.Value(), "urn:x:"))
}

const (
	shownShapes = `:Ward a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :floor ; sh:datatype xsd:integer ] .
	:Patient a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :name ; sh:datatype xsd:string ], [ sh:path :ward ; sh:class :Ward ],
		[ sh:path :other ; sh:nodeKind sh:IRI ] .`
	hiddenShapes = `:Patient sh:property [ sh:path :debt ; sh:datatype xsd:decimal ], [ sh:path :isolation ; sh:class :Ward ],
		[ sh:path :visitor ; sh:nodeKind sh:IRI ], [ sh:path :file ; sh:class :File ], [ sh:path :face ; sh:datatype <urn:ontic:vector> ] .
	:File a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :page ], [ sh:path :about ; sh:class :Patient ] .`
	patients = `id:p a :Patient ; :name "Pat" ; :ward id:w . id:w a :Ward ; :floor 2 .`
)

// outcomes makes every kind of request that can name a field, and gives each answer or error as JSON.
func outcomes(t *testing.T, v objects.View, typeName, id, name string) (all []string) {
	add := func(answer any, err error) {
		if err != nil {
			answer = err
		}
		all = append(all, string(must(json.Marshal(answer))(t)))
	}
	ctx, names := t.Context(), objects.Names{name}
	first, rest, _ := strings.Cut(name, ".")
	for _, filter := range []string{`{"` + name + `": {"exists": true}}`, `{"not": {"` + first + `": {"` + rest + `": null}}}`} {
		add(v.Search(ctx, objects.SearchRequest{Type: typeName, Filter: []byte(filter)}))
		add(v.Aggregate(ctx, objects.AggregateRequest{Type: typeName, Filter: []byte(filter)}))
		add(v.Resolve(ctx, objects.ResolveRequest{Type: typeName, Text: id, Filter: []byte(filter)}))
	}
	add(v.Search(ctx, objects.SearchRequest{Type: typeName, OrderBy: names}))
	add(v.Search(ctx, objects.SearchRequest{Type: typeName, Fields: names}))
	add(v.Search(ctx, objects.SearchRequest{Type: typeName, Text: "x", SearchFields: names}))
	add(v.Search(ctx, objects.SearchRequest{Type: typeName, Vector: []float32{1}}))
	add(v.Aggregate(ctx, objects.AggregateRequest{Type: typeName, GroupBy: names}))
	add(v.Aggregate(ctx, objects.AggregateRequest{Type: typeName, Aggregates: objects.Names{"sum(" + name + ")"}}))
	add(v.Aggregate(ctx, objects.AggregateRequest{Type: typeName, GroupBy: objects.Names{"day(" + name + ")"}}))
	add(v.Aggregate(ctx, objects.AggregateRequest{Type: typeName, Aggregates: objects.Names{"max(now - " + name + ")"}}))
	add(v.Describe(objects.DescribeRequest{Type: typeName}))
	if id == "" {
		return all
	}
	answer, _, err := v.Get(objects.GetRequest{Type: typeName, ID: id, Fields: names})
	add(answer, err)
	add(v.Links(ctx, objects.LinksRequest{Type: typeName, ID: id, Link: name}))
	add(v.Links(ctx, objects.LinksRequest{Type: typeName, ID: id, Link: first, OrderBy: objects.Names{rest}}))
	edit := objects.Edit{Op: objects.Patch, Type: typeName, ID: id, Properties: map[string]json.RawMessage{name: []byte("null")}}
	edited, err := v.Schema.Apply(v.Data.Begin(), edit, nil)
	add(nil, v.CheckEdit(edit, edited, err))
	return all
}

func TestAHiddenNameIsAnsweredAsByAnOntologyWithoutIt(t *testing.T) {
	restricted, without := newView(t, shownShapes+hiddenShapes, patients), newView(t, shownShapes, patients)
	restricted.Policy = hiding{"debt", "isolation", "visitor", "face", "File"}
	for object, names := range map[[2]string]string{
		{"Patient", "p"}: "debt :debt urn:x:debt det isolation isolation.floor visitor file file.page aboutOf ^about ^visitor face " +
			"other.debt other.page other.isolationOf ward.isolationOf ward.wardOf.debt other.floor name ward.floor ^other",
		{"Ward", "w"}: "isolationOf ^isolation ^visitor wardOf.debt wardOf.name",
		{"File", ""}:  "page",
	} {
		for name := range strings.FieldsSeq(names) {
			require.Equal(t, outcomes(t, without, object[0], object[1], name), outcomes(t, restricted, object[0], object[1], name), name)
		}
	}
	_, err := restricted.Aggregate(t.Context(), objects.AggregateRequest{Type: "Patient", Aggregates: objects.Names{"sum(debt)"}})
	wantError(t, err, fault.InvalidArguments, `Patient has no field "debt"`)
	_, _, err = restricted.Get(objects.GetRequest{Type: "File", ID: "f"})
	wantError(t, err, fault.NotFound, "there is no File")
}

func TestALinkToTheOntologysOwnObjectsNeedsNoGrantOfTheirType(t *testing.T) {
	const urgent = `:urgent a :Triage .`
	v := newView(t, shownShapes+urgent+`:Patient sh:property [ sh:path :triage ; sh:class :Triage ] .`, patients+urgent+`id:p :triage :urgent .`)
	v.Policy = hiding{"Triage"}
	wantIDs(t, "urgent", searchAll(t, v, objects.SearchRequest{Type: "Patient", Filter: []byte(`{"triage": ":urgent"}`)}), "p")
}
