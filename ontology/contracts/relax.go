package contracts

import (
	"slices"

	"github.com/onticdb/ontic/sparql"
	"github.com/onticdb/ontic/sparql/algebra"
)

// relax returns a query whose solutions hold all that another's patterns match: also the rows that it only
// counts, cuts off or tests for absence. The tree must be its own.
func (c *compiler) relax(tree *algebra.Query, lists []*variable) *query {
	r := relaxer{tree.Vars, c.names}
	pattern := r.pattern(tree.Pattern)
	columns := matchedVars(pattern)
	return &query{contract: c.Contract, lists: lists, prepared: sparql.Prepare(&algebra.Query{
		Prologue: tree.Prologue, Vars: tree.Vars, Projection: columns, Pattern: &algebra.Project{Input: pattern, Vars: columns},
	}, c.names...)}
}

type relaxer struct {
	vars     algebra.Vars
	preBound []string
}

func (r relaxer) pattern(p algebra.Pattern) algebra.Pattern {
	switch p := p.(type) {
	case *algebra.Join:
		return &algebra.Join{Inputs: r.patterns(p.Inputs)}
	case *algebra.Union:
		return &algebra.Union{Inputs: r.patterns(p.Inputs)}
	case *algebra.Graph:
		return &algebra.Graph{Name: p.Name, Input: r.pattern(p.Input)}
	case *algebra.LeftJoin:
		return r.optional(r.pattern(p.Left), p.Right, p.Expr)
	case *algebra.Minus:
		return r.optional(r.pattern(p.Left), p.Right, nil)
	case *algebra.Lateral:
		return &algebra.Lateral{Left: r.pattern(p.Left), Right: r.pattern(p.Right)}
	case *algebra.Filter:
		input := r.pattern(p.Input)
		if kept := r.evaluable(p.Expr, input); kept != nil {
			input = &algebra.Filter{Input: input, Expr: kept}
		}
		return r.withExists(input, p.Expr)
	case *algebra.Extend:
		input := r.pattern(p.Input)
		if r.canEvaluate(p.Expr, input) {
			return &algebra.Extend{Input: input, Var: p.Var, Expr: p.Expr}
		}
		return r.withExists(input, p.Expr)
	case *algebra.Group, *algebra.OrderBy, *algebra.Project, *algebra.Distinct, *algebra.Reduced, *algebra.Slice:
		return r.withExists(r.pattern(algebra.Inputs(p)[0]), algebra.Exprs(p)...)
	default:
		return p
	}
}

func (r relaxer) patterns(inputs []algebra.Pattern) (relaxed []algebra.Pattern) {
	for _, input := range inputs {
		relaxed = append(relaxed, r.pattern(input))
	}
	return relaxed
}

// optional joins a relaxed pattern with what another matches under a condition, which may be nil.
func (r relaxer) optional(left, right algebra.Pattern, condition algebra.Expr) algebra.Pattern {
	if filter, ok := right.(*algebra.Filter); ok && condition == nil { // It may name variables of the left.
		right, condition = filter.Input, filter.Expr
	}
	joined := &algebra.LeftJoin{Left: left, Right: r.pattern(right)}
	if condition == nil {
		return joined
	}
	joined.Expr = r.evaluable(condition, joined)
	return r.withExists(joined, condition)
}

// withExists joins a relaxed pattern with what each EXISTS of some expressions matches.
func (r relaxer) withExists(input algebra.Pattern, expressions ...algebra.Expr) algebra.Pattern {
	for _, e := range expressions {
		algebra.WalkExpr(e, func(e algebra.Expr) bool {
			if exists, ok := e.(*algebra.Exists); ok {
				input = r.optional(input, exists.Pattern, nil)
			}
			return true
		})
	}
	return input
}

// evaluable returns those conjuncts of a condition that can be evaluated on a relaxed pattern, or nil.
func (r relaxer) evaluable(condition algebra.Expr, input algebra.Pattern) algebra.Expr {
	if r.canEvaluate(condition, input) {
		return condition
	}
	and, ok := condition.(*algebra.Call)
	if !ok || and.Func != algebra.FuncAnd {
		return nil
	}
	var kept []algebra.Expr
	for _, conjunct := range and.Args {
		if part := r.evaluable(conjunct, input); part != nil {
			kept = append(kept, part)
		}
	}
	switch len(kept) {
	case 0:
		return nil
	case 1:
		return kept[0]
	default:
		return &algebra.Call{Func: algebra.FuncAnd, Args: kept}
	}
}

// canEvaluate is false for an expression that needs what relaxing takes away, such as an aggregate, or that
// could differ between two runs on the same data.
func (r relaxer) canEvaluate(e algebra.Expr, input algebra.Pattern) bool {
	can, inScope := true, algebra.InScope(input)
	algebra.WalkExpr(e, func(e algebra.Expr) bool {
		switch e := e.(type) {
		case *algebra.Exists:
			can = false
		case algebra.Var:
			can = can && (inScope.Has(e) || slices.Contains(r.preBound, r.vars[e].Name))
		default:
			can = can && !isUnrepeatable(e)
		}
		return can
	})
	return can
}
