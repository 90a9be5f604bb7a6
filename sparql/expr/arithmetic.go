package expr

import (
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

type arithmetic struct {
	left, right node
	operator    algebra.Func
	out         value
	column      numberScratch
}

func (n *arithmetic) eval(r *row) *value {
	a := n.left.eval(r)
	if a == nil {
		return nil
	}
	b := n.right.eval(r)
	if b == nil {
		return nil
	}
	if id := n.combineIDs(a.id, b.id); id != graph.None {
		return n.out.setID(id)
	}
	if n.out.env.stopped() {
		return nil
	}
	x, y := a.asTyped(), b.asTyped()
	switch n.operator {
	case algebra.FuncAdd:
		return n.out.setTyped(xsd.Add(*x, *y))
	case algebra.FuncSubtract:
		return n.out.setTyped(xsd.Subtract(*x, *y))
	case algebra.FuncMultiply:
		return n.out.setTyped(xsd.Multiply(*x, *y))
	default:
		return n.out.setTyped(xsd.Divide(*x, *y))
	}
}

// combineIDs returns None unless both operands and the result are inline numbers.
func (n *arithmetic) combineIDs(a, b graph.ID) graph.ID {
	x, ok := exactOf(a)
	y, both := exactOf(b)
	switch {
	case !ok || !both || n.operator == algebra.FuncDivide:
		return graph.None
	case n.operator == algebra.FuncAdd:
		x, ok = x.plus(y)
	case n.operator == algebra.FuncSubtract:
		x, ok = x.plus(y.negated())
	default:
		x, ok = x.times(y)
	}
	if !ok {
		return graph.None
	}
	return x.id()
}
