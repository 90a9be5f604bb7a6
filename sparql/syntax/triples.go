package syntax

import (
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// A tripleContext is where triples stand, which decides what they may hold.
type tripleContext uint8

const (
	inPattern        tripleContext = iota // paths are allowed, and blank nodes are variables
	inTemplate                            // CONSTRUCT and INSERT
	inDeleteTemplate                      // no blank nodes
	inInsertData                          // no variables
	inDeleteData                          // neither
)

func (c tripleContext) ground() bool { return c == inInsertData || c == inDeleteData }

func (p *parser) emit(s, predicate, o algebra.Node) {
	p.spend(tripleBytes)
	p.triples = append(p.triples, algebra.TriplePattern{S: s, P: predicate, O: o})
}

// takeTriples moves the triples read so far to the end of dst.
func (p *parser) takeTriples(dst []algebra.TriplePattern) []algebra.TriplePattern {
	dst, p.triples = append(dst, p.triples...), p.triples[:0]
	return dst
}

// atTriples reports whether a subject is next.
func (p *parser) atTriples() bool {
	switch p.Token.Kind {
	case lex.Variable, lex.IRI, lex.PrefixedName, lex.Blank, lex.String, lex.Integer, lex.Decimal,
		lex.Double, lex.OpenBracket, lex.OpenParen, lex.OpenReified, lex.OpenTriple:
		return true
	default:
		return p.atWord("true") || p.atWord("false")
	}
}

// triplesBlock reads statements separated by dots.
func (p *parser) triplesBlock() {
	for p.atTriples() {
		p.statement()
		if !p.accept(lex.Dot) {
			return
		}
	}
}

// statement reads a TriplesSameSubject. A subject that makes triples of its own may stand alone.
func (p *parser) statement() {
	first, before := p.Token, len(p.triples)+len(p.paths)
	subject := p.graphNode()
	p.checkSubject(first, subject)
	if len(p.triples)+len(p.paths) == before || p.atVerb() {
		p.propertyList(subject)
	}
}

// checkSubject refuses data that is not RDF. In a pattern such a subject just never matches, and in a
// template it makes no triple.
func (p *parser) checkSubject(t lex.Token, subject algebra.Node) {
	if p.context.ground() && !subject.Term.IsIRI() && !subject.Term.IsBlank() {
		panic(p.refuse(t, "a subject must be an IRI or a blank node"))
	}
}

func (p *parser) atVerb() bool {
	switch p.Token.Kind {
	case lex.Variable, lex.IRI, lex.PrefixedName:
		return true
	case lex.Caret, lex.Bang, lex.OpenParen:
		return p.context == inPattern
	default:
		return p.atA()
	}
}

func (p *parser) propertyList(subject algebra.Node) {
	p.objectList(subject)
	for p.accept(lex.Semicolon) {
		if p.atVerb() {
			p.objectList(subject)
		}
	}
}

// objectList reads a verb or a path, and its objects.
func (p *parser) objectList(subject algebra.Node) {
	verb, path := p.verbOrPath()
	for more := true; more; more = p.accept(lex.Comma) {
		object := p.graphNode()
		annotated := p.at(lex.Tilde) || p.at(lex.OpenAnnotation)
		switch {
		case path == nil:
			p.emit(subject, verb, object)
			if annotated {
				p.annotations(p.tripleNode(algebra.TriplePattern{S: subject, P: verb, O: object}))
			}
		case annotated:
			panic(p.refuse(p.Token, "a triple with a property path cannot be reified or annotated"))
		default:
			p.emitPath(subject, path, object)
		}
	}
}

// annotations reads reifiers and annotation blocks. A block belongs to the reifier just before it,
// or else to a new one.
func (p *parser) annotations(triple algebra.Node) {
	for p.at(lex.Tilde) || p.at(lex.OpenAnnotation) {
		reifier := p.reifier(p.Token, triple)
		if p.at(lex.OpenAnnotation) {
			p.open(lex.OpenAnnotation)
			p.propertyList(reifier)
			p.close(lex.CloseAnnotation)
		}
	}
}

// reifier reads an optional Reifier, for the syntax that begins at t, and emits its rdf:reifies.
func (p *parser) reifier(t lex.Token, triple algebra.Node) (reifier algebra.Node) {
	if p.accept(lex.Tilde) && (p.atIRI() || p.at(lex.Variable) || p.at(lex.Blank) || p.at(lex.OpenBracket)) {
		reifier = p.term()
	} else {
		reifier = p.freshBlank(t)
	}
	p.emit(reifier, algebra.TermNode(vocab.RDFReifies), triple)
	return reifier
}

func (p *parser) graphNode() algebra.Node {
	switch p.Token.Kind {
	case lex.OpenBracket:
		node := p.freshBlank(p.Token)
		p.open(lex.OpenBracket)
		if !p.at(lex.CloseBracket) {
			p.propertyList(node)
		}
		p.close(lex.CloseBracket)
		return node
	case lex.OpenParen:
		return p.collection()
	default:
		return p.termOrReified()
	}
}

func (p *parser) collection() algebra.Node {
	opening, end := p.Token, algebra.TermNode(vocab.RDFNil)
	p.open(lex.OpenParen)
	head := end
	if !p.at(lex.CloseParen) {
		head = p.freshBlank(opening)
	}
	for cell := head; cell != end; {
		p.emit(cell, algebra.TermNode(vocab.RDFFirst), p.graphNode())
		rest := end
		if !p.at(lex.CloseParen) {
			rest = p.freshBlank(opening)
		}
		p.emit(cell, algebra.TermNode(vocab.RDFRest), rest)
		cell = rest
	}
	p.close(lex.CloseParen)
	return head
}

func (p *parser) termOrReified() algebra.Node {
	if !p.at(lex.OpenReified) {
		return p.term()
	}
	opening := p.Token
	p.open(lex.OpenReified)
	reifier := p.reifier(opening, p.innerTriple(p.termOrReified))
	p.close(lex.CloseReified)
	return reifier
}

// term reads a node that makes no triples of its own.
func (p *parser) term() algebra.Node {
	switch p.Token.Kind {
	case lex.Variable:
		return algebra.VarNode(p.variable())
	case lex.Blank:
		return p.labelledBlank()
	case lex.OpenBracket:
		node := p.freshBlank(p.Token)
		p.Next()
		p.expect(lex.CloseBracket)
		return node
	case lex.OpenTriple:
		p.open(lex.OpenTriple)
		node := p.innerTriple(p.term)
		p.close(lex.CloseTriple)
		return node
	}
	term, ok := p.constant()
	if !ok {
		panic(p.expected("a variable or an RDF term"))
	}
	return algebra.TermNode(term)
}

// innerTriple reads the inside of a triple term or a reified triple.
func (p *parser) innerTriple(node func() algebra.Node) algebra.Node {
	first := p.Token
	subject := node()
	p.checkSubject(first, subject)
	return p.tripleNode(algebra.TriplePattern{S: subject, P: p.verb(), O: node()})
}
