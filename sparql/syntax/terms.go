package syntax

import (
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
)

// keyOverhead is the most that a key adds to the text of its parts.
const keyOverhead = 12

func (p *parser) atIRI() bool { return p.at(lex.IRI) || p.at(lex.PrefixedName) }

func (p *parser) atA() bool { return p.at(lex.Word) && p.Token.Text == "a" }

func (p *parser) iri() rdf.Term {
	if !p.at(lex.PrefixedName) {
		return p.iriRef()
	}
	i, declared := p.prefixes.find(p.Token.Prefix)
	if !declared {
		panic(p.refuse(p.Token, "the prefix %s: is not declared", rdf.Excerpt(p.Token.Prefix)))
	}
	namespace, local := p.prologue.Prefixes[i].IRI, p.Token.Text
	key := append(p.keyBuffer(1+len(namespace)+len(local)), byte(rdf.KindIRI))
	p.Next()
	return p.keys.keep(append(append(key, namespace...), local...))
}

func (p *parser) iriRef() rdf.Term {
	if !p.at(lex.IRI) {
		panic(p.expected("an IRI"))
	}
	var key []byte
	switch reference, base := p.Token.Text, p.prologue.Base; {
	case rdf.IsAbsoluteIRI(reference):
		key = append(append(p.keyBuffer(1+len(reference)), byte(rdf.KindIRI)), reference...)
	case rdf.IsAbsoluteIRI(base):
		key = append(p.keyBuffer(2+len(base)+len(reference)), byte(rdf.KindIRI))
		key = rdf.AppendResolvedIRI(key, base, reference)
	default:
		panic(p.refuse(p.Token, "a relative IRI needs a BASE"))
	}
	p.Next()
	return p.keys.keep(key)
}

// predicate reads an IRI or the keyword a.
func (p *parser) predicate() rdf.Term {
	if p.atA() {
		p.Next()
		return vocab.RDFType
	}
	if !p.atIRI() {
		panic(p.expected("a predicate"))
	}
	return p.iri()
}

func (p *parser) verb() algebra.Node {
	if p.at(lex.Variable) {
		return algebra.VarNode(p.variable())
	}
	return algebra.TermNode(p.predicate())
}

func (p *parser) varOrIRI() algebra.Node {
	switch {
	case p.at(lex.Variable):
		return algebra.VarNode(p.variable())
	case p.atIRI():
		return algebra.TermNode(p.iri())
	default:
		panic(p.expected("a variable or an IRI"))
	}
}

// constant reads an IRI or a literal, if one is next.
func (p *parser) constant() (rdf.Term, bool) {
	switch p.Token.Kind {
	case lex.IRI, lex.PrefixedName:
		return p.iri(), true
	case lex.String:
		return p.quotedLiteral(), true
	case lex.Integer, lex.Decimal, lex.Double:
		return p.number(p.Token.Text), true
	}
	for _, truth := range [...]string{"true", "false"} {
		if p.acceptWord(truth) {
			return p.typed(truth, vocab.XSDBoolean), true
		}
	}
	return rdf.Term{}, false
}

// number consumes a numeric token and gives its datatype to a lexical form.
func (p *parser) number(lexical string) rdf.Term {
	datatype := vocab.XSDInteger
	if p.at(lex.Decimal) {
		datatype = vocab.XSDDecimal
	} else if p.at(lex.Double) {
		datatype = vocab.XSDDouble
	}
	p.Next()
	return p.typed(lexical, datatype)
}

func (p *parser) quotedLiteral() rdf.Term {
	lexical := p.Token.Text
	p.Next()
	switch {
	case p.at(lex.LangTag):
		language, direction, ok := p.Token.Language()
		if !ok {
			panic(p.refuse(p.Token, "not a language tag with an optional --ltr or --rtl"))
		}
		key := p.keyBuffer(keyOverhead + len(lexical) + len(p.Token.Text))
		p.Next()
		return p.keys.keep(rdf.AppendLangString(key, lexical, language, direction))
	case p.accept(lex.DoubleCaret):
		return p.typed(lexical, p.iri())
	default:
		return p.keys.keep(append(append(p.keyBuffer(1+len(lexical)), byte(rdf.KindString)), lexical...))
	}
}

func (p *parser) typed(lexical string, datatype rdf.Term) rdf.Term {
	return p.keys.keep(rdf.AppendTyped(p.keyBuffer(keyOverhead+len(lexical)+len(datatype.Key())), lexical, datatype))
}

func (p *parser) tripleTerm(s, predicate, o rdf.Term) rdf.Term {
	key := p.keyBuffer(keyOverhead + len(s.Key()) + len(predicate.Key()) + len(o.Key()))
	return p.keys.keep(rdf.AppendTripleTerm(key, s, predicate, o))
}

// tripleNode returns the node for <<( s p o )>>. It is a constant only if it is legal RDF and, outside
// data, has no blank node that a template would have to rename.
func (p *parser) tripleNode(t algebra.TriplePattern) algebra.Node {
	ground := t.S.IsTerm() && t.P.IsTerm() && t.O.IsTerm()
	if ground && (p.context.ground() || t.S.Term.IsIRI() && !t.O.Term.IsBlank()) {
		return algebra.TermNode(p.tripleTerm(t.S.Term, t.P.Term, t.O.Term))
	}
	return algebra.Node{Kind: algebra.KindTriple, Triple: new(t)}
}

// dataBlock reads what follows VALUES.
func (p *parser) dataBlock() *algebra.Values {
	values := new(algebra.Values)
	single := p.at(lex.Variable)
	if single {
		values.Vars = []algebra.Var{p.variable()}
	} else {
		values.Vars = p.dataVariables()
	}
	var cells []rdf.Term
	rows, width := 0, len(values.Vars)
	for p.expect(lex.OpenBrace); !p.accept(lex.CloseBrace); rows++ {
		if single {
			cells = push(cells, p.dataCell())
		} else {
			cells = p.dataRow(cells, width)
		}
	}
	values.Rows = make([][]rdf.Term, rows)
	for i := range values.Rows {
		values.Rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	return values
}

func (p *parser) dataVariables() (vars []algebra.Var) {
	var seen algebra.VarSet
	for p.expect(lex.OpenParen); !p.accept(lex.CloseParen); {
		token := p.Token
		v := p.variable()
		if seen.Has(v) {
			panic(p.refuse(token, "VALUES lists a variable twice"))
		}
		seen.Add(v)
		vars = append(vars, v)
	}
	return vars
}

func (p *parser) dataRow(cells []rdf.Term, width int) []rdf.Term {
	opening, start := p.Token, len(cells)
	for p.expect(lex.OpenParen); !p.accept(lex.CloseParen); {
		cells = push(cells, p.dataCell())
	}
	if found := len(cells) - start; found != width {
		panic(p.refuse(opening, "this row has %d values for %d variables", found, width))
	}
	return cells
}

func (p *parser) dataCell() rdf.Term {
	if p.acceptWord("UNDEF") {
		return rdf.Term{}
	}
	return p.dataValue()
}

func (p *parser) dataValue() rdf.Term {
	if term, ok := p.constant(); ok {
		return term
	}
	if !p.at(lex.OpenTriple) {
		panic(p.expected("an IRI, a literal or a triple term"))
	}
	p.open(lex.OpenTriple)
	term := p.tripleTerm(p.iri(), p.predicate(), p.dataValue())
	p.close(lex.CloseTriple)
	return term
}
