package rdfio

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf/internal/xmltoken"
)

// The escapes of Canonical XML, which survive any parser's normalisation.
var (
	xmlTextEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	xmlAttributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\t", "&#x9;", "\n", "&#xA;", "\r", "&#xD;")
)

// canonicalContent writes the rest of the open element in Exclusive XML Canonicalization with
// comments. rendered holds the namespaces that its ancestors in the literal have declared.
func (s *xmlScanner) canonicalContent(out *strings.Builder, rendered map[string]string) {
	for token, element := s.next(); token != nil; token, element = s.next() {
		switch token.Kind {
		case xmltoken.StartTag:
			s.canonicalElement(out, element, rendered)
		case xmltoken.Text:
			out.WriteString(xmlTextEscaper.Replace(token.Text))
		case xmltoken.Comment:
			fmt.Fprintf(out, "<!--%s-->", token.Text)
		case xmltoken.Instruction:
			out.WriteString("<?" + token.Name)
			if token.Text != "" {
				out.WriteString(" " + token.Text)
			}
			out.WriteString("?>")
		}
		s.checkLength(out.Len())
	}
}

func (s *xmlScanner) canonicalElement(out *strings.Builder, element *xmlElement, rendered map[string]string) {
	used := map[string]string{element.prefix: element.namespace}
	for _, attribute := range element.attributes {
		if attribute.prefix != "" && attribute.prefix != "xml" {
			used[attribute.prefix] = attribute.namespace
		}
	}
	out.WriteString("<" + element.written)
	outer := map[string]string{}
	for _, prefix := range slices.Sorted(maps.Keys(used)) {
		if rendered[prefix] != used[prefix] {
			outer[prefix], rendered[prefix] = rendered[prefix], used[prefix]
			fmt.Fprintf(out, ` %s="%s"`, strings.TrimSuffix("xmlns:"+prefix, ":"), xmlAttributeEscaper.Replace(used[prefix]))
		}
		s.checkLength(out.Len())
		if s.err != nil {
			return
		}
	}
	for _, attribute := range element.attributes {
		fmt.Fprintf(out, ` %s="%s"`, attribute.written, xmlAttributeEscaper.Replace(attribute.value))
	}
	out.WriteByte('>')
	s.canonicalContent(out, rendered)
	out.WriteString("</" + element.written + ">")
	maps.Copy(rendered, outer)
}
