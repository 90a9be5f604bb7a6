package graph_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

func fuzzQuad(object rdf.Term) rdf.Quad {
	return rdf.Quad{S: rdf.Blank("b"), P: rdf.IRI("urn:p"), O: object, G: rdf.IRI("urn:g")}
}

// FuzzInlineTerms holds that a literal comes back as written, whether or not its ID encodes it.
func FuzzInlineTerms(f *testing.F) {
	datatypes := []rdf.Term{vocab.XSDInteger, vocab.XSDDecimal, vocab.XSDDouble, vocab.XSDBoolean, vocab.XSDDate, vocab.XSDDateTime}
	for i, lexical := range []string{"-012", "1.50", "1e0", "true", "2024-02-29-05:00", "2024-01-01T00:00:00.120Z"} {
		f.Add(uint8(i), lexical)
	}
	f.Fuzz(func(t *testing.T, datatype uint8, lexical string) {
		term := rdf.Typed(lexical, datatypes[int(datatype)%len(datatypes)])
		txn := graph.Empty().Begin()
		txn.InsertTerms(fuzzQuad(term))
		data := txn.Snapshot()
		if id, ok := data.Lookup(term); !ok || data.Term(id) != term {
			t.Fatalf("%s came back as %s", term, data.Term(id))
		}
	})
}

func FuzzReadPatch(f *testing.F) {
	txn := graph.Empty().Begin()
	txn.InsertTerms(fuzzQuad(rdf.String("x")))
	txn.InsertTerms(fuzzQuad(rdf.Typed("1", vocab.XSDInteger)))
	txn.InsertTerms(fuzzQuad(rdf.TripleTerm(rdf.Blank("b"), vocab.RDFType, rdf.LangString("x", "en", rdf.LeftToRight))))
	f.Add(txn.AppendPatch(nil))
	for _, key := range []string{"?", "T\x09a", "L", "3\x01I\x05I", "3\x01I\x01I?"} {
		f.Add(append([]byte{7, 1, 'I', 1, 'I', byte(len(key))}, key...))
	}
	f.Fuzz(func(t *testing.T, patch []byte) {
		_ = graph.ReadPatch(patch, func(_ bool, q rdf.Quad) error { // a malformed patch is refused
			if q.S.IsZero() || q.P.IsZero() || q.O.IsZero() {
				t.Fatal("a quad lacks a term")
			}
			txn := graph.Empty().Begin()
			txn.InsertTerms(q)
			for stored := range txn.Snapshot().All() {
				if back := txn.Snapshot().Decode(stored); back != q {
					t.Fatalf("%v came back as %v", q, back)
				}
			}
			_ = q.O.Append(nil) // It reads every part of the key.
			return nil
		})
	})
}

// FuzzReadLoad holds that a damaged stream is refused, or gives only quads that were written.
func FuzzReadLoad(f *testing.F) {
	quads := []rdf.Quad{fuzzQuad(rdf.String("x")), fuzzQuad(rdf.Typed("1", vocab.XSDInteger))}
	var stream bytes.Buffer
	load := graph.NewLoad(&stream)
	load.ReplaceGraph(rdf.IRI("urn:g"))
	for _, q := range quads {
		if err := load.Add(q); err != nil {
			f.Fatal(err)
		}
	}
	if err := load.Close(); err != nil {
		f.Fatal(err)
	}
	f.Add(stream.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := graph.ReadLoad(rereading(bytes.NewBuffer(data)))
		if err != nil {
			return
		}
		for _, q := range quadsOf(t, read) {
			if !slices.Contains(quads, q) {
				t.Fatalf("%v was never written", q)
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"segments": ["a.terms"], "layers": ["b.quads"], "retained": {"1": ["c.quads"]}, "nextSerial": 9}`))
	f.Add([]byte(`{"layers": [".."]}`))
	f.Fuzz(func(t *testing.T, manifest []byte) {
		names, err := graph.ManifestFiles(manifest)
		for _, name := range names {
			if err == nil && filepath.Dir(filepath.Join("store", name)) != "store" {
				t.Fatalf("%q is not a file of the store's directory", name)
			}
		}
	})
}
