package reason

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/validation"
)

const changesPerSeed = 25

func TestIncrementalInferenceEqualsFull(t *testing.T) {
	var recursive, layered, ordered int
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		g.Protected = Graph
		source, rdfs := g.Expand(strings.Repeat("<rule>\n", g.IntN(4))+strings.Repeat("<default>\n", g.IntN(4))), g.IntN(4) == 0
		r := reasoner(t, source, rdfs)
		switch plan := r.schedule(); {
		case !plan.stratified:
			ordered++
		case slices.ContainsFunc(plan.stages, func(s *stage) bool { return s.component != nil }):
			recursive++
		case len(plan.stages) > 1:
			layered++
		}
		if g.IntN(10) == 0 && r.Infers() {
			r.schedule().program.LeastBudget = 2
		}
		data := graph.Empty()
		for step := range changesPerSeed {
			template := []string{"<quad>", "<quad>", "<schema>", "<node> <written> <node> .", "<node> :u <term> ."}[g.IntN(5)]
			txn := g.Change(t, data, template+strings.Repeat(" <quad>", max(0, 4-step)))
			err := r.Infer(t.Context(), txn, data, validation.Changed(txn.Changes()))
			if fault.Is(err, fault.LimitExceeded) && fault.Is(r.InferAll(t.Context(), txn), fault.LimitExceeded) {
				return // counts that feed themselves
			}
			data = must(txn.Snapshot(), err)(t)
			if got, want := inferredTriples(r, data), inferredTriples(r, inferAll(t, r, data)); !slices.Equal(got, want) {
				t.Fatalf("incremental %q\nfull %q\nRDFS %v\n%s\n%s", got, want, rdfs, source, shacltest.DescribeChange(txn))
			}
		}
	})
	if min(recursive, layered, ordered) == 0 {
		t.Errorf("%d recursive, %d layered and %d ordered rule sets: some kind went untested", recursive, layered, ordered)
	}
}

// rdfsClosure applies the entailment patterns to every pair of triples until nothing is new.
func rdfsClosure(quads []rdf.Quad) map[rdf.Quad]bool {
	closure := map[rdf.Quad]bool{}
	add := func(holds bool, s, p, o rdf.Term) {
		if holds && !s.IsLiteral() && p.IsIRI() {
			closure[rdf.Quad{S: s, P: p, O: o}] = true
		}
	}
	for _, q := range quads {
		add(true, q.S, q.P, q.O)
	}
	for size := 0; size < len(closure); {
		size = len(closure)
		triples := slices.Collect(maps.Keys(closure))
		for _, schema := range triples {
			for _, t := range triples {
				add(schema.P == vocab.RDFSDomain && t.P == schema.S, t.S, vocab.RDFType, schema.O)
				add(schema.P == vocab.RDFSRange && t.P == schema.S, t.O, vocab.RDFType, schema.O)
				add(schema.P == vocab.RDFSSubPropertyOf && t.P == schema.S, t.S, schema.O, t.O)
				add(schema.P == vocab.RDFSSubPropertyOf && t.P == schema.P && t.O == schema.S, t.S, t.P, schema.O)
				add(schema.P == vocab.RDFSSubClassOf && (t.P == schema.P || t.P == vocab.RDFType) && t.O == schema.S, t.S, t.P, schema.O)
			}
		}
	}
	return closure
}

func TestRDFSEqualsNaiveClosure(t *testing.T) {
	r := reasoner(t, "", true)
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Expand(strings.Repeat("<quad> <schema> ", 5))
		quads, _ := shacltest.Parse(t, source)
		data, got := inferAll(t, r, graph.FromQuads(quads)), map[rdf.Quad]bool{}
		for q := range data.Match(graph.Quad{G: graph.UnionGraph}) {
			got[data.Decode(q)] = true
		}
		if want := rdfsClosure(quads); !maps.Equal(got, want) {
			t.Fatalf("got %d triples, want %d, from %s", len(got), len(want), source)
		}
	})
}
