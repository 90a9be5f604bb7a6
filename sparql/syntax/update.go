package syntax

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

func (p *parser) update() *algebra.Update {
	u := new(algebra.Update)
	for p.declarations(); !p.at(lex.EOF); p.declarations() {
		u.Operations = append(u.Operations, p.operation())
		if !p.at(lex.EOF) {
			p.expect(lex.Semicolon)
		}
	}
	u.Prologue = p.prologue
	return u
}

func (p *parser) operation() algebra.Operation {
	p.vars, p.scope, p.chain = nil, nameTable{}, 0
	switch {
	case p.acceptWord("INSERT"):
		if p.acceptWord("DATA") {
			return &algebra.InsertData{Quads: p.quadData(inInsertData)}
		}
		return p.modify(&algebra.Modify{Insert: p.template(inTemplate, rdf.Term{})})
	case p.acceptWord("DELETE"):
		if p.acceptWord("DATA") {
			return &algebra.DeleteData{Quads: p.quadData(inDeleteData)}
		}
		if p.acceptWord("WHERE") {
			return p.deleteWhere()
		}
		return p.deleteInsert(rdf.Term{})
	case p.acceptWord("WITH"):
		with := p.iri()
		if p.acceptWord("INSERT") {
			return p.modify(&algebra.Modify{With: with, Insert: p.template(inTemplate, with)})
		}
		p.expectWord("DELETE")
		return p.deleteInsert(with)
	default:
		return p.graphOperation()
	}
}

func (p *parser) graphOperation() algebra.Operation {
	switch {
	case p.acceptWord("LOAD"):
		load := &algebra.Load{Silent: p.acceptWord("SILENT"), Source: p.iri()}
		if p.acceptWord("INTO") {
			load.Into = p.graphRef()
		}
		return load
	case p.acceptWord("CLEAR"):
		return &algebra.Clear{Silent: p.acceptWord("SILENT"), Target: p.target()}
	case p.acceptWord("DROP"):
		return &algebra.Drop{Silent: p.acceptWord("SILENT"), Target: p.target()}
	case p.acceptWord("CREATE"):
		return &algebra.Create{Silent: p.acceptWord("SILENT"), Graph: p.graphRef()}
	case p.acceptWord("ADD"):
		return p.transfer(algebra.Add)
	case p.acceptWord("COPY"):
		return p.transfer(algebra.Copy)
	case p.acceptWord("MOVE"):
		return p.transfer(algebra.Move)
	default:
		panic(p.expected("an update operation, such as INSERT or DELETE"))
	}
}

func (p *parser) graphRef() rdf.Term {
	p.expectWord("GRAPH")
	return p.iri()
}

func (p *parser) target() algebra.Target {
	switch {
	case p.acceptWord("DEFAULT"):
		return algebra.Target{Scope: algebra.DefaultGraph}
	case p.acceptWord("NAMED"):
		return algebra.Target{Scope: algebra.NamedGraphs}
	case p.acceptWord("ALL"):
		return algebra.Target{Scope: algebra.AllGraphs}
	case p.atWord("GRAPH"):
		return algebra.Target{Graph: p.graphRef()}
	default:
		panic(p.expected("GRAPH, DEFAULT, NAMED or ALL"))
	}
}

func (p *parser) transfer(mode algebra.TransferMode) *algebra.Transfer {
	transfer := &algebra.Transfer{Mode: mode, Silent: p.acceptWord("SILENT"), From: p.graphOrDefault()}
	p.expectWord("TO")
	transfer.To = p.graphOrDefault()
	return transfer
}

func (p *parser) graphOrDefault() rdf.Term {
	if p.acceptWord("DEFAULT") {
		return rdf.Term{}
	}
	p.acceptWord("GRAPH")
	return p.iri()
}

func (p *parser) deleteInsert(with rdf.Term) *algebra.Modify {
	m := &algebra.Modify{With: with, Delete: p.template(inDeleteTemplate, with)}
	if p.acceptWord("INSERT") {
		m.Insert = p.template(inTemplate, with)
	}
	return p.modify(m)
}

// modify reads what follows the templates.
func (p *parser) modify(m *algebra.Modify) *algebra.Modify {
	m.Using = p.dataset("USING")
	p.expectWord("WHERE")
	m.Where = p.groupPattern()
	m.Vars, m.Base = p.vars, p.prologue.Base
	return m
}

func (p *parser) deleteWhere() *algebra.Modify {
	m := &algebra.Modify{Delete: p.template(inDeleteTemplate, rdf.Term{}), Base: p.prologue.Base}
	var g group
	for rest := m.Delete; len(rest) > 0; {
		bgp, name := new(algebra.BGP), rest[0].G
		for ; len(rest) > 0 && rest[0].G == name; rest = rest[1:] {
			bgp.Triples = append(bgp.Triples, rest[0].TriplePattern)
		}
		if name.Kind == algebra.KindNone {
			g.join(bgp)
		} else {
			g.join(&algebra.Graph{Name: name, Input: bgp})
		}
	}
	m.Where, m.Vars = g.take(), p.vars
	return m
}

func (p *parser) template(context tripleContext, with rdf.Term) (quads []algebra.QuadPattern) {
	p.quads(context, func(t algebra.TriplePattern, graph algebra.Node) {
		if graph.Kind == algebra.KindNone && !with.IsZero() {
			graph = algebra.TermNode(with)
		}
		quads = append(quads, algebra.QuadPattern{TriplePattern: t, G: graph})
	})
	return quads
}

func (p *parser) quadData(context tripleContext) (quads []rdf.Quad) {
	p.blanks.block = p.blanks.newBlock()
	p.quads(context, func(t algebra.TriplePattern, graph algebra.Node) {
		quads = push(quads, rdf.Quad{S: t.S.Term, P: t.P.Term, O: t.O.Term, G: graph.Term})
	})
	return quads
}

// quads reads a QuadPattern or a QuadData.
func (p *parser) quads(context tripleContext, add func(t algebra.TriplePattern, graph algebra.Node)) {
	p.context = context
	p.expect(lex.OpenBrace)
	for p.graphTriples(algebra.Node{}, add); p.acceptWord("GRAPH"); p.graphTriples(algebra.Node{}, add) {
		graph := p.varOrIRI()
		p.expect(lex.OpenBrace)
		p.graphTriples(graph, add)
		p.expect(lex.CloseBrace)
		p.accept(lex.Dot)
	}
	p.expect(lex.CloseBrace)
	p.context = inPattern
}

// graphTriples hands on each statement as it is read, so that large data is not held twice.
func (p *parser) graphTriples(graph algebra.Node, add func(t algebra.TriplePattern, graph algebra.Node)) {
	for more := true; more && p.atTriples(); more = p.accept(lex.Dot) {
		p.statement()
		for _, triple := range p.triples {
			add(triple, graph)
		}
		p.triples = p.triples[:0]
	}
}
