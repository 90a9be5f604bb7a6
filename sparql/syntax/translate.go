package syntax

import (
	"slices"

	"github.com/onticdb/ontic/sparql/algebra"
)

// translate applies a level's clauses in the order of sections 18.2.4 and 18.2.5.
func (p *parser) translate(l *queryLevel) (pattern algebra.Pattern, projection []algebra.Var) {
	pattern = l.where
	if l.keys != nil || l.aggregates.list != nil {
		pattern = p.grouped(l)
	}
	havingLast := l.having != nil && l.assignsAny(algebra.ExprVars(l.having))
	if !havingLast {
		pattern = filtered(pattern, l.having)
	}
	if l.values != nil {
		pattern = &algebra.Join{Inputs: []algebra.Pattern{pattern, l.values}}
	}
	if l.selects {
		pattern, projection = p.selected(l, pattern)
	}
	if havingLast {
		pattern = filtered(pattern, l.having)
	}
	if l.order != nil {
		pattern = &algebra.OrderBy{Input: pattern, Keys: l.order}
	}
	if l.selects {
		pattern = &algebra.Project{Input: pattern, Vars: projection}
	}
	if l.distinct {
		pattern = &algebra.Distinct{Input: pattern}
	} else if l.reduced {
		pattern = &algebra.Reduced{Input: pattern}
	}
	if l.slice != nil {
		l.slice.Input, pattern = pattern, l.slice
	}
	return pattern, projection
}

// assignsAny reports whether SELECT assigns one of some variables. Section 18.2.4.2 hides those from HAVING, but
// whoever names one there means its value, as in Jena.
func (l *queryLevel) assignsAny(vars algebra.VarSet) bool {
	return slices.ContainsFunc(l.items, func(item selectItem) bool { return item.expr != nil && vars.Has(item.v) })
}

// selected extends the pattern by the SELECT expressions and lists the variables to project.
func (p *parser) selected(l *queryLevel, pattern algebra.Pattern) (algebra.Pattern, []algebra.Var) {
	inScope := algebra.InScope(pattern)
	if l.items == nil {
		if !p.correlated.IsEmpty() {
			inScope.AddAll(algebra.Mentioned(pattern).Intersect(p.correlated))
		}
		return pattern, p.namedIn(inScope)
	}
	projection := make([]algebra.Var, 0, len(l.items))
	var projected algebra.VarSet
	for _, item := range l.items {
		if item.expr != nil {
			p.checkUnassigned(item.token, item.v, inScope)
			p.countOperator()
			pattern = &algebra.Extend{Input: pattern, Var: item.v, Expr: item.expr}
		}
		if !projected.Has(item.v) {
			projection = append(projection, item.v)
		}
		projected.Add(item.v)
		inScope.Add(item.v)
	}
	return pattern, projection
}

// grouped returns the level's Group. In HAVING and ORDER BY, a variable that does not survive the
// grouping stands for a SAMPLE of it.
func (p *parser) grouped(l *queryLevel) *algebra.Group {
	group := &algebra.Group{Input: l.where, Keys: l.keys, Aggregates: l.aggregates.list}
	survivors := algebra.InScope(group)
	for _, name := range p.preBound {
		if v, used := p.scope.find(name); used {
			survivors.Add(algebra.Var(v))
		}
	}
	s := sampler{p: p, group: group, lost: algebra.InScope(l.where).Without(survivors)}
	l.having = s.rewrite(l.having)
	p.checkGroupedSelect(l, &survivors)
	s.lost = s.lost.Without(survivors)
	for i, key := range l.order {
		l.order[i].Expr = s.rewrite(key.Expr)
	}
	return group
}

// checkGroupedSelect enforces section 11.4, and adds the variables that SELECT assigns to visible.
func (p *parser) checkGroupedSelect(l *queryLevel, visible *algebra.VarSet) {
	if l.selects && l.items == nil {
		panic(p.refuse(l.star, "SELECT * cannot be used with GROUP BY or aggregates"))
	}
	for _, item := range l.items {
		expr := item.expr
		if expr == nil {
			expr = item.v
		}
		algebra.WalkExpr(expr, func(e algebra.Expr) bool {
			if v, ok := e.(algebra.Var); ok && !visible.Has(v) {
				panic(p.refuse(item.token, "?%s must be in GROUP BY or inside an aggregate", p.vars[v].Name))
			}
			return true
		})
		visible.Add(item.v)
	}
}

type sampler struct {
	p       *parser
	group   *algebra.Group
	lost    algebra.VarSet
	samples map[algebra.Var]algebra.Var
}

func (s *sampler) rewrite(e algebra.Expr) algebra.Expr {
	switch e := e.(type) {
	case algebra.Var:
		if s.lost.Has(e) {
			return s.sample(e)
		}
	case *algebra.Call:
		for i, arg := range e.Args {
			e.Args[i] = s.rewrite(arg)
		}
	}
	return e
}

func (s *sampler) sample(v algebra.Var) algebra.Var {
	if result, seen := s.samples[v]; seen {
		return result
	}
	if s.samples == nil {
		s.samples = map[algebra.Var]algebra.Var{}
	}
	s.samples[v] = s.p.unnamed()
	s.group.Aggregates = append(s.group.Aggregates, algebra.Aggregate{Var: s.samples[v], Func: algebra.Sample, Expr: v})
	return s.samples[v]
}
