package syntax

import (
	"strconv"

	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A queryLevel holds the clauses of a query or a subquery until they can be translated together.
type queryLevel struct {
	selects, distinct, reduced bool
	star                       lex.Token // the * of SELECT *
	items                      []selectItem

	where      algebra.Pattern // with an Extend for each grouping expression
	keys       []algebra.Var
	aggregates aggregateList
	having     algebra.Expr
	order      []algebra.OrderKey
	slice      *algebra.Slice
	values     *algebra.Values
}

type selectItem struct {
	token lex.Token // of the variable
	v     algebra.Var
	expr  algebra.Expr // nil for a plain variable
}

func (p *parser) selectClause(l *queryLevel) {
	p.expectWord("SELECT")
	l.selects = true
	l.distinct = p.acceptWord("DISTINCT")
	l.reduced = !l.distinct && p.acceptWord("REDUCED")
	if p.at(lex.Star) {
		l.star = p.Token
		p.Next()
		return
	}
	p.aggregates = &l.aggregates
	for p.at(lex.Variable) || p.at(lex.OpenParen) {
		l.items = push(l.items, p.selectItem())
	}
	p.aggregates = nil
	if l.items == nil {
		panic(p.expected("a variable, '(' or '*'"))
	}
}

func (p *parser) selectItem() (item selectItem) {
	if p.accept(lex.OpenParen) {
		item.expr = p.expression()
		p.expectWord("AS")
	}
	item.token = p.Token
	item.v = p.variable()
	if item.expr != nil {
		p.expect(lex.CloseParen)
	}
	return item
}

// modifiers reads what follows the WHERE clause.
func (p *parser) modifiers(l *queryLevel) {
	if p.acceptWord("GROUP") {
		p.groupClause(l)
	}
	p.aggregates = &l.aggregates
	if p.acceptWord("HAVING") {
		var conditions []algebra.Expr
		for more := true; more; more = p.atConstraint() {
			conditions = append(conditions, p.constraint())
		}
		l.having = conjunction(conditions)
	}
	if p.acceptWord("ORDER") {
		p.expectWord("BY")
		for more := true; more; more = p.at(lex.Variable) || p.atWord("ASC") || p.atWord("DESC") || p.atConstraint() {
			l.order = append(l.order, p.orderKey())
		}
	}
	p.aggregates = nil
	l.slice = p.limitAndOffset()
	if p.acceptWord("VALUES") {
		l.values = p.dataBlock()
	}
}

func (p *parser) groupClause(l *queryLevel) {
	p.expectWord("BY")
	inScope := algebra.InScope(l.where)
	var keys algebra.VarSet
	for more := true; more; more = p.at(lex.Variable) || p.atConstraint() {
		key, expr := p.groupKey(&inScope)
		if expr != nil {
			p.countOperator()
			l.where = &algebra.Extend{Input: l.where, Var: key, Expr: expr}
		}
		if !keys.Has(key) {
			keys.Add(key)
			l.keys = append(l.keys, key)
		}
	}
}

// groupKey reads a GroupCondition. The expression is nil if the key is a plain variable.
func (p *parser) groupKey(inScope *algebra.VarSet) (algebra.Var, algebra.Expr) {
	if p.at(lex.Variable) {
		return p.variable(), nil
	}
	if !p.accept(lex.OpenParen) {
		return p.unnamed(), p.constraint()
	}
	expr := p.expression()
	key, plain := expr.(algebra.Var)
	switch {
	case p.acceptWord("AS"):
		key = p.assigned(inScope)
	case plain:
		expr = nil
	default:
		key = p.unnamed()
	}
	p.expect(lex.CloseParen)
	return key, expr
}

func (p *parser) orderKey() algebra.OrderKey {
	switch {
	case p.at(lex.Variable):
		return algebra.OrderKey{Expr: p.variable()}
	case p.acceptWord("ASC"):
		return algebra.OrderKey{Expr: p.bracketed()}
	case p.acceptWord("DESC"):
		return algebra.OrderKey{Expr: p.bracketed(), Descending: true}
	default:
		return algebra.OrderKey{Expr: p.constraint()}
	}
}

func (p *parser) limitAndOffset() *algebra.Slice {
	if !p.atWord("LIMIT") && !p.atWord("OFFSET") {
		return nil
	}
	slice := &algebra.Slice{Limit: algebra.NoLimit}
	offsetFirst := p.acceptWord("OFFSET")
	if offsetFirst {
		slice.Offset = p.count()
	}
	if p.acceptWord("LIMIT") {
		slice.Limit = p.count()
	}
	if !offsetFirst && p.acceptWord("OFFSET") {
		slice.Offset = p.count()
	}
	return slice
}

func (p *parser) count() int {
	if !p.at(lex.Integer) || p.Token.Text[0] == '+' || p.Token.Text[0] == '-' {
		panic(p.expected("a whole number without a sign"))
	}
	n, _ := strconv.Atoi(p.Token.Text) // out of range gives the largest int, which no answer reaches
	p.Next()
	return n
}
