package rdfio

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
)

// A turtleParser reads the Turtle family by recursive descent.
//
// Its terms borrow from keys, a stack: a production pushes the terms that it returns, and whoever
// is done with them cuts the stack back. Growing the stack leaves earlier terms valid in the old
// array, which is never written again.
//
// The first error sticks and turns the current token Invalid, which matches nothing, so every
// production unwinds without checking.
type turtleParser struct {
	*Reader
	lexer *lex.Lexer
	token *lex.Token
	keys  []byte
	base  string
	graph rdf.Term
	depth int
	err   error

	statementLine int // in N-Triples and N-Quads only: the line of the statement being read

	// What it takes to read on after an error.
	failedAt   lex.Kind // of the current token, before the error turned it Invalid
	inGraph    bool
	undeclared map[string]bool // the prefixes that have had their error
}

func newTurtleParser(r *Reader) *turtleParser {
	lexer := lex.NewTurtle(r.source)
	lexer.Next()
	return &turtleParser{Reader: r, lexer: lexer, token: &lexer.Token, base: r.options.Base, undeclared: map[string]bool{}}
}

func (p *turtleParser) next() {
	if p.err != nil {
		return
	}
	p.lexer.Next()
	if p.statementLine != 0 {
		p.checkLineToken()
	}
}

func (p *turtleParser) fail(err error) rdf.Term {
	if p.err == nil {
		p.err, p.failedAt = err, p.token.Kind
	}
	p.token.Kind = lex.Invalid
	return rdf.Term{}
}

func (p *turtleParser) unexpected(expected string) rdf.Term {
	return p.fail(p.lexer.Unexpected(*p.token, expected))
}

func (p *turtleParser) accept(kind lex.Kind) bool {
	if p.token.Kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *turtleParser) expect(kind lex.Kind) {
	if !p.accept(kind) {
		p.unexpected(kind.String())
	}
}

// enter passes an opening bracket, and leave the closing one.
func (p *turtleParser) enter() {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.lexer.TooDeep(*p.token, MaxDepth))
	}
	p.next()
}

func (p *turtleParser) leave(closing lex.Kind) {
	p.depth--
	p.expect(closing)
}

func (p *turtleParser) emit(subject, predicate, object rdf.Term, line int) {
	if p.err != nil {
		return
	}
	p.line = line
	if err := p.deliver(rdf.Quad{S: subject, P: predicate, O: object, G: p.graph}); err != nil {
		p.fail(err)
	}
}

func (p *turtleParser) document() error {
	for p.err == nil && p.token.Kind != lex.EOF {
		p.keys = p.keys[:0]
		switch {
		case p.token.Kind == lex.LangTag:
			p.directive(p.token.Text)
			p.expect(lex.Dot)
		case p.format == TriG && p.token.IsWord("graph"):
			p.next()
			p.wrappedGraph(p.resource("a graph name"))
		case p.token.Kind == lex.Word:
			p.directive(strings.ToLower(p.token.Text))
		case p.format == TriG && p.token.Kind == lex.OpenBrace:
			p.wrappedGraph(rdf.Term{})
		default:
			p.triplesOrGraph()
		}
		if p.err != nil {
			p.recoverStatement()
		}
	}
	return p.err
}

func (p *turtleParser) directive(name string) {
	switch name {
	case "prefix":
		p.next()
		if p.token.Kind != lex.PrefixedName || p.token.Text != "" {
			p.unexpected("a prefix that ends in ':'")
			return
		}
		prefix := strings.Clone(p.token.Prefix)
		p.next()
		if namespace := p.namespace(); p.err == nil {
			p.prefixes.Set(prefix, namespace)
		}
	case "base":
		p.next()
		p.base = p.namespace()
		p.declaredBase = p.base
	case "version":
		p.next()
		if p.token.Kind != lex.String || p.token.Long {
			p.unexpected(`a version such as "1.2"`)
		}
		p.next()
	default:
		p.unexpected("a subject or a directive")
	}
}

func (p *turtleParser) namespace() string {
	if p.token.Kind != lex.IRI {
		p.unexpected("an IRI in angle brackets")
		return ""
	}
	iri := p.resolved().Value()
	if len(iri) > MaxNamespaceBytes {
		p.fail(p.lexer.OverLimit(*p.token, namespaceTooLong))
	}
	p.next()
	return strings.Clone(iri)
}

func (p *turtleParser) triplesOrGraph() {
	subject, form := p.subject()
	if p.token.Kind == lex.OpenBrace && form == simpleSubject {
		if p.format != TriG {
			p.fail(p.lexer.Errorf(*p.token, "Turtle has no graphs; read this as TriG"))
		}
		p.wrappedGraph(subject)
		return
	}
	p.describe(subject, form)
	if !p.accept(lex.Dot) {
		p.unexpected("'.', ';' or ','")
	}
}

func (p *turtleParser) wrappedGraph(name rdf.Term) {
	p.inGraph = p.token.Kind == lex.OpenBrace
	p.expect(lex.OpenBrace)
	p.graph = name
	p.graphContent()
}

func (p *turtleParser) graphContent() {
	for mark := len(p.keys); p.token.Kind != lex.CloseBrace; p.keys = p.keys[:mark] {
		p.describe(p.subject())
		if !p.accept(lex.Dot) {
			break
		}
	}
	p.graph = rdf.Term{}
	if !p.accept(lex.CloseBrace) {
		p.unexpected("'.', ';', ',' or '}'")
		return
	}
	p.inGraph = false
}

// subjectForm decides what may follow a subject.
type subjectForm uint8

const (
	simpleSubject    subjectForm = iota // could also name a graph
	listSubject                         // needs predicates
	describedSubject                    // may stand alone
)

func (p *turtleParser) subject() (rdf.Term, subjectForm) {
	switch p.token.Kind {
	case lex.OpenBracket:
		node := p.freshBlank()
		if p.propertyList(node) {
			return node, describedSubject
		}
		return node, simpleSubject
	case lex.OpenParen:
		head := p.openCollection()
		p.collection(head)
		return head, listSubject
	case lex.OpenReified:
		return p.reifiedTriple(), describedSubject
	default:
		return p.resource("a subject"), simpleSubject
	}
}

func (p *turtleParser) describe(subject rdf.Term, form subjectForm) {
	if form != describedSubject || p.atVerb() {
		p.predicateObjects(subject)
	}
}

func (p *turtleParser) atVerb() bool {
	return p.token.Kind == lex.PrefixedName || p.token.Kind == lex.IRI || p.token.Kind == lex.Word
}

func (p *turtleParser) predicateObjects(subject rdf.Term) {
	for mark := len(p.keys); ; p.keys = p.keys[:mark] {
		p.objects(subject, p.verb())
		if p.token.Kind != lex.Semicolon {
			return
		}
		for p.token.Kind == lex.Semicolon {
			p.next()
		}
		if !p.atVerb() {
			return
		}
	}
}

func (p *turtleParser) objects(subject, predicate rdf.Term) {
	for mark := len(p.keys); ; p.keys = p.keys[:mark] {
		object := p.object(subject, predicate)
		if p.token.Kind == lex.Tilde || p.token.Kind == lex.OpenAnnotation {
			p.annotations(p.tripleTermOf(subject, predicate, object))
		}
		if !p.accept(lex.Comma) {
			return
		}
	}
}

// object reads an object and emits its triple, ahead of the triples inside it.
func (p *turtleParser) object(subject, predicate rdf.Term) (object rdf.Term) {
	switch line := p.token.Line; p.token.Kind {
	case lex.OpenBracket:
		object = p.freshBlank()
		p.emit(subject, predicate, object, line)
		p.propertyList(object)
	case lex.OpenParen:
		object = p.openCollection()
		p.emit(subject, predicate, object, line)
		p.collection(object)
	case lex.OpenReified:
		object = p.reifiedTriple()
		p.emit(subject, predicate, object, line)
	default:
		object = p.value()
		p.emit(subject, predicate, object, line)
	}
	return object
}

// propertyList reads from '[' to ']' and reports whether anything lay between.
func (p *turtleParser) propertyList(node rdf.Term) bool {
	p.enter()
	described := p.token.Kind != lex.CloseBracket
	if described {
		p.predicateObjects(node)
	}
	p.leave(lex.CloseBracket)
	return described
}

// openCollection passes '(' and returns the head of the list.
func (p *turtleParser) openCollection() rdf.Term {
	p.enter()
	if p.token.Kind == lex.CloseParen {
		return vocab.RDFNil
	}
	return p.freshBlank()
}

func (p *turtleParser) collection(node rdf.Term) {
	for mark := len(p.keys); p.err == nil && node != vocab.RDFNil; {
		p.object(node, vocab.RDFFirst)
		if p.token.Kind == lex.CloseParen {
			p.emit(node, vocab.RDFRest, vocab.RDFNil, p.token.Line)
			break
		}
		rest := p.freshBlank()
		p.emit(node, vocab.RDFRest, rest, p.token.Line)
		node = p.settle(mark, rest)
	}
	p.leave(lex.CloseParen)
}
