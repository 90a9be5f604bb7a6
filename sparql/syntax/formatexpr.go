package syntax

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A precedence is how tightly an operator binds.
type precedence uint8

const (
	orPrecedence precedence = iota
	andPrecedence
	relationPrecedence
	sumPrecedence
	productPrecedence
	unaryPrecedence
	primaryPrecedence
)

func precedenceOf(e algebra.Expr) precedence {
	c, ok := e.(*algebra.Call)
	if !ok || !c.Func.IsOperator() {
		return primaryPrecedence
	}
	switch c.Func {
	case algebra.FuncOr:
		return orPrecedence
	case algebra.FuncAnd:
		return andPrecedence
	case algebra.FuncAdd, algebra.FuncSubtract:
		return sumPrecedence
	case algebra.FuncMultiply, algebra.FuncDivide:
		return productPrecedence
	case algebra.FuncNot, algebra.FuncUnaryPlus, algebra.FuncUnaryMinus:
		return unaryPrecedence
	default:
		return relationPrecedence
	}
}

func (f *formatter) expr(e algebra.Expr) *formatter {
	switch e := e.(type) {
	case algebra.Var:
		if aggregate, found := f.aggregates[e]; found {
			return f.aggregate(aggregate)
		}
		f.variable(e)
	case *algebra.Constant:
		f.term(e.Term)
	case *algebra.Exists:
		f.write(either(e.Not, "NOT EXISTS ", "EXISTS ")).group(e.Pattern)
	case *algebra.Call:
		f.call(e)
	}
	return f
}

func (f *formatter) operand(e algebra.Expr, needed precedence) *formatter {
	if precedenceOf(e) < needed {
		return f.write("(").expr(e).write(")")
	}
	return f.expr(e)
}

func (f *formatter) call(c *algebra.Call) {
	switch own := precedenceOf(c); {
	case c.Func == algebra.FuncCustom:
		f.term(c.IRI).arguments(c.Args)
	case c.Func == algebra.FuncBound && f.isAggregate(c.Args[0]):
		// BOUND takes only a variable. A term is always the same as itself, and an error is not.
		f.write("COALESCE(sameTerm(").expr(c.Args[0]).write(", ").expr(c.Args[0]).write("), false)")
	case own == primaryPrecedence:
		f.write(c.Func.String()).arguments(c.Args)
	case own == unaryPrecedence:
		f.write(c.Func.String()).operand(c.Args[0], primaryPrecedence)
	case c.Func == algebra.FuncIn || c.Func == algebra.FuncNotIn:
		f.operand(c.Args[0], own+1).write(" ").write(c.Func.String()).arguments(c.Args[1:])
	default:
		first := own + 1
		if own == sumPrecedence || own == productPrecedence {
			first = own
		}
		f.operand(c.Args[0], first)
		for _, arg := range c.Args[1:] {
			f.write(" ").write(c.Func.String()).write(" ").operand(arg, own+1)
		}
	}
}

func (f *formatter) isAggregate(e algebra.Expr) bool {
	v, ok := e.(algebra.Var)
	_, found := f.aggregates[v]
	return ok && found
}

func (f *formatter) arguments(args []algebra.Expr) {
	f.write("(")
	for i, arg := range args {
		f.write(either(i == 0, "", ", ")).expr(arg)
	}
	f.write(")")
}

func (f *formatter) aggregate(a algebra.Aggregate) *formatter {
	f.write(a.Func.String()).write(either(a.Distinct, "(DISTINCT ", "("))
	if a.Expr == nil {
		return f.write("*)")
	}
	f.expr(a.Expr)
	if a.Func == algebra.GroupConcat {
		f.write("; SEPARATOR=").term(rdf.String(a.Separator))
	}
	return f.write(")")
}
