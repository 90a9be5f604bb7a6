package xsd

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
	for first := true; first || t.peek() != ']' && !t.atClassOperator(); first = false {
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
	for t.acceptText("&&[") {
		required, err := t.class()
		if err != nil {
			return nil, err
		}
		set = set.minus(required.complement())
	}
	if !t.accept(']') {
		return nil, errors.New("a subtraction or an intersection must end its class")
	}
	t.classDepth--
	return set, nil
}

// atClassOperator reports whether XPath's subtraction or Java's intersection is next.
func (t *translator) atClassOperator() bool {
	return strings.HasPrefix(t.rest, "-[") || !t.plainBrackets && strings.HasPrefix(t.rest, "&&[")
}

func (t *translator) classPart() (runeSet, error) {
	if t.peek() == '\\' && len(t.rest) > 1 && isClassEscape(t.rest[1]) {
		t.next()
		return t.escape()
	}
	if !t.plainBrackets && t.accept('[') {
		return t.innerClass()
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
	case '\\':
		return t.escapedChar(t.next())
	default:
		return r, nil
	}
}

// escapedChar also takes the punctuation that XPath leaves undefined, such as \/, which
// published shapes use and which can mean only itself.
func (t *translator) escapedChar(r rune) (rune, error) {
	switch {
	case strings.ContainsRune("abtnvfre", r):
		return rune("\a\b\t\n\v\f\r\x1b"[strings.IndexRune("abtnvfre", r)]), nil
	case r == 'x':
		return t.codePoint(2)
	case r == 'u':
		return t.codePoint(4)
	case r == 'U':
		return t.codePoint(8)
	case r == '0':
		return t.octal(), nil
	case r == endOfPattern:
		return 0, errors.New(`it ends with \`)
	case r < utf8.RuneSelf && (isLetter(byte(r)) || isDigit(byte(r))):
		return 0, fmt.Errorf(`\%c is not an escape here`, r)
	}
	return r, nil
}

func isClassEscape(c byte) bool { return strings.IndexByte("sSdDwWiIcCpPhH", c) >= 0 }

// escape reads what follows a backslash, other than a back-reference.
func (t *translator) escape() (set runeSet, err error) {
	r := t.next()
	if r < 0 || r >= utf8.RuneSelf || !isClassEscape(byte(r)) {
		r, err = t.escapedChar(r)
		return t.span(r, r), err
	}
	switch unicode.ToLower(r) {
	case 's':
		set = runeSet{{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}}
	case 'd':
		set = tableSet(unicode.Nd)
	case 'w':
		set = tableSet(unicode.L, unicode.M, unicode.N, unicode.S)
	case 'h':
		set = tableSet(unicode.Zs).union(runeSet{{'\t', '\t'}})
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
	if table, ok := unicode.Categories[string(t.peek())]; ok {
		t.next()
		return tableSet(table), nil
	}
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
	if set, found := otherProperty(name); found {
		return set, nil
	}
	return nil, fmt.Errorf("%q is not a Unicode category, script or block", name)
}

func (t *translator) writeSet(set runeSet) {
	if len(set) == 1 && set[0].lo == set[0].hi && utf8.ValidRune(set[0].lo) {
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
