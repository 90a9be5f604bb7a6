package plan

import (
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/sparql/algebra"
)

// minTallyRun is the number of matches for each value from which skipping beats reading them.
const minTallyRun = 32

// countFromIndex returns a node that groups and counts the matches of one triple pattern without
// reading them, or nil if that cannot be done or would not pay.
func (p *planner) countFromIndex(input *node, keys []algebra.Var, aggregates []algebra.Aggregate) *node {
	part := soleNode(input)
	scan, ok := part.operator.(*Scan)
	if !ok || len(keys) > 1 || scan.Selective() || scan.Source.Var != NoVar || p.stopped() {
		return nil
	}
	// The index counts all matches, so nothing must be able to fix a variable from outside.
	if p.existsDepth > 0 || slices.ContainsFunc(p.PreBound, input.possible.Has) {
		return nil
	}
	counts := make([]algebra.Var, len(aggregates))
	for i := range aggregates {
		if !countsRows(&aggregates[i], input) {
			return nil
		}
		counts[i] = aggregates[i].Var
	}
	if len(keys) == 1 {
		return p.tally(part, scan, keys[0], counts)
	}
	count, _ := graph.IntegerID(int64(p.Snapshot.CountRows(scan.Constants())))
	return p.newNode(&values{counts, Values{slices.Repeat([]graph.ID{count}, len(counts)), 1}}, algebra.SetOf(counts...))
}

func (p *planner) tally(part *node, scan *Scan, key algebra.Var, counts []algebra.Var) *node {
	step := &Tally{Scan: scan, Position: slices.Index(scan.Pattern[:], variable(key)), Counts: counts}
	if step.Position < 0 || !step.chooseOrder() {
		return nil
	}
	s := p.summarise(part)
	if step.Rows = s.domainOf(key); s.rows < minTallyRun*step.Rows {
		return nil
	}
	vars := algebra.SetOf(counts...).Union(algebra.SetOf(key))
	return p.newNode(&modifier{input: p.emptyGroup(), step: step}, vars)
}

// chooseOrder reports whether some index has the constants first and then the position.
func (t *Tally) chooseOrder() bool {
	const s, p, o = 0, 1, 2
	for order, positions := range [...][3]int{graph.SPO: {s, p, o}, graph.POS: {p, o, s}, graph.OSP: {o, s, p}, graph.PSO: {p, s, o}} {
		place, suits := slices.Index(positions[:], t.Position), true
		for i, position := range positions {
			suits = suits && t.Scan.Pattern[position].IsVar() == (i >= place)
		}
		if suits {
			t.Order = graph.Order(order)
			return true
		}
	}
	return false
}

// soleNode returns n, or the node inside it if it is a group that does no more than hold one part.
func soleNode(n *node) *node {
	for {
		g, ok := n.operator.(*group)
		if !ok || len(g.parts) != 1 || len(g.tail)+len(g.filters) > 0 {
			return n
		}
		n = g.parts[0]
	}
}
