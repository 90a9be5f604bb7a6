package exec

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A reader finds the quads of a source that match a pattern.
type reader struct {
	rt     *runtime
	source *plan.Source
	cursor *graph.Cursor // nil until first used
	order  graph.Order
	last   graph.Quad
	ticker ticker
}

// use returns the cursor, set to an order.
func (r *reader) use(order graph.Order) *graph.Cursor {
	if r.cursor == nil {
		r.cursor = r.rt.cursor()
	} else if r.order == order {
		return r.cursor
	}
	r.cursor.Reset(r.rt.snapshot, order)
	r.order = order
	return r.cursor
}

func (r *reader) seek(pattern graph.Quad) {
	r.use(graph.OrderFor(pattern.S != graph.None, pattern.P != graph.None, pattern.O != graph.None)).Seek(pattern)
	r.last = graph.Quad{}
}

// seekSpan is seek for the quads whose first unbound position, in an order, lies in a span.
func (r *reader) seekSpan(pattern graph.Quad, order graph.Order, span graph.Span) {
	r.use(order).SeekRange(pattern, span.Lo, span.Hi)
	r.last = graph.Quad{}
}

// count returns the number of matches of a pattern. The source must not have Among.
func (r *reader) count(pattern graph.Quad) int {
	const fewQuads = 256
	switch r.seek(pattern); {
	case !r.cursor.MayRepeat():
		return r.cursor.Count()
	case r.cursor.Bound() <= fewQuads:
		return r.cursor.Read(graph.Columns{}, fewQuads)
	default:
		return r.rt.snapshot.CountRows(pattern)
	}
}

// graphOf returns the G with which to match in one row.
func (r *reader) graphOf(in *Batch, row int) graph.ID {
	if r.source.Var != plan.NoVar {
		if name := in.At(r.source.Var, row); name != graph.None {
			return name
		}
	}
	return r.source.Graph
}

// each calls visit for every quad of the last seek that is in the source.
func (r *reader) each(visit func(graph.Quad) error) error {
	for {
		quad, ok := r.cursor.Next()
		if err := r.ticker.tick(r.rt); err != nil || !ok {
			return err
		}
		if r.source.Among != nil && !r.admits(quad) {
			continue
		}
		if err := visit(quad); err != nil {
			return err
		}
	}
}

// admits applies Source.Among. The copies of a triple in several graphs come one after another.
func (r *reader) admits(quad graph.Quad) bool {
	if !r.source.Admits(quad.G) {
		return false
	}
	if r.source.Var != plan.NoVar {
		return true
	}
	quad.G = graph.None
	repeated := quad == r.last
	r.last = quad
	return !repeated
}

// has reports whether the source has a quad that matches.
func (r *reader) has(pattern graph.Quad) (bool, error) {
	r.seek(pattern)
	found := false
	err := r.each(func(graph.Quad) error {
		found = true
		return errStopVisit
	})
	return found, ignoreStopVisit(err)
}

// errStopVisit ends a visit early.
var errStopVisit error = new(stopSignal)

func ignoreStopVisit(err error) error {
	if err == errStopVisit { //nolint:errorlint // it is never wrapped
		return nil
	}
	return err
}
