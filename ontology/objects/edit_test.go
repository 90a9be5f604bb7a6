package objects_test

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
)

func isProtected(name rdf.Term) bool { return name == rdf.IRI("urn:x:protected") }

func wantChange(t *testing.T, v objects.View, edit, added, removed string) {
	t.Helper()
	txn := v.Data.Begin()
	must(v.Schema.Apply(txn, decode[objects.Edit](t, []byte(edit)), isProtected))(t)
	blanks := regexp.MustCompile(`_:\S+`)
	lines := func(quads []rdf.Quad) string {
		var texts []string
		for _, q := range quads {
			texts = append(texts, blanks.ReplaceAllString(q.String(), "[]"))
		}
		slices.Sort(texts)
		return edit + "\n" + strings.Join(texts, "\n")
	}
	for i, changed := range []iter.Seq[graph.Quad]{txn.Changes().Added(), txn.Changes().Removed()} {
		var got []rdf.Quad
		for q := range changed {
			got = append(got, txn.Snapshot().Decode(q))
		}
		wantText(t, lines(got), lines(collect(t, trig([]string{added, removed}[i]).Each)))
	}
}

func TestEdits(t *testing.T) {
	v := newView(t, zooShapes, `id:ant a :Bird ; :name "Ant" ; :weight 340.00 ; :span 1e0 ; :undeclared 1 ; :note [ :name "inner" ] .
		id:bee a :Animal ; :friend id:ant . :g { id:ant :score 1 } :protected { id:ant :score 2 }`)
	wantChange(t, v, `{"type": "Bird", "id": "new", "links": {"friend": ["ant", {"id": "other:x"}]}, "properties":
		{"weight": 12345678901234567890.123, "legs": 2.0, "span": 3, "born": "2020-01-01T00:00:00Z", "note": [true, 1e2, {"value": "a", "language": "EN"}]}}`,
		`id:new a :Bird ; :friend id:ant, other:x ; :weight 12345678901234567890.123 ; :legs "2"^^xsd:int ; :span "3"^^xsd:double ;
			:born "2020-01-01T00:00:00Z"^^xsd:dateTime ; :note true, 1e2, "a"@en .`, "")
	wantChange(t, v, `{"type": "Animal", "id": "ant", "properties": {"weight": 340, "legs": 6}, "truncated": ["note"]}`,
		`id:ant :legs "6"^^xsd:int .`, `id:ant :name "Ant" . :g { id:ant :score 1 }`)
	wantChange(t, v, `{"op": "patch", "type": "Animal", "id": "ant", "properties": {"name": null, "span": 2.5, "score": [1, 3]}}`,
		`id:ant :span "2.5"^^xsd:double ; :score 3 .`, `id:ant :name "Ant" ; :span 1e0 .`)
	wantChange(t, v, `{"op": "delete", "type": "Animal", "id": "ant"}`, "",
		`id:ant a :Bird ; :name "Ant" ; :weight 340.00 ; :span 1e0 ; :undeclared 1 ; :note [ :name "inner" ] . id:bee :friend id:ant . :g { id:ant :score 1 }`)
}

func TestRefusedEdits(t *testing.T) {
	v := newView(t, zooShapes, zoo+`:protected { id:fixed a :Animal }`)
	for _, c := range []struct {
		edit string
		code fault.Code
		part string
	}{
		{`{"type": "Keeper", "id": "ant"}`, fault.TypeMismatch, "Animal"},
		{`{"op": "patch", "type": "Animal", "id": "elk"}`, fault.NotFound, "elk"},
		{`{"op": "delete", "type": "Animal", "id": "fixed"}`, fault.Forbidden, "ontology"},
		{`{"op": "upsrt", "type": "Animal", "id": "ant"}`, fault.InvalidArguments, "put, patch or delete"},
		{`{"type": "Animal", "id": "_:new"}`, fault.NotFound, "_:new"},
		{`{"type": "Animal", "id": "ant", "links": {"keeper": "_:a ."}}`, fault.InvalidArguments, "not an object ID"},
		{`{"type": "Animal", "id": ""}`, fault.InvalidArguments, "not an object ID"},
		{`{"type": "Animal", "id": "ant", "properties": {"wieght": 1}}`, fault.InvalidArguments, "did you mean weight"},
		{`{"type": "Animal", "id": "ant", "properties": {"legs": 2.5}}`, fault.InvalidArguments, "type int"},
		{`{"type": "Animal", "id": "ant", "properties": {"legs": 1e10}}`, fault.InvalidArguments, "type int"},
		{`{"type": "Animal", "id": "ant", "properties": {"score": [[1]]}}`, fault.InvalidArguments, "type integer"},
		{`{"type": "Animal", "id": "ant", "properties": {"name": "a", ":name": "b"}}`, fault.InvalidArguments, "twice"},
		{`{"type": "Animal", "id": "ant", "links": {"keeper": "a> <b"}}`, fault.InvalidArguments, "not an object ID"},
		{`{"type": "Animal", "id": "ant", "links": {"friendOf": ["cat"]}}`, fault.InvalidArguments, "inverse link"},
	} {
		_, err := v.Schema.Apply(v.Data.Begin(), decode[objects.Edit](t, []byte(c.edit)), isProtected)
		wantError(t, err, c.code, c.part)
	}
}
