package dataset

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

// askWithoutOptions answers a query of one column as a program that embeds the store would.
func askWithoutOptions(t *testing.T, d *Dataset, text string) string {
	t.Helper()
	query, err := syntax.ParseQuery(prologue+text, syntax.Options{})
	must(t, err)
	r, err := d.Read(t.Context(), At{})
	must(t, err)
	defer r.Close()
	var values []string
	for row, err := range sparql.Query(t.Context(), r.Snapshot(), query, sparql.Options{}).Rows() {
		must(t, err)
		values = append(values, strings.TrimPrefix(row[0].Clone().Value(), "urn:x:"))
	}
	return strings.Join(values, " ")
}

func TestOptionsChooseTheDefaultGraph(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), open(t, t.TempDir(), Config{})
	d := create(t, c, Options{})
	pkg, err := ontology.ReadFS(fstest.MapFS{
		"ontic.yaml": {Data: []byte("name: test\nversion: 1.0.0\nrdfs: true\n")},
		"shapes.ttl": {Data: []byte(prologue + `:Dog rdfs:subClassOf :Animal . :builtIn a :Animal .`)},
	})
	must(t, err)
	_, err = c.Apply(ctx, "test", Apply{Write: tester, Package: pkg})
	must(t, err)
	update(t, d, `INSERT DATA { :unnamed a :Animal . :inferred a :Dog GRAPH :g { :named a :Animal } }`)
	const all, separate = "builtIn inferred named unnamed", "inferred unnamed"
	for _, step := range []struct {
		options Options
		want    string
	}{
		{Options{AnonymousRead: true}, all},
		{Options{UnionDefaultGraph: true, NoUnionDefaultGraph: true}, separate},
		{Options{}, separate},
		{Options{UnionDefaultGraph: true}, all},
		{Options{UnionDefaultGraph: true, StrictDefaultGraph: true}, "unnamed"},
	} {
		must(t, c.SetOptions(ctx, "test", step.options))
		if got := askWithoutOptions(t, d, `SELECT ?x { ?x a :Animal } ORDER BY ?x`); got != step.want {
			t.Errorf("after %+v: got %q, want %q", step.options, got, step.want)
		}
	}
	wantCode(t, c.SetOptions(ctx, "test", Options{UnionDefaultGraph: true, StrictDefaultGraph: true}), fault.InvalidArguments)
}
