package expr

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

func TestAggregates(t *testing.T) {
	// The last group is never fed.
	groups := []string{`2 , 2 , 1.5 , "02"^^xsd:int`, `1 , ERROR , 3e0`, `"b"@en , :x , "a"`}
	var numbers []int32
	for group, members := range groups {
		numbers = append(numbers, slices.Repeat([]int32{int32(group)}, len(terms(t, members)))...)
	}
	for _, c := range []struct {
		function       algebra.AggregateFunc
		argument, want string
	}{
		{algebra.Count, "", "4 , 3 , 3 , 0"}, {algebra.Count, "?a", "4 , 2 , 3 , 0"},
		{algebra.Count, "?a + 0", "4 , 2 , 0 , 0"}, {algebra.Count, "?b", "0 , 0 , 0 , 0"},
		{algebra.Sum, "?a", "7.5 , ERROR , ERROR , 0"}, {algebra.Sum, "COALESCE(?a, 1)", "7.5 , 5.0E0 , ERROR , 0"},
		{algebra.Avg, "?a", "1.875 , ERROR , ERROR , 0"},
		{algebra.Min, "?a", "1.5 , ERROR , :x , ERROR"}, {algebra.Max, "?a", `2 , 3e0 , "b"@en , ERROR`},
		{algebra.Sample, "?a * 2", "4 , 2 , ERROR , ERROR"},
		{algebra.GroupConcat, "?a", `"2|2|1.5|02" , ERROR , "b|http://e/x|a" , ""`},
	} {
		env, column := storing(terms(t, strings.Join(groups, " , ")), Options{})
		aggregate := algebra.Aggregate{Func: c.function, Separator: "|"}
		if c.argument != "" {
			aggregate.Expr = parse(t, c.argument)
		}
		a, err := env.Accumulator(aggregate)
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			for _, batch := range [][2]int{{0, 1}, {1, len(column)}} {
				if err := a.Add(Rows{Columns: [][]graph.ID{column[batch[0]:]}, N: batch[1] - batch[0], Groups: numbers[batch[0]:]}); err != nil {
					t.Fatal(err)
				}
			}
			results := make([]graph.ID, len(groups)+1)
			a.Results(0, results)
			for group, want := range terms(t, c.want) {
				if got := env.Term(results[group]); got != want {
					t.Errorf("%v, group %d: got %q", c, group, got)
				}
			}
			a.Reset(len(results))
		}
	}
}

// A batch of one row whose argument is computed takes none of the short cuts by IDs, summaries or texts.
func TestAggregatesOfColumnsAgreeWithThoseOfSingleRows(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	env, ids := storing(terms(t, variedTerms), Options{})
	// A sum of floats and exact numbers depends on the order of adding, which SPARQL leaves open.
	withoutFloats := slices.DeleteFunc(slices.Clone(ids), func(id graph.ID) bool {
		typed := xsd.Parse(env.Term(id))
		return typed.Kind() == xsd.Float || typed.Kind() == xsd.Double
	})
	var floats []graph.ID
	for _, term := range terms(t, `"0.1"^^xsd:float , 1e-1 , 2.5e0 , -0e0 , 1e308 , "-2.5"^^xsd:float`) {
		floats = append(floats, env.ID(term))
	}
	const rows, batch = 120, 40
	for range 3000 {
		function := []algebra.AggregateFunc{algebra.Sum, algebra.Avg, algebra.Min, algebra.Max, algebra.Count}[r.IntN(5)]
		some, groupCount := ids, 1+r.IntN(3)*r.IntN(15)
		if function == algebra.Sum || function == algebra.Avg {
			some = [][]graph.ID{withoutFloats, withoutFloats, floats[:1], floats[1:2], floats[2:]}[r.IntN(5)]
		}
		some = some[r.IntN(len(some)):]
		some = some[:min(len(some), 1+r.IntN(10))]
		column, groups := make([]graph.ID, rows), make([]int32, rows)
		for i := range column {
			column[i], groups[i] = some[r.IntN(len(some))], int32(r.IntN(groupCount))
		}
		aggregate := func(argument string, size int) []graph.ID {
			a, err := env.Accumulator(algebra.Aggregate{Func: function, Expr: parse(t, argument)})
			for at := 0; at < rows && err == nil; at += size {
				fed := Rows{Columns: [][]graph.ID{column[at:]}, N: size}
				if groupCount > 1 {
					fed.Groups = groups[at:]
				}
				err = a.Add(fed)
			}
			if err != nil {
				t.Fatal(err)
			}
			results := make([]graph.ID, groupCount)
			a.Results(0, results)
			return results
		}
		got, want := aggregate("?a", batch), aggregate("COALESCE(?a)", 1)
		for group := range got {
			if x, y := env.Term(got[group]), env.Term(want[group]); x != y {
				t.Fatalf("%v of %x by %v: got %q, want %q", function, column, groups, x, y)
			}
		}
	}
}

func TestAggregateStateCountsAgainstTheBudget(t *testing.T) {
	const rows = 5000
	for _, aggregate := range []algebra.Aggregate{
		{Func: algebra.GroupConcat, Expr: algebra.Var(1)}, {Func: algebra.GroupConcat, Expr: algebra.Var(0)},
	} {
		env, columns := numbered(rows, Options{Memory: memory.Budget{Limit: 10 << 10}})
		a, err := env.Accumulator(aggregate)
		if err == nil {
			err = a.Add(Rows{Columns: columns, N: rows})
		}
		if !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%v: got %v", aggregate.Func, err)
		}
	}
}
