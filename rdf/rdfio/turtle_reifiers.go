package rdfio

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
)

// annotations reads the reifiers and annotation blocks after an object.
func (p *turtleParser) annotations(triple rdf.Term) {
	var reifier rdf.Term
	for mark := len(p.keys); p.token.Kind == lex.Tilde || p.token.Kind == lex.OpenAnnotation; {
		line, named := p.token.Line, p.token.Kind == lex.Tilde
		if named || reifier.IsZero() {
			p.keys = p.keys[:mark]
			reifier = p.reifier()
			p.emit(reifier, vocab.RDFReifies, triple, line)
		}
		if !named {
			p.enter()
			p.predicateObjects(reifier)
			p.leave(lex.CloseAnnotation)
			reifier = rdf.Term{}
		}
	}
}

// reifier reads any '~' and the name after it, and makes a blank node if there is no name.
func (p *turtleParser) reifier() rdf.Term {
	if p.accept(lex.Tilde) {
		if k := p.token.Kind; k == lex.IRI || k == lex.PrefixedName || k == lex.Blank || k == lex.OpenBracket {
			return p.resource("a reifier")
		}
	}
	return p.freshBlank()
}

// reifiedTriple reads from '<<' to '>>' and returns the reifier.
func (p *turtleParser) reifiedTriple() rdf.Term {
	mark, line := len(p.keys), p.token.Line
	p.enter()
	var subject, object rdf.Term
	if p.token.Kind == lex.OpenReified {
		subject = p.reifiedTriple()
	} else {
		subject = p.resource("a subject")
	}
	predicate := p.verb()
	if p.token.Kind == lex.OpenReified {
		object = p.reifiedTriple()
	} else {
		object = p.value()
	}
	reifier := p.reifier()
	p.leave(lex.CloseReified)
	p.emit(reifier, vocab.RDFReifies, p.tripleTermOf(subject, predicate, object), line)
	return p.settle(mark, reifier)
}
