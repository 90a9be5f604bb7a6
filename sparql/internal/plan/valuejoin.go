package plan

import (
	"slices"

	"github.com/onticdb/ontic/sparql/algebra"
)

// A valueJoin is parts of a group that share no variable with the others, but are compared with them by a filter.
// They are evaluated once and indexed by the compared value, in place of a cross product.
type valueJoin struct {
	input *node
	by    ByValue
}

// minValueJoinRows is the fewest rows, on either side, for which an index is better than comparing each pair.
const minValueJoinRows = 8

// A component is parts that are connected by their variables.
type component struct {
	parts []*node
	// Its solutions may bind vars, and all of them bind certain.
	vars, certain algebra.VarSet
	// isolated says that it needs nothing from the other parts, or from the rows that the group is given.
	isolated bool
	// rows is what [planner.rowsOf] has found, or zero.
	rows float64
}

// takes reports whether a filter can be applied to the component alone.
func (c *component) takes(filter *condition) bool {
	return !filter.volatile && len(filter.exists) == 0 && filter.vars.SubsetOf(c.certain)
}

// rowsOf estimates the solutions of a component, before any filter.
func (p *planner) rowsOf(c *component) float64 {
	if c.rows > 0 {
		return c.rows
	}
	if c.rows = p.largestPart(c); c.isolated && len(c.parts) > 1 {
		c.rows = max(p.order(p.seed(nil), c.parts, nil).rows, minRows)
	}
	return c.rows
}

func (p *planner) largestPart(c *component) float64 {
	rows := float64(minRows)
	for _, part := range c.parts {
		rows = max(rows, p.summarise(part).rows)
	}
	return rows
}

// isWorthIndexing reports whether the table of a component is of a size that is worth spilling at worst, and will be
// asked often enough. If not, the cross product is better, since it is streamed.
func (p *planner) isWorthIndexing(line *pipeline, components []component, at int) bool {
	const entryBytes, valueBytes, growth, spilledBudgets = 16, 8, 4, 32
	c, probes := &components[at], line.rows
	for i := range components {
		if i != at {
			probes *= p.rowsOf(&components[i])
		}
	}
	bytes := p.rowsOf(c) * float64(growth*(entryBytes+valueBytes*c.vars.Len()))
	runsOften := len(line.params) > 0
	return p.largestPart(c) >= minValueJoinRows && (probes >= minValueJoinRows || runsOften) && bytes <= spilledBudgets*float64(p.Env.Budget())
}

func isComparison(c *condition) bool {
	call, ok := c.expr.(*algebra.Call)
	return ok && !c.volatile && len(c.exists) == 0 && slices.Contains([]algebra.Func{
		algebra.FuncEqual, algebra.FuncSameTerm, algebra.FuncLess, algebra.FuncLessOrEqual, algebra.FuncGreater, algebra.FuncGreaterOrEqual,
	}, call.Func)
}

// withValueJoins returns the parts of a group, with a valueJoin in place of each component that can be one.
func (p *planner) withValueJoins(line *pipeline, g *group, filters []*condition) []*node {
	compares := func(c *condition) bool { return (c.vars.Len() > 1 || len(g.tail) > 0) && isComparison(c) }
	if g.volatile || len(g.parts) > 64 || !slices.ContainsFunc(filters, compares) {
		return g.parts
	}
	components, parts := componentsOf(g.parts, line.possible), []*node(nil)
	// Each join needs only components that remain after it, so there is an order for them all.
	for len(components) > 1 || len(components) == 1 && !line.certain.IsEmpty() {
		best, bestRank := -1, 0.0
		var by ByValue
		for i, c := range components {
			if !c.isolated || p.stopped() {
				continue
			}
			others := line.certain
			for j, other := range components {
				if j != i {
					others = others.Union(other.certain)
				}
			}
			if found, rank := p.comparisonOf(&components[i], others, g, filters); rank > bestRank && p.isWorthIndexing(line, components, i) {
				best, bestRank, by = i, rank, found
			}
		}
		if best < 0 {
			break
		}
		parts = append(parts, p.valueJoinOf(&components[best], by, filters))
		components = slices.Delete(components, best, best+1)
	}
	if parts == nil {
		return g.parts
	}
	for _, c := range components {
		parts = append(parts, c.parts...)
	}
	return parts
}

// joinsByValue reports whether some conditions let a group that shares no variable with a pipeline take its rows,
// with no large part being evaluated again for each.
func (p *planner) joinsByValue(line *pipeline, g *group, conditions []*condition) bool {
	if !slices.ContainsFunc(conditions, isComparison) {
		return false
	}
	isValueJoin := func(part *node) bool { _, ok := part.operator.(*valueJoin); return ok }
	parts := p.withValueJoins(line, g, slices.Concat(g.filters, conditions))
	return slices.ContainsFunc(parts, isValueJoin) &&
		!slices.ContainsFunc(parts, func(part *node) bool { return !isValueJoin(part) && p.summarise(part).cost >= minValueJoinRows })
}

func componentsOf(parts []*node, given algebra.VarSet) (components []component) {
	for _, part := range parts {
		_, isScan := part.operator.(*Scan)
		_, isPath := part.operator.(*Closure)
		_, isTable := part.operator.(*values)
		_, isUnion := part.operator.(*union)
		isolated := (isScan || isPath || isTable || isUnion || isModifier(part)) && part.graphs.IsEmpty() && !part.mentioned.Intersects(given)
		joined := component{parts: []*node{part}, vars: part.mentioned.Union(part.possible), certain: part.certain, isolated: isolated}
		components = slices.DeleteFunc(components, func(c component) bool {
			if !c.vars.Intersects(joined.vars) {
				return false
			}
			joined.parts, joined.isolated = append(c.parts, joined.parts...), c.isolated && joined.isolated
			joined.vars, joined.certain = c.vars.Union(joined.vars), c.certain.Union(joined.certain)
			return true
		})
		components = append(components, joined)
	}
	return components
}

// comparisonOf returns the best bounds that some filters put on a value of a component, in terms of other variables.
// Their rank is zero if there are none. An equality is best, then two bounds, and then a smaller table.
func (p *planner) comparisonOf(c *component, others algebra.VarSet, g *group, filters []*condition) (best ByValue, rank float64) {
	var all []ByValue
	for _, filter := range filters {
		if !isComparison(filter) || !filter.vars.Intersects(c.certain) && len(g.tail) == 0 || p.stopped() {
			continue
		}
		call, _ := filter.expr.(*algebra.Call)
		for side := range 2 {
			key, bound := g.definitionOf(call.Args[side]), g.definitionOf(call.Args[1-side])
			keyVars, needs := algebra.ExprVars(key), algebra.ExprVars(bound)
			if keyVars.IsEmpty() || needs.IsEmpty() || !keyVars.SubsetOf(c.certain) || !needs.SubsetOf(others) {
				continue
			}
			at := slices.IndexFunc(all, func(by ByValue) bool { return by.Key == key && !by.Equality })
			isEquality := call.Func == algebra.FuncEqual || call.Func == algebra.FuncSameTerm
			if at < 0 || isEquality {
				at, all = len(all), append(all, ByValue{Key: key, Equality: isEquality})
			}
			by, isBelow := &all[at], (call.Func == algebra.FuncLess || call.Func == algebra.FuncLessOrEqual) == (side == 0)
			if by.Needs = by.Needs.Union(needs); isBelow && !isEquality {
				by.Upper = bound
			} else {
				by.Lower = bound
			}
		}
	}
	// One bound leaves about half of the cross product, which is too much to make before such a filter.
	filteredLater := len(all) > 0 && slices.ContainsFunc(filters, func(filter *condition) bool {
		return !c.takes(filter) && !filter.vars.Intersects(others)
	})
	for _, by := range all {
		own := 1 + 1/(1+p.rowsOf(c))
		switch {
		case by.Equality:
			own += 2
		case by.Lower != nil && by.Upper != nil:
			own++
		case filteredLater:
			continue
		}
		if own > rank {
			best, rank = by, own
		}
	}
	return best, rank
}

// definitionOf returns the expression that a BIND of the group gives to a variable, or else e itself.
func (g *group) definitionOf(e algebra.Expr) algebra.Expr {
	v, isVar := e.(algebra.Var)
	binds := func(op tailOp) bool { return op.adds.Has(v) }
	i := slices.IndexFunc(g.tail, binds)
	if !isVar || i < 0 || g.tail[i].kind != tailBind || slices.ContainsFunc(g.tail[i+1:], binds) || len(g.tail[i].conditions[0].exists) > 0 ||
		slices.ContainsFunc(g.parts, func(part *node) bool { return part.possible.Has(v) }) {
		return e
	}
	return g.tail[i].conditions[0].expr
}

// valueJoinOf also gives the component the filters that concern it alone. The group still applies them.
func (p *planner) valueJoinOf(c *component, by ByValue, filters []*condition) *node {
	input := p.emptyGroup()
	for _, part := range c.parts {
		input.addPart(part)
	}
	for _, filter := range filters {
		if c.takes(filter) {
			input = p.appendFilter(input, filter)
		}
	}
	n := p.newNode(&valueJoin{input, by}, input.possible)
	n.certain = input.certain
	n.contain(input.mentioned, input.graphs)
	return n
}
