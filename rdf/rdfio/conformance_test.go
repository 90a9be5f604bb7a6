package rdfio_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func TestW3C(t *testing.T) {
	for version, want := range map[string]int{"rdf11": 992, "rdf12": 332} {
		count := 0
		for _, syntax := range []string{"n-triples", "n-quads", "turtle", "trig", "xml"} {
			folder := "rdf/" + version + "/"
			for _, test := range w3c.Load(t, folder+"rdf-"+syntax+"/manifest.ttl") {
				if strings.HasPrefix(test.Name, folder) { // the 1.2 manifests include the 1.1 ones
					count++
					t.Run(test.Name, func(t *testing.T) { runW3C(t, test) })
				}
			}
		}
		if count != want {
			t.Errorf("%s has %d tests, want %d", version, count, want)
		}
	}
}

func runW3C(t *testing.T, test w3c.Test) {
	got, err := rdfio.ReadFile(test.Action.Path(), rdfio.Options{Base: test.Base(test.Action)})
	if strings.HasSuffix(test.Type, "NegativeSyntax") {
		failure, ok := errors.AsType[*rdf.SyntaxError](err)
		if !ok || failure.File == "" || failure.Line < 1 || failure.Column < 1 {
			t.Fatalf("got %v, want a syntax error with its place", err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	switch {
	case strings.HasSuffix(test.Type, "Eval"):
		requireSame(t, throughStore(got), readFile(t, test.Result.Path()))
	case strings.HasSuffix(test.Type, "C14N"):
		want, err := os.ReadFile(test.Result.Path())
		if err != nil {
			t.Fatal(err)
		}
		if text, err := stream(rdfio.NQuads, got, nil); err != nil || text != string(want) {
			t.Fatalf("got %q, %v; want %q", text, err, want)
		}
	case !strings.HasSuffix(test.Type, "PositiveSyntax"):
		t.Fatalf("unknown type of test %s", test.Type)
	}
	requireRoundTrips(t, got, nil)
}

func throughStore(quads []rdf.Quad) []rdf.Quad {
	snapshot := graph.FromQuads(quads)
	var stored []rdf.Quad
	for _, name := range []graph.ID{graph.DefaultGraph, graph.AnyNamedGraph} {
		for q := range snapshot.Match(graph.Quad{G: name}) {
			stored = append(stored, snapshot.Decode(q))
		}
	}
	return stored
}

func readFile(t testing.TB, path string) []rdf.Quad {
	t.Helper()
	quads, err := rdfio.ReadFile(path, rdfio.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return quads
}

func parse(format rdfio.Format, text string) ([]rdf.Quad, error) {
	return rdfio.NewReader(iotest.DataErrReader(strings.NewReader(text)), format, rdfio.Options{}).All()
}

func mustParse(t testing.TB, format rdfio.Format, text string) []rdf.Quad {
	t.Helper()
	quads, err := parse(format, text)
	if err != nil {
		t.Fatalf("%s: %v in\n%.2000s", format, err, text)
	}
	return quads
}

func requireSame(t testing.TB, got, want []rdf.Quad) {
	t.Helper()
	if diff := w3c.Diff(got, want); diff != "" {
		t.Fatal(diff)
	}
}

func stream(format rdfio.Format, quads []rdf.Quad, prefixes *rdf.Prefixes) (string, error) {
	var out bytes.Buffer
	writer := rdfio.NewWriter(&out, format, prefixes)
	for _, q := range quads {
		if err := writer.Write(q); err != nil {
			return "", err
		}
	}
	err := writer.Close()
	return out.String(), err
}

func whole(format rdfio.Format, quads []rdf.Quad, prefixes *rdf.Prefixes) (string, error) {
	var out bytes.Buffer
	err := rdfio.WriteAll(&out, format, quads, prefixes)
	return out.String(), err
}

type writeFunc func(rdfio.Format, []rdf.Quad, *rdf.Prefixes) (string, error)

// requireRoundTrips has both writers write every format. TriG and N-Quads must hold anything.
func requireRoundTrips(t testing.TB, quads []rdf.Quad, prefixes *rdf.Prefixes) {
	t.Helper()
	for _, format := range rdfio.Formats() {
		for _, write := range []writeFunc{stream, whole} {
			text, err := write(format, quads, prefixes)
			if err != nil && format != rdfio.TriG && format != rdfio.NQuads && strings.Contains(err.Error(), "cannot hold") {
				continue
			}
			if err != nil {
				t.Fatalf("%s: %v", format, err)
			}
			if diff := w3c.Diff(mustParse(t, format, text), quads); diff != "" {
				t.Fatalf("%s: %s\n%.2000s", format, diff, text)
			}
		}
	}
}
