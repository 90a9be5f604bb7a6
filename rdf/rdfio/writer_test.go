package rdfio_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/rdf/vocab"
)

const laidOut = `@prefix ex: <http://example.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

ex:order a ex:Order ;
    ex:lines [
        ex:item <http://example.org/items/a-rather-long-name> ;
        ex:part [ ex:count 01 ]
    ], [ ex:count 2 ; ex:price 4.50 ] ;
    ex:note """two
\"lines\" & <more>"""@en ;
    ex:route ( ex:ulsan ( 1 2 ) [] ) ;
    ex:seller _:shared ;
    ex:size "1"^^xsd:int, true .

_:shared ex:tags () .

[] ex:rates _:shared .
`

func TestTurtleLayoutIsStable(t *testing.T) {
	reader := rdfio.NewReader(strings.NewReader(laidOut), rdfio.Turtle, rdfio.Options{})
	quads, err := reader.All()
	if err != nil {
		t.Fatal(err)
	}
	slices.Reverse(quads)
	if got, err := whole(rdfio.Turtle, slices.Concat(quads, quads), reader.Prefixes()); err != nil || got != laidOut {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestWhatAFormatCannotHoldIsRefused(t *testing.T) {
	for _, c := range []struct {
		format    rdfio.Format
		statement string
	}{
		{rdfio.Turtle, `<urn:s> <urn:p> <urn:o> <urn:g> .`},
		{rdfio.NTriples, `<urn:s> <urn:p> <urn:o> _:g .`},
		{rdfio.RDFXML, `<urn:s> <urn:p> <urn:o> <urn:g> .`},
		{rdfio.RDFXML, `<urn:s> <http://e/1> <urn:o> .`},
		{rdfio.RDFXML, `<urn:s> <` + vocab.RDF + `li> <urn:o> .`},
		{rdfio.RDFXML, `<urn:s> <urn:p> <<( <urn:s> <urn:p> "\u0000" )>> .`},
		{rdfio.JSONLD, `<urn:s> <urn:p> <<( <urn:s> <urn:p> <urn:o> )>> .`},
	} {
		quads := mustParse(t, rdfio.NQuads, "<urn:a> <urn:b> <urn:c> .\n"+c.statement)
		for _, write := range []writeFunc{stream, whole} {
			if text, err := write(c.format, quads, nil); !fault.Is(err, fault.InvalidArguments) || text != "" {
				t.Errorf("%s of %s: got %q, %v", c.format, c.statement, text, err)
			}
		}
	}
}

// Few nodes and predicates make cycles, shared nodes and broken lists common.
func TestRandomDatasetsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(terms ...rdf.Term) rdf.Term { return terms[random.IntN(len(terms))] }
	nodes := []rdf.Term{rdf.IRI("http://e/a&b"), rdf.IRI("e:a."), vocab.RDFNil}
	for _, label := range strings.Fields("1 _1 anon1 anon2 a.b é") {
		nodes = append(nodes, rdf.Blank(label))
	}
	literals := []rdf.Term{
		rdf.String(""), rdf.String(" \r\n\t\"\"\"]]>\\\""), rdf.LangString("\n", "en-GB", rdf.RightToLeft), rdf.Typed("", vocab.XSDInteger),
		rdf.Typed("+1", vocab.XSDInteger), rdf.Typed("1.", vocab.XSDDecimal), rdf.Typed("{ }", vocab.RDFJSON), rdf.Typed("<a", vocab.RDFXMLLiteral),
	}
	prefixes := vocab.Prefixes()
	prefixes.Set("e", "http://e/")
	prefixes.Set("", "e:")
	for range 1000 {
		var quads []rdf.Quad
		graphs := []rdf.Term{{}, {}, {}, pick(nodes...)}[:1+3*random.IntN(2)]
		for range random.IntN(8) {
			q := rdf.Quad{S: pick(nodes...), P: pick(vocab.RDFFirst, vocab.RDFType, rdf.IRI("http://e/ré")), G: pick(graphs...)}
			q.O = pick(pick(nodes...), pick(nodes...), pick(literals...))
			if random.IntN(12) == 0 {
				q.O = rdf.TripleTerm(pick(nodes...), q.P, q.O)
			}
			if quads = append(quads, q); q.P == vocab.RDFFirst {
				quads = append(quads, rdf.Quad{S: q.S, P: vocab.RDFRest, O: pick(vocab.RDFNil, pick(nodes...)), G: q.G})
			}
		}
		requireRoundTrips(t, quads, prefixes)
	}
}

func TestSubjectWithManyPredicates(t *testing.T) {
	var quads []rdf.Quad
	for i := range 1000 {
		quads = append(quads, rdf.Quad{S: rdf.Blank("bag"), P: rdf.IRI(fmt.Sprint(vocab.RDF, "_", i+1)), O: rdf.String("x")})
	}
	requireRoundTrips(t, quads, nil)
}

func TestLongChainsAreWrittenWithinTheDepthLimit(t *testing.T) {
	const length = 20_000
	for name, link := range map[string]string{
		"chain":       "_:n%[1]d <urn:p> _:n%[2]d .\n",
		"broken list": "_:n%[1]d <" + vocab.RDF + "first> 1 ; <" + vocab.RDF + "rest> _:n%[2]d .\n",
	} {
		var source strings.Builder
		for i := range length {
			fmt.Fprintf(&source, link, i, i+1)
		}
		quads := mustParse(t, rdfio.Turtle, source.String())
		text, err := whole(rdfio.Turtle, quads, nil)
		if got := len(mustParse(t, rdfio.Turtle, text)); err != nil || got != len(quads) {
			t.Errorf("%s: got %d triples, %v; want %d", name, got, err, len(quads))
		}
	}
}

func TestBorrowedQuadsStreamWithoutAllocation(t *testing.T) {
	for _, format := range []rdfio.Format{rdfio.Turtle, rdfio.NQuads} {
		var source strings.Builder
		for i := range 5000 {
			fmt.Fprintf(&source, "_:b%d <urn:p> \"a\\n\"@en-GB .\n<urn:s> <urn:p> \"%[1]d\"^^<urn:t> .\n", i)
		}
		copyTo := func(sink io.Writer) {
			writer := rdfio.NewWriter(sink, format, nil)
			err := rdfio.NewReader(strings.NewReader(source.String()), format, rdfio.Options{Reuse: true}).Each(writer.Write)
			if err != nil || writer.Close() != nil {
				t.Fatal(err)
			}
		}
		if allocations := testing.AllocsPerRun(1, func() { copyTo(io.Discard) }); allocations > 100 {
			t.Errorf("%s: %v allocations for 10,000 quads", format, allocations)
		}
		var copied strings.Builder
		copyTo(&copied)
		requireSame(t, mustParse(t, format, copied.String()), mustParse(t, format, source.String()))
	}
}
