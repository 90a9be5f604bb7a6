package syntax

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// functions holds the built-in functions by their names in upper case.
var functions = func() map[string]algebra.Func {
	byName := map[string]algebra.Func{"URI": algebra.FuncIRI, "ISURI": algebra.FuncIsIRI}
	for f := range algebra.FuncCount {
		if f != algebra.FuncCustom && !f.IsOperator() {
			byName[strings.ToUpper(f.String())] = f
		}
	}
	return byName
}()

func (p *parser) atFunction() (f algebra.Func, ok bool) {
	if p.at(lex.Word) {
		f, ok = functions[strings.ToUpper(p.Token.Text)]
	}
	return f, ok
}

func (p *parser) atAggregate() (algebra.AggregateFunc, bool) {
	switch {
	case !p.at(lex.Word):
		return 0, false
	case p.atWord("STDEV"):
		return algebra.StdevSample, true
	case p.atWord("VARIANCE"):
		return algebra.VarianceSample, true
	}
	for f := range algebra.AggregateFuncCount {
		if p.atWord(f.String()) {
			return f, true
		}
	}
	return 0, false
}

// atConstraint reports whether another condition of GROUP BY, HAVING or ORDER BY is next.
func (p *parser) atConstraint() bool {
	_, function := p.atFunction()
	_, aggregate := p.atAggregate()
	return function || aggregate || p.at(lex.OpenParen) || p.atIRI() || p.atWord("EXISTS") || p.atWord("NOT")
}

func (p *parser) builtIn() algebra.Expr {
	if f, ok := p.atFunction(); ok {
		return p.functionCall(f)
	}
	if f, ok := p.atAggregate(); ok {
		name := p.Token
		p.Next()
		return p.aggregate(name, f)
	}
	if !p.atWord("EXISTS") && !p.atWord("NOT") {
		panic(p.expected("an expression"))
	}
	not := p.acceptWord("NOT")
	p.expectWord("EXISTS")
	return &algebra.Exists{Not: not, Pattern: p.groupPattern()}
}

func (p *parser) functionCall(f algebra.Func) algebra.Expr {
	name := p.Token
	p.Next()
	if f == algebra.FuncBound {
		p.expect(lex.OpenParen)
		bound := call(f, p.variable())
		p.expect(lex.CloseParen)
		return bound
	}
	c := p.arguments(call(f))
	if least, most := f.Arity(); len(c.Args) < least || len(c.Args) > most {
		panic(p.refuse(name, "this function takes %s, not %d", algebra.DescribeArity(least, most), len(c.Args)))
	}
	return c
}

// iriCall reads the arguments of a function or an aggregate that is named by an IRI.
func (p *parser) iriCall(name lex.Token, iri rdf.Term) algebra.Expr {
	if f, ok := algebra.AggregateNamed(iri); ok {
		return p.aggregate(name, f)
	}
	c := p.arguments(&algebra.Call{IRI: iri})
	f := algebra.FuncNamed(iri)
	if least, most := f.Arity(); f != algebra.FuncCustom && least <= len(c.Args) && len(c.Args) <= most {
		return &algebra.Call{Func: f, Args: c.Args}
	}
	return c
}

// An aggregateList gathers the aggregates of one query level.
type aggregateList struct {
	list   []algebra.Aggregate
	byText nameTable
}

// aggregate reads what follows the name of an aggregate, and returns the variable that will hold its result. One that is
// written twice, as in SELECT and in ORDER BY, is computed once.
func (p *parser) aggregate(name lex.Token, f algebra.AggregateFunc) algebra.Var {
	found, start := p.aggregates, name.Offset
	if found == nil {
		panic(p.refuse(name, "an aggregate can only stand in SELECT, HAVING or ORDER BY, and not inside another"))
	}
	p.open(lex.OpenParen)
	p.aggregates = nil
	aggregate := p.aggregateArguments(f)
	p.aggregates = found
	text := p.text[start:p.Token.Offset]
	p.close(lex.CloseParen)
	if v, repeated := found.byText.find(text); repeated && isRepeatable(aggregate.Expr) {
		return algebra.Var(v)
	}
	aggregate.Var = p.unnamed()
	found.list = append(found.list, aggregate)
	found.byText.add(text, int(aggregate.Var))
	return aggregate.Var
}

func (p *parser) aggregateArguments(f algebra.AggregateFunc) algebra.Aggregate {
	aggregate := algebra.Aggregate{Func: f, Distinct: p.acceptWord("DISTINCT")}
	if f != algebra.Count || !p.accept(lex.Star) {
		aggregate.Expr = p.expression()
	}
	if f != algebra.GroupConcat {
		return aggregate
	}
	aggregate.Separator = " "
	if p.accept(lex.Semicolon) {
		p.expectWord("SEPARATOR")
		p.expect(lex.Equal)
		aggregate.Separator = p.Token.Text
		p.expect(lex.String)
	}
	return aggregate
}

func isRepeatable(e algebra.Expr) bool {
	repeatable := true
	algebra.WalkExpr(e, func(e algebra.Expr) bool {
		switch e := e.(type) {
		case *algebra.Exists:
			repeatable = false
		case *algebra.Call:
			repeatable = repeatable && !e.Func.IsVolatile()
		}
		return repeatable
	})
	return repeatable
}
