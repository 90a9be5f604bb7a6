package validation

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation/report"
)

const shaclTest = "http://www.w3.org/ns/shacl-test#"

func TestW3C(t *testing.T) {
	for suite, size := range map[string]int{"core": 98, "sparql": 22} {
		tests := w3c.Load(t, "shacl/"+suite+"/manifest.ttl")
		if len(tests) != size {
			t.Errorf("%s has %d tests, want %d", suite, len(tests), size)
		}
		for _, test := range tests {
			t.Run(test.Name, func(t *testing.T) { runW3C(t, test) })
		}
	}
}

func runW3C(t *testing.T, test w3c.Test) {
	r, err := validateFiles(t, []string{test.Action.Get(shaclTest + "shapesGraph").Path()}, []string{test.Action.Get(shaclTest + "dataGraph").Path()})
	if test.Result.Term == rdf.IRI(shaclTest+"Failure") {
		if !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("want a failure, got %v", err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	want := expectedReport(nil, test.Result)
	// The suite leaves out sh:detail and comments, and has messages only where it is about them.
	for i := range r.Results {
		r.Results[i].Causes = nil
	}
	got := slices.DeleteFunc(r.Triples(), func(q rdf.Quad) bool {
		expected := func(w rdf.Quad) bool { return w.P == q.P && w.O == q.O }
		return q.P == vocab.RDFSComment || q.P == vocab.SHResultMessage && !slices.ContainsFunc(want, expected)
	})
	if diff := w3c.Diff(got, want); diff != "" {
		t.Error(diff)
	}
}

// expectedReport appends the triples of a report or a result.
func expectedReport(quads []rdf.Quad, node w3c.Node) []rdf.Quad {
	for _, predicate := range []rdf.Term{
		vocab.RDFType, vocab.SHConforms, vocab.SHResult, vocab.SHFocusNode, vocab.SHResultPath, vocab.SHValue, vocab.SHResultMessage,
		vocab.SHResultSeverity, vocab.SHSourceShape, vocab.SHSourceConstraint, vocab.SHSourceConstraintComponent,
	} {
		for _, object := range node.All(predicate.Value()) {
			term := object.Term
			switch predicate {
			case vocab.SHResult:
				quads = expectedReport(quads, object)
			case vocab.SHResultPath:
				term = copyPath(&quads, object)
			}
			quads = append(quads, rdf.Quad{S: node.Term, P: predicate, O: term})
		}
	}
	return quads
}

// copyPath gives each use of a path its own blank nodes, as the suite's instructions ask.
func copyPath(quads *[]rdf.Quad, node w3c.Node) rdf.Term {
	if !node.IsBlank() {
		return node.Term
	}
	copied := rdf.Blank("path" + strings.Repeat("x", len(*quads)))
	for _, predicate := range []rdf.Term{
		vocab.RDFFirst, vocab.RDFRest, vocab.SHInversePath, vocab.SHAlternativePath, vocab.SHZeroOrMorePath, vocab.SHOneOrMorePath, vocab.SHZeroOrOnePath,
	} {
		for _, object := range node.All(predicate.Value()) {
			i := len(*quads)
			*quads = append(*quads, rdf.Quad{S: copied, P: predicate})
			operand := copyPath(quads, object)
			(*quads)[i].O = operand
		}
	}
	return copied
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path))(t), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestCases(t *testing.T) {
	folders := must(filepath.Glob("../testdata/cases/shacl-*"))(t)
	if len(folders) < 9 {
		t.Fatalf("found %d cases, want at least 9", len(folders))
	}
	for _, folder := range folders {
		want := readJSON[struct {
			Conforms bool
			Results  int
		}](t, filepath.Join(folder, "expected.json"))
		r := must(validateFiles(t, []string{filepath.Join(folder, "shapes.ttl")}, []string{filepath.Join(folder, "data.ttl")}))(t)
		if r.Conforms != want.Conforms || len(r.Results) != want.Results || r.FocusNodes == 0 {
			t.Errorf("%s: %s, want %+v", folder, r.Summary(), want)
		}
	}
}

// A publishedRun is what other validators make of some published files.
type publishedRun struct {
	Data, Shapes []string
	Validators   map[string]struct {
		ByComponent map[string]int `json:"by_component"`
		BySeverity  map[string]int `json:"by_severity"`
	}
}

func published(t *testing.T, folder, name string) publishedRun {
	t.Helper()
	folder = shareddata.Path(t, "real/"+folder)
	run := readJSON[struct{ Runs map[string]publishedRun }](t, filepath.Join(folder, "expected.json")).Runs[name]
	for _, paths := range [][]string{run.Data, run.Shapes} {
		for i := range paths {
			paths[i] = filepath.Join(folder, paths[i])
		}
	}
	return run
}

func TestPublishedShapes(t *testing.T) {
	for _, name := range []string{"brick/soda-with-ontology", "brick/soda-alone", "dcat-ap/generated", "dcat-ap/handwritten", "gist/main"} {
		t.Run(name, func(t *testing.T) {
			run := published(t, filepath.Dir(name), filepath.Base(name))
			components, severities := map[string]int{}, map[string]int{}
			r := must(validateFiles(t, run.Shapes, run.Data))(t)
			if len(r.Unchecked) > 0 {
				t.Errorf("not checked: %q", r.Unchecked)
			}
			for _, result := range r.Results {
				components[strings.TrimPrefix(result.Component.Value(), vocab.SH)]++
				severities[strings.TrimPrefix(result.Severity.Value(), vocab.SH)]++
			}
			want, known := run.Validators["pyshacl-0.40.0"]
			if !known || !maps.Equal(components, want.ByComponent) || !maps.Equal(severities, want.BySeverity) {
				t.Errorf("got %v %v, want %v", components, severities, want)
			}
		})
	}
}

func TestGistNoticesALostDefinition(t *testing.T) {
	run := published(t, "gist", "main")
	quads, prefixes := shacltest.ReadFiles(t, run.Shapes...)
	v := New(must(shapes.Compile(quads, shapes.Options{Prefixes: prefixes}))(t))
	data, _ := shacltest.ReadFiles(t, run.Data...)
	before := graph.FromQuads(data)
	txn := before.Begin()
	for _, q := range data {
		if v.program.Name(q.S) == "gist:Person" && v.program.Name(q.P) == "skos:definition" {
			txn.DeleteTerms(q)
		}
	}
	const want = "gist:Person: must have at least 1 value, and has 0"
	expectLines(t, "full", lines(v, must(v.Validate(t.Context(), txn.Snapshot()))(t).Results), want)
	delta := must(v.Check(t.Context(), changeOf(before, txn)))(t)
	expectLines(t, "incremental", lines(v, delta.Added), want)
	if delta.FocusNodes != 1 {
		t.Errorf("checked %d focus nodes, want 1", delta.FocusNodes)
	}
}

// The shapes of schema.org are recursive, and other validators disagree on the results.
func TestSchemaOrgEnds(t *testing.T) {
	run := published(t, "schemaorg", "main")
	r := must(validateFiles(t, run.Shapes, run.Data))(t)
	if r.FocusNodes == 0 || r.Count(report.Violation) == 0 || len(r.Unchecked) > 0 {
		t.Errorf("got %s", r.Summary())
	}
}
