package syntax

import (
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// call makes a Call of one or two arguments in a single allocation.
func call(f algebra.Func, args ...algebra.Expr) *algebra.Call {
	node := new(struct {
		algebra.Call
		args [2]algebra.Expr
	})
	node.Func, node.Args = f, append(node.args[:0:len(node.args)], args...)
	return &node.Call
}

func (p *parser) expression() algebra.Expr {
	first := p.conjuncts()
	if !p.at(lex.Or) {
		return first
	}
	return &algebra.Call{Func: algebra.FuncOr, Args: separated(p, first, lex.Or, p.conjuncts)}
}

func (p *parser) conjuncts() algebra.Expr {
	first := p.relation()
	if !p.at(lex.And) {
		return first
	}
	return &algebra.Call{Func: algebra.FuncAnd, Args: separated(p, first, lex.And, p.relation)}
}

var comparisons = [...]algebra.Func{
	lex.Equal: algebra.FuncEqual, lex.NotEqual: algebra.FuncNotEqual,
	lex.Less: algebra.FuncLess, lex.LessEqual: algebra.FuncLessOrEqual,
	lex.Greater: algebra.FuncGreater, lex.GreaterEqual: algebra.FuncGreaterOrEqual,
}

func (p *parser) relation() algebra.Expr {
	left := p.sum()
	switch kind := p.Token.Kind; {
	case int(kind) < len(comparisons) && comparisons[kind].IsOperator():
		p.Next()
		return call(comparisons[kind], left, p.sum())
	case p.acceptWord("IN"):
		return p.arguments(call(algebra.FuncIn, left))
	case p.acceptWord("NOT"):
		p.expectWord("IN")
		return p.arguments(call(algebra.FuncNotIn, left))
	default:
		return left
	}
}

func (p *parser) sum() algebra.Expr {
	outer := p.beginChain()
	left := p.product(false)
	for {
		sign, attached := p.sign()
		if sign == 0 {
			p.endChain(outer)
			return left
		}
		operator := algebra.FuncAdd
		if sign == '-' {
			operator = algebra.FuncSubtract
		}
		left = call(operator, left, p.product(attached))
		p.countOperator()
	}
}

// sign reads a + or a -. In "?a -1" it is attached to the number, which stays the current token.
func (p *parser) sign() (sign byte, attached bool) {
	switch p.Token.Kind {
	case lex.Plus, lex.Minus:
		sign = p.text[p.Token.Offset]
		p.Next()
		return sign, false
	case lex.Integer, lex.Decimal, lex.Double:
		if sign = p.Token.Text[0]; sign == '+' || sign == '-' {
			return sign, true
		}
	}
	return 0, false
}

// product reads a MultiplicativeExpression, whose first factor may be a number with its sign taken.
func (p *parser) product(signTaken bool) (left algebra.Expr) {
	outer := p.beginChain()
	if signTaken {
		left = &algebra.Constant{Term: p.number(p.Token.Text[1:])}
	} else {
		left = p.unary()
	}
	for {
		switch {
		case p.accept(lex.Star):
			left = call(algebra.FuncMultiply, left, p.unary())
		case p.accept(lex.Slash):
			left = call(algebra.FuncDivide, left, p.unary())
		default:
			p.endChain(outer)
			return left
		}
		p.countOperator()
	}
}

func (p *parser) unary() algebra.Expr {
	switch {
	case p.at(lex.Bang):
		p.open(lex.Bang)
		operand := p.unary()
		p.nesting--
		return call(algebra.FuncNot, operand)
	case p.accept(lex.Plus):
		return call(algebra.FuncUnaryPlus, p.primary())
	case p.accept(lex.Minus):
		return call(algebra.FuncUnaryMinus, p.primary())
	default:
		return p.primary()
	}
}

func (p *parser) primary() algebra.Expr {
	switch p.Token.Kind {
	case lex.Variable:
		return p.variable()
	case lex.OpenParen:
		return p.bracketed()
	case lex.OpenTriple:
		return p.tripleExpr()
	}
	name := p.Token
	term, ok := p.constant()
	switch {
	case !ok:
		return p.builtIn()
	case term.IsIRI() && p.at(lex.OpenParen):
		return p.iriCall(name, term)
	default:
		return &algebra.Constant{Term: term}
	}
}

func (p *parser) bracketed() algebra.Expr {
	p.open(lex.OpenParen)
	expr := p.expression()
	p.close(lex.CloseParen)
	return expr
}

// constraint reads what follows FILTER: an expression in brackets, or a call.
func (p *parser) constraint() algebra.Expr {
	switch {
	case p.at(lex.OpenParen):
		return p.bracketed()
	case p.atIRI():
		name := p.Token
		return p.iriCall(name, p.iri())
	case p.at(lex.Word):
		return p.builtIn()
	default:
		panic(p.expected("'(' or a function call"))
	}
}

// arguments reads a list in brackets into the call.
func (p *parser) arguments(c *algebra.Call) *algebra.Call {
	p.open(lex.OpenParen)
	if c.Func == algebra.FuncCustom && p.atWord("DISTINCT") {
		panic(p.refuse(p.Token, "custom aggregates are not supported"))
	}
	for more := !p.at(lex.CloseParen); more; more = p.accept(lex.Comma) {
		c.Args = append(c.Args, p.expression())
	}
	p.close(lex.CloseParen)
	return c
}

// tripleExpr reads an ExprTripleTerm.
func (p *parser) tripleExpr() algebra.Expr {
	p.open(lex.OpenTriple)
	subject, verb := p.varOrIRI(), p.verb()
	var object algebra.Expr
	if p.at(lex.Variable) || p.at(lex.OpenTriple) {
		object = p.primary()
	} else {
		object = &algebra.Constant{Term: p.dataValue()}
	}
	p.close(lex.CloseTriple)
	if constant, ok := object.(*algebra.Constant); ok && subject.IsTerm() && verb.IsTerm() {
		return &algebra.Constant{Term: p.tripleTerm(subject.Term, verb.Term, constant.Term)}
	}
	return call(algebra.FuncTriple, nodeExpr(subject), nodeExpr(verb), object)
}

func nodeExpr(n algebra.Node) algebra.Expr {
	if n.IsVar() {
		return n.Var
	}
	return &algebra.Constant{Term: n.Term}
}
