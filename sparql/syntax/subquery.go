package syntax

import (
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// subquery reads a SubSelect, and gives numbers of their own to the variables that it hides.
func (p *parser) subquery() algebra.Pattern {
	shared, star := p.projectedNames()
	if star {
		pattern, projection := p.subSelect()
		p.hideUnprojected(pattern, projection)
		return pattern
	}
	outer, outerHiding := p.scope, p.hiding
	p.scope, p.hiding = shared, true
	pattern, _ := p.subSelect()
	p.scope, p.hiding = outer, outerHiding
	return pattern
}

func (p *parser) subSelect() (algebra.Pattern, []algebra.Var) {
	var l queryLevel
	p.selectClause(&l)
	l.where = p.whereClause()
	p.modifiers(&l)
	return p.translate(&l)
}

// projectedNames looks ahead through a SELECT clause for the names that it shares with the outer
// scope, since an expression may use one before it is listed.
func (p *parser) projectedNames() (shared nameTable, star bool) {
	ahead := p.Lexer
	for depth, afterAs := 0, false; depth <= MaxNesting; ahead.Next() {
		switch t := &ahead.Token; t.Kind {
		case lex.OpenParen:
			depth++
		case lex.CloseParen:
			depth--
		case lex.Variable:
			if _, listed := shared.find(t.Text); !listed && (depth == 0 || depth == 1 && afterAs) {
				shared.add(t.Text, int(p.named(t.Text)))
			}
		case lex.Star, lex.OpenBrace:
			if depth <= 0 {
				return shared, t.Kind == lex.Star
			}
		case lex.EOF, lex.Invalid:
			return shared, false
		}
		afterAs = ahead.Token.IsWord("AS")
	}
	return shared, false
}

// hideUnprojected renumbers what SELECT * leaves out: variables only in a filter or after MINUS.
func (p *parser) hideUnprojected(pattern algebra.Pattern, projection []algebra.Var) {
	hidden := renaming{}
	for v := range algebra.Mentioned(pattern).Without(algebra.SetOf(projection...)).All() {
		name := p.vars[v].Name
		if outer, found := p.scope.find(name); found && algebra.Var(outer) == v {
			hidden[v] = p.newVar(algebra.VarInfo{Name: name, Hidden: true})
		}
	}
	if len(hidden) > 0 {
		algebra.Walk(pattern, hidden.pattern)
	}
}

// A renaming replaces variables in place.
type renaming map[algebra.Var]algebra.Var

func (r renaming) variable(v algebra.Var) algebra.Var {
	if renamed, found := r[v]; found {
		return renamed
	}
	return v
}

func (r renaming) variables(vars []algebra.Var) {
	for i, v := range vars {
		vars[i] = r.variable(v)
	}
}

func (r renaming) nodes(nodes ...*algebra.Node) {
	for _, n := range nodes {
		if n.IsVar() {
			n.Var = r.variable(n.Var)
		} else if n.Kind == algebra.KindTriple {
			r.nodes(&n.Triple.S, &n.Triple.P, &n.Triple.O)
		}
	}
}

func (r renaming) expr(e algebra.Expr) algebra.Expr {
	switch e := e.(type) {
	case algebra.Var:
		return r.variable(e)
	case *algebra.Call:
		for i, arg := range e.Args {
			e.Args[i] = r.expr(arg)
		}
	}
	return e
}

// pattern renames within one operator; algebra.Walk reaches the others.
func (r renaming) pattern(p algebra.Pattern) bool {
	switch p := p.(type) {
	case *algebra.BGP:
		for i := range p.Triples {
			r.nodes(&p.Triples[i].S, &p.Triples[i].P, &p.Triples[i].O)
		}
	case *algebra.PathPattern:
		r.nodes(&p.S, &p.O)
	case *algebra.Graph:
		r.nodes(&p.Name)
	case *algebra.Service:
		r.nodes(&p.Endpoint)
	case *algebra.Values:
		r.variables(p.Vars)
	case *algebra.Project:
		r.variables(p.Vars)
	case *algebra.LeftJoin:
		p.Expr = r.expr(p.Expr)
	case *algebra.Filter:
		p.Expr = r.expr(p.Expr)
	case *algebra.Extend:
		p.Var, p.Expr = r.variable(p.Var), r.expr(p.Expr)
	case *algebra.Group:
		r.variables(p.Keys)
		for i, aggregate := range p.Aggregates {
			p.Aggregates[i].Expr = r.expr(aggregate.Expr)
		}
	case *algebra.OrderBy:
		for i, key := range p.Keys {
			p.Keys[i].Expr = r.expr(key.Expr)
		}
	}
	return true
}
