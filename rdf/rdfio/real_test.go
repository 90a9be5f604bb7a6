package rdfio_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func TestPublishedFiles(t *testing.T) {
	invalid := map[string][2]int{
		"data/example-bee-population-dataset-series-api.ttl":      {20, 31},
		"data/example-bee-population-dataset-series-combined.ttl": {32, 31},
	}
	count := 0
	for _, publisher := range []string{"brick", "dcat-ap", "fibo", "gist", "schemaorg"} {
		folder := shareddata.Path(t, "real/"+publisher)
		for name, triples := range listedTriples(t, folder) {
			count++
			quads, err := rdfio.ReadFile(filepath.Join(folder, name), rdfio.Options{})
			if want, refused := invalid[name]; refused {
				if failure, ok := errors.AsType[*rdf.SyntaxError](err); !ok || [2]int{failure.Line, failure.Column} != want {
					t.Errorf("%s: got %v, want an error at %v", name, err, want)
				}
			} else if got := len(throughStore(quads)); err != nil || got != triples {
				t.Errorf("%s: got %d triples, %v; want %d", name, got, err, triples)
			}
		}
	}
	if count != 96 {
		t.Errorf("read %d files, want 96", count)
	}
}

func listedTriples(t *testing.T, folder string) map[string]int {
	t.Helper()
	var expected struct {
		Files map[string]struct {
			Triples int `json:"triples"`
			Lenient int `json:"triples_lenient"`
		} `json:"files"`
	}
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err = errors.Join(err, json.Unmarshal(data, &expected)); err != nil {
		t.Fatal(err)
	}
	triples := map[string]int{}
	for name, file := range expected.Files {
		triples[name] = max(file.Triples, file.Lenient)
	}
	return triples
}

func TestPublishedFormatsAgree(t *testing.T) {
	stem := shareddata.Path(t, "real/schemaorg/formats") + "/schemaorg-current-https"
	for _, extension := range []string{".rdf", ".jsonld"} {
		requireSame(t, readFile(t, stem+extension), readFile(t, stem+".ttl"))
	}
}

func TestPublishedFilesRoundTrip(t *testing.T) {
	for _, name := range []string{"gist/data/gistCore.ttl", "dcat-ap/shapes/dcat-ap-SHACL.jsonld", "fibo/data/Addresses.rdf"} {
		quads, prefixes := readWithPrefixes(t, shareddata.Path(t, "real/"+name))
		requireRoundTrips(t, quads, prefixes)
		requireIndependentReaderAgrees(t, quads, prefixes)
	}
}

func readWithPrefixes(t *testing.T, path string) ([]rdf.Quad, *rdf.Prefixes) {
	t.Helper()
	reader, err := rdfio.Open(path, rdfio.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	quads, err := reader.All()
	if err != nil {
		t.Fatal(err)
	}
	return quads, reader.Prefixes()
}
