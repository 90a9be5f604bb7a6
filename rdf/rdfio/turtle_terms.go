package rdfio

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
)

// push takes the stack with one more key appended, and returns that key's term.
func (p *turtleParser) push(grown []byte) rdf.Term {
	term := rdf.Borrow(grown[len(p.keys):])
	p.keys = grown
	return term
}

// settle moves a term down to mark and drops the rest of the stack above that.
func (p *turtleParser) settle(mark int, term rdf.Term) rdf.Term {
	p.keys = p.keys[:mark]
	return p.push(append(p.keys, term.Key()...))
}

func (p *turtleParser) freshBlank() rdf.Term { return p.push(p.blanks.appendFresh(p.keys)) }

func (p *turtleParser) tripleTermOf(subject, predicate, object rdf.Term) rdf.Term {
	return p.push(rdf.AppendTripleTerm(p.keys, subject, predicate, object))
}

// resolved returns the current IRI token's term.
func (p *turtleParser) resolved() rdf.Term {
	switch reference := p.token.Text; {
	case rdf.IsAbsoluteIRI(reference):
		return p.push(append(append(p.keys, byte(rdf.KindIRI)), reference...))
	case p.statementLine != 0:
		return p.fail(p.lexer.Errorf(*p.token, "N-Triples and N-Quads allow only absolute IRIs"))
	case p.base == "":
		return p.fail(p.lexer.Errorf(*p.token, noBase))
	default:
		return p.push(rdf.AppendResolvedIRI(append(p.keys, byte(rdf.KindIRI)), p.base, reference))
	}
}

func (p *turtleParser) iri(expected string) rdf.Term {
	iri := p.currentIRI(expected)
	p.next()
	return iri
}

func (p *turtleParser) currentIRI(expected string) rdf.Term {
	switch p.token.Kind {
	case lex.PrefixedName:
		namespace, declared := p.prefixes.Namespace(p.token.Prefix)
		if !declared && !p.undeclared[p.token.Prefix] {
			p.undeclared[strings.Clone(p.token.Prefix)] = true
			return p.fail(p.lexer.Errorf(*p.token, "the prefix %q is not declared", rdf.Excerpt(p.token.Prefix)+":"))
		}
		return p.push(append(append(append(p.keys, byte(rdf.KindIRI)), namespace...), p.token.Text...))
	case lex.IRI:
		return p.resolved()
	default:
		return p.unexpected(expected)
	}
}

func (p *turtleParser) verb() rdf.Term {
	if p.token.Kind == lex.Word && p.token.Text == "a" {
		p.next()
		return vocab.RDFType
	}
	return p.iri("a predicate")
}

// resource reads an IRI, or a blank node without properties.
func (p *turtleParser) resource(expected string) rdf.Term {
	switch p.token.Kind {
	case lex.Blank:
		node := p.push(p.blanks.appendLabelled(p.keys, p.token.Text))
		p.next()
		return node
	case lex.OpenBracket:
		p.next()
		p.expect(lex.CloseBracket)
		return p.freshBlank()
	default:
		if p.inPatch && p.token.Kind == lex.IRI && strings.HasPrefix(p.token.Text, "_:") {
			if node, err := ParseTerm(p.token.Text); err == nil {
				p.token.Kind, p.token.Text = lex.Blank, node.Value()
				return p.resource(expected)
			}
		}
		return p.iri(expected)
	}
}

// value reads an object that has no triples inside it.
func (p *turtleParser) value() rdf.Term {
	switch p.token.Kind {
	case lex.String:
		return p.literal()
	case lex.Integer:
		return p.bareLiteral(vocab.XSDInteger)
	case lex.Decimal:
		return p.bareLiteral(vocab.XSDDecimal)
	case lex.Double:
		return p.bareLiteral(vocab.XSDDouble)
	case lex.Word:
		if p.token.Text != "true" && p.token.Text != "false" {
			return p.unexpected("an object")
		}
		return p.bareLiteral(vocab.XSDBoolean)
	case lex.OpenTriple:
		return p.tripleTerm()
	default:
		return p.resource("an object")
	}
}

func (p *turtleParser) bareLiteral(datatype rdf.Term) rdf.Term {
	literal := p.push(rdf.AppendTyped(p.keys, p.token.Text, datatype))
	p.next()
	return literal
}

func (p *turtleParser) literal() rdf.Term {
	literal := p.push(append(append(p.keys, byte(rdf.KindString)), p.token.Text...))
	p.next()
	switch p.token.Kind {
	case lex.LangTag:
		tag, direction, ok := p.token.Language()
		if !ok {
			return p.fail(p.lexer.Errorf(*p.token, badLanguage))
		}
		literal = p.push(rdf.AppendLangString(p.keys, literal.Value(), tag, direction))
		p.next()
	case lex.DoubleCaret:
		p.next()
		datatype := p.currentIRI("a datatype IRI")
		if needsLanguage(datatype) {
			return p.fail(p.lexer.Errorf(*p.token, taggedDatatype))
		}
		literal = p.push(rdf.AppendTyped(p.keys, literal.Value(), datatype))
		p.next()
	default:
	}
	return literal
}

func (p *turtleParser) tripleTerm() rdf.Term {
	mark := len(p.keys)
	p.enter()
	subject, predicate, object := p.resource("a subject"), p.verb(), p.value()
	p.leave(lex.CloseTriple)
	return p.settle(mark, p.tripleTermOf(subject, predicate, object))
}
