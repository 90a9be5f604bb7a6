package ontology

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onticdb/ontic/internal/shareddata"
	"github.com/onticdb/ontic/internal/w3c"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

func TestDiffShowsOnlyWhatChanged(t *testing.T) {
	before := must(files{"ontic.yaml": "version: '1'", "questions/q.rq": "a", "old.rego": "", "a.ttl": prologue + `
		:S sh:property [ sh:path :a ; sh:in (1 2) ], [ sh:path :b ; sh:minCount 1 ], _:shared .
		:T sh:property _:shared . _:shared sh:path :c . :Old a rdfs:Class . [] sh:targetNode :n .`}.read())
	after := must(files{"ontic.yaml": "version: '2'\nrdfs: true", "questions/q.rq": "b", "a.ttl": prologue + `
		[] sh:targetNode :n . [] sh:targetNode :m . :New sh:property _:x . :T sh:property _:x . _:x sh:path :c .
		:S sh:property _:x, [ sh:minCount 1 ; sh:path :b ], [ sh:path :a ; sh:in (1 3) ] .`}.read())
	const want = `+ rdfs true
~ version 1 -> 2
+ :New
+ [ sh:targetNode :m ]
~ :S
    - sh:property [ sh:in ( 1 2 ) ; sh:path :a ]
    + sh:property [ sh:in ( 1 3 ) ; sh:path :a ]
- :Old
- file old.rego
~ file questions/q.rq
`
	if got := Compare(before, after).String(); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := Compare(after, after).String(); got != "No differences.\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestDiffOfAwkwardBlankNodesIsShortAndNotEmpty(t *testing.T) {
	var doubling strings.Builder
	for i := range 100 {
		fmt.Fprintf(&doubling, "_:n%d :l _:n%d ; :r _:n%[2]d . ", i, i+1)
	}
	for _, graph := range []string{
		":s :p _:n0 . " + doubling.String() + "_:n100 :v X .", "_:a :p _:b . _:b :p _:a ; :v X .", ":s :p (" + strings.Repeat("1 ", 5000) + "X) .",
	} {
		version := func(x string) *Package { return FromQuads(turtle(strings.Replace(graph, "X", x, 1)), nil) }
		if d := Compare(version("1"), version("2")); len(d.Resources) == 0 || len(d.String()) > 4*maxDescriptionBytes {
			t.Errorf("%.30s: %d resources in %d bytes", graph, len(d.Resources), len(d.String()))
		}
	}
}

// scrambled returns the same graph in another order, with other labels.
func scrambled(r *rand.Rand, quads []rdf.Quad) (other []rdf.Quad) {
	labels := map[rdf.Term]rdf.Term{}
	rename := func(t rdf.Term) rdf.Term {
		if t.IsBlank() && labels[t].IsZero() {
			labels[t] = rdf.Blank(fmt.Sprint("r", r.Uint64()))
		}
		return cmp.Or(labels[t], t)
	}
	for _, i := range r.Perm(len(quads)) {
		other = append(other, rdf.Quad{S: rename(quads[i].S), P: quads[i].P, O: rename(quads[i].O)})
	}
	return other
}

func TestRelabellingKeepsAnyGraphAndIsCanonicalForTrees(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	blank := func(n int) rdf.Term { return rdf.Blank(fmt.Sprint("b", n)) }
	predicate := func() rdf.Term { return rdf.IRI(fmt.Sprint("http://e/", r.IntN(2))) }
	for range 300 {
		var quads []rdf.Quad
		for child := 1; child < 12; child++ {
			quads = append(quads, rdf.Quad{S: blank(r.IntN(child)), P: predicate(), O: blank(child)})
		}
		if FromQuads(quads, nil).Hash() != FromQuads(scrambled(r, quads), nil).Hash() {
			t.Fatalf("the hash of %v depends on its labels", quads)
		}
		for range r.IntN(6) {
			quads = append(quads, rdf.Quad{S: blank(r.IntN(12)), P: predicate(), O: blank(r.IntN(12))},
				rdf.Quad{S: predicate(), P: predicate(), O: rdf.TripleTerm(blank(r.IntN(12)), predicate(), blank(r.IntN(14)))})
		}
		if difference := w3c.Diff(relabel(quads), quads); difference != "" {
			t.Fatal(difference)
		}
	}
}

func TestPublishedOntologiesHashAlikeHoweverTheyAreWritten(t *testing.T) {
	for _, name := range []string{"brick/shapes/Brick.ttl", "dcat-ap/shapes/dcat-ap-SHACL.ttl", "gist/data/gistCore.ttl"} {
		quads := must(rdfio.ReadFile(shareddata.Path(t, "real/"+name), rdfio.Options{}))
		p, other := FromQuads(quads, nil), FromQuads(scrambled(rand.New(rand.NewPCG(7, 8)), quads), nil)
		if back := must(Unmarshal(must(p.MarshalBinary()))); back.Hash() != other.Hash() {
			t.Errorf("%s:\n%.2000s", name, Compare(back, other))
		}
	}
}
