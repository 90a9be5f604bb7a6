package expr

import (
	"encoding/hex"
	"hash"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

func strLen(c *call) *value {
	t, ok := c.in[0].asText()
	if !ok {
		return nil
	}
	return c.out.setInteger(int64(utf8.RuneCountInString(t.Value())))
}

// substr keeps the characters whose position p, from 1, has start ≤ p < start + length. As in
// fn:substring, both numbers are rounded and may lie outside the string.
func substr(c *call) *value {
	t, ok := c.in[0].asText()
	bounds := [2]float64{1: math.Inf(1)}
	for i, argument := range c.in[1:] {
		rounded := xsd.Round(*argument.asTyped())
		if rounded.Kind() == xsd.None {
			return nil
		}
		bounds[i] = rounded.Float64()
	}
	if !ok {
		return nil
	}
	start, end := bounds[0], bounds[1]
	if len(c.in) > 2 {
		end += start
	}
	key, position := c.out.beginLike(t), 0.0
	for _, r := range t.Value() {
		if position++; position >= end {
			break
		}
		if start <= position && position < end {
			key = utf8.AppendRune(key, r)
		}
	}
	return c.out.setKey(key)
}

func upperCase(c *call) *value { return changeCase(c, 'a', cases.Upper) }

// lowerCase leaves out the rule for a final sigma, as XPath does with all that depend on context.
func lowerCase(c *call) *value { return changeCase(c, 'A', cases.Lower) }

// changeCase flips the ASCII letters from firstLetter on, and gives other text Unicode's full mappings.
func changeCase(c *call, firstLetter byte, caser func(language.Tag, ...cases.Option) cases.Caser) *value {
	t, ok := c.in[0].asText()
	if !ok {
		return nil
	}
	text, key := t.Value(), c.out.beginLike(t)
	for i := range len(text) {
		b := text[i]
		if b >= utf8.RuneSelf {
			return c.out.setKey(append(key, caser(language.Und, cases.HandleFinalSigma(false)).String(text[i:])...))
		}
		if b-firstLetter < 26 {
			b ^= 'a' - 'A'
		}
		key = append(key, b)
	}
	return c.out.setKey(key)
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

// textSide returns STRBEFORE for side 0 and STRAFTER for side 1.
func textSide(side int) func(*call) *value {
	return func(c *call) *value {
		text, part, ok := compatibleTexts(c)
		if !ok {
			return nil
		}
		before, after, found := strings.Cut(text.Value(), part.Value())
		if !found {
			return c.out.setString("")
		}
		return c.out.setKey(append(c.out.beginLike(text), [...]string{before, after}[side]...))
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
	const plain = string(rdf.KindString)
	common, length := plain, 0
	for i, argument := range c.in {
		t, ok := argument.asText()
		switch {
		case !ok:
			return nil
		case i == 0:
			common = header(t)
		case header(t) != common:
			common = plain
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
