package commerce

import (
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample(t *testing.T) *graph.Txn {
	t.Helper()
	txn := graph.Empty().Begin()
	if err := Data(func(q rdf.Quad) error { txn.InsertTerms(q); return nil }); err != nil {
		t.Fatal(err)
	}
	return txn
}

func check(t *testing.T, txn *graph.Txn) *ontology.Findings {
	t.Helper()
	return must(must(Package()).Check(t.Context(), txn.Snapshot()))
}

func countRows(t *testing.T, query string) (n int) {
	t.Helper()
	for _, err := range sparql.Query(t.Context(), sample(t).Snapshot(), must(syntax.ParseQuery(query, syntax.Options{})), sparql.Options{}).Rows() {
		if n++; err != nil {
			t.Fatal(err)
		}
	}
	return n
}

func TestExamplePassesItsOwnCheck(t *testing.T) {
	f := check(t, sample(t))
	if !f.Passed() || !f.Report.Conforms || f.Report.FocusNodes != 72 || len(f.Warnings) > 0 || len(f.Questions) != 7 {
		t.Errorf("%s; warnings %q; questions %+v", f.Report.Summary(), f.Warnings, f.Questions)
	}
}

func TestEmbeddedPackageIsTheFolder(t *testing.T) {
	if embedded, folder := must(Package()), must(ontology.Read(".")); embedded.Hash() != folder.Hash() {
		t.Error(ontology.Compare(embedded, folder))
	}
}

func TestEveryTotalIsTheSumOfItsLines(t *testing.T) {
	const query = prefix + `SELECT ?order { ?order c:total ?total ; c:line [ c:quantity ?n ; c:unitPrice ?price ] }
		GROUP BY ?order ?total HAVING (SUM(?n * ?price) = ?total)`
	if got, orders := countRows(t, query), countRows(t, prefix+`SELECT * { ?order a c:Order }`); got != orders || got == 0 {
		t.Errorf("%d of %d orders add up", got, orders)
	}
}

func TestSuggestedRequests(t *testing.T) {
	if got := countRows(t, LateOrdersQuery); got != 3 {
		t.Errorf("%d late shipments", got)
	}
	txn := sample(t)
	if err := sparql.Update(t.Context(), txn, must(syntax.ParseUpdate(RefusedUpdate, syntax.Options{})), sparql.Options{}); err != nil {
		t.Fatal(err)
	}
	if r := check(t, txn).Report; r.Violations() != 2 {
		t.Error(r.Summary())
	}
}
