package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

// JSON-LD nests no blank nodes, so the two ways must give the same bytes.
func TestADocumentThatDoesNotFitIsWrittenAlike(t *testing.T) {
	space := &spill.Space{Dir: t.TempDir()}
	var written [2]bytes.Buffer
	for i, limit := range []int64{1 << 30, 512 << 10} {
		d, r := newSortedOutput(t.Context(), rdfio.JSONLD, memory.Budget{Limit: limit, Spill: space}), rand.New(rand.NewPCG(1, 0))
		pick := func(terms ...rdf.Term) rdf.Term { return terms[r.IntN(len(terms))] }
		node := func(n int) rdf.Term {
			return pick(rdf.IRI(fmt.Sprint("urn:n", r.IntN(n))), rdf.Blank(fmt.Sprint("b", r.IntN(n))))
		}
		for range 30_000 {
			object := pick(node(9), rdf.String(fmt.Sprint("a\x00", r.IntN(9))), rdf.LangString("a", "en", rdf.NoDirection))
			if err := d.add(rdf.Quad{S: node(300), P: pick(vocab.RDFType, rdf.IRI("a:p"), rdf.IRI("urn:p")), O: object, G: pick(rdf.Term{}, node(2))}); err != nil {
				t.Fatal(err)
			}
		}
		if err := d.write(&written[i], nil); err != nil {
			t.Fatal(err)
		}
		d.close()
	}
	if !bytes.Equal(written[0].Bytes(), written[1].Bytes()) || space.Written() == 0 || space.Used() != 0 {
		t.Errorf("%d bytes against %d; %d were spilled and %d are left", written[1].Len(), written[0].Len(), space.Written(), space.Used())
	}
}
