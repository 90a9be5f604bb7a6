package validation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

const prologue = `@prefix : <http://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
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

func parse(t testing.TB, trig string) ([]rdf.Quad, *rdf.Prefixes) {
	t.Helper()
	reader := rdfio.NewReader(strings.NewReader(prologue+trig), rdfio.TriG, rdfio.Options{})
	quads, err := reader.All()
	if err != nil {
		t.Fatalf("%v in\n%s", err, trig)
	}
	return quads, reader.Prefixes()
}

func snapshot(t testing.TB, trig string) *graph.Snapshot {
	t.Helper()
	quads, _ := parse(t, trig)
	return graph.FromQuads(quads)
}

// validator compiles shapes with their rules on.
func validator(t testing.TB, turtle string, rdfs bool) *Validator {
	t.Helper()
	quads, prefixes := parse(t, turtle)
	model, err := shapes.Compile(quads, shapes.Options{Prefixes: prefixes, Rules: true, RDFS: rdfs})
	if err != nil {
		t.Fatalf("%v in\n%s", err, turtle)
	}
	return New(model)
}

// edit returns a transaction that has deleted and then inserted some TriG.
func edit(t testing.TB, before *graph.Snapshot, deleted, inserted string) *graph.Txn {
	t.Helper()
	txn := before.Begin()
	quads, _ := parse(t, deleted)
	for _, q := range quads {
		txn.DeleteTerms(q)
	}
	quads, _ = parse(t, inserted)
	for _, q := range quads {
		txn.InsertTerms(q)
	}
	return txn
}

func changeOf(before *graph.Snapshot, txn *graph.Txn) Change {
	return Change{Before: before, After: txn.Snapshot(), Quads: Changed(txn.Changes())}
}

// readFiles reads files with the blank nodes of each apart, whichever call it is named in.
func readFiles(t testing.TB, paths ...string) ([]rdf.Quad, *rdf.Prefixes) {
	t.Helper()
	var quads []rdf.Quad
	prefixes := new(rdf.Prefixes)
	for _, path := range paths {
		reader := must(rdfio.Open(path, rdfio.Options{BlankScope: "f" + digest([]byte(path)).String()}))(t)
		quads = append(quads, must(reader.All())(t)...)
		prefixes.Merge(reader.Prefixes())
		if err := reader.Close(); err != nil {
			t.Fatal(err)
		}
	}
	return quads, prefixes
}

func validateFiles(t testing.TB, shapeFiles, dataFiles []string) (*report.Report, error) {
	t.Helper()
	quads, prefixes := readFiles(t, shapeFiles...)
	model, err := shapes.Compile(quads, shapes.Options{Prefixes: prefixes})
	if err != nil {
		return nil, err
	}
	data, _ := readFiles(t, dataFiles...)
	return New(model).Validate(t.Context(), graph.FromQuads(data))
}

// lines gives each result as "focus value: message", sorted.
func lines(v *Validator, results []report.Result) []string {
	var described []string
	for _, r := range results {
		described = append(described, fmt.Sprintf("%s: %s", strings.TrimSpace(v.name(r.Focus)+" "+v.name(r.Value)), r.Message))
	}
	slices.Sort(described)
	return described
}

func expectLines(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}
