package reason

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
)

const changesPerSeed = 25

// randomReasoner draws rules and options. It also varies the methods, which must change no result.
func randomReasoner(t *testing.T, g shacltest.Generator) (r *Reasoner, description string) {
	t.Helper()
	source := g.Expand(strings.Repeat("<rule>\n", g.IntN(4)) + strings.Repeat("<default>\n", g.IntN(4)) + "<functions>")
	options := shapes.Options{Rules: true, RDFS: g.IntN(4) == 0, OWL: g.IntN(3) == 0}
	if options.OWL && g.IntN(2) == 0 {
		source = ""
	}
	choices := defaultTuning()
	choices.fewNeighbours *= g.IntN(2)
	if g.IntN(20) == 0 {
		choices.leastBudget = 2
	}
	if g.IntN(4) == 0 {
		choices.maxDerived = 1 + g.IntN(8)
	}
	return newReasoner(shacltest.CompileWith(t, source, options), choices), fmt.Sprintf("RDFS %v, OWL %v\n%s", options.RDFS, options.OWL, source)
}

func randomTemplate(g shacltest.Generator, r *Reasoner) string {
	templates := []string{"<quad>", "<quad>", "<schema>", "<node> <written> <node> .", "<node> :u <term> ."}
	if r.program().model.OWL {
		templates = append(templates, "<axiom>", "<axiom>", "<node> <p> <node> .")
	}
	return templates[g.IntN(len(templates))]
}

func TestIncrementalInferenceEqualsFull(t *testing.T) {
	var settled, unsettled, opaque int
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		g.Protected = Graph
		r, description := randomReasoner(t, g)
		p := r.program()
		opaque += len(p.opaque)
		if !p.settled {
			unsettled++
		} else if p.strata > 1 {
			settled++
		}
		data := graph.Empty()
		for step := 0; step < changesPerSeed && data.Size() < 600; step++ {
			txn := g.Change(t, data, randomTemplate(g, r)+strings.Repeat(" <quad>", max(0, 4-step)))
			err := r.Infer(t.Context(), txn, data, validation.Changed(txn.Changes()))
			data = must(txn.Snapshot(), err)(t)
			got, want := inferredTriples(r, data), inferredTriples(r, inferAll(t, r, data))
			if extra, missing := difference(got, want), difference(want, got); len(extra)+len(missing) > 0 {
				t.Fatalf("too many: %q\nmissing: %q\n%s\n%s", extra, missing, description, shacltest.DescribeChange(txn))
			}
		}
	})
	if min(settled, unsettled, opaque) == 0 {
		t.Errorf("%d settled and %d unsettled programs with negation, %d opaque rules: some kind went untested", settled, unsettled, opaque)
	}
}

func TestWhatEqualityDoesNotReachEqualsWhatIsProvedWithoutIt(t *testing.T) {
	var spared, merged int
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Expand(strings.Repeat("<rule>\n", g.IntN(3)) + strings.Repeat("<default>\n", g.IntN(2)) + "<functions>")
		r := New(shacltest.CompileWith(t, source, shapes.Options{Rules: true, OWL: true}))
		triples := g.Expand(strings.Repeat("<axiom> <quad> <node> <p> <node> . ", 3) + "<node> owl:sameAs <node> .")
		data := inferAll(t, r, shacltest.Snapshot(t, triples))
		proving, sparing := r.WithoutEquality(data), r.WithoutEquality(data)
		if sparing.nextSearch == 0 {
			return
		}
		proving.nextSearch, sparing.prover.ticks = 0, math.MaxInt32
		for q := range data.All() {
			got, want := sparing.Holds(q), proving.Holds(q)
			if got != want {
				t.Fatalf("%v holds: %t\n%s\n%s", data.Decode(q), got, source, triples)
			}
			if !want {
				merged++
			} else if !sparing.prover.isGiven(q) && sparing.merged != nil && !sparing.merged[withoutGraph(q)] {
				spared++
			}
		}
	})
	if min(spared, merged) == 0 {
		t.Errorf("%d proofs were spared, and %d triples rest on equality", spared, merged)
	}
}

func difference(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(line string) bool {
		_, found := slices.BinarySearch(b, line)
		return found
	})
}

// The query engine and the validator say what a rule means. Where no stratum changes what an earlier one has read
// negatively, that is all there is to it.
func TestTranslatedRulesEqualOpaqueOnes(t *testing.T) {
	compared := 0
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Expand("<rule>\n<rule>\n<functions>")
		model, choices := shacltest.Compile(t, source, false), defaultTuning()
		choices.allOpaque = true
		translated, opaque := New(model), newReasoner(model, choices)
		if !opaque.program().settled || len(translated.program().rules) == 0 {
			return
		}
		compared++
		for range 5 {
			triples := g.Expand(strings.Repeat("<quad> <quad> <node> <written> <node> . ", 5) + "<schema> <schema>")
			data := shacltest.Snapshot(t, triples)
			got, want := inferredTriples(translated, inferAll(t, translated, data)), inferredTriples(opaque, inferAll(t, opaque, data))
			if !slices.Equal(got, want) {
				t.Fatalf("too many: %q\nmissing: %q\n%s\n%s", difference(got, want), difference(want, got), source, triples)
			}
		}
	})
	if compared == 0 {
		t.Error("nothing was compared")
	}
}

// Applying each rule of OWL by plain joins, until nothing is new, is the model of the triggers and the methods.
func TestOWLEqualsNaiveJoins(t *testing.T) {
	r := New(shacltest.CompileWith(t, "", shapes.Options{OWL: true}))
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Expand(strings.Repeat("<axiom> <quad> <node> <p> <node> . ", 5))
		data := shacltest.Snapshot(t, source)
		in := r.newInference(t.Context(), data.Begin())
		in.start(true)
		for logged := -1; logged < len(in.log); {
			logged = len(in.log)
			in.round(upTo(0), byJoin, func(w *worker) {
				rules := slices.Clone(w.rules)
				for i := 0; w.hasListAxioms() && i < len(w.lists.predicates); i++ {
					for axiom := range w.matching(graph.Quad{P: w.lists.predicates[i]}) {
						rules = append(rules, w.rulesOfAxiom(axiom)...)
					}
				}
				for _, r := range rules {
					w.applyAll(r, w.frameOf(r), w.emit)
				}
			})
		}
		got, want := inferredTriples(r, inferAll(t, r, data)), inferredTriples(r, must(in.txn.Snapshot(), in.err())(t))
		if !slices.Equal(got, want) {
			t.Fatalf("too many: %q\nmissing: %q\n%s", difference(got, want), difference(want, got), source)
		}
	})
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
