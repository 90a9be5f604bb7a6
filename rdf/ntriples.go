package rdf

import (
	"strings"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

// String returns the term in canonical N-Triples syntax, and "" for the zero Term.
func (t Term) String() string { return string(t.Append(make([]byte, 0, 128))) }

// Append appends the term to dst in canonical N-Triples syntax.
func (t Term) Append(dst []byte) []byte { return (*Prefixes)(nil).Append(dst, t) }

// String returns the quad as an N-Quads statement, without a line end.
func (q Quad) String() string { return string(q.Append(make([]byte, 0, 256))) }

// Append appends the quad to dst as an N-Quads statement, without a line end.
func (q Quad) Append(dst []byte) []byte {
	dst = append(q.S.Append(dst), ' ')
	dst = append(q.P.Append(dst), ' ')
	dst = append(q.O.Append(dst), ' ')
	if !q.G.IsZero() {
		dst = append(q.G.Append(dst), ' ')
	}
	return append(dst, '.')
}

// Format returns the term in N-Triples syntax, but with prefixed names where p allows.
func (p *Prefixes) Format(t Term) string { return string(p.Append(make([]byte, 0, 128), t)) }

// Append appends the term to dst as Format returns it.
func (p *Prefixes) Append(dst []byte, t Term) []byte {
	switch t.Kind() {
	case KindIRI:
		if name, local, ok := p.Shorten(t.Value()); ok {
			return append(append(append(dst, name...), ':'), local...)
		}
		return appendIRI(dst, t.Value())
	case KindBlank:
		return append(append(dst, "_:"...), t.Value()...)
	case KindString:
		return AppendQuoted(dst, t.Value())
	case KindLangString:
		return append(append(AppendQuoted(dst, t.Value()), '@'), t.tag()...)
	case KindTyped:
		return p.Append(append(AppendQuoted(dst, t.Value()), "^^"...), t.Datatype())
	case KindTriple:
		subject, predicate, object := t.Triple()
		dst = p.Append(append(dst, "<<( "...), subject)
		dst = p.Append(append(dst, ' '), predicate)
		dst = p.Append(append(dst, ' '), object)
		return append(dst, " )>>"...)
	default:
		return dst
	}
}

// nonCharacterLead begins the UTF-8 of U+FFFE and U+FFFF, which the canonical form escapes.
const nonCharacterLead = 0xEF

// stringEscapes gives the letter that follows the backslash, or 0 for a byte that stands for itself.
var stringEscapes = func() (table [256]byte) {
	for c := range ' ' {
		table[c] = 'u'
	}
	table[0x7F], table[nonCharacterLead] = 'u', 'u'
	table['\b'], table['\t'], table['\n'], table['\f'], table['\r'] = 'b', 't', 'n', 'f', 'r'
	table['"'], table['\\'] = '"', '\\'
	return table
}()

// notInIRI is 1 for each byte that no IRI may hold.
var notInIRI = func() (table [256]byte) {
	for c := range table {
		if !chars.InIRI(byte(c)) {
			table[c] = 1
		}
	}
	return table
}()

// fitsInIRI reports whether an IRI may hold every byte of s. It branches once for eight of them.
func fitsInIRI(s string) bool {
	var found byte
	t := &notInIRI
	for ; len(s) >= 8; s = s[8:] {
		found |= t[s[0]] | t[s[1]] | t[s[2]] | t[s[3]] | t[s[4]] | t[s[5]] | t[s[6]] | t[s[7]]
	}
	for i := range len(s) {
		found |= notInIRI[s[i]]
	}
	return found == 0
}

// AppendQuoted appends s to dst as a canonical N-Triples string, which is also a JSON string.
func AppendQuoted(dst []byte, s string) []byte {
	return append(AppendEscaped(append(dst, '"'), s), '"')
}

// AppendEscaped appends s to dst as it stands between the quotes of a canonical N-Triples string.
func AppendEscaped(dst []byte, s string) []byte {
	copied := 0
	for i := range len(s) {
		escape := stringEscapes[s[i]]
		if escape == 0 {
			continue
		}
		dst, copied = append(dst, s[copied:i]...), i+1
		switch {
		case escape != 'u':
			dst = append(dst, '\\', escape)
		case s[i] != nonCharacterLead:
			dst = appendByteEscape(dst, s[i])
		case strings.HasPrefix(s[i:], "\uFFFE"):
			dst, copied = append(dst, `\uFFFE`...), i+3
		case strings.HasPrefix(s[i:], "\uFFFF"):
			dst, copied = append(dst, `\uFFFF`...), i+3
		default:
			copied = i
		}
	}
	return append(dst, s[copied:]...)
}

// appendIRI escapes what no IRI may hold, so that an unchecked term cannot break out of its brackets.
func appendIRI(dst []byte, iri string) []byte {
	dst = append(dst, '<')
	if fitsInIRI(iri) {
		return append(append(dst, iri...), '>')
	}
	copied := 0
	for i := range len(iri) {
		if notInIRI[iri[i]] != 0 {
			dst, copied = appendByteEscape(append(dst, iri[copied:i]...), iri[i]), i+1
		}
	}
	return append(append(dst, iri[copied:]...), '>')
}

func appendByteEscape(dst []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}
