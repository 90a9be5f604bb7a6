package validation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacltest"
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
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Shapes()
		v := validator(t, source)
		if g.IntN(10) == 0 {
			v.program.LeastBudget = 2
		}
		v.program.FewValues = 0
		data := graph.Empty()
		initial, err := v.Validate(t.Context(), data)
		if err != nil {
			return // a cycle through negation at a target node
		}
		tracked := setOf(t, initial.Results)
		for step := range changesPerSeed {
			txn := g.Change(t, data, "<quad>"+strings.Repeat(" <quad>", max(0, 4-step)))
			full, fullErr := v.Validate(t.Context(), txn.Snapshot())
			delta, err := v.Check(t.Context(), changeOf(data, txn))
			if (err == nil) != (fullErr == nil) {
				t.Fatalf("incremental: %v; full: %v\n%s\n%s", err, fullErr, source, shacltest.DescribeChange(txn))
			}
			if err != nil {
				continue
			}
			if tracked = tracked.with(t, delta); !tracked.equal(setOf(t, full.Results)) {
				t.Fatalf("incremental %q\nfull %q\n%s\n%s", lines(v, slices.Collect(maps.Values(tracked))), lines(v, full.Results), source, shacltest.DescribeChange(txn))
			}
			data, changed = txn.Snapshot(), changed+min(1, len(delta.Added)+len(delta.Removed))
		}
	})
	if uint64(changed) < *shacltest.Seeds {
		t.Errorf("only %d changes had any effect", changed)
	}
}

func TestSmallBatchesGiveTheSameResults(t *testing.T) {
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Shapes()
		whole, batched := validator(t, source), validator(t, source)
		batched.program.BatchSize = 1 + g.IntN(4)
		data := shacltest.Snapshot(t, g.Expand(strings.Repeat("<quad> ", 30)))
		want, wantErr := whole.Validate(t.Context(), data)
		got, err := batched.Validate(t.Context(), data)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("in batches: %v; at once: %v\n%s", err, wantErr, source)
		}
		if err == nil && (got.FocusNodes != want.FocusNodes || !slices.Equal(lines(batched, got.Results), lines(whole, want.Results))) {
			t.Fatalf("got %s %q\nwant %s %q\n%s", got.Summary(), lines(batched, got.Results), want.Summary(), lines(whole, want.Results), source)
		}
	})
}

// Batches of one node leave room for next to no results, so most of these deltas are partial.
func TestAPartialDeltaAddsWhatAWholeOneDoes(t *testing.T) {
	partial := 0
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Shapes()
		whole, bounded := validator(t, source), validator(t, source)
		bounded.program.BatchSize = 1
		data := shacltest.Snapshot(t, g.Expand(strings.Repeat("<quad> ", 20)))
		txn := g.Change(t, data, strings.Repeat("<quad> ", 10))
		before, beforeErr := whole.Validate(t.Context(), data)
		after, afterErr := whole.Validate(t.Context(), txn.Snapshot())
		if beforeErr != nil || afterErr != nil {
			return // a cycle through negation
		}
		same := func(what string, got *Delta, err error, want []report.Result) {
			if err != nil {
				t.Fatalf("%s: %v\n%s", what, err, source)
			}
			count, wanted := len(got.Added), setOf(t, want)
			for _, omitted := range got.Omitted {
				count += omitted.Count
			}
			isWrong := func(r report.Result) bool { _, found := wanted[r.Key]; return !found }
			if count != len(want) || slices.ContainsFunc(got.Added, isWrong) {
				t.Fatalf("%s: got %q and %v\nwant %q\n%s\n%s", what, lines(bounded, got.Added), got.Omitted, lines(whole, want), source, shacltest.DescribeChange(txn))
			}
		}
		change := changeOf(data, txn)
		want, err := whole.Check(t.Context(), change)
		if err != nil {
			t.Fatal(err)
		}
		change.Bounded = true
		got, err := bounded.Check(t.Context(), change)
		if same("a change", got, err, want.Added); got.Partial {
			partial++
		}
		stood := setOf(t, before.Results)
		got, err = bounded.CheckNew(t.Context(), txn.Snapshot(), Baseline{whole, data}, nil)
		same("an ontology", got, err, slices.DeleteFunc(after.Results, func(r report.Result) bool { _, found := stood[r.Key]; return found }))
	})
	if uint64(partial) < *shacltest.Seeds/10 {
		t.Errorf("only %d deltas were partial", partial)
	}
}

func TestResultsPastTheMemoryAreCounted(t *testing.T) {
	v := validator(t, `:S sh:targetSubjectsOf :p; sh:property [ sh:path :q; sh:minCount 1 ] .
		:W sh:targetSubjectsOf :last; sh:property [ sh:path :q; sh:minCount 1; sh:severity sh:Warning ] .`)
	v.program.BatchSize = 2
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, ":n%d :p 1 . ", i)
	}
	txn := shacltest.Edit(t, graph.Empty(), "", text.String()+":z :last 1 .")
	r, err := v.ValidateBounded(t.Context(), txn.Snapshot())
	if err != nil || len(r.Results) > 30 || r.Violations() != 100 || r.Results[len(r.Results)-1].Level() != report.Warning {
		t.Fatalf("%d results are listed of %s: %v", len(r.Results), r.Summary(), err)
	}
	change := changeOf(graph.Empty(), txn)
	if delta, err := v.Check(t.Context(), change); err != nil || len(delta.Added) != 101 {
		t.Fatalf("a change that may be accepted has %d results: %v", len(delta.Added), err)
	}
	change.Refusable = true
	delta, err := v.Check(t.Context(), change)
	if err != nil || len(delta.Added) > 30 || len(delta.Omitted) != 1 || len(delta.Added)+delta.Omitted[0].Count != 101 {
		t.Fatalf("a refused change has %d results and omits %v: %v", len(delta.Added), delta.Omitted, err)
	}
}

func TestRecheckEqualsCheck(t *testing.T) {
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		source := g.Shapes()
		v := validator(t, source)
		older, load := shacltest.Snapshot(t, g.Expand(strings.Repeat("<quad> ", 10))), g.Expand(strings.Repeat("<quad> ", 6))
		first, err := v.Check(t.Context(), changeOf(older, shacltest.Edit(t, older, "", load)))
		if err != nil {
			return
		}
		earlier := NewAmendable(first)
		for i := range 10 {
			others := g.Change(t, older, "<quad>")
			change := changeOf(others.Snapshot(), shacltest.Edit(t, others.Snapshot(), "", load))
			want, err := v.Check(t.Context(), change)
			change.Quads = Changed(others.Changes())
			amended, recheckErr := v.Recheck(t.Context(), earlier, change)
			if err != nil || recheckErr != nil {
				continue // a cycle through negation
			}
			got := amended.Delta()
			for _, lists := range [][2][]report.Result{{got.Added, want.Added}, {got.Updated, want.Updated}, {got.Removed, want.Removed}} {
				if !setOf(t, lists[0]).equal(setOf(t, lists[1])) {
					t.Fatalf("got %q\nwant %q\n%s\nload %s\n%s", lines(v, lists[0]), lines(v, lists[1]), source, load, shacltest.DescribeChange(others))
				}
			}
			if amended.Violates() != want.Violates() {
				t.Fatalf("Violates is %t\n%s\nload %s\n%s", amended.Violates(), source, load, shacltest.DescribeChange(others))
			}
			if i >= 4 { // From here on the amendments build on each other.
				earlier, older = amended, others.Snapshot()
			}
		}
	})
}

func TestPathsAgreeWithSPARQL(t *testing.T) {
	shacltest.ForSeeds(t, func(t *testing.T, g shacltest.Generator) {
		v := validator(t, g.Expand("[] sh:targetNode :a ; sh:path <path> ; sh:in () ."))
		source := ":a :other :b . " + g.Expand(strings.Repeat("<quad> ", 25))
		data, path := shacltest.Snapshot(t, source), v.program.Model.Shapes[0].Path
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
