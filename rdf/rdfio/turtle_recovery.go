package rdfio

import "github.com/onticdb/ontic/rdf/lex"

// listError moves the parser's error to the list, and reports whether to look for more.
func (p *turtleParser) listError() bool {
	failure, ok := asSyntaxError(p.err)
	if !ok {
		return false
	}
	p.err, p.depth, p.statementLine = nil, 0, 0
	p.token.Kind = p.failedAt
	if !p.list(failure) || p.token.Kind == lex.Invalid && !p.lexer.Resume() {
		p.fail(errListed)
	}
	return p.err == nil
}

// skipToken passes a token of a statement that is already in error. An ill-formed one is listed too.
func (p *turtleParser) skipToken() {
	if p.token.Kind != lex.Invalid {
		p.next()
		return
	}
	p.unexpected("")
	p.listError()
}

// recoverLine goes on from the first token after a line that is in error.
func (p *turtleParser) recoverLine(line int) {
	if p.listError() {
		for p.err == nil && p.token.Kind != lex.EOF && p.token.Line <= line {
			p.skipToken()
		}
	}
}

// recoverStatement goes on from the end of a statement that is in error.
func (p *turtleParser) recoverStatement() {
	for p.listError() {
		p.skipStatement()
		if p.inGraph && p.err == nil && p.token.Kind != lex.EOF {
			p.graphContent()
		}
	}
}

func (p *turtleParser) skipStatement() {
	for p.err == nil && p.token.Kind != lex.EOF {
		kind := p.token.Kind
		p.skipToken()
		if kind == lex.OpenBrace || kind == lex.CloseBrace {
			p.inGraph = kind == lex.OpenBrace
		}
		if kind == lex.Dot || kind == lex.CloseBrace {
			return
		}
	}
}
