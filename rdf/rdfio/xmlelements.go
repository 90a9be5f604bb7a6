package rdfio

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/lex"
)

const (
	xmlNamespace = "http://www.w3.org/XML/1998/namespace"
	itsNamespace = "http://www.w3.org/2005/11/its"
)

// An xmlName keeps its prefix, which XML literals need and encoding/xml's own resolution drops.
type xmlName struct{ prefix, namespace, local string }

func (n xmlName) iri() string { return n.namespace + n.local }

func (n xmlName) String() string {
	if n.prefix == "" {
		return n.local
	}
	return n.prefix + ":" + n.local
}

type xmlAttribute struct {
	xmlName
	value string
}

type xmlElement struct {
	xmlName
	attributes []xmlAttribute // by namespace and local name, without namespace declarations
	at         position
	declares   []string // prefixes
}

// An xmlScanner yields elements with resolved names, and checks that they nest.
type xmlScanner struct {
	source     *xmlSource
	decoder    *xml.Decoder
	open       []*xmlElement
	namespaces map[string][]string // by prefix, innermost last
	prefixes   *rdf.Prefixes
	at         position // of the last token
	started    bool
}

func newXMLScanner(input io.Reader, prefixes *rdf.Prefixes) *xmlScanner {
	source := newXMLSource(input)
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader, decoder.Entity = source.declareEncoding, source.entities.values
	namespaces := map[string][]string{"": {""}, "xml": {xmlNamespace}}
	return &xmlScanner{source: source, decoder: decoder, namespaces: namespaces, prefixes: prefixes}
}

// next returns an *xmlElement, text, a comment or an instruction; or nil where the innermost open
// element ends, or the document if there is none.
func (s *xmlScanner) next() (xml.Token, error) {
	s.at = s.source.beginToken(s.decoder.InputOffset())
	token, err := s.decoder.RawToken()
	if err != nil {
		return nil, s.explain(err)
	}
	switch token := token.(type) {
	case xml.StartElement:
		return s.start(token)
	case xml.EndElement:
		return nil, s.end(xmlName{prefix: token.Name.Space, local: token.Name.Local})
	case xml.Directive:
		if s.started {
			return nil, s.at.errorf("<!"+string(token), "only one DOCTYPE is allowed, before the first element")
		}
		s.started = true
		return xml.Comment(nil), s.source.declareEntities(string(token), s.at)
	default:
		return token, nil
	}
}

func (s *xmlScanner) explain(err error) error {
	if failure, ok := errors.AsType[*sourceError](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*rdf.SyntaxError](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return s.source.at.errorf(failure.Msg, "ill-formed XML")
	}
	if !errors.Is(err, io.EOF) {
		return s.source.at.errorf(err.Error(), "ill-formed XML")
	}
	if len(s.open) > 0 {
		return s.expected("</"+s.open[len(s.open)-1].String()+">", "")
	}
	return nil
}

func (s *xmlScanner) expected(what, found string) error {
	return &rdf.SyntaxError{Line: s.at.line, Column: s.at.column, Expected: rdf.Excerpt(what), Text: rdf.Excerpt(found)}
}

func (s *xmlScanner) start(tag xml.StartElement) (_ *xmlElement, err error) {
	if len(s.open) == MaxDepth {
		return nil, s.at.tooDeep()
	}
	element := &xmlElement{at: s.at}
	s.open, s.started = append(s.open, element), true
	attributes, err := s.declareNamespaces(element, tag.Attr)
	if err != nil {
		return nil, err
	}
	if element.xmlName, err = s.resolve(tag.Name); err != nil {
		return nil, err
	}
	for _, attribute := range attributes {
		name := xmlName{local: attribute.Name.Local}
		if attribute.Name.Space != "" {
			if name, err = s.resolve(attribute.Name); err != nil {
				return nil, err
			}
		}
		element.attributes = append(element.attributes, xmlAttribute{name, attribute.Value})
	}
	slices.SortFunc(element.attributes, compareAttributes)
	for i := 1; i < len(element.attributes); i++ {
		if compareAttributes(element.attributes[i-1], element.attributes[i]) == 0 {
			return nil, s.at.errorf(element.attributes[i].String(), "the attribute is repeated")
		}
	}
	return element, nil
}

func compareAttributes(a, b xmlAttribute) int {
	return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.local, b.local))
}

// declareNamespaces returns the attributes that are not declarations.
func (s *xmlScanner) declareNamespaces(element *xmlElement, attributes []xml.Attr) ([]xml.Attr, error) {
	others := attributes[:0]
	for _, attribute := range attributes {
		prefix := attribute.Name.Local
		if attribute.Name == (xml.Name{Local: "xmlns"}) {
			prefix = ""
		} else if attribute.Name.Space != "xmlns" {
			others = append(others, attribute)
			continue
		}
		if len(attribute.Value) > MaxNamespaceBytes {
			return nil, s.at.overLimit(namespaceTooLong)
		}
		element.declares = append(element.declares, prefix)
		s.namespaces[prefix] = append(s.namespaces[prefix], attribute.Value)
		if _, bound := s.prefixes.Namespace(prefix); !bound && rdf.IsValidIRI(attribute.Value) {
			s.prefixes.Set(prefix, attribute.Value)
		}
	}
	return others, nil
}

func (s *xmlScanner) resolve(name xml.Name) (xmlName, error) {
	bindings := s.namespaces[name.Space]
	if len(bindings) == 0 {
		return xmlName{}, s.at.errorf(name.Space+":"+name.Local, "the prefix is not declared")
	}
	return xmlName{name.Space, bindings[len(bindings)-1], name.Local}, nil
}

func (s *xmlScanner) end(name xmlName) error {
	if len(s.open) == 0 {
		return s.at.errorf("</"+name.String()+">", "no element is open")
	}
	element := s.open[len(s.open)-1]
	if element.prefix != name.prefix || element.local != name.local {
		return s.expected("</"+element.String()+">", "</"+name.String()+">")
	}
	s.open = s.open[:len(s.open)-1]
	for _, prefix := range element.declares {
		s.namespaces[prefix] = s.namespaces[prefix][:len(s.namespaces[prefix])-1]
	}
	return nil
}

// content returns the text up to the next child, and that child; or nil at the element's end.
func (s *xmlScanner) content() (text string, child *xmlElement, err error) {
	var gathered strings.Builder
	for {
		token, err := s.next()
		if token == nil || err != nil {
			return gathered.String(), nil, err
		}
		switch token := token.(type) {
		case *xmlElement:
			return gathered.String(), token, nil
		case xml.CharData:
			gathered.Write(token)
		}
		if err := s.checkLength(gathered.Len()); err != nil {
			return "", nil, err
		}
	}
}

func (s *xmlScanner) checkLength(length int) error {
	if length > lex.MaxTokenBytes {
		return s.at.overLimit("a literal is longer than %d MiB", lex.MaxTokenBytes>>20)
	}
	return nil
}

// child is content where only elements and white space may stand.
func (s *xmlScanner) child() (*xmlElement, error) {
	for {
		token, err := s.next()
		if token == nil || err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case *xmlElement:
			return token, nil
		case xml.CharData:
			if text := trimXMLSpace(string(token)); text != "" {
				return nil, s.expected("an XML element", text)
			}
		}
	}
}

// eachChild visits the remaining children of the open element. A visit reads its child to the end.
func (s *xmlScanner) eachChild(visit func(*xmlElement) error) error {
	for {
		child, err := s.child()
		if child == nil {
			return err
		}
		if err := visit(child); err != nil {
			return err
		}
	}
}

func trimXMLSpace(text string) string { return strings.Trim(text, " \t\r\n") }
