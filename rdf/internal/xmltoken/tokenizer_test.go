package xmltoken_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/internal/xmltoken"
)

func ourTokens(source io.Reader) (tokens []string, err error) {
	for tokenizer := xmltoken.New(source); ; {
		token, err := tokenizer.Next()
		if err != nil || token.Kind == xmltoken.EOF {
			return tokens, err
		}
		text := fmt.Sprint(token.Kind, " ", token.Name, " ", token.Text)
		for _, attribute := range token.Attributes {
			if token.Kind == xmltoken.StartTag {
				text += fmt.Sprintf(" %s=%q", attribute.Name, attribute.Value)
			}
		}
		tokens = append(tokens, text)
	}
}

func standardTokens(text string) (tokens []string, err error) {
	add := func(kind xmltoken.Kind, name, text string) {
		tokens = append(tokens, fmt.Sprint(kind, " ", name, " ", text))
	}
	for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case xml.StartElement:
			add(xmltoken.StartTag, token.Name.Local, "")
			for _, attribute := range token.Attr {
				tokens[len(tokens)-1] += fmt.Sprintf(" %s=%q", attribute.Name.Local, attribute.Value)
			}
		case xml.EndElement:
			add(xmltoken.EndTag, token.Name.Local, "")
		case xml.CharData:
			add(xmltoken.Text, "", string(token))
		case xml.Comment:
			add(xmltoken.Comment, "", string(token))
		case xml.ProcInst:
			add(xmltoken.Instruction, token.Target, string(token.Inst))
		}
		if errors.Is(err, io.EOF) {
			return tokens, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// The long documents put every kind of token across the ends of buffers.
func TestTokensAreThoseOfEncodingXML(t *testing.T) {
	sound := []string{
		"<a>", "</a >", "<é b='1' c = \"&lt;é>'\"/>", "<a\r\n/>", "text", "\r\n", "\r", "한𝄞", "&amp;&#x41;&#10;", "]] >",
		"<![CDATA[<&]]]>", "<!-- <a> - -->", "<!---->", "<?p  a ?>", "<?p?>", strings.Repeat("long ", 300),
	}
	broken := []string{
		"< ", "& ", "&x;", "&#0;", "&#xZ;", "\x00", "\xff", "\uFFFF", "]]>", "<a b>", "<a b=1>", "<a b='<'>", "<a / >", "</a b>", "</>",
		"<!-- -- -->", "<!-- --->", "<? ?>", "<![CDATA ",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 600 {
		var document strings.Builder
		for range random.IntN(1 + round) {
			document.WriteString(sound[random.IntN(len(sound))])
		}
		if round%2 == 1 {
			document.WriteString(broken[random.IntN(len(broken))] + "<a/>")
		}
		want, errWant := standardTokens(document.String())
		got, err := ourTokens(iotest.HalfReader(strings.NewReader(document.String())))
		require.Equal(t, errWant == nil, err == nil, "%v, %v", errWant, err)
		if err == nil {
			require.Equal(t, want, got)
		}
	}
}

func TestErrorsHaveTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"<a>\r\n é & b</a>":                          "line 2, column 4: ill-formed XML: & must begin a reference",
		"<a\n b='x\n&no;'/>":                         `line 3, column 1: the entity is external or not declared: "&no;"`,
		"<a>é\x01</a>":                               `line 1, column 5: XML forbids the character: "\x01"`,
		"<a>\n\ncaf\xe9</a>":                         "line 3, column 4: the text is not UTF-8",
		"<a b='1>\n<c/>":                             "line 1, column 6: ill-formed XML: the value has no closing quote",
		"<a/><!DOCTYPE a>":                           "line 1, column 5: ill-formed XML: only one DOCTYPE",
		"<!DOCTYPE a [<!ENTITY b 'c>":                "line 1, column 1: ill-formed XML: the DOCTYPE has no end",
		"<a>" + strings.Repeat("é", 100_000) + "]]>": "line 1, column 100004",
	} {
		_, err := ourTokens(strings.NewReader(text))
		require.ErrorContains(t, err, want)
	}
}
