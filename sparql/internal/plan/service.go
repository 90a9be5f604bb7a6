package plan

import "github.com/onticdb/ontic/sparql/algebra"

func (p *planner) service(pattern *algebra.Service) *node {
	p.Volatile = true
	columns := p.named(algebra.InScope(pattern.Input))
	step := &Service{Pattern: pattern, Columns: columns.Slice(), Sendable: algebra.Certain(pattern.Input).Intersect(columns)}
	n := p.newNode(step, columns)
	// Nothing holds a remote endpoint to the variables that it ought to bind.
	n.certain = algebra.VarSet{}
	step.Endpoint = p.operand(nil, pattern.Endpoint)
	if step.Endpoint.IsVar() {
		p.variableEndpoints = true
		n.contain(algebra.SetOf(step.Endpoint.Var), algebra.VarSet{})
	}
	return n
}

// awaitedEndpoints returns the variables naming a SERVICE in n that a pattern outside n must bind
// first. That the remote pattern binds such a variable too is no help.
func (p *planner) awaitedEndpoints(n *node) algebra.VarSet {
	var awaited algebra.VarSet
	if !p.variableEndpoints {
		return awaited
	}
	switch operator := n.operator.(type) {
	case *Service:
		if operator.Endpoint.IsVar() {
			awaited.Add(operator.Endpoint.Var)
		}
	case *modifier:
		return p.awaitedEndpoints(operator.input)
	case *union:
		for _, branch := range operator.branches {
			awaited.AddAll(p.awaitedEndpoints(branch))
		}
	case *group:
		return p.awaitedByGroup(operator)
	}
	return awaited
}

func (p *planner) awaitedByGroup(g *group) algebra.VarSet {
	var awaited, supplied algebra.VarSet
	add := func(n *node, binds algebra.VarSet) {
		own := p.awaitedEndpoints(n)
		awaited.AddAll(own)
		supplied.AddAll(binds.Without(own))
	}
	addTests := func(conditions []*condition) {
		for _, c := range conditions {
			for _, test := range c.exists {
				add(test.pattern, algebra.VarSet{})
			}
		}
	}
	for _, part := range g.parts {
		add(part, part.possible)
	}
	for i := range g.tail {
		if op := &g.tail[i]; op.right != nil {
			add(op.right, op.adds)
		} else {
			supplied.AddAll(op.adds)
		}
		addTests(g.tail[i].conditions)
	}
	addTests(g.filters)
	return awaited.Without(supplied)
}
