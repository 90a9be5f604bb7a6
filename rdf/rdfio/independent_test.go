package rdfio_test

import (
	"strings"
	"testing"

	knakk "github.com/knakk/rdf"

	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func fromKnakk(term knakk.Term) rdf.Term {
	switch term := term.(type) {
	case knakk.Blank:
		return rdf.Blank(term.String())
	case knakk.Literal:
		if term.Lang() != "" {
			return rdf.LangString(term.String(), term.Lang(), rdf.NoDirection)
		}
		return rdf.Typed(term.String(), rdf.IRI(term.DataType.String()))
	default:
		return rdf.IRI(term.String())
	}
}

func requireIndependentReaderAgrees(t *testing.T, quads []rdf.Quad, prefixes *rdf.Prefixes) {
	t.Helper()
	for format, theirs := range map[rdfio.Format]knakk.Format{rdfio.Turtle: knakk.Turtle, rdfio.NTriples: knakk.NTriples, rdfio.RDFXML: knakk.RDFXML} {
		for _, write := range []writeFunc{stream, whole} {
			text, err := write(format, quads, prefixes)
			if err != nil {
				t.Fatal(err)
			}
			triples, err := knakk.NewTripleDecoder(strings.NewReader(text), theirs).DecodeAll()
			if err != nil {
				t.Fatalf("%s: %v", format, err)
			}
			var got []rdf.Quad
			for _, triple := range triples {
				got = append(got, rdf.Quad{S: fromKnakk(triple.Subj), P: fromKnakk(triple.Pred), O: fromKnakk(triple.Obj)})
			}
			if diff := w3c.Diff(got, quads); diff != "" {
				t.Errorf("%s: %s", format, diff)
			}
		}
	}
}

func TestIndependentReader(t *testing.T) {
	reader := rdfio.NewReader(strings.NewReader(laidOut), rdfio.Turtle, rdfio.Options{})
	quads, err := reader.All()
	if err != nil {
		t.Fatal(err)
	}
	requireIndependentReaderAgrees(t, quads, reader.Prefixes())

	for i := range quads {
		quads[i].G = rdf.IRI("urn:g")
	}
	text, err := stream(rdfio.NQuads, quads, nil)
	if err != nil {
		t.Fatal(err)
	}
	theirs, err := knakk.NewQuadDecoder(strings.NewReader(text), knakk.NQuads).DecodeAll()
	if err != nil {
		t.Fatal(err)
	}
	var got []rdf.Quad
	for _, q := range theirs {
		got = append(got, rdf.Quad{S: fromKnakk(q.Subj), P: fromKnakk(q.Pred), O: fromKnakk(q.Obj), G: fromKnakk(q.Ctx)})
	}
	requireSame(t, got, quads)
}
