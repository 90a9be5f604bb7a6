package cayleystore_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	cayley "github.com/cayleygraph/cayley/graph"
	"github.com/cayleygraph/cayley/graph/graphtest"
	"github.com/cayleygraph/cayley/query/path"
	"github.com/cayleygraph/quad"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/graph/cayleystore"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func TestCayleySuite(t *testing.T) {
	// The suite reads data/testdata.nq from its working directory.
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/cayleygraph/cayley").Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(strings.TrimSpace(string(folder)))
	graphtest.TestAll(t, func(testing.TB) (cayley.QuadStore, cayley.Options) {
		return cayleystore.New(graph.Empty()), nil
	}, &graphtest.Config{SkipDeletedFromIterator: true})
}

var subject, predicate = rdf.IRI("urn:s"), rdf.IRI("urn:p")

func TestTermsStayExact(t *testing.T) {
	objects := []rdf.Term{
		rdf.String("<urn:s>"), rdf.Blank("b"), rdf.LangString("x", "en", ""), rdf.LangString("x", "en", rdf.RightToLeft),
		rdf.TripleTerm(subject, predicate, rdf.String("x")), rdf.Typed("1", vocab.XSDLong),
	}
	for datatype, forms := range map[rdf.Term]string{
		vocab.XSDInteger:  "1 01 +1 0 x 99999999999999999999",
		vocab.XSDBoolean:  "true false 1 True",
		vocab.XSDDouble:   "1.5 1.50 15e-1 INF -INF Inf NaN -0",
		vocab.XSDDateTime: "2020-01-01T00:00:00Z 2020-01-01T00:00:00+00:00 2020-01-01T09:00:00.5+09:00 2020-01-01T00:00:00",
	} {
		for lexical := range strings.FieldsSeq(forms) {
			objects = append(objects, rdf.Typed(lexical, datatype))
		}
	}
	store := cayleystore.New(graph.Empty())
	for _, object := range objects {
		q := quad.Quad{Subject: quad.IRI("urn:s"), Predicate: quad.IRI("urn:p"), Object: cayleystore.ToValue(object)}
		if err := store.ApplyDeltas([]cayley.Delta{{Quad: q, Action: cayley.Add}}, cayley.IgnoreOpts{}); err != nil {
			t.Fatalf("%s: %v", object, err)
		}
		if id, ok := store.Snapshot().Lookup(object); !ok || !store.Snapshot().Has(graph.Quad{O: id}) {
			t.Errorf("%s was stored as another term", object)
		}
	}
	values, err := path.StartPath(store, quad.IRI("urn:s")).Out(quad.IRI("urn:p")).Iterate(t.Context()).AllValues(store)
	if err != nil || len(values) != len(objects) {
		t.Errorf("got %d values, %v; want %d", len(values), err, len(objects))
	}
}

func TestFailedBatchChangesNothing(t *testing.T) {
	store := cayleystore.New(graph.Empty())
	err := store.ApplyDeltas([]cayley.Delta{
		{Quad: quad.MakeIRI("urn:s", "urn:p", "urn:o", ""), Action: cayley.Add},
		{Quad: quad.MakeIRI("urn:s", "urn:p", "urn:missing", ""), Action: cayley.Delete},
	}, cayley.IgnoreOpts{})
	if !cayley.IsQuadNotExist(err) || store.Snapshot().Len() != 0 {
		t.Errorf("got %v and %d quads", err, store.Snapshot().Len())
	}
}

func TestUnusedValuesAreNotFound(t *testing.T) {
	txn := graph.Empty().Begin()
	q := rdf.Quad{S: subject, P: predicate, O: rdf.String("secret")}
	txn.InsertTerms(q)
	txn.DeleteTerms(q)
	for _, value := range []quad.Value{quad.String("secret"), quad.Int(7)} {
		if ref, err := cayleystore.New(txn.Snapshot()).ValueOf(value); ref != nil || err != nil {
			t.Errorf("%v: got %v, %v", value, ref, err)
		}
	}
}

func manySubjects(n int) *cayleystore.Store {
	var quads []rdf.Quad
	for i := range n {
		quads = append(quads, rdf.Quad{S: rdf.IRI(fmt.Sprint("urn:s", i)), P: predicate, O: subject})
	}
	return cayleystore.New(graph.FromQuads(quads))
}

func TestFixedNodesMakeOneIndexRange(t *testing.T) {
	built := path.StartPath(manySubjects(100), quad.IRI("urn:s7")).Out(quad.IRI("urn:p")).BuildIterator(t.Context())
	source := built.SubIterators()[0]
	costs, err := source.Stats(t.Context())
	if err != nil || len(source.SubIterators()) != 0 || costs.Size.Value != 1 {
		t.Errorf("the path reads %v, of size %d (%v)", source, costs.Size.Value, err)
	}
}

func TestScansStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := manySubjects(10).Stats(ctx, true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
