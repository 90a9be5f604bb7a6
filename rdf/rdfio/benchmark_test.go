package rdfio_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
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
		for reader, read := range map[string]func(io.Reader) error{"ontic": readTurtle, "knakk": readTheirs} {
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

func readTurtle(source io.Reader) error { return readOurs(source, rdfio.Turtle) }

func readOurs(source io.Reader, format rdfio.Format) error {
	return rdfio.NewReader(source, format, rdfio.Options{Reuse: true}).Each(func(rdf.Quad) error { return nil })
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

func BenchmarkFormats(b *testing.B) {
	reader := rdfio.NewReader(bytes.NewReader(benchmarkTurtle(b, "bsbm")), rdfio.Turtle, rdfio.Options{})
	quads, err := reader.All()
	if err != nil {
		b.Fatal(err)
	}
	for _, format := range []rdfio.Format{rdfio.Turtle, rdfio.RDFXML, rdfio.JSONLD} {
		b.Run("write/"+string(format), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := rdfio.WriteAll(io.Discard, format, quads, reader.Prefixes()); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("read/"+string(format), func(b *testing.B) {
			text, err := stream(format, quads, reader.Prefixes())
			b.ReportAllocs()
			for b.Loop() {
				if err := errors.Join(err, readOurs(strings.NewReader(text), format)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
