package expr

import (
	"slices"
	"strings"
	"testing"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory"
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
