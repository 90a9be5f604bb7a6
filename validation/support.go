package validation

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/shacl"
	"github.com/onticdb/ontic/validation/report"
)

// maxSupportTried bounds the quads that Support leaves out one at a time, each of which costs a check.
const maxSupportTried = 256

// Support returns quads of one graph that a result rests on: with just those of that graph the result is still found,
// and without any one of them it is not. It returns none for a result of a nested property shape, whose focus node is
// not a target, and for a check that reads very many.
func (v *Validator) Support(ctx context.Context, data *graph.Snapshot, result *report.Result, in graph.ID) ([]graph.Quad, error) {
	focus, known := data.Lookup(result.Focus)
	if !known {
		return nil, nil
	}
	var failure error
	var origin *shacl.Shape
	isFound := func(shows func(graph.Quad) bool) bool {
		eval := v.program.Begin(ctx, data.Filtered(graph.FilterFunc(func(q graph.Quad) bool { return q.G != in || shows(q) })))
		defer eval.End()
		affected := shacl.EveryShapeAt([]graph.ID{focus}, v.checked, eval)
		if origin != nil {
			affected = shacl.ShapeAt(focus, origin, v.checked, eval)
		}
		findings := eval.Check(affected.Jobs(eval)).Findings
		i := slices.IndexFunc(findings, func(f *shacl.Finding) bool { return f.Key == result.Key })
		if err := eval.Err(); err != nil || i < 0 {
			failure = ctx.Err() // Any other error is one of the data as it is not.
			return false
		}
		origin = findings[i].Origin.Shape
		return true
	}
	if !isFound(func(graph.Quad) bool { return true }) || isFound(func(graph.Quad) bool { return false }) {
		return nil, failure
	}
	var read []graph.Quad
	kept := map[graph.Quad]bool{}
	isFound(func(q graph.Quad) bool {
		if !kept[q] {
			read, kept[q] = append(read, q), true
		}
		return true
	})
	if len(read) > maxSupportTried {
		return nil, failure
	}
	read = slices.DeleteFunc(read, func(left graph.Quad) bool {
		kept[left] = !isFound(func(q graph.Quad) bool { return q != left && kept[q] })
		return !kept[left]
	})
	return read, failure
}
