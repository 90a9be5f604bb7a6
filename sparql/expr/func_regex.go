package expr

import (
	"errors"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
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
	err      error // why not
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

// checkConstants compiles a pattern that is the same for every row, and refuses it if that fails, as
// a filter would otherwise drop all rows without a word. A call on a constant text judges no data, so
// its error stays the expression error of section 17.2. replacement is nil for REGEX.
func (m *matcher) checkConstants(text, expression, replacement node, flags []node) error {
	_, constantText := text.(*constant)
	if constantText || !m.account.env.options.RefuseBadPatterns {
		return nil
	}
	var source patternSource
	texts, args := []*string{&source.pattern, &source.flags, &source.replacement}, []node{expression, nil, replacement}
	if len(flags) > 0 {
		args[1] = flags[0]
	}
	for i, arg := range args {
		c, isConstant := arg.(*constant)
		switch {
		case isConstant && c.result != nil:
			var isString bool
			if *texts[i], isString = c.result.asString(); !isString {
				return fault.New(fault.InvalidArguments, "the pattern, flags and replacement of REGEX and REPLACE must be strings without a language")
			}
		case arg != nil && arg != replacement: // A replacement that varies leaves the pattern to check.
			return nil
		}
	}
	m.last = compilePattern(source, replacement != nil)
	m.account.charge(m.last.size())
	if m.last.err != nil {
		return fault.New(fault.InvalidArguments, "the regular expression %q cannot be used: %w", rdf.Excerpt(source.pattern), m.last.err)
	}
	return nil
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

func compilePattern(borrowed patternSource, replacing bool) *pattern {
	p := &pattern{source: patternSource{
		strings.Clone(borrowed.pattern), strings.Clone(borrowed.flags), strings.Clone(borrowed.replacement),
	}}
	p.regexp, p.err = xsd.CompileRegexp(p.source.pattern, p.source.flags)
	if p.regexp != nil && replacing {
		p.replacer, p.err = p.regexp.Replacer(p.source.replacement)
	}
	return p
}
