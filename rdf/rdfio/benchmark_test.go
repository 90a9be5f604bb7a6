package rdfio_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	knakk "github.com/knakk/rdf"

	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func benchmarkTurtle(b *testing.B, name string) []byte {
	b.Helper()
	paths, _ := filepath.Glob(filepath.Join(shareddata.Path(b, "bench/data"), name+"*.ttl*"))
	if len(paths) == 0 {
		b.Fatalf("no data for %s", name)
	}
	packed, err := os.ReadFile(paths[0])
	if err != nil {
		b.Fatal(err)
	}
	content, err := rdfio.Decompress(paths[0], bytes.NewReader(packed))
	if err != nil {
		b.Fatal(err)
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if err != nil {
		b.Fatal(err)
	}
	return text
}

func BenchmarkReadTurtle(b *testing.B) {
	for _, name := range []string{"bsbm", "lubm"} {
		text := benchmarkTurtle(b, name)
		for reader, read := range map[string]func(io.Reader) error{"ontic": readOurs, "knakk": readTheirs} {
			b.Run(name+"/"+reader, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					if err := read(bytes.NewReader(text)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func readOurs(source io.Reader) error {
	return rdfio.NewReader(source, rdfio.Turtle, rdfio.Options{Reuse: true}).Each(func(rdf.Quad) error { return nil })
}

func readTheirs(source io.Reader) error {
	for decoder := knakk.NewTripleDecoder(source, knakk.Turtle); ; {
		if _, err := decoder.Decode(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
