package exec

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// A grouping asks that the rows with one value of some key come together. A leading scan grants it if it reads in
// the order of one, and the steps between the two keep the order of their rows.
type grouping struct {
	keys []algebra.Var
	// joined says that there is a join on the way, which must not lose the order that suits it.
	joined  bool
	granted bool
	by      algebra.Var // if it is granted
	// source, unless nil, is the wish of a DISTINCT on the way, which takes the place of this one.
	source *grouping
}

// inherit grants the wish if the DISTINCT before it has been granted one of the same keys.
func (g *grouping) inherit() {
	if g.canInherit() {
		g.granted, g.by = true, g.source.by
	}
}

func (g *grouping) canInherit() bool {
	return g.source != nil && g.source.granted && slices.Contains(g.keys, g.source.by)
}

// through returns the wish as it stands before a step.
func (g *grouping) through(step plan.Step) *grouping {
	if g == nil {
		return nil
	}
	switch step.(type) {
	case *plan.Filter, *plan.Extend, *plan.Distinct:
	case *plan.Scan, *plan.Exists:
		g.joined = true
	default:
		return nil
	}
	return g
}

// bestKey returns the key by which a scan can read that has the most values, or plan.NoVar.
func (g *grouping) bestKey(step *plan.Scan) algebra.Var {
	best, most := plan.NoVar, -1
	for _, key := range g.keys {
		if _, position, ok := step.OrderBy(key); ok && step.Distinct[position] > most {
			best, most = key, step.Distinct[position]
		}
	}
	return best
}

// segments cuts the input of a GROUP BY or a DISTINCT where a granted key changes. No group reaches across such a cut,
// so the operator can give its groups and forget them. It then holds about a batch of them, and those stay in the cache.
type segments struct {
	grouping
	last graph.ID
	part Batch
}

// A segmented operator is one that segments can cut the input of.
type segmented interface {
	// feed takes some rows, which have the variables that were given to [segments.push].
	feed(in *Batch) error
	endSegment() error
}

// A segmentedStage is a GROUP BY or a DISTINCT.
type segmentedStage interface {
	stage
	// hasSegments reports whether its wish has been granted, once the pipeline is built.
	hasSegments() bool
}

func (s *segments) isGranted() bool {
	s.inherit()
	return s.granted
}

func (s *segments) start() {
	s.inherit()
	s.last = graph.None
}

// push makes at most one cut in a batch, at its last change of the key.
func (s *segments) push(rt *runtime, in *Batch, vars []algebra.Var, to segmented) error {
	if !s.granted {
		return to.feed(in)
	}
	column, previous := in.column(s.by), s.last
	s.last = column[in.n-1]
	if s.last == previous {
		return to.feed(in)
	}
	cut := in.n - 1
	for cut > 0 && column[cut-1] == s.last {
		cut--
	}
	if cut > 0 {
		if err := to.feed(s.part.between(rt, in, vars, 0, cut)); err != nil {
			return err
		}
	}
	if err := to.endSegment(); err != nil {
		return err
	}
	return to.feed(s.part.between(rt, in, vars, cut, in.n))
}
