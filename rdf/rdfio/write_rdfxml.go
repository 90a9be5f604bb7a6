package rdfio

import (
	"encoding/xml"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/chars"
	"github.com/onticdb/ontic/rdf/internal/xmltoken"
	"github.com/onticdb/ontic/rdf/vocab"
)

// An xmlEncoder streams RDF/XML, one rdf:Description for each run of a subject.
type xmlEncoder struct {
	prefixes map[string]string // by namespace
	open     bool
}

func (e *xmlEncoder) begin(dst []byte, prefixes *rdf.Prefixes) []byte {
	e.prefixes = map[string]string{vocab.RDF: "rdf"}
	dst = append(dst, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rdf:RDF xmlns:rdf=\""+vocab.RDF+`"`...)
	for name, namespace := range prefixes.All() {
		reserved := name == "" || name == "rdf" || name == "its" || strings.HasPrefix(strings.ToLower(name), "xml")
		if !reserved && e.prefixes[namespace] == "" && xmlLocalName(name) == name && xmltoken.IsText(namespace) {
			e.prefixes[namespace] = name
			dst = appendAttribute(append(dst, "\n   "...), "xmlns:"+name, namespace)
		}
	}
	return append(dst, ">\n"...)
}

func (e *xmlEncoder) quad(dst []byte, q rdf.Quad, shared sharing) []byte {
	if shared <= newSubject {
		dst = append(appendDescription(append(e.closeDescription(dst), "  "...), q.S), '\n')
		e.open = true
	}
	return append(e.appendProperty(append(dst, "    "...), q.P, q.O), '\n')
}

func (e *xmlEncoder) end(dst []byte) []byte {
	return append(e.closeDescription(dst), "</rdf:RDF>\n"...)
}

func (e *xmlEncoder) closeDescription(dst []byte) []byte {
	if e.open {
		dst = append(dst, "  </rdf:Description>\n"...)
	}
	return dst
}

func appendDescription(dst []byte, subject rdf.Term) []byte {
	return append(appendNode(append(dst, "<rdf:Description"...), "rdf:about", subject), '>')
}

func (e *xmlEncoder) appendProperty(dst []byte, predicate, object rdf.Term) []byte {
	name := xmlLocalName(predicate.Value())
	namespace := strings.TrimSuffix(predicate.Value(), name)
	if prefix := e.prefixes[namespace]; prefix != "" {
		name = prefix + ":" + name
		dst = append(append(dst, '<'), name...)
	} else {
		dst = appendAttribute(append(append(dst, '<'), name...), "xmlns", namespace)
	}
	switch {
	case object.IsResource():
		return append(appendNode(dst, "rdf:resource", object), "/>"...)
	case object.IsTriple():
		s, p, o := object.Triple()
		dst = appendDescription(append(dst, ` rdf:version="1.2" rdf:parseType="Triple">`...), s)
		dst = append(e.appendProperty(dst, p, o), "</rdf:Description>"...)
	default:
		dst = append(append(appendLiteralAttributes(dst, object), '>'), xmlTextEscaper.Replace(object.Value())...)
	}
	return append(append(append(dst, "</"...), name...), '>')
}

func appendLiteralAttributes(dst []byte, literal rdf.Term) []byte {
	if literal.Kind() == rdf.KindTyped {
		return appendAttribute(dst, "rdf:datatype", literal.Datatype().Value())
	}
	if literal.Language() != "" {
		dst = appendAttribute(dst, "xml:lang", literal.Language())
	}
	if literal.Direction() != rdf.NoDirection {
		dst = append(dst, ` rdf:version="1.2" xmlns:its="`+itsNamespace+`" its:version="2.0"`...)
		dst = appendAttribute(dst, "its:dir", string(literal.Direction()))
	}
	return dst
}

func appendNode(dst []byte, iriAttribute string, node rdf.Term) []byte {
	if node.IsIRI() {
		return appendAttribute(dst, iriAttribute, node.Value())
	}
	// An XML name cannot begin with a digit. Marking '_' too keeps different labels different.
	label := node.Value()
	if label == "" || label[0] == '_' || chars.IsDigit(rune(label[0])) {
		label = "_" + label
	}
	return appendAttribute(dst, "rdf:nodeID", label)
}

func appendAttribute(dst []byte, name, value string) []byte {
	dst = append(append(append(dst, ' '), name...), `="`...)
	return append(append(dst, xmlAttributeEscaper.Replace(value)...), '"')
}

// xmlLocalName returns the longest end of an IRI that is an element name, or "".
func xmlLocalName(iri string) string {
	start := len(iri)
	for end := len(iri); end > 0; {
		r, width := utf8.DecodeLastRuneInString(iri[:end])
		end -= width
		if r != '.' && !chars.IsName(r) || r >= utf8.RuneSelf && !isPortableName(r) {
			break
		}
		if chars.IsNameStart(r) {
			start = end
		}
	}
	return iri[start:]
}

// isPortableName reports whether parsers that keep the narrower names of XML 1.0's fourth edition,
// as Go's does, let a name begin with r.
func isPortableName(r rune) bool {
	_, err := xml.NewDecoder(strings.NewReader("<" + string(r) + "/>")).RawToken()
	return err == nil
}

// xmlProblem says why RDF/XML cannot hold a triple, if it cannot.
func xmlProblem(subject, predicate, object rdf.Term) string {
	name, inRDF := strings.CutPrefix(predicate.Value(), vocab.RDF)
	if xmlLocalName(predicate.Value()) == "" || inRDF && isReserved(name, "Description", "li") {
		return "its predicate cannot be the name of a property element"
	}
	for _, term := range [...]rdf.Term{subject, predicate, object, object.Datatype()} {
		if !xmltoken.IsText(term.Value()) {
			return "it has a character that XML forbids"
		}
	}
	if object.IsTriple() {
		return xmlProblem(object.Triple())
	}
	return ""
}
