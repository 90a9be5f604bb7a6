package dataset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/rafttest"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
)

const prologue = `PREFIX : <urn:x:> PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
`

// bulk is a number of filler quads that takes several chunks to stage.
const bulk = 30_000

var (
	must   = rafttest.Must
	tester = Write{Actor: "tester"}
)

func open(t testing.TB, dir string, cfg Config) *Catalog {
	t.Helper()
	c, err := Open(dir, cfg)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func create(t testing.TB, c *Catalog, options Options) *Dataset {
	t.Helper()
	d, err := c.Create(context.Background(), "test", options)
	must(t, err)
	return d
}

func newDataset(t testing.TB) *Dataset {
	t.Helper()
	return create(t, open(t, t.TempDir(), Config{}), Options{})
}

func get(t testing.TB, c *Catalog) *Dataset {
	t.Helper()
	d, err := c.Get("test")
	must(t, err)
	return d
}

func tryUpdate(d *Dataset, text string) (Result, error) {
	parsed, err := syntax.ParseUpdate(prologue+text, syntax.Options{})
	if err != nil {
		return Result{}, err
	}
	return d.Update(context.Background(), tester, parsed, sparql.Options{})
}

func update(t testing.TB, d *Dataset, text string) Result {
	t.Helper()
	result, err := tryUpdate(d, text)
	must(t, err)
	return result
}

func trig(text string) Document {
	return rdfio.NewReader(strings.NewReader(prologue+text), rdfio.TriG, rdfio.Options{Name: "test.trig"}).Each
}

func fillerQuad(name string, n int) rdf.Quad {
	return rdf.Quad{S: iri(fmt.Sprint(name, n)), P: iri(name), O: rdf.String(fmt.Sprintf("%s %0100d", name, n))}
}

// filler is a document of quads whose predicate is name.
func filler(name string, count int) Document {
	return func(add func(rdf.Quad) error) error {
		for n := range count {
			if err := add(fillerQuad(name, n)); err != nil {
				return err
			}
		}
		return nil
	}
}

// pause is an empty document that does something in the middle of a load.
func pause(meanwhile func()) Document {
	return func(func(rdf.Quad) error) error {
		meanwhile()
		return nil
	}
}

func loadOf(documents ...Document) Load {
	return Load{Write: tester, Documents: slices.Values(documents)}
}

func iri(local string) rdf.Term { return rdf.IRI("urn:x:" + local) }

type quadSet map[rdf.Quad]bool

func contentAt(t testing.TB, d *Dataset, at At) quadSet {
	t.Helper()
	return shownAt(t, d.As(nil), at)
}

func shownAt(t testing.TB, a Access, at At) quadSet {
	t.Helper()
	r, err := a.Read(context.Background(), at)
	must(t, err)
	defer r.Close()
	return contentOf(r)
}

func contentOf(r *Reader) quadSet {
	set := quadSet{}
	for _, g := range []graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for q := range r.Snapshot().Match(graph.Quad{G: g}) {
			set[r.Snapshot().Decode(q)] = true
		}
	}
	return set
}

// wantData checks all that a dataset holds, but for its ontology, against TriG.
func wantData(t testing.TB, d *Dataset, text string) {
	t.Helper()
	want := quadSet{}
	must(t, trig(text)(func(q rdf.Quad) error {
		want[q.Clone()] = true
		return nil
	}))
	got := contentAt(t, d, At{})
	maps.DeleteFunc(got, func(q rdf.Quad, _ bool) bool { return q.G == OntologyGraph })
	wantSet(t, "the data", got, want)
}

func wantSet(t testing.TB, what string, got, want quadSet) {
	t.Helper()
	for q := range want {
		if !got[q] {
			t.Fatalf("%s lacks %v (%d quads, want %d)", what, q, len(got), len(want))
		}
	}
	for q := range got {
		if !want[q] {
			t.Fatalf("%s has %v (%d quads, want %d)", what, q, len(got), len(want))
		}
	}
}

// count returns the number of quads in the default graph with a predicate.
func count(t testing.TB, d *Dataset, predicate string) int {
	t.Helper()
	r, err := d.Read(context.Background(), At{})
	must(t, err)
	defer r.Close()
	id, found := r.Snapshot().Lookup(iri(predicate))
	if !found {
		return 0
	}
	return r.Snapshot().Count(graph.Quad{P: id})
}

func wantCount(t testing.TB, d *Dataset, predicate string, want int) {
	t.Helper()
	if got := count(t, d, predicate); got != want {
		t.Fatalf("%d quads have :%s, want %d", got, predicate, want)
	}
}

func wantCode(t testing.TB, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got the error %v, want %s", err, code)
	}
}
