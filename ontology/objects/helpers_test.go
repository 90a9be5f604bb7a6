package objects_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/examples/commerce"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/ontology/objects"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

const prologue = `PREFIX : <urn:x:> PREFIX other: <urn:other:> PREFIX id: <urn:id:> PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
`

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func collect(t testing.TB, each func(func(rdf.Quad) error) error) (quads []rdf.Quad) {
	t.Helper()
	err := each(func(q rdf.Quad) error {
		quads = append(quads, q.Clone())
		return nil
	})
	return must(quads, err)(t)
}

func trig(text string) *rdfio.Reader {
	return rdfio.NewReader(strings.NewReader(prologue+text), rdfio.TriG, rdfio.Options{})
}

func viewOf(t testing.TB, pkg *ontology.Package, data []rdf.Quad) objects.View {
	t.Helper()
	return objects.View{Schema: objects.NewSchema(must(pkg.Compile())(t), pkg.Quads()), Data: graph.FromQuads(data)}
}

func newView(t testing.TB, shapes, data string) objects.View {
	t.Helper()
	r := trig(shapes)
	quads := collect(t, r.Each)
	return viewOf(t, ontology.FromQuads(quads, r.Prefixes()), collect(t, trig(data).Each))
}

func commerceView(t testing.TB) objects.View {
	t.Helper()
	return viewOf(t, must(commerce.Package())(t), collect(t, commerce.Data))
}

func decode[T any](t testing.TB, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func get(t testing.TB, v objects.View, typeName, id string, fields ...string) string {
	t.Helper()
	answer, _, err := v.Get(objects.GetRequest{Type: typeName, ID: id, Fields: fields})
	return string(must(answer, err)(t))
}

func idsOf(page objects.Page) (ids []string) {
	for _, object := range page.Objects {
		ids = append(ids, object.ID)
	}
	return ids
}

// searchAll follows the cursors.
func searchAll(t testing.TB, v objects.View, request objects.SearchRequest) (ids []string) {
	t.Helper()
	for {
		page := decode[objects.Page](t, must(v.Search(t.Context(), request))(t))
		if ids, request.Cursor = append(ids, idsOf(page)...), page.NextCursor; page.NextCursor == "" {
			return ids
		}
	}
}

func wantIDs(t testing.TB, what string, got []string, want string) {
	t.Helper()
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("%s: got %v, want [%s]", what, got, want)
	}
}

func wantText(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantError(t testing.TB, err error, code fault.Code, part string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want %s with %q", err, code, part)
	}
}
