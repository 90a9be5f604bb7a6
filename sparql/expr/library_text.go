package expr

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/onticdb/ontic/internal/swar"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// ofStrings makes a function whose arguments are strings, with or without a language.
func ofStrings(least, most int, f func(out *value, args []string) *value) libraryEntry {
	return libraryEntry{least, most, builtin{cost: readsText, apply: func(c *call) *value {
		var texts [3]string
		for i, argument := range c.in {
			t, ok := argument.asText()
			if !ok {
				return nil
			}
			texts[i] = t.Value()
		}
		return f(&c.out, texts[:len(c.in)])
	}}}
}

// ofLexical applies a function of one string to the text of any literal or IRI.
func ofLexical(f func(*call) *value) func(*call) *value {
	return func(c *call) *value {
		text, ok := c.in[0].lexical()
		if !ok {
			return nil
		}
		c.in[0] = &value{env: c.out.env, term: rdf.String(text)}
		return f(c)
	}
}

// joinLexical returns fn:concat, which unlike CONCAT takes any literal or IRI, or afn:strjoin, whose first
// argument is the separator.
func joinLexical(separated bool) func(*call) *value {
	return func(c *call) *value {
		texts, length := make([]string, len(c.in)), 0
		for i, argument := range c.in {
			var ok bool
			if texts[i], ok = argument.lexical(); !ok {
				return nil
			}
			length += len(texts[i])
		}
		separator := ""
		if separated {
			separator, texts = texts[0], texts[1:]
		}
		if !c.out.env.admitText(length + len(separator)*len(texts)) {
			return nil
		}
		return c.out.setString(strings.Join(texts, separator))
	}
}

func normalizeSpace(out *value, args []string) *value {
	isXMLSpace := func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' || r == '\r' }
	key := out.begin(rdf.KindString)
	for word := range strings.FieldsFuncSeq(args[0], isXMLSpace) {
		if len(key) > len(plainHead) {
			key = append(key, ' ')
		}
		key = append(key, word...)
	}
	return out.setKey(key)
}

func normalizeUnicode(out *value, args []string) *value {
	const mostGrowth = 11 // in bytes of UTF-8, by Unicode's annex 15
	name := "NFC"
	if len(args) > 1 {
		name = strings.ToUpper(strings.TrimSpace(args[1]))
	}
	if name == "" {
		return out.setString(args[0])
	}
	form, known := normalizationForms[name]
	if !known || !out.env.admitText(mostGrowth*len(args[0])) {
		return nil
	}
	return out.setString(form.String(args[0]))
}

func translate(out *value, args []string) *value {
	const dropped, mostGrowth = -1, 4
	if !out.env.admitText(mostGrowth * len(args[0])) {
		return nil
	}
	to, replacements := []rune(args[2]), map[rune]rune{}
	for i, from := range slices.Backward([]rune(args[1])) { // The first mention of a character counts.
		if replacements[from] = dropped; i < len(to) {
			replacements[from] = to[i]
		}
	}
	return out.setString(strings.Map(func(r rune) rune {
		if replacement, listed := replacements[r]; listed {
			return replacement
		}
		return r
	}, args[0]))
}

// percentEncode returns the function that escapes some characters, and all that are not printable ASCII.
func percentEncode(also string) func(*value, []string) *value {
	return func(out *value, args []string) *value {
		if !out.env.admitText(3 * len(args[0])) {
			return nil
		}
		key := out.begin(rdf.KindString)
		for _, b := range []byte(args[0]) {
			if b < ' ' || b > '~' || strings.IndexByte(also, b) >= 0 {
				key = fmt.Appendf(key, "%%%02X", b)
			} else {
				key = append(key, b)
			}
		}
		return out.setKey(key)
	}
}

// splitIRI returns afn:localname or afn:namespace. As in Jena, the local name is the longest end of the IRI
// that is a name in XML, so it never begins with a digit.
func splitIRI(local bool) func(*call) *value {
	return func(c *call) *value {
		if c.in[0].kind() != rdf.KindIRI {
			return nil
		}
		iri := c.in[0].asTerm().Value()
		startsName := func(r rune) bool { return r == '_' || unicode.IsLetter(r) }
		start := len(strings.TrimRightFunc(iri, func(r rune) bool {
			return startsName(r) || r == '-' || r == '.' || r == '·' || unicode.IsDigit(r) || unicode.IsMark(r)
		}))
		if strings.HasSuffix(iri[:start], "%") {
			start = min(start+2, len(iri))
		}
		name := strings.TrimLeftFunc(iri[start:], func(r rune) bool { return !startsName(r) })
		if local {
			return c.out.setString(name)
		}
		return c.out.setString(iri[:len(iri)-len(name)])
	}
}

func blankLabelOf(c *call) *value {
	if c.in[0].kind() != rdf.KindBlank {
		return nil
	}
	return c.out.setString(c.in[0].asTerm().Value())
}

// zeroBasedSubstring takes a start and an end as Java's strings do, and is an error if they lie outside the text.
func zeroBasedSubstring(c *call) *value {
	t, ok := c.in[0].asText()
	length := int64(swar.CountCharacters(t.Value()))
	bounds := [2]int64{0, length}
	for i, argument := range c.in[1:] {
		var isInteger bool
		bounds[i], isInteger = argument.asInteger()
		ok = ok && isInteger
	}
	if !ok || bounds[0] < 0 || bounds[0] > bounds[1] || bounds[1] > length {
		return nil
	}
	return c.out.setString(substring(t.Value(), float64(bounds[0]+1), float64(bounds[1]+1)))
}

// hasLanguage is afn:langeq, which tests a literal against a language range.
func hasLanguage(c *call) *value {
	languageRange, ok := c.in[1].asString()
	if !ok || !c.in[0].kind().IsLiteral() {
		return nil
	}
	return c.out.setBool(xsd.LangMatches(c.in[0].tagged().Language(), languageRange))
}
