package expr

import (
	"fmt"

	"github.com/google/uuid"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
)

func not(c *call) *value {
	truth, ok := c.in[0].truth()
	if !ok {
		return nil
	}
	return c.out.setBool(!truth)
}

func isSameTerm(c *call) *value { return c.out.setBool(sameTerm(c.in[0], c.in[1])) }

func isKind(kind rdf.Kind) func(*call) *value {
	return func(c *call) *value { return c.out.setBool(c.in[0].kind() == kind) }
}

func isLiteral(c *call) *value { return c.out.setBool(c.in[0].kind().IsLiteral()) }

func isNumeric(c *call) *value {
	return c.out.setBool(c.in[0].kind() == rdf.KindTyped && c.in[0].asTyped().Kind().IsNumeric())
}

// tagged returns v's term if it has a language, and otherwise the zero Term, without decoding it.
func (v *value) tagged() rdf.Term {
	if v.kind() != rdf.KindLangString {
		return rdf.Term{}
	}
	return v.asTerm()
}

func hasLangDir(c *call) *value {
	return c.out.setBool(c.in[0].tagged().Direction() != rdf.NoDirection)
}

func lang(c *call) *value {
	if !c.in[0].kind().IsLiteral() {
		return nil
	}
	return c.out.setString(c.in[0].tagged().Language())
}

func langDir(c *call) *value {
	if !c.in[0].kind().IsLiteral() {
		return nil
	}
	return c.out.setString(string(c.in[0].tagged().Direction()))
}

func str(c *call) *value {
	if c.in[0].kind() == rdf.KindString {
		return c.in[0]
	}
	lexical, ok := c.in[0].lexical()
	if !ok {
		return nil
	}
	return c.out.setString(lexical)
}

func datatype(c *call) *value {
	switch v := c.in[0]; {
	case v.id.IsInline():
		return c.out.setTerm(v.id.InlineDatatype())
	case v.kind().IsLiteral():
		return c.out.setTerm(v.asTerm().Datatype())
	default:
		return nil
	}
}

func iri(c *call) *value {
	if c.in[0].kind() == rdf.KindIRI {
		return c.in[0]
	}
	reference, ok := c.in[0].asString()
	if !ok {
		return nil
	}
	resolved, _ := rdf.ResolveIRI(c.out.env.options.Base, reference)
	if !rdf.IsValidIRI(resolved) {
		return nil
	}
	return c.out.setKey(append(c.out.begin(rdf.KindIRI), resolved...))
}

func blankNode(c *call) *value {
	env := c.out.env
	if len(c.in) == 0 {
		return c.out.setID(env.NewBlank())
	}
	if c.in[0].kind() != rdf.KindString {
		return nil
	}
	label := blankLabel{c.row, c.in[0].asID()}
	id, ok := env.labelledBlanks[label]
	if !ok {
		id = env.NewBlank()
		env.labelledBlanks[label] = id
	}
	return c.out.setID(id)
}

func strDT(c *call) *value {
	lexical, ok := c.in[0].asString()
	if !ok || c.in[1].kind() != rdf.KindIRI {
		return nil
	}
	datatype := c.in[1].asTerm()
	if datatype == vocab.RDFLangString || datatype == vocab.RDFDirLangString {
		return nil
	}
	return c.out.setKey(rdf.AppendTyped(c.out.buf[:0], lexical, datatype))
}

// strLang is STRLANG, and with a third argument STRLANGDIR.
func strLang(c *call) *value {
	lexical, ok := c.in[0].asString()
	language, _ := c.in[1].asString()
	direction := rdf.NoDirection
	if len(c.in) > 2 {
		name, _ := c.in[2].asString()
		direction = rdf.Direction(name)
		ok = ok && (direction == rdf.LeftToRight || direction == rdf.RightToLeft)
	}
	if !ok || !rdf.IsValidLanguage(language) {
		return nil
	}
	return c.out.setKey(rdf.AppendLangString(c.out.buf[:0], lexical, language, direction))
}

func newUUID(kind rdf.Kind, prefix string) func(*call) *value {
	return func(c *call) *value {
		return c.out.setKey(append(append(c.out.begin(kind), prefix...), uuid.NewString()...))
	}
}

// maxTripleDepth keeps computed triple terms within what the readers of results accept.
const maxTripleDepth = 256

func triple(c *call) *value {
	s, p, o := c.in[0], c.in[1], c.in[2]
	if s.kind() != rdf.KindIRI && s.kind() != rdf.KindBlank || p.kind() != rdf.KindIRI {
		return nil
	}
	for depth, inner := 1, o.asTerm(); inner.IsTriple(); _, _, inner = inner.Triple() {
		if depth++; depth > maxTripleDepth {
			c.out.env.fail(fmt.Errorf("the query computes a triple term nested more than %d deep", maxTripleDepth))
			return nil
		}
	}
	return c.out.setKey(rdf.AppendTripleTerm(c.out.buf[:0], s.asTerm(), p.asTerm(), o.asTerm()))
}

func triplePart(position int) func(*call) *value {
	return func(c *call) *value {
		if c.in[0].kind() != rdf.KindTriple {
			return nil
		}
		s, p, o := c.in[0].asTerm().Triple()
		return c.out.setTerm([...]rdf.Term{s, p, o}[position])
	}
}

// castFunction returns the constructor function of an XSD datatype (SPARQL 1.1, 17.5).
func castFunction(datatype rdf.Term) builtin {
	caster, _ := xsd.NewCaster(datatype)
	kind := xsd.KindOf(datatype)
	textual := kind == xsd.String || kind == xsd.AnyURI
	canonical := !textual && kind.Datatype() == datatype
	return builtin{cost: readsValue, apply: func(c *call) *value {
		result := caster.Cast(castSource(c.in[0], textual))
		if canonical || result.Kind() == xsd.None {
			return c.out.setTyped(result)
		}
		return c.out.setKey(result.AppendCanonical(rdf.AppendTyped(c.out.buf[:0], "", datatype)))
	}}
}

// castSource returns the value to cast. An IRI or a literal with no value still has its text.
func castSource(v *value, toText bool) xsd.Value {
	if typed := v.asTyped(); typed.Kind() != xsd.None {
		return *typed
	}
	if lexical, ok := v.lexical(); ok && toText {
		return xsd.NewString(lexical)
	}
	return xsd.Parse(v.asTerm())
}
