// Package rdf is the RDF 1.2 term model. Its subpackages hold the XSD value spaces and the
// readers and writers.
package rdf

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/onticdb/ontic/internal/sized"
)

// A Term is an IRI, a blank node, a literal or a triple term. Two terms are the same RDF term
// exactly when they are ==, so a Term can key a map. The zero Term is "no term": an unbound
// variable, or the default graph.
//
// A term is held as its key, one string that the store also writes to disk, so the layout is part
// of the storage format:
//
//	'I' iri
//	'B' label
//	'S' lexical                            xsd:string
//	'L' size tag lexical                   tag is "en" or "en--ltr", in lower case
//	'T' size datatype-key lexical          any other datatype
//	'3' size subject-key size predicate-key object-key
//
// Each size is the uvarint length of the field after it.
type Term struct{ key string }

// Kind is the sort of a term.
type Kind byte

// The kinds of term. Each value is the first byte of the key.
const (
	KindNone       Kind = 0
	KindIRI        Kind = 'I'
	KindBlank      Kind = 'B'
	KindString     Kind = 'S'
	KindLangString Kind = 'L'
	KindTyped      Kind = 'T'
	KindTriple     Kind = '3'
)

// IsResource reports whether t is an IRI or a blank node, and so can be a subject.
func (t Term) IsResource() bool { return t.IsIRI() || t.IsBlank() }

// IsLiteral reports whether k is one of the three kinds of literal.
func (k Kind) IsLiteral() bool { return k == KindString || k == KindLangString || k == KindTyped }

// Direction is the base direction of a language-tagged string.
type Direction string

// The base directions.
const (
	NoDirection Direction = ""
	LeftToRight Direction = "ltr"
	RightToLeft Direction = "rtl"
)

const (
	directionSeparator = "--"
	xsdStringKey       = "Ihttp://www.w3.org/2001/XMLSchema#string"
	langStringKey      = "Ihttp://www.w3.org/1999/02/22-rdf-syntax-ns#langString"
	dirLangStringKey   = "Ihttp://www.w3.org/1999/02/22-rdf-syntax-ns#dirLangString"
)

// IRI returns the term for an IRI, which it does not check.
func IRI(iri string) Term { return Term{string(KindIRI) + iri} }

// Blank returns the blank node with a label, given without "_:".
func Blank(label string) Term { return Term{string(KindBlank) + label} }

// String returns an xsd:string literal.
func String(lexical string) Term { return Term{string(KindString) + lexical} }

// LangString returns a language-tagged string, with its tag in lower case.
func LangString(lexical, language string, direction Direction) Term {
	key := make([]byte, 0, len(lexical)+len(language)+8)
	return Borrow(AppendLangString(key, lexical, language, direction))
}

// Typed returns a literal with exactly this lexical form and datatype, well-formed or not.
func Typed(lexical string, datatype Term) Term {
	return Borrow(AppendTyped(make([]byte, 0, len(lexical)+len(datatype.key)+3), lexical, datatype))
}

// TripleTerm returns the triple term <<( s p o )>>.
func TripleTerm(s, p, o Term) Term {
	return Borrow(AppendTripleTerm(make([]byte, 0, len(s.key)+len(p.key)+len(o.key)+5), s, p, o))
}

// AppendLangString appends the key of a language-tagged string to dst.
func AppendLangString(dst []byte, lexical, language string, direction Direction) []byte {
	size := len(language)
	if direction != NoDirection {
		size += len(directionSeparator) + len(direction)
	}
	dst = binary.AppendUvarint(append(dst, byte(KindLangString)), uint64(size))
	for _, c := range []byte(language) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	if direction != NoDirection {
		dst = append(append(dst, directionSeparator...), direction...)
	}
	return append(dst, lexical...)
}

// AppendTyped appends the key of a typed literal to dst.
func AppendTyped(dst []byte, lexical string, datatype Term) []byte {
	if datatype.key == xsdStringKey {
		return append(append(dst, byte(KindString)), lexical...)
	}
	return append(sized.Append(append(dst, byte(KindTyped)), datatype.key), lexical...)
}

// AppendTripleTerm appends the key of a triple term to dst.
func AppendTripleTerm(dst []byte, s, p, o Term) []byte {
	return append(sized.Append(sized.Append(append(dst, byte(KindTriple)), s.key), p.key), o.key...)
}

// FromKey returns the term whose Key is key.
func FromKey(key string) Term { return Term{key} }

// Borrow returns the term whose key is in buf, without copying. The term, and every string taken
// from it, is valid only until buf changes; Clone makes it permanent.
func Borrow(buf []byte) Term { return Term{unsafe.String(unsafe.SliceData(buf), len(buf))} }

// HasSoundKey reports whether a term that was made from outside bytes has the layout of a key. The
// methods of one that does not may panic.
func (t Term) HasSoundKey() bool {
	var space [4]Term
	for parts := append(space[:0], t); len(parts) > 0; {
		part := parts[len(parts)-1]
		parts = parts[:len(parts)-1]
		switch kind := part.Kind(); {
		case part.IsZero() || kind == KindIRI || kind == KindBlank || kind == KindString:
		case kind == KindLangString && holdsSized(part.key[1:], 1):
		case kind == KindTyped && holdsSized(part.key[1:], 1):
			parts = append(parts, part.Datatype())
		case kind == KindTriple && holdsSized(part.key[1:], 2):
			s, p, o := part.Triple()
			parts = append(parts, o, p, s)
		default:
			return false
		}
	}
	return true
}

// Key returns the term's encoding.
func (t Term) Key() string { return t.key }

// Clone returns an equal term that shares no memory with t.
func (t Term) Clone() Term { return Term{strings.Clone(t.key)} }

// Kind returns the sort of the term.
func (t Term) Kind() Kind {
	if t.key == "" {
		return KindNone
	}
	return Kind(t.key[0])
}

// IsZero reports whether t is the zero Term.
func (t Term) IsZero() bool { return t.key == "" }

// IsIRI reports whether t is an IRI.
func (t Term) IsIRI() bool { return t.Kind() == KindIRI }

// IsBlank reports whether t is a blank node.
func (t Term) IsBlank() bool { return t.Kind() == KindBlank }

// IsLiteral reports whether t is a literal.
func (t Term) IsLiteral() bool { return t.Kind().IsLiteral() }

// IsTriple reports whether t is a triple term.
func (t Term) IsTriple() bool { return t.Kind() == KindTriple }

// Value returns the IRI, the blank node's label or the literal's lexical form. It is always a
// suffix of the key, and empty for a triple term.
func (t Term) Value() string {
	switch t.Kind() {
	case KindIRI, KindBlank, KindString:
		return t.key[1:]
	case KindLangString, KindTyped:
		_, lexical := cutSized(t.key[1:])
		return lexical
	default:
		return ""
	}
}

// Datatype returns a literal's datatype IRI, and the zero Term for other terms.
func (t Term) Datatype() Term {
	switch t.Kind() {
	case KindString:
		return Term{xsdStringKey}
	case KindLangString:
		if t.Direction() != NoDirection {
			return Term{dirLangStringKey}
		}
		return Term{langStringKey}
	case KindTyped:
		datatype, _ := cutSized(t.key[1:])
		return Term{datatype}
	default:
		return Term{}
	}
}

// Language returns a literal's language tag in lower case, or "".
func (t Term) Language() string {
	language, _, _ := strings.Cut(t.tag(), directionSeparator)
	return language
}

// Direction returns a literal's base direction.
func (t Term) Direction() Direction {
	_, direction, _ := strings.Cut(t.tag(), directionSeparator)
	return Direction(direction)
}

// Triple returns the parts of a triple term, and zero Terms for other terms.
func (t Term) Triple() (s, p, o Term) {
	if !t.IsTriple() {
		return s, p, o
	}
	s.key, o.key = cutSized(t.key[1:])
	p.key, o.key = cutSized(o.key)
	return s, p, o
}

func (t Term) tag() string {
	if t.Kind() != KindLangString {
		return ""
	}
	tag, _ := cutSized(t.key[1:])
	return tag
}

// holdsSized reports whether a string begins with so many sized fields.
func holdsSized(s string, fields int) bool {
	rest, whole := unsafe.Slice(unsafe.StringData(s), len(s)), true
	for ; fields > 0 && whole; fields-- {
		_, rest, whole = sized.TryCut(rest)
	}
	return whole
}

func cutSized(s string) (field, rest string) {
	size, width := binary.Uvarint(unsafe.Slice(unsafe.StringData(s), len(s)))
	return s[width : width+int(size)], s[width+int(size):]
}
