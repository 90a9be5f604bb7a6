package reason

import (
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/shacltest"
	"github.com/onticdb/ontic/shapes"
	"github.com/onticdb/ontic/validation"
	"github.com/onticdb/ontic/validation/report"
)

func TestExplanations(t *testing.T) {
	r := New(shacltest.CompileWith(t, `
		:Default sh:targetClass :Room ; sh:rule [ sh:construct "CONSTRUCT { $this :zone :none } WHERE { FILTER NOT EXISTS { $this :zone ?z } }" ] .
		:Size sh:targetNode :site ; sh:property [ sh:path :parts ; sh:values [ sh:count [ sh:path [ sh:inversePath :in ] ] ] ] .
		:Limit sh:targetSubjectsOf :parts ; sh:property [ sh:path :parts ; sh:maxInclusive 1 ] , [ sh:path :name ; sh:minCount 1 ] .`,
		shapes.Options{Rules: true, OWL: true}))
	data := inferAll(t, r, shacltest.Snapshot(t, ":in a owl:TransitiveProperty . :lab a :Room ; :in :wing . :wing :in :site ."))
	prefixes := r.program().model.Prefixes
	for triple, want := range map[string][]string{
		":lab :in :wing":   nil,
		":lab :zone :none": {":lab :zone :none  [sh:SPARQLRule of :Default]", "  :lab rdf:type :Room", "  and no :lab :zone []"},
		":site :parts 2": {
			`:site :parts "2"^^xsd:integer  [sh:TripleRule of :Size]`, "  :lab :in :site  [prp-trp]", "    :lab :in :wing", "    :wing :in :site",
			"    :in rdf:type owl:TransitiveProperty", "  :wing :in :site",
		},
	} {
		words := strings.Fields(triple)
		e := must(r.Explain(t.Context(), data, must(ParseTriple(prefixes, words[0], words[1], words[2]))(t)))(t)
		expectLines(t, triple, report.ProofLines(e.Steps, prefixes), want...)
	}

	v := validation.New(r.program().model)
	found := must(v.Validate(t.Context(), data))(t)
	if err := r.ExplainResults(t.Context(), v, data, found); err != nil || len(found.Results) != 2 {
		t.Fatal(err, found.Results)
	}
	for _, result := range found.Results {
		if len(result.Inferred) != 2 || result.Inferred[0].Triple.Predicate != "http://example.org/parts" {
			t.Errorf("%s rests on %v", result.Message, result.Inferred)
		}
	}
}

func TestParseTripleRefusesWhatIsNotOneTerm(t *testing.T) {
	_, prefixes := shacltest.Parse(t, "")
	for _, text := range []string{"", "nope:x", ":a . :b :c :d", "[]", `"open`, ":a , :b", "plain"} {
		if _, err := ParseTriple(prefixes, ":s", "a", text); !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// Every inferred triple has a proof, whose premises hold and do not lead back to it.
func TestEveryInferenceHasAProof(t *testing.T) {
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		r, description := randomReasoner(t, g)
		source := g.Expand(strings.Repeat(randomTemplate(g, r)+" <quad> ", 3) + randomTemplate(g, r) + " <quad> " + randomTemplate(g, r))
		data := inferAll(t, r, shacltest.Snapshot(t, source))
		p := r.newExplainer(t.Context(), data)
		var check func(triple graph.Quad, above []graph.Quad)
		checked := map[graph.Quad]bool{}
		check = func(triple graph.Quad, above []graph.Quad) {
			if !p.has(triple) || !p.proves(triple) || slices.Contains(above, triple) {
				t.Fatalf("no proof of %v\n%s\n%s", data.Decode(triple), description, source)
			}
			if !checked[triple] {
				for _, premise := range p.premisesOf(p.steps[triple]) {
					check(premise, append(above, triple))
				}
			}
			checked[triple] = true
		}
		for q := range data.All() {
			check(withoutGraph(q), nil)
		}
	})
}
