package expr

import (
	"encoding/hex"
	"hash"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/swar"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

func strLen(c *call) *value {
	t, ok := c.in[0].asText()
	if !ok {
		return nil
	}
	return c.out.setInteger(int64(swar.CountCharacters(t.Value())))
}

func substr(c *call) *value {
	t, ok := c.in[0].asText()
	start, end, numeric := positionsOf(c.in[1:])
	if !ok || !numeric {
		return nil
	}
	return c.out.setKey(append(c.out.beginLike(t), substring(t.Value(), start, end)...))
}

// positionsOf takes the start and perhaps the length of SUBSTR. As in fn:substring, both numbers are rounded and
// may lie outside the string.
func positionsOf(numbers []*value) (start, end float64, ok bool) {
	bounds := [2]float64{1: math.Inf(1)}
	for i, argument := range numbers {
		rounded := xsd.Round(*argument.asTyped())
		if rounded.Kind() == xsd.None {
			return 0, 0, false
		}
		bounds[i] = rounded.Float64()
	}
	if len(numbers) > 1 {
		bounds[1] += bounds[0]
	}
	return bounds[0], bounds[1], true
}

// substring keeps the characters whose position p, from 1, has start ≤ p < end.
func substring(text string, start, end float64) string {
	from, position := -1, 0.0
	for i := range text {
		position++
		if inside := start <= position && position < end; inside && from < 0 {
			from = i
		} else if !inside && from >= 0 {
			return text[from:i]
		}
	}
	if from < 0 {
		return ""
	}
	return text[from:]
}

// changeCase returns UCASE or LCASE.
func changeCase(upper bool) func(*call) *value {
	return func(c *call) *value {
		t, ok := c.in[0].asText()
		if !ok {
			return nil
		}
		return c.out.setKey(appendInCase(c.out.beginLike(t), t.Value(), upper))
	}
}

// appendInCase applies Unicode's full mappings. It leaves out the rule for a final sigma, as XPath does with all that
// depend on context, so each character changes by itself.
func appendInCase(dst []byte, text string, upper bool) []byte {
	firstLetter, simple, full := byte('A'), unicode.ToLower, cases.Lower
	if upper {
		firstLetter, simple, full = 'a', unicode.ToUpper, cases.Upper
	}
	for i := 0; i < len(text); {
		var taken int
		if dst, taken = swar.AppendSwappedCase(dst, text[i:], firstLetter); taken > 0 {
			i += taken
			continue
		}
		if b := text[i]; b < utf8.RuneSelf {
			dst, i = append(dst, b^byte(count(b-firstLetter < 26))*('a'-'A')), i+1
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if mayExpand(r) {
			return append(dst, full(language.Und, cases.HandleFinalSigma(false)).String(text[i:])...)
		}
		dst, i = utf8.AppendRune(dst, simple(r)), i+size
	}
	return dst
}

// mayExpand is true of every character whose full mapping differs from its simple one.
func mayExpand(r rune) bool {
	return r == 'ß' || r == 'İ' || r == 'ŉ' || r == 'ǰ' || r == 'ΐ' || r == 'ΰ' || r == 'և' || 0x1e96 <= r && r <= 0x1fff || r >= 0xfb00
}

// compatibleTexts returns two strings if the second has no language or the same as the first
// (SPARQL 1.1, 17.4.3.1.2).
func compatibleTexts(c *call) (text, part rdf.Term, ok bool) {
	text, ok = c.in[0].asText()
	part, both := c.in[1].asText()
	return text, part, ok && both && (part.Kind() == rdf.KindString || header(part) == header(text))
}

func textTest(test func(text, part string) bool) func(*call) *value {
	return func(c *call) *value {
		text, part, ok := compatibleTexts(c)
		if !ok {
			return nil
		}
		return c.out.setBool(test(text.Value(), part.Value()))
	}
}

// textSide returns STRBEFORE or STRAFTER.
func textSide(after bool) func(*call) *value {
	return func(c *call) *value {
		text, part, ok := compatibleTexts(c)
		if !ok {
			return nil
		}
		side := sideOf(graph.TextOf(text), part.Value(), after)
		return c.out.setKey(append(append(c.out.buf[:0], side.Head...), side.Value...))
	}
}

func sideOf(text graph.Text, part string, after bool) graph.Text {
	switch at := swar.Index(text.Value, part); {
	case at < 0:
		return graph.Text{Head: plainHead}
	case after:
		return graph.Text{Head: text.Head, Value: text.Value[at+len(part):]}
	default:
		return graph.Text{Head: text.Head, Value: text.Value[:at]}
	}
}

func encodeForURI(c *call) *value {
	const digits = "0123456789ABCDEF"
	t, ok := c.in[0].asText()
	if !ok || !c.out.env.admitText(3*len(t.Value())) {
		return nil
	}
	key := c.out.begin(rdf.KindString)
	for _, b := range []byte(t.Value()) {
		if (b|0x20)-'a' < 26 || b-'0' < 10 || strings.IndexByte("-_.~", b) >= 0 {
			key = append(key, b)
		} else {
			key = append(key, '%', digits[b>>4], digits[b&15])
		}
	}
	return c.out.setKey(key)
}

// concat keeps a language and direction only if every argument has them.
func concat(c *call) *value {
	common, length := plainHead, 0
	for i, argument := range c.in {
		t, ok := argument.asText()
		switch {
		case !ok:
			return nil
		case i == 0:
			common = header(t)
		case header(t) != common:
			common = plainHead
		}
		length += len(t.Value())
	}
	if !c.out.env.admitText(length) {
		return nil
	}
	key := append(slices.Grow(c.out.buf[:0], len(common)+length), common...)
	for _, argument := range c.in {
		key = append(key, argument.term.Value()...)
	}
	return c.out.setKey(key)
}

func langMatches(c *call) *value {
	tag, ok := c.in[0].asString()
	languageRange, both := c.in[1].asString()
	if !ok || !both {
		return nil
	}
	return c.out.setBool(xsd.LangMatches(tag, languageRange))
}

func digest(newHash func() hash.Hash) func(*call) *value {
	return func(c *call) *value {
		text, ok := c.in[0].asString()
		if !ok {
			return nil
		}
		h := newHash()
		_, _ = io.WriteString(h, text) // a hash never fails
		return c.out.setKey(hex.AppendEncode(c.out.begin(rdf.KindString), h.Sum(nil)))
	}
}
