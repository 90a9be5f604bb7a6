package mapping

import (
	"cmp"
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

// MaxCombinations bounds the terms that one template or join key makes of one row, whose references may
// each have many values.
const MaxCombinations = 1 << 20

// generateAll returns the terms of several term maps.
func (r *row) generateAll(of *TriplesMap, maps []*TermMap) []rdf.Term {
	switch len(maps) {
	case 0:
		return nil
	case 1:
		return r.generate(of, maps[0])
	}
	all := len(r.terms)
	for _, m := range maps {
		end := len(r.terms)
		terms := r.generate(of, m)
		r.terms = append(r.terms[:end], terms...) // over the datatypes and languages that were made on the way
	}
	return r.terms[all:]
}

// generate returns the terms that a term map makes of the row (R2RML 11.2). It leaves out those that
// would be invalid, and records a fault.
func (r *row) generate(of *TriplesMap, m *TermMap) []rdf.Term {
	if !m.Constant.IsZero() {
		return unsafe.Slice(&m.Constant, 1) // most term maps are constants, and copying them shows in profiles
	}
	var annotations []rdf.Term
	if annotating := cmp.Or(m.Datatype, m.Language); annotating != nil {
		annotations = r.generate(of, annotating)
	}
	start := len(r.terms)
	switch {
	case m.isEmpty():
		r.terms = append(r.terms, rdf.Blank(fmt.Sprintf("%sr%dx%s", r.run.mapping.BlankScope, m.serial, r.identify())))
	default:
		for n := range r.combinations(m.Expression, max(len(annotations), 1)) {
			switch m.Type {
			case Literal:
				r.addLiterals(m, r.value(m.Expression, n, Literal), annotations)
			case BlankNode:
				r.addBlank(r.value(m.Expression, n, Literal).Text)
			default:
				r.addIRI(of, m, n)
			}
		}
	}
	return r.terms[start:]
}

// combinations returns in how many ways an expression's references can be given values. Each will be used
// so many times.
func (r *row) combinations(e Expression, uses int) int {
	count := 1
	for _, column := range e.Columns {
		count = min(count*len(r.values[column]), MaxCombinations+1)
	}
	if count*uses > MaxCombinations {
		r.fail("the values of %s make more than %d combinations", e.describe(r.source), MaxCombinations)
		return 0
	}
	return count
}

// value returns the nth combination of an expression, with a template's values made safe for a term type.
func (r *row) value(e Expression, n int, safeFor TermType) table.Value {
	if e.isReference() {
		return r.values[e.Columns[0]][n]
	}
	start := len(r.text)
	r.text = r.appendValue(r.text, e, n, safeFor)
	return table.Value{Text: rdf.Borrow(r.text[start:]).Key()}
}

func (r *row) appendValue(dst []byte, e Expression, n int, safeFor TermType) []byte {
	if e.isReference() {
		return append(dst, r.values[e.Columns[0]][n].Text...)
	}
	for i, column := range e.Columns {
		values, choice := r.values[column], 0
		if len(values) > 1 {
			choice, n = n%len(values), n/len(values)
		}
		dst = append(dst, e.Texts[i]...)
		if safeFor == IRI || safeFor == URI {
			dst = appendSafe(dst, values[choice].Text, safeFor)
		} else {
			dst = append(dst, values[choice].Text...)
		}
	}
	return append(dst, e.Texts[len(e.Columns)]...)
}

// keep adds the term whose key has been appended to text since start.
func (r *row) keep(start int) { r.terms = append(r.terms, rdf.Borrow(r.text[start:])) }

func (r *row) addIRI(of *TriplesMap, m *TermMap, n int) {
	start := len(r.text)
	r.text = r.appendValue(append(r.text, byte(rdf.KindIRI)), m.Expression, n, m.Type)
	iri := rdf.Borrow(r.text[start:]).Value()
	if rdf.IsValidIRI(iri) {
		r.keep(start)
		return
	}
	// The standard puts the base in front, and does not resolve against it.
	base := cmp.Or(of.base, r.run.mapping.Base)
	switch relative := !rdf.IsAbsoluteIRI(iri); {
	case relative && rdf.IsValidIRI(base+iri):
		r.terms = append(r.terms, rdf.IRI(base+iri))
	case relative && rdf.IsValidIRI("a:"+iri):
		r.fail("%q, made of %s, is a relative IRI; use a template that begins with a namespace, or declare a @base", rdf.Excerpt(iri), m.describe(r.source))
	case m.isReference():
		r.fail("%q in %s is not a valid IRI; mend it, or use a template, which percent-encodes values", rdf.Excerpt(iri), m.describe(r.source))
	default:
		r.fail("%q, made of %s, is not a valid IRI", rdf.Excerpt(iri), m.describe(r.source))
	}
}

// addBlank spells out the value in the label, so that different values never share a node.
func (r *row) addBlank(value string) {
	start := len(r.text)
	r.text = append(append(append(r.text, byte(rdf.KindBlank)), r.run.mapping.BlankScope...), 'b')
	for _, c := range []byte(value) {
		if isAlphanumeric(c) {
			r.text = append(r.text, c)
		} else {
			r.text = appendEscape(r.text, '_', c)
		}
	}
	r.keep(start)
}

// addLiterals adds a literal for each datatype or language. If there is none, the value keeps its natural datatype.
func (r *row) addLiterals(m *TermMap, value table.Value, annotations []rdf.Term) {
	if len(annotations) == 0 {
		start := len(r.text)
		if value.Datatype.IsZero() || m.Language != nil {
			r.text = append(append(r.text, byte(rdf.KindString)), value.Text...)
		} else {
			r.text = rdf.AppendTyped(r.text, value.Text, value.Datatype)
		}
		r.keep(start)
	}
	for _, annotation := range annotations {
		start := len(r.text)
		if m.Language != nil {
			if m.Language.Constant.IsZero() && !isLanguageTag(annotation.Value()) {
				r.fail("%q in %s is not a language tag", rdf.Excerpt(annotation.Value()), m.Language.describe(r.source))
				continue
			}
			r.text = rdf.AppendLangString(r.text, value.Text, annotation.Value(), rdf.NoDirection)
		} else {
			r.text = rdf.AppendTyped(r.text, value.Text, annotation)
			if !m.vouched && annotation != value.Datatype && (!xsd.Valid(rdf.Borrow(r.text[start:])) || needsLanguage(annotation)) {
				r.fail("%q in %s is not a valid %s", rdf.Excerpt(value.Text), cmp.Or(m.describe(r.source), "a constant"), vocab.Prefixes().Format(annotation))
				continue
			}
		}
		r.keep(start)
	}
}

// appendSafe percent-encodes all but the unreserved characters of an IRI (RFC 3987) or a URI.
func appendSafe(dst []byte, value string, safeFor TermType) []byte {
	for i := 0; i < len(value); {
		c, size := value[i], 1
		safe := isAlphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~'
		if c >= utf8.RuneSelf && safeFor == IRI {
			var character rune
			character, size = utf8.DecodeRuneInString(value[i:])
			safe = isUCSChar(character)
		}
		for end := i + size; i < end; i++ {
			if safe {
				dst = append(dst, value[i])
			} else {
				dst = appendEscape(dst, '%', value[i])
			}
		}
	}
	return dst
}

func isUCSChar(c rune) bool {
	if c > 0xFFFF {
		return c&0xFFFF <= 0xFFFD && (c < 0xE0000 || 0xE1000 <= c && c < 0xF0000)
	}
	return 0xA0 <= c && c <= 0xD7FF || 0xF900 <= c && c <= 0xFDCF || 0xFDF0 <= c && c <= 0xFFEF
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func appendEscape(dst []byte, mark, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, mark, digits[c>>4], digits[c&15])
}
