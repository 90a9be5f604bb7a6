package xsd

import (
	"github.com/onticdb/ontic/rdf"
)

// Contains reports whether a literal's value is in the value space of a datatype, as OWL 2 defines those:
// 5 is an xsd:byte and an xsd:decimal, but not an xsd:double. Nothing is decided about a datatype that this
// package does not know, unless the literal has that very one.
func Contains(datatype, literal rdf.Term) (contained, decided bool) {
	const rdfNamespace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	space, own := lookup(datatype), lookup(literal.Datatype())
	switch {
	case datatype.Value() == "http://www.w3.org/2000/01/rdf-schema#Literal":
		return true, true
	case datatype == literal.Datatype():
		return Valid(literal), true
	case literal.Kind() == rdf.KindLangString:
		isPlain := datatype.Value() == rdfNamespace+"PlainLiteral"
		return isPlain, isPlain || space.kind != 0
	case datatype.Value() == rdfNamespace+"PlainLiteral":
		return own.kind == String, own.kind != 0
	case space.kind == 0 || own.kind == 0:
		return false, false
	}
	v := Parse(literal)
	if v.kind == Decimal && space.kind == Integer && Compare(v, Floor(v)) == Equal {
		whole, _ := NewCaster(Integer.Datatype())
		v = whole.Cast(v)
	}
	sameSpace := v.kind == space.kind || v.kind == Integer && space.kind == Decimal || v.kind.IsDuration() && space.kind == Duration
	return sameSpace && (space.admits == nil || space.admits(v)), true
}
