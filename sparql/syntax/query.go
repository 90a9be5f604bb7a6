package syntax

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

func (p *parser) query() *algebra.Query {
	p.declarations()
	q := &algebra.Query{Prologue: p.prologue}
	var l queryLevel
	switch {
	case p.atWord("SELECT"):
		p.selectClause(&l)
		p.datasetAndWhere(q, &l)
	case p.acceptWord("ASK"):
		q.Form = algebra.Ask
		p.datasetAndWhere(q, &l)
	case p.acceptWord("CONSTRUCT"):
		p.construct(q, &l)
	case p.acceptWord("DESCRIBE"):
		p.describe(q, &l)
	default:
		panic(p.expected("SELECT, CONSTRUCT, DESCRIBE or ASK"))
	}
	p.modifiers(&l)
	p.expect(lex.EOF)
	q.Pattern, q.Projection = p.translate(&l)
	if q.Form == algebra.Describe && q.Resources == nil {
		for _, v := range p.namedIn(algebra.InScope(q.Pattern)) {
			q.Resources = append(q.Resources, algebra.VarNode(v))
		}
	}
	q.Vars = p.vars
	return q
}

func (p *parser) datasetAndWhere(q *algebra.Query, l *queryLevel) {
	q.Dataset = p.dataset("FROM")
	l.where = p.whereClause()
}

func (p *parser) whereClause() algebra.Pattern {
	p.acceptWord("WHERE")
	return p.groupPattern()
}

// dataset reads FROM or USING clauses.
func (p *parser) dataset(keyword string) *algebra.Dataset {
	if !p.atWord(keyword) {
		return nil
	}
	type source struct {
		named bool
		iri   rdf.Term
	}
	dataset, seen := new(algebra.Dataset), map[source]bool{}
	for p.acceptWord(keyword) {
		next := source{p.acceptWord("NAMED"), p.iri()}
		switch {
		case seen[next]:
		case next.named:
			dataset.Named = append(dataset.Named, next.iri)
		default:
			dataset.Default = append(dataset.Default, next.iri)
		}
		seen[next] = true
	}
	return dataset
}

func (p *parser) describe(q *algebra.Query, l *queryLevel) {
	q.Form = algebra.Describe
	for more := !p.accept(lex.Star); more; more = p.at(lex.Variable) || p.atIRI() {
		q.Resources = append(q.Resources, p.varOrIRI())
	}
	q.Dataset = p.dataset("FROM")
	l.where = new(algebra.BGP)
	if p.atWord("WHERE") || p.at(lex.OpenBrace) {
		l.where = p.whereClause()
	}
}

func (p *parser) construct(q *algebra.Query, l *queryLevel) {
	q.Form = algebra.Construct
	if p.at(lex.OpenBrace) {
		q.Template = p.constructTemplate()
		p.datasetAndWhere(q, l)
		return
	}
	q.Dataset = p.dataset("FROM")
	p.expectWord("WHERE")
	q.Template = p.constructTemplate()
	bgp, blanks := new(algebra.BGP), map[rdf.Term]algebra.Var{}
	for _, triple := range q.Template {
		bgp.Triples = append(bgp.Triples, p.asPattern(triple, blanks))
	}
	l.where = bgp
}

func (p *parser) constructTemplate() []algebra.TriplePattern {
	p.context = inTemplate
	p.expect(lex.OpenBrace)
	p.triplesBlock()
	p.expect(lex.CloseBrace)
	p.context = inPattern
	return p.takeTriples(nil)
}

// asPattern returns a template's triple with variables for its blank nodes.
func (p *parser) asPattern(t algebra.TriplePattern, blanks map[rdf.Term]algebra.Var) algebra.TriplePattern {
	for _, n := range [...]*algebra.Node{&t.S, &t.O} {
		if n.Kind == algebra.KindTriple {
			n.Triple = new(p.asPattern(*n.Triple, blanks))
		} else if n.Term.IsBlank() {
			if _, seen := blanks[n.Term]; !seen {
				blanks[n.Term] = p.unnamed()
			}
			*n = algebra.VarNode(blanks[n.Term])
		}
	}
	return t
}
