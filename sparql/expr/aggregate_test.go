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
		distinct       bool
		argument, want string
	}{
		{algebra.Count, false, "", "4 , 3 , 3 , 0"}, {algebra.Count, true, "", "3 , 3 , 3 , 0"},
		{algebra.Count, false, "?a", "4 , 2 , 3 , 0"}, {algebra.Count, true, "?a", "3 , 2 , 3 , 0"},
		{algebra.Count, true, "?a + 0", "2 , 2 , 0 , 0"}, {algebra.Count, false, "?b", "0 , 0 , 0 , 0"},
		{algebra.Sum, false, "?a", "7.5 , ERROR , ERROR , 0"}, {algebra.Sum, true, "COALESCE(?a, 1)", "5.5 , 4.0E0 , ERROR , 0"},
		{algebra.Avg, false, "?a", "1.875 , ERROR , ERROR , 0"},
		{algebra.Min, false, "?a", "1.5 , ERROR , :x , ERROR"}, {algebra.Max, false, "?a", `2 , 3e0 , "b"@en , ERROR`},
		{algebra.Sample, false, "?a * 2", "4 , 2 , ERROR , ERROR"},
		{algebra.GroupConcat, true, "?a", `"2|1.5|02" , ERROR , "b|http://e/x|a" , ""`},
	} {
		env, column := storing(terms(t, strings.Join(groups, " , ")), Options{})
		aggregate := algebra.Aggregate{Func: c.function, Distinct: c.distinct, Separator: "|"}
		if c.argument != "" {
			aggregate.Expr = parse(t, c.argument)
		}
		a, err := env.Accumulator(aggregate, []algebra.Var{0, 1})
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
			a.Reset()
		}
	}
}

func TestAggregateStateCountsAgainstTheBudget(t *testing.T) {
	const rows = 5000
	for _, aggregate := range []algebra.Aggregate{
		{Func: algebra.GroupConcat, Expr: algebra.Var(1)}, {Func: algebra.Count, Distinct: true, Expr: algebra.Var(0)},
	} {
		env, columns := numbered(rows, Options{Memory: memory.Budget{Limit: 10 << 10}})
		a, err := env.Accumulator(aggregate, nil)
		if err == nil {
			err = a.Add(Rows{Columns: columns, N: rows})
		}
		if !fault.Is(err, fault.LimitExceeded) {
			t.Errorf("%v: got %v", aggregate.Func, err)
		}
	}
}
