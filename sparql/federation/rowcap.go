package federation

import (
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/syntax"
)

// reachedRowCap reports whether an endpoint may have cut the answer to a query short. Virtuoso names its cap
// whenever an answer has that many rows, even if the query's own LIMIT allows no more.
func reachedRowCap(header http.Header, query string) bool {
	text := header.Get("X-SPARQL-MaxRows")
	if text == "" {
		return false
	}
	rowCap, capErr := strconv.Atoi(text)
	parsed, queryErr := syntax.ParseQuery(query, syntax.Options{})
	return capErr != nil || queryErr != nil || mostRows(parsed.Pattern) > float64(rowCap)
}

// mostRows bounds the solutions of a pattern, whatever the data.
func mostRows(pattern algebra.Pattern) float64 {
	switch p := pattern.(type) {
	case *algebra.Slice:
		if p.Limit != algebra.NoLimit {
			return min(float64(p.Limit), mostRows(p.Input))
		}
		return mostRows(p.Input)
	case *algebra.Project, *algebra.Distinct, *algebra.Reduced, *algebra.OrderBy, *algebra.Filter, *algebra.Extend, *algebra.Minus:
		return mostRows(algebra.Inputs(p)[0])
	case *algebra.Graph:
		if p.Name.IsTerm() {
			return mostRows(p.Input)
		}
	case *algebra.Union:
		var sum float64
		for _, input := range p.Inputs {
			sum += mostRows(input)
		}
		return sum
	case *algebra.Join:
		if values, ok := p.Inputs[0].(*algebra.Values); ok && len(p.Inputs) == 2 && onlyNarrows(values, p.Inputs[1]) {
			return mostRows(p.Inputs[1])
		}
	}
	return math.Inf(1)
}

// onlyNarrows reports whether each solution of a pattern joins with at most one row of some values, as it does with
// those that a join sends along.
func onlyNarrows(values *algebra.Values, pattern algebra.Pattern) bool {
	for i, row := range values.Rows {
		if slices.ContainsFunc(values.Rows[:i], func(other []rdf.Term) bool { return slices.Equal(row, other) }) {
			return false
		}
	}
	return algebra.SetOf(values.Vars...).SubsetOf(algebra.Certain(pattern).Intersect(algebra.Certain(values)))
}
