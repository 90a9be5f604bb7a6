package xsd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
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
	open         []int // the groups not yet closed; 0 for one that does not capture
	groups       int
	pieces       int
	counted      bool // there is a repetition in braces
	backtracking bool // there is a back-reference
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
	t.pieces++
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
		t.open = append(t.open, t.groups)
		t.write("(")
		return nil
	}
	if !t.accept(':') {
		return errors.New("XPath has no look-around, named groups or inline flags; only (?: may follow (")
	}
	t.open = append(t.open, 0)
	t.write("(?:")
	return nil
}

func (t *translator) atom(r rune) error {
	switch r {
	case ')':
		if len(t.open) == 0 {
			return errors.New("a ) has no (")
		}
		t.open = t.open[:len(t.open)-1]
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
	t.counted = true
	least, ok := t.count()
	t.write("{" + strconv.Itoa(least))
	if t.accept(',') {
		t.write(",")
		if t.peek() != '}' {
			most, given := t.count()
			ok = ok && given && least <= most
			t.write(strconv.Itoa(most))
		}
	}
	if !ok || !t.accept('}') {
		return errors.New("a repetition must be {n}, {n,} or {n,m} with n ≤ m < 1000000")
	}
	t.write("}")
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
	if n > t.groups || slices.Contains(t.open, n) {
		return fmt.Errorf(`\%d comes before the end of group %d`, n, n)
	}
	t.backtracking = true
	// A reference to a group that took no part in the match stands for the empty string.
	t.out = fmt.Appendf(t.out, `(?(%d)(?%s:\%d)|)`, n, choose(t.ignoreCase, "i", ""), n)
	return nil
}

// span returns the characters that a written character or range matches.
func (t *translator) span(lo, hi rune) runeSet {
	if t.ignoreCase {
		return runeRange{lo, hi}.withCaseVariants()
	}
	return runeSet{{lo, hi}}
}

// class reads a character class after its opening bracket.
func (t *translator) class() (runeSet, error) {
	if t.classDepth++; t.classDepth > maxPatternNesting {
		return nil, errPatternTooLarge
	}
	negated := t.accept('^')
	var ranges []runeRange
	for first := true; first || t.peek() != ']' && !strings.HasPrefix(t.rest, "-["); first = false {
		part, err := t.classPart()
		if err != nil {
			return nil, err
		}
		if ranges = append(ranges, part...); len(ranges) > maxTranslatedBytes/8 {
			return nil, errPatternTooLarge
		}
	}
	set := newRuneSet(ranges)
	if negated {
		set = set.complement()
	}
	if t.accept('-') {
		t.next()
		excluded, err := t.class()
		if err != nil {
			return nil, err
		}
		set = set.minus(excluded)
	}
	if !t.accept(']') {
		return nil, errors.New("a subtraction must end its class")
	}
	t.classDepth--
	return set, nil
}

func (t *translator) classPart() (runeSet, error) {
	if t.peek() == '\\' && len(t.rest) > 1 && isClassEscape(t.rest[1]) {
		t.next()
		return t.escape()
	}
	lo, err := t.classChar()
	if err != nil {
		return nil, err
	}
	if t.peek() != '-' || strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-[") {
		return t.span(lo, lo), nil
	}
	t.next()
	hi, err := t.classChar()
	if err == nil && hi < lo {
		err = fmt.Errorf("the range %c-%c runs backwards", lo, hi)
	}
	return t.span(lo, hi), err
}

func (t *translator) classChar() (rune, error) {
	switch r := t.next(); r {
	case endOfPattern:
		return 0, errors.New("a [ is not closed")
	case '[', ']':
		return 0, fmt.Errorf(`write \%c for %c in a class`, r, r)
	case '\\':
		return escapedChar(t.next())
	default:
		return r, nil
	}
}

// escapedChar also takes the ASCII punctuation that XPath leaves undefined, such as \/, which
// published shapes use and which can mean only itself.
func escapedChar(r rune) (rune, error) {
	switch {
	case r == 'n':
		return '\n', nil
	case r == 'r':
		return '\r', nil
	case r == 't':
		return '\t', nil
	case r == endOfPattern:
		return 0, errors.New(`it ends with \`)
	case r >= utf8.RuneSelf || isLetter(byte(r)) || isDigit(byte(r)):
		return 0, fmt.Errorf(`\%c is not an XPath escape here`, r)
	}
	return r, nil
}

func isClassEscape(c byte) bool { return strings.IndexByte("sSdDwWiIcCpP", c) >= 0 }

// escape reads what follows a backslash, other than a back-reference.
func (t *translator) escape() (set runeSet, err error) {
	r := t.next()
	if r < 0 || r >= utf8.RuneSelf || !isClassEscape(byte(r)) {
		r, err = escapedChar(r)
		return runeSet{{r, r}}, err
	}
	switch unicode.ToLower(r) {
	case 's':
		set = runeSet{{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}}
	case 'd':
		set = tableSet(unicode.Nd)
	case 'w':
		set = tableSet(unicode.L, unicode.M, unicode.N, unicode.S)
	case 'i':
		set = nameStartChars
	case 'c':
		set = nameChars
	case 'p':
		set, err = t.property()
	}
	if unicode.IsUpper(r) {
		set = set.complement()
	}
	return set, err
}

func (t *translator) property() (runeSet, error) {
	if !t.accept('{') || !strings.Contains(t.rest, "}") {
		return nil, errors.New(`\p and \P take a name in braces`)
	}
	var letters []rune
	for !t.accept('}') {
		letters = append(letters, t.next())
	}
	name := string(letters)
	if block, ok := strings.CutPrefix(name, "Is"); ok {
		if r, known := blockNamed(block); known {
			return runeSet{r}, nil
		}
	}
	if table, ok := unicode.Categories[name]; ok {
		return tableSet(table), nil
	}
	return nil, fmt.Errorf("%q is not a Unicode category or block", name)
}

func (t *translator) writeSet(set runeSet) {
	if len(set) == 1 && set[0].lo == set[0].hi {
		t.writeRune(set[0].lo)
		return
	}
	// Surrogates cannot be written, and no text holds them.
	if set = set.minus(runeSet{{0xD800, 0xDFFF}}); len(set) == 0 {
		t.write(`[^\s\S]`)
		return
	}
	t.write("[")
	for _, r := range set {
		t.writeRune(r.lo)
		if r.hi > r.lo {
			t.write("-")
			t.writeRune(r.hi)
		}
	}
	t.write("]")
}

func (t *translator) writeRune(r rune) {
	if r < utf8.RuneSelf && !isLetter(byte(r)) {
		t.out = fmt.Appendf(t.out, `\x%02X`, r)
		return
	}
	t.out = utf8.AppendRune(t.out, r)
}
