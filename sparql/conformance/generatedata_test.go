package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

const namespace = "http://example.org/"

func iri(local string) rdf.Term { return rdf.IRI(namespace + local) }

// numbers has values that are equal as different terms, some inline in the store and some not.
var numbers = []rdf.Term{
	integer(0), integer(1), integer(2), integer(3), integer(-2), integer(7),
	rdf.Typed("01", vocab.XSDInteger), rdf.Typed("2", vocab.XSDInt), rdf.Typed("1.0", vocab.XSDDecimal),
	rdf.Typed("2.5", vocab.XSDDecimal), rdf.Typed("2.50", vocab.XSDDecimal), rdf.Typed("-0.25", vocab.XSDDecimal),
	rdf.Typed("2e0", vocab.XSDDouble), rdf.Typed("1.5E0", vocab.XSDDouble),
}

var otherValues = []rdf.Term{
	rdf.String(""), rdf.String("a"), rdf.String("ab"), rdf.String("é"), rdf.String("1"), rdf.String(namespace + "n1"),
	rdf.String("b"), rdf.String("Ab"), rdf.String("bab"), rdf.LangString("ba", "en", rdf.NoDirection),
	rdf.LangString("a", "en", rdf.NoDirection), rdf.LangString("ab", "fr", rdf.NoDirection),
	yes, no, rdf.Typed("1", vocab.XSDBoolean),
	rdf.Typed("2024-01-01T12:00:00Z", vocab.XSDDateTime), rdf.Typed("2024-01-01T13:00:00+01:00", vocab.XSDDateTime),
	rdf.Typed("2024-01-01T12:30:00+02:00", vocab.XSDDateTime),
	rdf.Typed("1", iri("type")), rdf.Typed("one", vocab.XSDInteger), rdf.Typed("2305843009213693952", vocab.XSDInteger),
	rdf.TripleTerm(iri("n0"), iri("v"), integer(1)), rdf.TripleTerm(iri("n0"), iri("v"), rdf.Typed("1.0", vocab.XSDDecimal)),
	rdf.TripleTerm(iri("n1"), iri("p"), iri("n2")), iri("n1"), iri("g0"), iri("p"),
}

// A generator draws graphs and queries over one small vocabulary: nodes :n0 and up, links :p, :q and
// :r between them, :i for integers, :v for numbers, :w for any value, and graphs :g0 to :g2.
type generator struct {
	*rand.Rand
	nodes int
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g generator) node(i int) rdf.Term {
	if i%6 == 5 {
		return rdf.Blank(fmt.Sprint("b", i))
	}
	return iri(fmt.Sprint("n", i))
}

func (g generator) value() rdf.Term { return pick(g, pick(g, numbers, otherValues)...) }

// quads returns about eight quads a node, mostly in the default graph and some in several graphs.
func (g generator) quads() (quads []rdf.Quad) {
	add := func(percent int, s, p, o rdf.Term) {
		for _, name := range []rdf.Term{{}, iri("g0"), iri("g1")} {
			if g.chance(percent) {
				quads = append(quads, rdf.Quad{S: s, P: p, O: o, G: name})
			}
			percent /= 2
		}
	}
	for i := range g.nodes {
		s := g.node(i)
		add(90, s, iri("p"), g.node(i/3))
		add(90, s, iri("i"), integer(g.IntN(g.nodes)-2))
		add(70, s, iri("v"), pick(g, numbers...))
		add(20, s, iri("r"), g.node(g.IntN(6)))
		add(60, s, vocab.RDFType, g.node(g.IntN(3)))
		for range 2 {
			add(45, s, iri("q"), g.node(i-i%6+g.IntN(6))) // cycles, within clusters of six
			add(45, s, iri("w"), g.value())
		}
	}
	return quads
}

// snapshot stores quads with a share of them in the delta, over runs that also hold deleted quads.
func (g generator) snapshot(quads []rdf.Quad) *graph.Snapshot {
	inDelta := pick(g, 0, 10, 40, 100)
	var merged, deleted []rdf.Quad
	for _, q := range quads {
		if !g.chance(inDelta) {
			merged = append(merged, q)
		}
	}
	for _, q := range g.quads() {
		q.G = pick(g, q.G, q.G, iri("g2"))
		if g.chance(inDelta / 2) {
			deleted = append(deleted, q)
		}
	}
	txn := graph.FromQuads(append(merged, deleted...)).Begin()
	for _, q := range deleted {
		txn.DeleteTerms(q)
	}
	for _, q := range quads {
		txn.InsertTerms(q)
	}
	return txn.Snapshot()
}

// restrictedSnapshot is snapshot behind a filter, which hides as many quads again.
func (g generator) restrictedSnapshot(quads []rdf.Quad) *graph.Snapshot {
	whole, shown := g.snapshot(slices.Concat(quads, g.quads())), setOf(quads)
	return whole.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return shown[whole.Decode(q)] }))
}
