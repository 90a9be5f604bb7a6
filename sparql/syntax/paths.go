package syntax

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/sparql/algebra"
)

// verbOrPath returns a path only if the verb is more than a variable or an IRI.
func (p *parser) verbOrPath() (algebra.Node, algebra.Path) {
	if p.context != inPattern || p.at(lex.Variable) {
		return p.verb(), nil
	}
	if !p.atIRI() && !p.atA() {
		return algebra.Node{}, p.path()
	}
	iri := p.predicate()
	switch p.Token.Kind {
	case lex.Slash, lex.Pipe, lex.Star, lex.Plus, lex.Question:
		return algebra.Node{}, p.alternativeFrom(p.sequenceFrom(p.repeated(&algebra.Link{IRI: iri})))
	default:
		return algebra.TermNode(iri), nil
	}
}

func (p *parser) path() algebra.Path { return p.alternativeFrom(p.sequence()) }

func (p *parser) alternativeFrom(first algebra.Path) algebra.Path {
	if !p.at(lex.Pipe) {
		return first
	}
	return &algebra.Alternative{Paths: separated(p, first, lex.Pipe, p.sequence)}
}

func (p *parser) sequence() algebra.Path { return p.sequenceFrom(p.step()) }

func (p *parser) sequenceFrom(first algebra.Path) algebra.Path {
	if !p.at(lex.Slash) {
		return first
	}
	return &algebra.Sequence{Steps: separated(p, first, lex.Slash, p.step)}
}

func (p *parser) step() algebra.Path {
	if p.accept(lex.Caret) {
		return &algebra.Inverse{Path: p.repeated(p.pathPrimary())}
	}
	return p.repeated(p.pathPrimary())
}

func (p *parser) repeated(path algebra.Path) algebra.Path {
	switch {
	case p.accept(lex.Star):
		return &algebra.ZeroOrMore{Path: path}
	case p.accept(lex.Plus):
		return &algebra.OneOrMore{Path: path}
	case p.accept(lex.Question):
		return &algebra.ZeroOrOne{Path: path}
	default:
		return path
	}
}

func (p *parser) pathPrimary() algebra.Path {
	switch {
	case p.accept(lex.Bang):
		return p.negatedSet()
	case p.at(lex.OpenParen):
		p.open(lex.OpenParen)
		path := p.path()
		p.close(lex.CloseParen)
		return path
	default:
		return &algebra.Link{IRI: p.predicate()}
	}
}

func (p *parser) negatedSet() algebra.Path {
	var forward, backward []rdf.Term
	bracketed := p.accept(lex.OpenParen)
	for more := !bracketed || !p.at(lex.CloseParen); more; more = bracketed && p.accept(lex.Pipe) {
		if p.accept(lex.Caret) {
			backward = append(backward, p.predicate())
		} else {
			forward = append(forward, p.predicate())
		}
	}
	if bracketed {
		p.expect(lex.CloseParen)
	}
	if backward == nil {
		return &algebra.NegatedSet{IRIs: forward}
	}
	inverse := &algebra.Inverse{Path: &algebra.NegatedSet{IRIs: backward}}
	if forward == nil {
		return inverse
	}
	return &algebra.Alternative{Paths: []algebra.Path{&algebra.NegatedSet{IRIs: forward}, inverse}}
}

// emitPath translates a path pattern, into triples as far as section 18.2.2.4 allows.
func (p *parser) emitPath(s algebra.Node, path algebra.Path, o algebra.Node) {
	switch path := path.(type) {
	case *algebra.Link:
		p.emit(s, algebra.TermNode(path.IRI), o)
		return
	case *algebra.Inverse:
		if link, ok := path.Path.(*algebra.Link); ok {
			p.emitPath(o, link, s)
			return
		}
	case *algebra.Sequence:
		last := len(path.Steps) - 1
		for _, step := range path.Steps[:last] {
			between := algebra.VarNode(p.unnamed())
			p.emitPath(s, step, between)
			s = between
		}
		p.emitPath(s, path.Steps[last], o)
		return
	}
	p.spend(tripleBytes)
	p.paths = append(p.paths, &algebra.PathPattern{S: s, Path: path, O: o})
}
