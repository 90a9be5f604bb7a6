package expr

import (
	"errors"
	"strings"

	"github.com/onticdb/ontic/rdf/xsd"
)

// maxKeptPatterns bounds what one REGEX or REPLACE keeps when its pattern varies from row to row.
const maxKeptPatterns = 32

// matcher is one REGEX or REPLACE in a query, with its compiled patterns.
type matcher struct {
	account account
	last    *pattern
	kept    map[patternSource]*pattern
}

type patternSource struct{ pattern, flags, replacement string }

// pattern has nil in place of what could not be compiled.
type pattern struct {
	source   patternSource
	regexp   *xsd.Regexp
	replacer *xsd.Replacer
}

func newMatcher(e *Env) *matcher { return &matcher{account: account{env: e}} }

func (p *pattern) size() int {
	size := len(p.source.pattern) + len(p.source.flags) + len(p.source.replacement)
	if p.regexp != nil {
		size += p.regexp.Size()
	}
	return size
}

func (m *matcher) regex(c *call) *value {
	text, ok := c.in[0].asText()
	p := m.compiled(c.in[1], nil, c.in[2:])
	if !ok || p == nil || p.regexp == nil {
		return nil
	}
	matched, err := p.regexp.MatchContext(c.out.env.ctx, text.Value())
	if err != nil {
		c.out.env.fail(err)
	}
	return c.out.setBool(matched)
}

func (m *matcher) replace(c *call) *value {
	text, ok := c.in[0].asText()
	p := m.compiled(c.in[1], c.in[2], c.in[3:])
	if !ok || p == nil || p.replacer == nil {
		return nil
	}
	env := c.out.env
	key, err := p.replacer.Append(env.ctx, c.out.beginLike(text), text.Value(), env.textRoom())
	if errors.Is(err, xsd.ErrTooLong) {
		env.failText()
	} else if err != nil {
		env.fail(err)
	}
	return c.out.setKey(key)
}

// compiled returns nil if an argument is not an xsd:string. replacement is nil for REGEX.
func (m *matcher) compiled(expression, replacement *value, flags []*value) *pattern {
	var source patternSource
	var ok bool
	if source.pattern, ok = expression.asString(); ok && replacement != nil {
		source.replacement, ok = replacement.asString()
	}
	if ok && len(flags) > 0 {
		source.flags, ok = flags[0].asString()
	}
	if !ok {
		return nil
	}
	if m.last == nil || m.last.source != source {
		m.keepLast()
		if m.last = m.kept[source]; m.last == nil {
			m.last = compilePattern(source, replacement != nil)
			m.account.charge(m.last.size())
		}
	}
	return m.last
}

func (m *matcher) keepLast() {
	if m.last == nil {
		return
	}
	if m.kept == nil || len(m.kept) > maxKeptPatterns {
		m.kept = map[patternSource]*pattern{}
		m.account.charge(m.last.size() - m.account.bytes)
	}
	m.kept[m.last.source] = m.last
}

// compilePattern drops the reason for a failure: a bad pattern is an expression error like any other.
func compilePattern(borrowed patternSource, replacing bool) *pattern {
	p := &pattern{source: patternSource{
		strings.Clone(borrowed.pattern), strings.Clone(borrowed.flags), strings.Clone(borrowed.replacement),
	}}
	if p.regexp, _ = xsd.CompileRegexp(p.source.pattern, p.source.flags); p.regexp != nil && replacing {
		p.replacer, _ = p.regexp.Replacer(p.source.replacement)
	}
	return p
}
