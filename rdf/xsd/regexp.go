package xsd

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

// backtrackingTime bounds one use of a pattern that the linear-time engine cannot run.
const backtrackingTime = time.Second

// ErrRegexpTime is the error of a pattern that backtracks for too long.
var ErrRegexpTime = errors.New("a regular expression with back-references or a repetition above 1000 ran for more than a second")

// Regexp is a compiled XPath regular expression. It is safe for concurrent use.
type Regexp struct {
	// Exactly one way of matching is in use: literal if both of the others are nil.
	literal      string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp

	groups int
	quoted bool
}

// CompileRegexp compiles a pattern with any of the flags s, m, i, x and q.
func CompileRegexp(pattern, flags string) (*Regexp, error) {
	if unknown := strings.Trim(flags, "smixq"); unknown != "" {
		return nil, fmt.Errorf("invalid regular expression flags %q: the flags are s, m, i, x and q", flags)
	}
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	f := regexpFlags{has("s"), has("m"), has("i"), has("x") && !has("q"), has("q")}
	if !f.ignoreCase && !f.extended && (f.quoted || !strings.ContainsAny(pattern, `\|.^$?*+{()[`)) {
		return &Regexp{literal: pattern, quoted: f.quoted}, nil
	}
	r, err := compileTranslated(&translator{regexpFlags: f, rest: pattern})
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %.200q: %w", pattern, err)
	}
	return r, nil
}

func compileTranslated(t *translator) (*Regexp, error) {
	err := t.translate()
	if err != nil {
		return nil, err
	}
	r := &Regexp{groups: t.groups, quoted: t.quoted}
	if !t.backtracking {
		if r.linear, err = regexp.Compile(string(t.out)); err == nil {
			return r, nil
		}
		// A translated pattern is well-formed, so only the engine's limits can refuse it.
		if refusal, ok := errors.AsType[*syntax.Error](err); !ok || refusal.Code != syntax.ErrInvalidRepeatSize {
			return nil, errPatternTooLarge
		}
	}
	if r.backtracking, err = regexp2.Compile(string(t.out), regexp2.None); err != nil {
		return nil, errPatternTooLarge
	}
	r.backtracking.MatchTimeout = backtrackingTime
	return r, nil
}

// Match reports whether the pattern matches any part of s. The only error is ErrRegexpTime.
func (r *Regexp) Match(s string) (bool, error) {
	switch {
	case r.linear != nil:
		return r.linear.MatchString(s), nil
	case r.backtracking != nil:
		matched, err := r.backtracking.MatchString(s)
		if err != nil {
			return false, ErrRegexpTime
		}
		return matched, nil
	default:
		return strings.Contains(s, r.literal), nil
	}
}
