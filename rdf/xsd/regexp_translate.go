package xsd

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	maxPatternNesting = 200
	// maxTranslatedBytes bounds the expansion of classes: \w alone is some 5 kB.
	maxTranslatedBytes = 1 << 20
	endOfPattern       = rune(-1)
)

var errPatternTooLarge = errors.New("it is too large")

type regexpFlags struct{ dotAll, multiline, ignoreCase, extended, comments, quoted bool }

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
	states       int            // about the size of the automaton, with repetitions written out
	atomStart    int            // states before the latest atom
	atomOut      int            // where in out the latest atom begins
	backtracking bool           // there is a back-reference, a look-around or an atomic group
	boundaries   bool           // there is a \b or a \B
	names        map[string]int // of groups
	// plainBrackets makes a [ inside a class stand for itself, as in Python and JavaScript.
	plainBrackets bool
}

// openGroup is a group that is not yet closed.
type openGroup struct {
	number int         // 0 if it does not capture
	start  int         // states before it
	out    int         // where it begins in the output
	flags  regexpFlags // outside it
}

func (t *translator) peek() rune {
	if t.extended && t.classDepth == 0 {
		t.skipIgnored()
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
	t.atomStart, t.atomOut = t.states, len(t.out)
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
	if t.accept('?') {
		t.peek() // It skips what the flag x allows here.
		return t.specialGroup()
	}
	t.groups++
	t.beginGroup(t.groups, "(")
	return nil
}

func (t *translator) beginGroup(number int, opening string) {
	t.open = append(t.open, openGroup{number, t.atomStart, t.atomOut, t.regexpFlags})
	t.write(opening)
}

func (t *translator) atom(r rune) error {
	switch r {
	case ')':
		if len(t.open) == 0 {
			return errors.New("a ) has no (")
		}
		last := len(t.open) - 1
		group := t.open[last]
		t.atomStart, t.atomOut, t.regexpFlags, t.open = group.start, group.out, group.flags, t.open[:last]
		t.write(")")
	case '^':
		t.write(choose(t.multiline, `(?m:^)`, `(?:\A)`))
	case '$':
		t.write(choose(t.multiline, `(?m:$)`, `(?:\z)`))
	case '.':
		t.write(choose(t.dotAll, `(?s:.)`, `[^\n\r]`))
	case '?', '*', '+':
		return fmt.Errorf("%c has nothing to repeat", r)
	case '{':
		if t.atQuantity() {
			return errors.New("{ has nothing to repeat")
		}
		t.writeRune(r)
	case '[':
		set, err := t.class()
		t.writeSet(set)
		return err
	case '\\':
		if c := t.peek(); '1' <= c && c <= '9' {
			return t.backReference()
		}
		if found, err := t.specialEscape(); found {
			return err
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
		before := t.rest
		if t.next(); !t.atQuantity() {
			t.rest = before
			return nil
		}
		if err := t.quantity(); err != nil {
			return err
		}
	default:
		return nil
	}
	if t.accept('?') {
		t.write("?")
	} else if t.accept('+') { // A possessive quantifier is an atomic group.
		t.backtracking = true
		t.out = append(slices.Insert(t.out, t.atomOut, []byte("(?>")...), ')')
	}
	return nil
}

// atQuantity reports whether the { just read begins a repetition. Any other stands for itself.
func (t *translator) atQuantity() bool {
	c := t.peek()
	return c == ',' || '0' <= c && c <= '9'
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
	return t.writeReference(n)
}

func (t *translator) writeReference(n int) error {
	if n > t.groups || slices.ContainsFunc(t.open, func(g openGroup) bool { return g.number == n }) {
		return fmt.Errorf(`\%d comes before the end of group %d`, n, n)
	}
	t.backtracking = true
	// A reference to a group that took no part in the match stands for the empty string.
	t.out = fmt.Appendf(t.out, `(?(%d)(?%s:\%d)|)`, n, choose(t.ignoreCase, "i", ""), n)
	return nil
}
