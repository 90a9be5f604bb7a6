package conformance

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/results"
	"github.com/onticdb/ontic/sparql/syntax"
)

// A federation is the store under test, and a second server whose datasets stand for the endpoints
// that the tests name.
type federation struct {
	local  store
	remote map[string]store
	absent string
}

var testEndpoint = regexp.MustCompile(`http://(example\d?|invalid\.endpoint)\.org/sparql`)

func startFederation(t *testing.T) *federation {
	far := startServer(t)
	f := &federation{startServer(t, far.host).create(t, "local"), map[string]store{}, "http://" + far.host + "/v1/datasets/absent/sparql"}
	for _, name := range []string{"example", "example1", "example2"} {
		f.remote["http://"+name+".org/sparql"] = far.create(t, name)
	}
	return f
}

// relocate points the endpoints in a text at the loopback server.
func (f *federation) relocate(text string) string {
	return testEndpoint.ReplaceAllStringFunc(text, func(endpoint string) string {
		if remote, ok := f.remote[endpoint]; ok {
			return remote.endpoint
		}
		return f.absent
	})
}

func fileSource(t *testing.T, test w3c.Test, file w3c.Node, graph string) source {
	t.Helper()
	return source{graph, test.Base(file), readFile(t, file.Path()), must(rdfio.FormatOfFile(file.Path()))(t)}
}

// load gives each store its data. A graph in FROM is the file of that name beside the query.
func (f *federation) load(t *testing.T, test w3c.Test, q *algebra.Query) {
	t.Helper()
	var sources []source
	for _, file := range test.Action.All(qt + "data") {
		sources = append(sources, fileSource(t, test, file, ""))
	}
	graphs := test.Action.All(qt + "graphData")
	if q.Dataset != nil {
		for _, name := range slices.Concat(q.Dataset.Default, q.Dataset.Named) {
			graphs = append(graphs, w3c.Node{Term: name})
		}
	}
	for _, file := range withoutSeen(graphs, map[string]bool{}, w3c.Node.Key) {
		sources = append(sources, fileSource(t, test, file, test.Base(file)))
	}
	for i := range sources {
		sources[i].text = f.relocate(sources[i].text)
	}
	f.local.reset(t, sources...)
	for _, service := range test.Action.All(qt + "serviceData") {
		f.remote[service.Get(qt+"endpoint").Value()].reset(t, fileSource(t, test, service.Get(qt+"data"), ""))
	}
}

func (f *federation) runQuery(t *testing.T, test w3c.Test) error {
	file := test.Action.Get(qt + "query")
	request := client.Query{Text: f.relocate(readFile(t, file.Path())), Base: test.Base(file)}
	q := must(syntax.ParseQuery(request.Text, syntax.Options{Base: request.Base}))(t)
	f.load(t, test, q)
	check(t, formatsStably(request.Text, syntax.Options{Base: request.Base}))
	if q.Form == algebra.Construct || q.Form == algebra.Describe {
		request.Accept = rdfio.NTriples.MediaType()
		want := must(rdfio.ReadFile(test.Result.Path(), rdfio.Options{Base: test.Base(test.Result)}))(t)
		return expectQuads(want)(f.local.Query(t.Context(), request))
	}

	want, formats := f.expected(t, test), exactFormats
	if test.Type == "CSVResultFormatTest" {
		formats = []results.Format{results.CSV}
	}
	how := comparison{ordered: isOrdered(q.Pattern), mayDropCopies: test.Get(w3c.MF+"resultCardinality").Value() == w3c.MF+"LaxCardinality"}
	err := f.local.expect(t, request, want, how, formats...)
	if _, listed := otherSpellings[shortName(test)]; listed {
		how.normalise = byValue
		check(t, f.local.expect(t, request, want, how, formats...))
	}
	return err
}

func (f *federation) expected(t *testing.T, test w3c.Test) *results.Document {
	t.Helper()
	want := readExpected(t, test.Result.Path(), test.Base(test.Result))
	for _, row := range want.Rows {
		for column, term := range row {
			if term.IsIRI() {
				resolved, _ := rdf.ResolveIRI(test.Base(test.Result), f.relocate(term.Value()))
				row[column] = rdf.IRI(resolved)
			}
		}
	}
	return want
}

func isOrdered(p algebra.Pattern) bool {
	for projected := false; ; p = algebra.Inputs(p)[0] {
		switch p.(type) {
		case *algebra.OrderBy:
			return true
		case *algebra.Slice, *algebra.Distinct, *algebra.Reduced, *algebra.Project:
			if projected {
				return false // this is a subquery
			}
			_, projected = p.(*algebra.Project)
		default:
			return false
		}
	}
}

// expectQuads returns a check of a response in N-Triples or N-Quads.
func expectQuads(want []rdf.Quad) func(io.ReadCloser, error) error {
	return func(response io.ReadCloser, err error) error {
		body, err := drain(response, err)
		if err != nil {
			return err
		}
		got, err := rdfio.NewReader(body, rdfio.NQuads, rdfio.Options{}).All()
		if difference := w3c.Diff(got, want); err == nil && difference != "" {
			return errors.New(difference)
		}
		return err
	}
}

func TestW3CQueryEvaluation(t *testing.T) {
	tests := slices.Concat(suites(t, "QueryEvaluationTest", 585), suites(t, "CSVResultFormatTest", 3))
	runAll(t, tests, otherSpellings, startFederation(t).runQuery)
}

// graphStore returns the documents of an update test's state, before or after.
func graphStore(t *testing.T, test w3c.Test, state w3c.Node) (sources []source) {
	t.Helper()
	for _, file := range state.All(ut + "data") {
		sources = append(sources, fileSource(t, test, file, ""))
	}
	for _, named := range state.All(ut + "graphData") {
		sources = append(sources, fileSource(t, test, named.Get(ut+"graph"), named.Get(vocab.RDFSLabel.Value()).Value()))
	}
	return sources
}

// The server reaches no other host, so the tests of LOAD SILENT fail without touching the network.
func TestW3CUpdateEvaluation(t *testing.T) {
	tests := suites(t, "UpdateEvaluationTest", 97)
	d := startServer(t).create(t, "updated")
	runAll(t, tests, nil, func(t *testing.T, test w3c.Test) error {
		d.reset(t, graphStore(t, test, test.Action)...)
		file := test.Action.Get(ut + "request")
		if _, err := d.Update(t.Context(), client.Update{Text: readFile(t, file.Path()), Base: test.Base(file)}); err != nil {
			return err
		}
		var want []rdf.Quad
		for i, s := range graphStore(t, test, test.Result) {
			options := rdfio.Options{Base: s.base, BlankScope: fmt.Sprint("file", i)}
			for _, q := range must(rdfio.NewReader(strings.NewReader(s.text), s.format, options).All())(t) {
				if s.graph != "" {
					q.G = rdf.IRI(s.graph)
				}
				want = append(want, q)
			}
		}
		return expectQuads(want)(d.Export(t.Context(), client.Export{Accept: rdfio.NQuads.MediaType()}))
	})
}
