package rdfio

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The escapes of Canonical XML, which survive any parser's normalisation.
var (
	xmlTextEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	xmlAttributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\t", "&#x9;", "\n", "&#xA;", "\r", "&#xD;")
)

// canonicalContent writes the rest of the open element in Exclusive XML Canonicalization with
// comments. rendered holds the namespaces that its ancestors in the literal have declared.
func (s *xmlScanner) canonicalContent(out *strings.Builder, rendered map[string]string) error {
	for {
		token, err := s.next()
		if token == nil || err != nil {
			return err
		}
		switch token := token.(type) {
		case *xmlElement:
			if err := s.canonicalElement(out, token, rendered); err != nil {
				return err
			}
		case xml.CharData:
			out.WriteString(xmlTextEscaper.Replace(string(token)))
		case xml.Comment:
			fmt.Fprintf(out, "<!--%s-->", token)
		case xml.ProcInst:
			fmt.Fprintf(out, "<?%s?>", strings.TrimSuffix(token.Target+" "+string(token.Inst), " "))
		}
		if err := s.checkLength(out.Len()); err != nil {
			return err
		}
	}
}

func (s *xmlScanner) canonicalElement(out *strings.Builder, element *xmlElement, rendered map[string]string) error {
	used := map[string]string{element.prefix: element.namespace}
	for _, attribute := range element.attributes {
		if attribute.prefix != "" && attribute.prefix != "xml" {
			used[attribute.prefix] = attribute.namespace
		}
	}
	out.WriteString("<" + element.String())
	outer := map[string]string{}
	for _, prefix := range slices.Sorted(maps.Keys(used)) {
		if rendered[prefix] != used[prefix] {
			outer[prefix], rendered[prefix] = rendered[prefix], used[prefix]
			fmt.Fprintf(out, ` %s="%s"`, strings.TrimSuffix("xmlns:"+prefix, ":"), xmlAttributeEscaper.Replace(used[prefix]))
		}
		if err := s.checkLength(out.Len()); err != nil {
			return err
		}
	}
	for _, attribute := range element.attributes {
		fmt.Fprintf(out, ` %s="%s"`, attribute.xmlName, xmlAttributeEscaper.Replace(attribute.value))
	}
	out.WriteByte('>')
	err := s.canonicalContent(out, rendered)
	out.WriteString("</" + element.String() + ">")
	maps.Copy(rendered, outer)
	return err
}
