package plan

import (
	"math"
	"slices"

	"github.com/onticdb/ontic/sparql/algebra"
)

// modify returns the node that applies a step to all the solutions of input.
func (p *planner) modify(input *node, step Step, expressions []*condition) *node {
	m := &modifier{input: input, step: step}
	n := p.newNode(m, input.possible)
	n.certain = input.certain
	switch step := step.(type) {
	case *Aggregate:
		m.partitions = input.partitions().Intersect(algebra.SetOf(step.Keys...))
	case *Distinct:
		m.partitions = input.partitions().Intersect(algebra.SetOf(step.Vars...))
	}
	n.contain(input.mentioned, input.graphs)
	for _, c := range expressions {
		m.exists = append(m.exists, c.exists...)
		n.contain(c.vars, c.graphs)
	}
	return n
}

func (p *planner) aggregation(pattern *algebra.Group, source Source) *node {
	input := p.translate(pattern.Input, source)
	step := &Aggregate{Keys: pattern.Keys, Aggregates: slices.Clone(pattern.Aggregates)}
	if len(step.Keys) == 0 {
		if counted := p.countFromIndex(input, step.Aggregates); counted != nil {
			return counted
		}
	}
	if len(step.Aggregates) == 1 {
		input = p.countDistinctRows(input, step.Keys, &step.Aggregates[0])
	}
	keys := algebra.SetOf(pattern.Keys...)
	possible, certain := input.possible.Intersect(keys), input.certain.Intersect(keys)
	var arguments []*condition
	for i := range step.Aggregates {
		aggregate := &step.Aggregates[i]
		switch {
		case countsRows(aggregate, input):
			aggregate.Expr = nil
		case aggregate.Expr != nil:
			argument := p.condition(aggregate.Expr, input, source)
			aggregate.Expr, arguments, step.Volatile = argument.expr, append(arguments, argument), step.Volatile || argument.volatile
		default:
			step.Scope = p.named(algebra.InScope(pattern.Input)).Slice()
		}
		possible.Add(aggregate.Var)
		if aggregate.Func == algebra.Count {
			certain.Add(aggregate.Var)
		}
	}
	n := p.modify(input, step, arguments)
	n.possible, n.certain = possible, certain
	return n
}

// countDistinctRows turns COUNT(DISTINCT ?v) into a plain count of distinct rows, and
// returns the input for that.
func (p *planner) countDistinctRows(input *node, keys []algebra.Var, aggregate *algebra.Aggregate) *node {
	v, isVar := aggregate.Expr.(algebra.Var)
	if !isVar || aggregate.Func != algebra.Count || !aggregate.Distinct {
		return input
	}
	aggregate.Distinct = false
	return p.modify(input, &Distinct{Vars: algebra.SetOf(keys...).Union(algebra.SetOf(v)).Slice()}, nil)
}

// countsRows reports whether an aggregate is the number of solutions in its group.
func countsRows(aggregate *algebra.Aggregate, input *node) bool {
	v, isVar := aggregate.Expr.(algebra.Var)
	return aggregate.Func == algebra.Count && !aggregate.Distinct && (aggregate.Expr == nil || isVar && input.certain.Has(v))
}

func (p *planner) ordering(pattern *algebra.OrderBy, source Source) *node {
	input := p.translate(pattern.Input, source)
	p.sorts++
	step := &Sort{Keys: slices.Clone(pattern.Keys), Limit: algebra.NoLimit}
	keys := make([]*condition, len(step.Keys))
	for i := range step.Keys {
		keys[i] = p.condition(step.Keys[i].Expr, input, source)
		step.Keys[i].Expr = keys[i].expr
	}
	return p.modify(input, step, keys)
}

func (p *planner) distinct(pattern *algebra.Distinct, source Source) *node {
	sorts := p.sorts
	input := p.translate(pattern.Input, source)
	projected := algebra.InScope(pattern.Input)
	step := &Distinct{Vars: projected.Slice()}
	// Dropping repeats first leaves less to sort, and lets a limit reach the sort.
	if m, sort := asSort(input); sort != nil && sortsOnly(sort, projected) {
		m.input = p.modify(m.input, step, nil)
		return input
	}
	step.Ordered = p.sorts > sorts
	return p.modify(input, step, nil)
}

func asSort(n *node) (*modifier, *Sort) {
	m, ok := n.operator.(*modifier)
	if !ok {
		return nil, nil
	}
	sort, _ := m.step.(*Sort)
	return m, sort
}

// sortsOnly reports whether a sort of all rows reads no variables but these.
func sortsOnly(sort *Sort, vars algebra.VarSet) bool {
	return sort.Limit == algebra.NoLimit && !slices.ContainsFunc(sort.Keys, func(key algebra.OrderKey) bool {
		return !algebra.ExprVars(key.Expr).SubsetOf(vars)
	})
}

func (p *planner) slice(pattern *algebra.Slice, source Source) *node {
	if pattern.Limit == 0 {
		return p.nothing()
	}
	input := p.translate(pattern.Input, source)
	_, sort := asSort(input)
	if sort != nil && pattern.Limit != algebra.NoLimit && pattern.Limit < math.MaxInt32-pattern.Offset {
		sort.Limit = pattern.Offset + pattern.Limit
	}
	return p.modify(input, &Slice{Offset: pattern.Offset, Limit: pattern.Limit}, nil)
}
