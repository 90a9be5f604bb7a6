package rdfio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/xmltoken"
	"github.com/onticdb/ontic/rdf/lex"
)

type xmlAttribute struct {
	*xmlName
	value string
}

// An xmlElement is valid, with its attributes' values and the terms that it keeps, until the next one at its depth begins.
type xmlElement struct {
	*xmlName
	attributes []xmlAttribute // by namespace and local name, without namespace declarations
	at         position
	depth      int // the number of elements around it
	rdfReading

	declares []*xmlBinding
	values   []byte
}

// An xmlScanner yields elements with resolved names, and checks that they nest.
type xmlScanner struct {
	recovering
	tokens   *xmltoken.Tokenizer
	names    xmlNames
	elements []*xmlElement // by depth
	depth    int           // the number that are open
	at       position      // of the last token
	text     []byte        // the last that content gathered
}

func newXMLScanner(r *Reader) *xmlScanner {
	return &xmlScanner{recovering: recovering{Reader: r}, tokens: xmltoken.New(r.source), names: newXMLNames()}
}

// next returns the next token, with its element if it is a start tag. It returns nil where the
// innermost open element ends, or the document if there is none, and once the read has ended.
func (s *xmlScanner) next() (token *xmltoken.Token, element *xmlElement) {
	if s.err != nil {
		return nil, nil
	}
	if token, s.err = s.tokens.Next(); s.err != nil {
		return nil, nil
	}
	switch s.at = (position{token.Line, token.Column}); token.Kind {
	case xmltoken.StartTag:
		element = s.start(token)
	case xmltoken.EndTag:
		s.end(token.Name)
		return nil, nil
	case xmltoken.EOF:
		if s.depth > 0 {
			s.stop(s.expected("</"+s.elements[s.depth-1].written+">", ""))
		}
		return nil, nil
	}
	if s.err != nil {
		return nil, nil
	}
	return token, element
}

func (s *xmlScanner) expected(what, found string) *rdf.SyntaxError {
	return &rdf.SyntaxError{Line: s.at.line, Column: s.at.column, Expected: rdf.Excerpt(what), Text: rdf.Excerpt(found)}
}

func (s *xmlScanner) start(tag *xmltoken.Token) *xmlElement {
	if s.depth == MaxDepth {
		s.stop(s.at.overLimit("nested more than %d levels deep", MaxDepth))
		return nil
	}
	if s.depth == len(s.elements) {
		s.elements = append(s.elements, &xmlElement{depth: s.depth})
	}
	e := s.elements[s.depth]
	s.depth++
	e.at, e.attributes, e.declares, e.values = s.at, e.attributes[:0], e.declares[:0], e.values[:0]
	for _, attribute := range tag.Attributes {
		if prefix, ok := declaredPrefix(attribute.Name); ok {
			s.declare(e, prefix, attribute.Value)
		}
	}
	e.xmlName = s.resolveName(tag.Name, false)
	for _, attribute := range tag.Attributes {
		if _, ok := declaredPrefix(attribute.Name); !ok && s.err == nil {
			first := len(e.values)
			e.values = append(e.values, attribute.Value...)
			e.attributes = append(e.attributes, xmlAttribute{s.resolveName(attribute.Name, true), borrow(e.values[first:])})
		}
	}
	slices.SortFunc(e.attributes, compareAttributes)
	for i := 1; i < len(e.attributes); i++ {
		if compareAttributes(e.attributes[i-1], e.attributes[i]) == 0 {
			s.stop(s.at.errorf(e.attributes[i].written, repeatedAttribute))
		}
	}
	return e
}

// keep takes the element's bytes with a term's key appended, and returns that term.
func (e *xmlElement) keep(grown []byte) rdf.Term {
	term := rdf.Borrow(grown[len(e.values):])
	e.values = grown
	return term
}

func declaredPrefix(attribute string) (prefix string, ok bool) {
	if attribute == "xmlns" {
		return "", true
	}
	return strings.CutPrefix(attribute, "xmlns:")
}

func compareAttributes(a, b xmlAttribute) int {
	return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.local, b.local))
}

func (s *xmlScanner) end(name string) {
	if s.depth == 0 {
		s.stop(s.at.errorf("</"+name+">", "no element is open"))
		return
	}
	s.depth--
	e := s.elements[s.depth]
	if e.written != name {
		s.stop(s.expected("</"+e.written+">", "</"+name+">"))
	}
	for _, binding := range e.declares {
		binding.namespaces = binding.namespaces[:len(binding.namespaces)-1]
	}
}

// content returns the text up to the next child, and that child; or nil at the element's end. The
// text is valid until the next call.
func (s *xmlScanner) content() (text string, child *xmlElement) {
	for s.text = s.text[:0]; ; s.checkLength(len(s.text)) {
		token, child := s.next()
		if token == nil || child != nil {
			return borrow(s.text), child
		}
		if token.Kind == xmltoken.Text {
			s.text = append(s.text, token.Text...)
		}
	}
}

// charge counts a string that the last token has called for, but that may be far longer than it.
func (s *xmlScanner) charge(text string) {
	if !s.mayExpand(len(text)) {
		s.stop(s.at.overLimit(tooManyTermBytes, maxTermExpansion))
	}
}

func (s *xmlScanner) checkLength(length int) {
	if length > lex.MaxTokenBytes {
		s.stop(s.at.overLimit("a literal is longer than %d MiB", lex.MaxTokenBytes>>20))
	}
}

// child is content where only elements and white space may stand.
func (s *xmlScanner) child() *xmlElement {
	for {
		token, child := s.next()
		if token == nil || child != nil {
			return child
		}
		if token.Kind == xmltoken.Text && !isXMLSpace(token.Text) {
			s.strayText(token.Text)
		}
	}
}

// strayText ends the read outside the root element, where the file may well not be XML.
func (s *xmlScanner) strayText(text string) {
	rest := xmltoken.TrimSpace(text)
	for _, c := range []byte(text[:len(text)-len(rest)]) {
		s.at.column++
		if c == '\n' {
			s.at = position{s.at.line + 1, 1}
		}
	}
	failure := s.expected("an XML element", strings.TrimRight(rest, " \t\n"))
	if s.depth == 0 {
		s.stop(failure)
	} else {
		s.report(failure)
	}
}

// skipTo reads on until no more than depth elements are open.
func (s *xmlScanner) skipTo(depth int) {
	for s.err == nil && s.depth > depth {
		s.next()
	}
}

func isXMLSpace(text string) bool { return xmltoken.TrimSpace(text) == "" }
