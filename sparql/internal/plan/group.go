package plan

import (
	"slices"

	"github.com/onticdb/ontic/sparql/algebra"
)

// A pendingWork is what is left to do of a group.
type pendingWork struct {
	tail    []tailOp
	filters []*condition
	// later[i] has the variables that part i, or a part after it, may bind.
	later []algebra.VarSet
}

// open returns the variables whose values may still change, from some part on.
func (r *pendingWork) open(line *pipeline, part int) algebra.VarSet {
	open := r.later[part].Clone()
	for i := range r.tail {
		open.AddAll(r.tail[i].adds)
	}
	return open.Without(line.certain)
}

func (p *planner) joinGroup(line *pipeline, n *node, g *group, conditions []*condition) {
	r := pendingWork{tail: g.tail, filters: slices.Concat(g.filters, conditions)}
	parts := p.ordered(line, p.withValueJoins(line, g, r.filters), r.filters)
	r.later = make([]algebra.VarSet, len(parts)+1)
	for i, part := range slices.Backward(parts) {
		r.later[i] = r.later[i+1].Union(part.possible)
	}
	line.steps = slices.Grow(line.steps, len(parts)+len(r.tail)+len(r.filters))
	for i, part := range parts {
		if !line.atSeed {
			p.applySettled(line, &r, i)
			for !g.volatile && p.bindsEarly(line, &r, i, part) {
				p.applyTail(line, &r.tail[0], false)
				r.tail = r.tail[1:]
				p.applySettled(line, &r, i)
			}
		}
		p.join(line, part, nil)
	}
	for afterBind := false; len(r.tail) > 0; r.tail = r.tail[1:] {
		// BNODE(label) knows a solution by its row number, which must last through a chain of BINDs.
		isBind := r.tail[0].kind == tailBind
		continues := g.volatile && afterBind && isBind
		afterBind = isBind
		if !continues {
			p.applySettled(line, &r, len(parts))
		}
		p.applyTail(line, &r.tail[0], continues)
	}
	p.applySettled(line, &r, len(parts))
	for _, c := range r.filters {
		p.applyFilter(line, c)
	}
	line.bind(n.possible, n.certain)
}

// bindsEarly reports whether the tail starts with a BIND that is best evaluated before the next part:
// because a filter waits for it, or because that part multiplies the rows.
func (p *planner) bindsEarly(line *pipeline, r *pendingWork, position int, next *node) bool {
	if len(r.tail) == 0 || r.tail[0].kind != tailBind {
		return false
	}
	op := &r.tail[0]
	if !op.conditions[0].isSettled(line, r.open(line, position)) {
		return false
	}
	fanOut, _ := line.fanOut(p.summarise(next))
	return fanOut > 2 || slices.ContainsFunc(r.filters, func(c *condition) bool { return c.vars.Has(op.target) })
}

func (c *condition) isSettled(line *pipeline, open algebra.VarSet) bool {
	return !c.volatile && !c.vars.Intersects(open) && c.graphs.SubsetOf(line.certain)
}

func (p *planner) ordered(line *pipeline, parts []*node, filters []*condition) []*node {
	if len(parts) < 2 {
		return parts
	}
	best := p.order(line, parts, filters)
	sorted := make([]*node, len(best.parts))
	for i, part := range best.parts {
		sorted[i] = parts[part]
	}
	return sorted
}

// applySettled applies the filters whose variables can no longer change, from some part on. Those
// with EXISTS go after the cheaper ones.
func (p *planner) applySettled(line *pipeline, r *pendingWork, part int) {
	if len(r.filters) == 0 {
		return
	}
	open := r.open(line, part)
	for _, withExists := range [2]bool{false, true} {
		r.filters = slices.DeleteFunc(r.filters, func(c *condition) bool {
			settled := withExists == (len(c.exists) > 0) && c.isSettled(line, open)
			if settled {
				p.applyFilter(line, c)
			}
			return settled
		})
	}
}
