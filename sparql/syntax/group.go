package syntax

import (
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A group is a GroupGraphPattern being translated (section 18.2.2.6).
type group struct {
	joined  []algebra.Pattern
	filters []algebra.Expr
	inScope algebra.VarSet

	// The open basic graph pattern, which goes on across filters.
	block   int
	triples []algebra.TriplePattern
	paths   []algebra.Pattern
}

func (g *group) join(pattern algebra.Pattern) {
	if bgp, ok := pattern.(*algebra.BGP); ok && len(bgp.Triples) == 0 {
		return
	}
	g.inScope.AddInScope(pattern)
	g.joined = append(g.joined, pattern)
}

func (g *group) closeBlock() {
	if len(g.triples) > 0 {
		g.join(&algebra.BGP{Triples: g.triples})
	}
	for _, path := range g.paths {
		g.join(path)
	}
	g.block, g.triples, g.paths = 0, nil, nil
}

// take removes and returns the group so far, without its filters.
func (g *group) take() algebra.Pattern {
	joined := g.joined
	switch len(joined) {
	case 0:
		return new(algebra.BGP)
	case 1:
		g.joined = joined[:0]
		return joined[0]
	default:
		g.joined = nil
		return &algebra.Join{Inputs: joined}
	}
}

func conjunction(exprs []algebra.Expr) algebra.Expr {
	switch len(exprs) {
	case 0:
		return nil
	case 1:
		return exprs[0]
	default:
		return &algebra.Call{Func: algebra.FuncAnd, Args: exprs}
	}
}

func filtered(pattern algebra.Pattern, condition algebra.Expr) algebra.Pattern {
	if condition == nil {
		return pattern
	}
	return &algebra.Filter{Input: pattern, Expr: condition}
}

func (p *parser) groupPattern() algebra.Pattern { return filtered(p.groupAndFilter()) }

// groupAndFilter returns a group's own filters apart, because OPTIONAL takes these as its condition
// and must not take those of a group inside.
func (p *parser) groupAndFilter() (pattern algebra.Pattern, filter algebra.Expr) {
	outerChain, outerAggregates := p.beginChain(), p.aggregates
	p.aggregates = nil
	p.open(lex.OpenBrace)
	if p.atWord("SELECT") {
		pattern = p.subquery()
	} else {
		pattern, filter = p.groupElements()
	}
	p.close(lex.CloseBrace)
	p.aggregates = outerAggregates
	p.endChain(outerChain)
	return pattern, filter
}

func (p *parser) groupElements() (algebra.Pattern, algebra.Expr) {
	var g group
	for p.groupTriples(&g); !p.at(lex.CloseBrace); p.groupTriples(&g) {
		if p.acceptWord("FILTER") {
			g.filters = append(g.filters, p.constraint())
		} else {
			g.closeBlock()
			p.groupElement(&g)
		}
		p.accept(lex.Dot)
	}
	g.closeBlock()
	return g.take(), conjunction(g.filters)
}

func (p *parser) groupTriples(g *group) {
	if g.block == 0 {
		g.block = p.blanks.newBlock()
	}
	p.blanks.block = g.block
	p.triplesBlock()
	g.triples = p.takeTriples(g.triples)
	g.paths, p.paths = append(g.paths, p.paths...), p.paths[:0]
}

func (p *parser) groupElement(g *group) {
	switch {
	case p.at(lex.OpenBrace):
		g.join(p.union())
	case p.acceptWord("OPTIONAL"):
		right, condition := p.groupAndFilter()
		g.inScope.AddInScope(right)
		p.replace(g, &algebra.LeftJoin{Left: g.take(), Right: right, Expr: condition})
	case p.acceptWord("MINUS"):
		p.replace(g, &algebra.Minus{Left: g.take(), Right: p.groupPattern()})
	case p.acceptWord("LATERAL"):
		p.lateral(g)
	case p.acceptWord("BIND"):
		p.expect(lex.OpenParen)
		expr := p.expression()
		p.expectWord("AS")
		p.replace(g, &algebra.Extend{Input: g.take(), Var: p.assigned(&g.inScope), Expr: expr})
		p.expect(lex.CloseParen)
	case p.acceptWord("GRAPH"):
		g.join(&algebra.Graph{Name: p.varOrIRI(), Input: p.groupPattern()})
	case p.acceptWord("SERVICE"):
		g.join(&algebra.Service{Silent: p.acceptWord("SILENT"), Endpoint: p.varOrIRI(), Input: p.groupPattern()})
	case p.acceptWord("VALUES"):
		g.join(p.dataBlock())
	case p.atTriples():
		panic(p.expected("'.' between triples"))
	default:
		panic(p.expected("a graph pattern or '}'"))
	}
}

func (p *parser) lateral(g *group) {
	outer := p.correlated
	p.correlated = outer.Union(g.inScope).Clone()
	right := p.groupPattern()
	p.correlated = outer
	g.inScope.AddInScope(right)
	p.replace(g, &algebra.Lateral{Left: g.take(), Right: right})
}

// replace makes an operator that has taken the group so far into the whole of it.
func (p *parser) replace(g *group, operator algebra.Pattern) {
	p.countOperator()
	g.joined = append(g.joined, operator)
}

// assigned reads the variable after AS and brings it into scope.
func (p *parser) assigned(inScope *algebra.VarSet) algebra.Var {
	token := p.Token
	v := p.variable()
	p.checkUnassigned(token, v, *inScope)
	inScope.Add(v)
	return v
}

func (p *parser) checkUnassigned(t lex.Token, v algebra.Var, inScope algebra.VarSet) {
	if inScope.Has(v) {
		panic(p.refuse(t, "AS cannot assign a variable that is already in scope"))
	}
}

func (p *parser) union() algebra.Pattern {
	first := p.groupPattern()
	if !p.atWord("UNION") {
		return first
	}
	inputs := append(make([]algebra.Pattern, 0, 2), first)
	for p.acceptWord("UNION") {
		inputs = append(inputs, p.groupPattern())
	}
	return &algebra.Union{Inputs: inputs}
}
