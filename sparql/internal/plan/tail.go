package plan

import "github.com/onticdb/ontic/sparql/algebra"

func (p *planner) applyTail(line *pipeline, op *tailOp, continues bool) {
	switch op.kind {
	case tailOptional:
		right, tag := p.forkTagged(line)
		p.join(right, op.right, op.conditions)
		line.add(&Optional{Steps: right.steps, Tag: tag}, op.adds, max(line.rows, right.rows))
	case tailMinus:
		right, tag := p.forkTagged(line)
		if op.overlaps {
			p.join(right, op.right, nil)
		} else {
			p.joinTable(right, op.right, op.shared)
		}
		line.add(&Exists{Steps: right.steps, Tag: tag, Not: true, Result: NoVar}, algebra.VarSet{}, line.rows/2)
	case tailLateral:
		p.applyLateral(line, op)
	case tailBind:
		value := op.conditions[0]
		p.evaluateExists(line, value.exists)
		line.add(&Extend{Var: op.target, Expr: value.expr, Volatile: value.volatile, Continues: continues}, op.adds, line.rows)
	}
}

func (p *planner) applyFilter(line *pipeline, c *condition) {
	share, _ := c.selectivity()
	rows := line.rows * share
	if len(c.exists) == 1 && c.expr == algebra.Expr(c.exists[0].result) {
		line.add(p.existsStep(line, c.exists[0], NoVar), algebra.VarSet{}, rows)
		return
	}
	p.evaluateExists(line, c.exists)
	line.add(&Filter{Expr: c.expr, Volatile: c.volatile}, algebra.VarSet{}, rows)
}

// evaluateExists appends the steps that bind each test's variable to its outcome.
func (p *planner) evaluateExists(line *pipeline, tests []existsTest) {
	for _, test := range tests {
		line.add(p.existsStep(line, test, test.result), algebra.SetOf(test.result), line.rows)
	}
}

// existsStep plans a test. The values of the row stand for their variables throughout the pattern,
// so unlike in a join its filters see them.
func (p *planner) existsStep(line *pipeline, test existsTest, result algebra.Var) *Exists {
	inner, tag := p.forkTagged(line)
	outer := line.possible.Intersect(test.pattern.mentioned)
	inner.params, inner.fixed = nil, outer.Intersect(line.certain)
	for v := range outer.All() {
		param := Param{Var: v, From: v}
		if !line.certain.Has(v) {
			param.From = p.newVar()
			inner.add(&Extend{Var: param.From, Expr: v}, algebra.SetOf(param.From), inner.rows)
		}
		inner.params = append(inner.params, param)
	}
	if g, ok := test.pattern.operator.(*group); ok && !outer.IsEmpty() {
		p.joinGroup(inner, test.pattern, g, nil)
	} else {
		p.join(inner, test.pattern, nil)
	}
	return &Exists{Steps: inner.steps, Tag: tag, Not: test.not, Result: result}
}
