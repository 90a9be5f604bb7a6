package xsd

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxPatternNesting = 200
	// maxTranslatedBytes bounds the expansion of classes: \w alone is some 5 kB.
	maxTranslatedBytes = 1 << 20
	endOfPattern       = rune(-1)
)

var errPatternTooLarge = errors.New("it is too large")

type regexpFlags struct{ dotAll, multiline, ignoreCase, extended, quoted bool }

// translator rewrites an XPath pattern (Functions and Operators 3.1, 5.6.1) in the syntax that
// Go's regexp and regexp2 share. Every class and case variant is spelled out as code points, so
// neither engine's own idea of them matters.
type translator struct {
	regexpFlags
	rest         string
	out          []byte
	classDepth   int
	open         []openGroup
	groups       int
	states       int  // about the size of the automaton, with repetitions written out
	atomStart    int  // states before the latest atom
	backtracking bool // there is a back-reference
}

// openGroup is a group that is not yet closed.
type openGroup struct {
	number int // 0 if it does not capture
	start  int // states before it
}

func (t *translator) peek() rune {
	if t.extended && t.classDepth == 0 {
		t.rest = strings.TrimLeft(t.rest, whiteSpace)
	}
	if t.rest == "" {
		return endOfPattern
	}
	r, _ := utf8.DecodeRuneInString(t.rest)
	return r
}

func (t *translator) next() rune {
	r := t.peek()
	_, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) accept(r rune) bool {
	if t.peek() != r {
		return false
	}
	t.next()
	return true
}

func (t *translator) write(s string) { t.out = append(t.out, s...) }

func (t *translator) translate() error {
	for t.peek() != endOfPattern {
		if err := t.piece(); err != nil {
			return err
		}
		if len(t.out) > maxTranslatedBytes || len(t.open) > maxPatternNesting {
			return errPatternTooLarge
		}
	}
	if len(t.open) > 0 {
		return errors.New("a ( is not closed")
	}
	return nil
}

func (t *translator) piece() error {
	t.atomStart = t.states
	t.states++
	r := t.next()
	switch {
	case t.quoted:
		t.writeSet(t.span(r, r))
		return nil
	case r == '|':
		t.write("|")
		return nil
	case r == '(':
		return t.openGroup()
	}
	if err := t.atom(r); err != nil {
		return err
	}
	return t.quantifier()
}

func (t *translator) openGroup() error {
	if !t.accept('?') {
		t.groups++
		t.open = append(t.open, openGroup{t.groups, t.atomStart})
		t.write("(")
		return nil
	}
	if !t.accept(':') {
		return errors.New("XPath has no look-around, named groups or inline flags; only (?: may follow (")
	}
	t.open = append(t.open, openGroup{0, t.atomStart})
	t.write("(?:")
	return nil
}

func (t *translator) atom(r rune) error {
	switch r {
	case ')':
		if len(t.open) == 0 {
			return errors.New("a ) has no (")
		}
		last := len(t.open) - 1
		t.atomStart, t.open = t.open[last].start, t.open[:last]
		t.write(")")
	case '^':
		t.write(choose(t.multiline, `(?m:^)`, `(?:\A)`))
	case '$':
		t.write(choose(t.multiline, `(?m:$)`, `(?:\z)`))
	case '.':
		t.write(choose(t.dotAll, `(?s:.)`, `[^\n\r]`))
	case '?', '*', '+', '{':
		return fmt.Errorf("%c has nothing to repeat", r)
	case '[':
		set, err := t.class()
		t.writeSet(set)
		return err
	case '\\':
		if c := t.peek(); '1' <= c && c <= '9' {
			return t.backReference()
		}
		set, err := t.escape()
		t.writeSet(set)
		return err
	default:
		t.writeSet(t.span(r, r))
	}
	return nil
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (t *translator) quantifier() error {
	switch t.peek() {
	case '?', '*', '+':
		t.write(string(t.next()))
	case '{':
		t.next()
		if err := t.quantity(); err != nil {
			return err
		}
	default:
		return nil
	}
	if t.accept('?') {
		t.write("?")
	}
	return nil
}

func (t *translator) quantity() error {
	least, ok := t.count()
	copies := max(least, 1)
	t.write("{" + strconv.Itoa(least))
	if t.accept(',') {
		t.write(",")
		if t.peek() != '}' {
			most, given := t.count()
			ok, copies = ok && given && least <= most, max(most, 1)
			t.write(strconv.Itoa(most))
		}
	}
	if !ok || !t.accept('}') {
		return errors.New("a repetition must be {n}, {n,} or {n,m} with n ≤ m < 1000000")
	}
	t.write("}")
	t.states = min(t.atomStart+(t.states-t.atomStart)*copies, math.MaxInt32)
	return nil
}

func (t *translator) count() (n int, ok bool) {
	const limit = 1_000_000
	for c := t.peek(); '0' <= c && c <= '9'; c = t.peek() {
		n, ok = min(n*10+int(t.next()-'0'), limit), true
	}
	return n, ok && n < limit
}

func (t *translator) backReference() error {
	n := int(t.next() - '0')
	for c := t.peek(); '0' <= c && c <= '9' && n*10+int(c-'0') <= t.groups; c = t.peek() {
		n = n*10 + int(t.next()-'0')
	}
	if n > t.groups || slices.ContainsFunc(t.open, func(g openGroup) bool { return g.number == n }) {
		return fmt.Errorf(`\%d comes before the end of group %d`, n, n)
	}
	t.backtracking = true
	// A reference to a group that took no part in the match stands for the empty string.
	t.out = fmt.Appendf(t.out, `(?(%d)(?%s:\%d)|)`, n, choose(t.ignoreCase, "i", ""), n)
	return nil
}
