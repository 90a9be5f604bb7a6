package rdfio_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func save(t *testing.T, folder, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCompressedFilesAndTheirBase(t *testing.T) {
	plain := []byte("<s> <urn:p> 1 .")
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, errGzip := zipper.Write(plain)
	// Go has no bzip2 writer.
	bzipped, errBzip := hex.DecodeString("425a6839314159265359a98f40d400000319804001201500015a00200021a34068201a69a0d022e4e25bdc3c5dc914e14242a63d0350")
	if err := errors.Join(errGzip, zipper.Close(), errBzip); err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join(t.TempDir(), "my #1")
	for name, content := range map[string][]byte{
		"a.TTL": plain, "a.Shacl.GZ": zipped.Bytes(), "a.n3.bz2": bzipped, "a.trig.zst": zstd.EncodeTo(nil, plain),
	} {
		quads := readFile(t, save(t, folder, name, content))
		if s := quads[0].S.Value(); !strings.HasPrefix(s, "file:///") || !strings.HasSuffix(s, "/my%20%231/s") {
			t.Errorf("%s: the subject is %s", name, s)
		}
		path := save(t, folder, name, content[:len(content)-1])
		if _, err := rdfio.ReadFile(path, rdfio.Options{}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s cut short: got %v", name, err)
		}
	}
}

func TestFormatNames(t *testing.T) {
	extensions := map[rdfio.Format]string{
		rdfio.Turtle: ".ttl", rdfio.TriG: ".trig", rdfio.NTriples: ".nt", rdfio.NQuads: ".nq", rdfio.RDFXML: ".rdf", rdfio.JSONLD: ".jsonld",
	}
	for _, format := range rdfio.Formats() {
		byName, errName := rdfio.ParseFormat(strings.ToUpper(string(format)))
		byFile, errFile := rdfio.FormatOfFile("a.b" + extensions[format])
		byType, _ := rdfio.FormatOfMediaType(strings.ToUpper(format.MediaType()) + "; charset=utf-8")
		if byName != format || byFile != format || byType != format {
			t.Errorf("%s: got %s, %s, %s, %v, %v", format, byName, byFile, byType, errName, errFile)
		}
	}
	if _, err := rdfio.FormatOfFile("a.gz"); !fault.Is(err, fault.InvalidArguments) {
		t.Errorf("got %v", err)
	}
}

func TestListFiles(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{".git/a.ttl", ".b.ttl", "notes.txt", "package.json"} {
		save(t, folder, name, nil)
	}
	want := []string{save(t, folder, "a/b.OWL", nil), save(t, folder, "c.nq.gz", nil), "named.json"}
	if got, err := rdfio.ListFiles([]string{folder, "named.json"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestContextsComeOnlyFromAllowedFiles(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a context was fetched") }))
	defer server.Close()
	folder := t.TempDir()
	save(t, folder, "my terms.jsonld", []byte(`{"@context": {"p": "urn:p"}}`))
	for _, c := range []struct {
		context        string
		allowed, loads bool
	}{
		{`"my%20terms.jsonld"`, true, true},
		{`"my%20terms.jsonld"`, false, false},
		{`{"@version": 1.1, "@import": "my%20terms.jsonld"}`, false, false},
		{`"` + server.URL + `"`, true, false},
	} {
		path := save(t, folder, "data.jsonld", []byte(`{"@context": `+c.context+`, "p": 1}`))
		quads, err := rdfio.ReadFile(path, rdfio.Options{LocalContexts: c.allowed})
		if c.loads && len(quads) != 1 || !c.loads && (err == nil || !strings.Contains(err.Error(), "cannot load the context")) {
			t.Errorf("%+v: got %v, %v", c, quads, err)
		}
	}
}

func TestFileURLsLeadBackToTheirFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "données #1 100%.ttl")
	location, err := rdfio.FileURL(path)
	if got, local := rdfio.FilePath(location); err != nil || !local || got != path {
		t.Errorf("%s leads to %q, %v", location, got, err)
	}
	for _, remote := range []string{"file://host/a.ttl", "file:////host/share/a.ttl", "https://example.org/a.ttl"} {
		if got, local := rdfio.FilePath(remote); local {
			t.Errorf("%s is taken for the local file %s", remote, got)
		}
	}
}
