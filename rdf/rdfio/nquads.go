package rdfio

import (
	"slices"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
)

// lines reads N-Triples or N-Quads with Turtle's productions, refusing the tokens they lack.
func (p *turtleParser) lines() error {
	for p.err == nil && p.token.Kind != lex.EOF {
		if p.token.Line == p.line {
			p.unexpected("a new line")
		}
		p.keys, p.statementLine = p.keys[:0], p.token.Line
		p.checkLineToken()
		subject, predicate, object := p.resource("a subject"), p.verb(), p.value()
		p.graph = rdf.Term{}
		if p.format == NQuads && p.token.Kind != lex.Dot {
			p.graph = p.resource("a graph name or '.'")
		}
		line := p.statementLine
		p.statementLine = 0
		p.expect(lex.Dot)
		p.emit(subject, predicate, object, line)
		if p.err != nil {
			p.recoverLine(line)
		}
	}
	return p.err
}

func (p *turtleParser) checkLineToken() {
	switch p.token.Kind {
	case lex.EOF, lex.Invalid:
		return
	case lex.IRI, lex.Blank, lex.Dot, lex.DoubleCaret, lex.LangTag, lex.OpenTriple, lex.CloseTriple:
	default:
		isBare := slices.Contains([]lex.Kind{lex.Integer, lex.Decimal, lex.Double, lex.Word}, p.token.Kind)
		if isQuoted := p.token.Kind == lex.String && !p.token.Long && p.token.Quote == '"'; !isQuoted && (!isBare || !p.inPatch) {
			p.fail(p.lexer.Errorf(*p.token, "not allowed in N-Triples or N-Quads"))
		}
	}
	if p.token.Line != p.statementLine {
		p.fail(p.lexer.Errorf(*p.token, "the statement on line %d has no final '.' before", p.statementLine))
	}
}

// ParseTerm reads one term in N-Triples syntax. A blank node keeps its label.
func ParseTerm(text string) (rdf.Term, error) {
	lexer := lex.NewSPARQL(text) // the same tokens, without a buffer
	p := &turtleParser{Reader: new(Reader), lexer: lexer, token: &lexer.Token, statementLine: 1}
	p.next()
	term := p.value()
	p.expect(lex.EOF)
	if p.err != nil {
		return rdf.Term{}, p.err
	}
	return term, nil
}
