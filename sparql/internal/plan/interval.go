package plan

import (
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

const (
	// minNarrowedCount is the fewest matches for which narrowing can repay its seeks.
	minNarrowedCount = 256
	// Narrowed matches come by object, which makes later joins seek where they would have merged. So
	// they must be this many times fewer.
	minNarrowing = 8
)

// boundScans tells the triple patterns of a group about a filter that compares their object with a
// constant. The filter still runs: an interval only says which matches cannot pass it.
func boundScans(g *group, c *condition) {
	v, values, ok := intervalOf(c.expr)
	if !ok {
		return
	}
	for _, part := range g.parts {
		scan, isScan := part.operator.(*Scan)
		if !isScan || !scan.Pattern[0].IsVar() || scan.Pattern[1].IsVar() || scan.Pattern[2] != variable(v) {
			continue
		}
		if scan.values == nil {
			scan.values = &graph.Interval{Moments: values.Moments, Least: math.Inf(-1), Most: math.Inf(1)}
		}
		if scan.values.Moments == values.Moments {
			scan.values.Least, scan.values.Most = max(scan.values.Least, values.Least), min(scan.values.Most, values.Most)
			c.bounded = scan
		}
	}
}

// intervalOf returns an interval outside which a variable's value fails a comparison.
func intervalOf(e algebra.Expr) (v algebra.Var, values graph.Interval, ok bool) {
	call, isCall := e.(*algebra.Call)
	if !isCall || len(call.Args) != 2 {
		return v, values, false
	}
	left, right := call.Args[0], call.Args[1]
	_, flipped := left.(*algebra.Constant)
	if flipped {
		left, right = right, left
	}
	v, isVar := left.(algebra.Var)
	bound, isConstant := right.(*algebra.Constant)
	below := call.Func == algebra.FuncLess || call.Func == algebra.FuncLessOrEqual
	above := call.Func == algebra.FuncGreater || call.Func == algebra.FuncGreaterOrEqual
	if !isVar || !isConstant || !below && !above && call.Func != algebra.FuncEqual {
		return v, values, false
	}
	values, ok = intervalAround(xsd.Parse(bound.Term))
	switch {
	case call.Func == algebra.FuncEqual:
	case below != flipped:
		values.Least = math.Inf(-1)
	default:
		values.Most = math.Inf(1)
	}
	return v, values, ok
}

// intervalAround returns an interval that holds every value which compares equal to one.
func intervalAround(value xsd.Value) (graph.Interval, bool) {
	switch kind := value.Kind(); {
	case kind == xsd.Date || kind == xsd.DateTime:
		seconds, _, _ := value.Instant()
		return graph.Interval{Moments: true, Least: float64(seconds), Most: float64(seconds) + 1}, true
	case kind.IsNumeric():
		// A comparison rounds the other number to the constant's type.
		n, precision := value.Float64(), 1e-15
		if kind == xsd.Float {
			precision = 1e-6
		}
		margin := math.Abs(n) * precision
		return graph.Interval{Least: n - margin, Most: n + margin}, !math.IsNaN(n) && !math.IsInf(n, 0)
	default:
		return graph.Interval{}, false
	}
}

// narrow gives a scan its spans if that pays, and returns the number of its matches that may pass.
func (p *planner) narrow(scan *Scan) int {
	if scan.values == nil || scan.Count < minNarrowedCount {
		return scan.Count
	}
	spans, count := p.Statistics.SpansWithin(scan.Constants(), *scan.values)
	if count*minNarrowing > scan.Count {
		return scan.Count
	}
	scan.Narrowed, scan.Spans = true, spans
	return count
}
