package validation

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/syntax"
	"github.com/onticdb/ontic/validation/report"
)

const changesPerSeed = 25

type resultSet map[report.Key]report.Result

func setOf(t *testing.T, results []report.Result) resultSet {
	t.Helper()
	set := resultSet{}
	for _, r := range results {
		set[r.Key] = r
	}
	if len(set) != len(results) {
		t.Fatalf("%d results have only %d keys", len(results), len(set))
	}
	return set
}

func (s resultSet) equal(other resultSet) bool { return maps.EqualFunc(s, other, sameWords) }

func (s resultSet) with(t *testing.T, delta *Delta) resultSet {
	next := maps.Clone(s)
	for key := range setOf(t, delta.Removed) {
		delete(next, key)
	}
	maps.Copy(next, setOf(t, slices.Concat(delta.Added, delta.Updated)))
	return next
}

func TestIncrementalResultsEqualFull(t *testing.T) {
	changed := 0
	forSeeds(t, func(t *testing.T, g generator) {
		source := g.shapes()
		v := validator(t, source, false)
		if g.IntN(10) == 0 {
			v.leastBudget = 2
		}
		data := graph.Empty()
		initial, err := v.Validate(t.Context(), data)
		if err != nil {
			return // a cycle through negation at a target node
		}
		tracked := setOf(t, initial.Results)
		for step := range changesPerSeed {
			txn := g.change(t, data, "<quad>"+strings.Repeat(" <quad>", max(0, 4-step)))
			full, fullErr := v.Validate(t.Context(), txn.Snapshot())
			delta, err := v.Check(t.Context(), changeOf(data, txn))
			if (err == nil) != (fullErr == nil) {
				t.Fatalf("incremental: %v; full: %v\n%s\n%s", err, fullErr, source, describeChange(txn))
			}
			if err != nil {
				continue
			}
			if tracked = tracked.with(t, delta); !tracked.equal(setOf(t, full.Results)) {
				t.Fatalf("incremental %q\nfull %q\n%s\n%s", lines(v, slices.Collect(maps.Values(tracked))), lines(v, full.Results), source, describeChange(txn))
			}
			data, changed = txn.Snapshot(), changed+min(1, len(delta.Added)+len(delta.Removed))
		}
	})
	if uint64(changed) < *seeds {
		t.Errorf("only %d changes had any effect", changed)
	}
}

func TestRecheckEqualsCheck(t *testing.T) {
	forSeeds(t, func(t *testing.T, g generator) {
		source := g.shapes()
		v := validator(t, source, false)
		older, load := snapshot(t, g.expand(strings.Repeat("<quad> ", 10))), g.expand(strings.Repeat("<quad> ", 6))
		earlier, err := v.Check(t.Context(), changeOf(older, edit(t, older, "", load)))
		for i := 0; i < 5 && err == nil; i++ {
			others := g.change(t, older, "<quad>")
			change := changeOf(others.Snapshot(), edit(t, others.Snapshot(), "", load))
			want, err := v.Check(t.Context(), change)
			change.Quads = Changed(others.Changes())
			got, recheckErr := v.Recheck(t.Context(), earlier, change)
			if err != nil || recheckErr != nil {
				continue // a cycle through negation
			}
			for _, lists := range [][2][]report.Result{{got.Added, want.Added}, {got.Updated, want.Updated}, {got.Removed, want.Removed}} {
				if !setOf(t, lists[0]).equal(setOf(t, lists[1])) {
					t.Fatalf("got %q\nwant %q\n%s\nload %s\n%s", lines(v, lists[0]), lines(v, lists[1]), source, load, describeChange(others))
				}
			}
		}
	})
}

func inferredTriples(v *Validator, data *graph.Snapshot) []string {
	var triples []string
	for id := range data.All() {
		if q := data.Decode(id); q.G.Value() == InferredGraph {
			triples = append(triples, v.name(q.S)+" "+v.name(q.P)+" "+v.name(q.O))
		}
	}
	slices.Sort(triples)
	return triples
}

func inferAll(t testing.TB, v *Validator, data *graph.Snapshot) *graph.Snapshot {
	t.Helper()
	txn := data.Begin()
	if err := v.InferAll(t.Context(), txn); err != nil {
		t.Fatal(err)
	}
	return txn.Snapshot()
}

func TestIncrementalInferenceEqualsFull(t *testing.T) {
	var knotted, layered, ordered int
	forSeeds(t, func(t *testing.T, g generator) {
		source, rdfs := g.expand(strings.Repeat("<rule>\n", g.IntN(4))+strings.Repeat("<default>\n", g.IntN(4))), g.IntN(4) == 0
		v := validator(t, source, rdfs)
		switch plan := v.inference(); {
		case !plan.stratified:
			ordered++
		case slices.ContainsFunc(plan.stages, func(s *stage) bool { return s.knot != nil }):
			knotted++
		case len(plan.stages) > 1:
			layered++
		}
		if g.IntN(10) == 0 {
			v.leastBudget = 2
		}
		data := graph.Empty()
		for step := range changesPerSeed {
			template := []string{"<quad>", "<quad>", "<schema>", "<node> <written> <node> .", "<node> :u <term> ."}[g.IntN(5)]
			txn := g.change(t, data, template+strings.Repeat(" <quad>", max(0, 4-step)))
			err := v.Infer(t.Context(), txn, data, Changed(txn.Changes()))
			if fault.Is(err, fault.LimitExceeded) && fault.Is(v.InferAll(t.Context(), txn), fault.LimitExceeded) {
				return // counts that feed themselves
			}
			data = must(txn.Snapshot(), err)(t)
			if got, want := inferredTriples(v, data), inferredTriples(v, inferAll(t, v, data)); !slices.Equal(got, want) {
				t.Fatalf("incremental %q\nfull %q\nRDFS %v\n%s\n%s", got, want, rdfs, source, describeChange(txn))
			}
		}
	})
	if min(knotted, layered, ordered) == 0 {
		t.Errorf("%d knotted, %d layered and %d ordered rule sets: some kind went untested", knotted, layered, ordered)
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
	v := validator(t, "", true)
	forSeeds(t, func(t *testing.T, g generator) {
		source := g.expand(strings.Repeat("<quad> <schema> ", 5))
		quads, _ := parse(t, source)
		data, got := inferAll(t, v, graph.FromQuads(quads)), map[rdf.Quad]bool{}
		for q := range data.Match(graph.Quad{G: graph.UnionGraph}) {
			got[data.Decode(q)] = true
		}
		if want := rdfsClosure(quads); !maps.Equal(got, want) {
			t.Fatalf("got %d triples, want %d, from %s", len(got), len(want), source)
		}
	})
}

func TestPathsAgreeWithSPARQL(t *testing.T) {
	forSeeds(t, func(t *testing.T, g generator) {
		v := validator(t, g.expand("[] sh:targetNode :a ; sh:path <path> ; sh:in () ."), false)
		source := ":a :other :b . " + g.expand(strings.Repeat("<quad> ", 25))
		data, path := snapshot(t, source), v.model.Shapes[0].Path
		var got, want []string
		for _, r := range must(v.Validate(t.Context(), data))(t).Results {
			got = append(got, r.Value.Key())
		}
		query := must(syntax.ParseQuery("SELECT DISTINCT ?v { <http://example.org/a> "+path.String()+" ?v }", syntax.Options{}))(t)
		for row, err := range sparql.Query(t.Context(), data, query, sparql.Options{UnionDefaultGraph: true}).Rows() {
			want = append(want, must(row, err)(t)[0].Clone().Key())
		}
		slices.Sort(want)
		expectLines(t, path.String()+" on "+source, got, want...)
	})
}
