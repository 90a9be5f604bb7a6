package rdfio_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

const jsonldSuiteIRI = "https://w3c.github.io/json-ld-api/tests/"

type jsonldTest struct {
	ID                             string `json:"@id"`
	Input, Expect, ExpectErrorCode string
	Option                         struct {
		Base, SpecVersion, ProcessingMode, RDFDirection, ExpandContext string
		ProduceGeneralizedRDF, UseNativeTypes                          bool
	}
}

// applies is false for the tests of JSON-LD 1.0 alone, and of options that Ontic does not have.
func (test jsonldTest) applies() bool {
	o := test.Option
	return o.SpecVersion != "json-ld-1.0" && o.ProcessingMode != "json-ld-1.0" &&
		o.RDFDirection == "" && o.ExpandContext == "" && !o.ProduceGeneralizedRDF && !o.UseNativeTypes
}

// A jsonldSuite is the folder of the W3C JSON-LD 1.1 API tests.
type jsonldSuite string

func openJSONLDSuite(t *testing.T) jsonldSuite {
	t.Helper()
	return jsonldSuite(shareddata.Path(t, "suites/json-ld/tests"))
}

func (s jsonldSuite) path(name string) string { return filepath.Join(string(s), name) }

func (s jsonldSuite) tests(t *testing.T, manifest string) []jsonldTest {
	t.Helper()
	var content struct{ Sequence []jsonldTest }
	data, err := os.ReadFile(s.path(manifest))
	require.NoError(t, errors.Join(err, json.Unmarshal(data, &content)))
	return slices.DeleteFunc(content.Sequence, func(test jsonldTest) bool { return !test.applies() })
}

// read gives a document its published address as its base, unless it names contexts by relative
// addresses, which must resolve to files.
func (s jsonldSuite) read(name, base string) ([]rdf.Quad, error) {
	quads, err := rdfio.ReadFile(s.path(name), rdfio.Options{Base: cmp.Or(base, jsonldSuiteIRI+name)})
	if err != nil && strings.Contains(err.Error(), "cannot load the context") {
		return rdfio.ReadFile(s.path(name), rdfio.Options{LocalContexts: true})
	}
	return quads, err
}

// refusedJSONLD has the tests that want a statement dropped as ill-formed, or a context sought on
// the network, with the error that Ontic gives instead.
var refusedJSONLD = map[string]string{
	"toRdf/e060": "needs a base IRI", "expand/0060": "needs a base IRI",
	"toRdf/e068": "blank node cannot be a property", "expand/0068": "blank node cannot be a property",
	"toRdf/e122": "names no node", "expand/0122": "names no node",
	"toRdf/er04": "never fetched", "expand/er04": "never fetched",
	"toRdf/li12": "an IRI cannot contain", "toRdf/li14": "needs a base IRI",
	"toRdf/wf01": "an IRI cannot contain", "toRdf/wf02": "an IRI cannot contain", "toRdf/wf03": "an IRI cannot contain",
	"toRdf/wf04": "an IRI cannot contain", "toRdf/wf05": "language tag", "toRdf/wf07": "an IRI cannot contain",
}

// keptByOntic has the tests in which JSON-LD 1.1 drops what Ontic holds, with the step that drops it.
var keptByOntic = map[string]func([]rdf.Quad) []rdf.Quad{
	"toRdf/di02": dropDirections, "toRdf/di04": dropDirections, "toRdf/di05": dropDirections, "toRdf/di06": dropDirections,
	"toRdf/e111": dropSecondFragments, "toRdf/e112": dropSecondFragments,
	"fromRdf/0016": dropListTypes,
}

func dropDirections(quads []rdf.Quad) []rdf.Quad {
	for i, q := range quads {
		if q.O.Direction() != rdf.NoDirection {
			quads[i].O = rdf.LangString(q.O.Value(), q.O.Language(), rdf.NoDirection)
		}
	}
	return quads
}

func dropSecondFragments(quads []rdf.Quad) []rdf.Quad {
	return slices.DeleteFunc(quads, func(q rdf.Quad) bool { return strings.Count(q.P.Value(), "#") > 1 })
}

func dropListTypes(quads []rdf.Quad) []rdf.Quad {
	return slices.DeleteFunc(quads, func(q rdf.Quad) bool { return q.O == rdf.IRI(vocab.RDF+"List") })
}

func TestW3CJSONLD(t *testing.T) {
	suite := openJSONLDSuite(t)
	for manifest, count := range map[string]int{"toRdf": 443, "expand": 366, "fromRdf": 40} {
		tests := suite.tests(t, manifest+"-manifest.jsonld")
		if manifest == "fromRdf" { // the writer does not parse JSON literals, so it cannot fail on them
			tests = slices.DeleteFunc(tests, func(test jsonldTest) bool { return test.ExpectErrorCode != "" })
		}
		require.Equal(t, count, len(tests), manifest)
		for _, test := range tests {
			name := manifest + "/" + strings.TrimPrefix(test.ID, "#t")
			t.Run(name, func(t *testing.T) { suite.run(t, name, test) })
		}
	}
}

// run compares statements, also where the expected result is JSON-LD: Ontic has no expanded form,
// and its writer spells out lists and JSON literals.
func (s jsonldSuite) run(t *testing.T, name string, test jsonldTest) {
	got, err := s.read(test.Input, test.Option.Base)
	if want := cmp.Or(refusedJSONLD[name], test.ExpectErrorCode); want != "" {
		require.ErrorContains(t, err, want)
		failure, _ := errors.AsType[*rdf.SyntaxError](err)
		require.True(t, failure.Line > 0 && failure.Column > 0, "%v has no place", err)
		return
	}
	require.NoError(t, err)
	if strings.HasPrefix(name, "fromRdf") {
		text, err := whole(rdfio.JSONLD, got, nil)
		require.NoError(t, err)
		got = mustParse(t, rdfio.JSONLD, text)
	}
	requireRoundTrips(t, got, nil)
	if test.Expect == "" {
		return
	}
	want := readFile(t, s.path(test.Expect))
	if drop := keptByOntic[name]; drop != nil {
		require.NotEmpty(t, w3c.Diff(got, want), "it is no longer an exception")
		got = drop(got)
	}
	requireSame(t, throughStore(got), want)
}
