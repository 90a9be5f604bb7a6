package xsd

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// This file reads what Java, Python and JavaScript add to XPath's syntax. All of it is an error in XPath, so no
// XPath pattern changes its meaning.

// skipIgnored passes over the white space of the flag x, and the comments that (?x) allows.
func (t *translator) skipIgnored() {
	t.rest = strings.TrimLeft(t.rest, whiteSpace)
	for t.comments && strings.HasPrefix(t.rest, "#") {
		_, t.rest, _ = strings.Cut(t.rest, "\n")
		t.rest = strings.TrimLeft(t.rest, whiteSpace)
	}
}

func (t *translator) acceptText(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// until reads up to a closing character, and past it.
func (t *translator) until(closer string) (text string, err error) {
	text, rest, found := strings.Cut(t.rest, closer)
	if t.rest = rest; !found {
		return "", fmt.Errorf("a %s is missing", closer)
	}
	return text, nil
}

// specialGroup reads what follows "(?".
func (t *translator) specialGroup() error {
	for _, kind := range [...]string{":", "=", "!", "<=", "<!", ">"} {
		if t.acceptText(kind) {
			t.backtracking = t.backtracking || kind != ":"
			t.beginGroup(0, "(?"+kind)
			return nil
		}
	}
	switch {
	case t.acceptText("#"):
		_, err := t.until(")")
		return err
	case t.acceptText("P="):
		if err := t.namedReference(")"); err != nil {
			return err
		}
		return t.quantifier()
	case t.acceptText("P<"), t.acceptText("<"):
		return t.namedGroup()
	default:
		return t.inlineFlags()
	}
}

func (t *translator) namedGroup() error {
	name, err := t.until(">")
	if _, taken := t.names[name]; err == nil && (taken || name == "") {
		err = fmt.Errorf("%q cannot name another group", name)
	}
	if t.groups++; t.names == nil {
		t.names = map[string]int{}
	}
	t.names[name] = t.groups
	t.beginGroup(t.groups, "(")
	return err
}

func (t *translator) namedReference(closer string) error {
	name, err := t.until(closer)
	if err != nil {
		return err
	} else if t.names[name] == 0 {
		return fmt.Errorf("no earlier group is named %q", name)
	}
	return t.writeReference(t.names[name])
}

// inlineFlags reads the rest of (?i), which holds to the end of the group around it, or of (?i:.
func (t *translator) inlineFlags() error {
	flags := t.regexpFlags
	for on := true; ; {
		switch r := t.next(); r {
		case 'i':
			flags.ignoreCase = on
		case 's':
			flags.dotAll = on
		case 'm':
			flags.multiline = on
		case 'x':
			flags.extended, flags.comments = on, on
		case 'u', 'U': // Classes and case always cover all of Unicode.
		case '-':
			on = false
		case ':', ')':
			if r == ':' {
				t.beginGroup(0, "(?:")
			}
			t.regexpFlags = flags
			return nil
		default:
			return errors.New("(? must be followed by :, =, !, <=, <!, >, #, a <name>, or the flags i, s, m, x and u")
		}
	}
}

// specialEscape reads an escape that stands for no single character, and reports whether there was one.
func (t *translator) specialEscape() (found bool, err error) {
	switch {
	case t.acceptText("b"):
		t.boundaries = true
		t.write(`(?:\b)`)
	case t.acceptText("B"):
		t.boundaries = true
		t.write(`(?:\B)`)
	case t.acceptText("A"):
		t.write(`(?:\A)`)
	case t.acceptText("z"), t.acceptText("Z"):
		t.write(`(?:\z)`)
	case t.acceptText("R"):
		t.write("(?:\\x0D\\x0A|[\\x0A-\\x0D\u0085\u2028\u2029])")
	case t.acceptText("k<"):
		err = t.namedReference(">")
	case t.acceptText("Q"):
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		if len(quoted) > maxTranslatedBytes {
			return true, errPatternTooLarge
		}
		for _, r := range quoted {
			t.atomStart, t.atomOut = t.states, len(t.out)
			t.states++
			t.writeSet(t.span(r, r))
		}
	default:
		return false, nil
	}
	return true, err
}

// codePoint reads the digits after \x, \u or \U. Two escapes that are a pair in UTF-16 give one character.
func (t *translator) codePoint(digits int) (rune, error) {
	hex, rest := t.rest[:min(digits, len(t.rest))], t.rest[min(digits, len(t.rest)):]
	if braced, ok := strings.CutPrefix(t.rest, "{"); ok {
		if hex, rest, ok = strings.Cut(braced, "}"); ok {
			digits = len(hex)
		}
	}
	n, err := strconv.ParseUint(hex, 16, 32)
	if err != nil || len(hex) != digits || n > unicode.MaxRune {
		return 0, errors.New(`\x takes 2 hexadecimal digits, \u 4 and \U 8, or else a code point in braces`)
	}
	if t.rest = rest; len(rest) >= len(`\uDC00`) && strings.HasPrefix(rest, `\u`) {
		low, _ := strconv.ParseUint(rest[2:6], 16, 16)
		if paired := utf16.DecodeRune(rune(n), rune(low)); paired != unicode.ReplacementChar {
			t.rest = rest[6:]
			return paired, nil
		}
	}
	return rune(n), nil
}

// octal reads the digits after \0.
func (t *translator) octal() (r rune) {
	for range 3 {
		if t.rest != "" && '0' <= t.rest[0] && t.rest[0] <= '7' && r < 0o40 {
			r, t.rest = r*8+rune(t.rest[0]-'0'), t.rest[1:]
		}
	}
	return r
}

// posixClasses hold only ASCII, as in Java.
var posixClasses = map[string]runeSet{
	"lower": {{'a', 'z'}}, "upper": {{'A', 'Z'}}, "alpha": {{'A', 'Z'}, {'a', 'z'}}, "digit": {{'0', '9'}},
	"alnum": {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}}, "xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
	"punct": {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}}, "graph": {{'!', '~'}}, "print": {{' ', '~'}},
	"blank": {{'\t', '\t'}, {' ', ' '}}, "space": {{'\t', '\r'}, {' ', ' '}}, "cntrl": {{0, 0x1F}, {0x7F, 0x7F}}, "ascii": {{0, 0x7F}},
}

// otherProperty finds a category, script, block or property by a name that Java or JavaScript gives it.
func otherProperty(name string) (set runeSet, found bool) {
	if set, found = posixClasses[strings.ToLower(name)]; found {
		return set, true
	}
	key, value, keyed := strings.Cut(name, "=")
	if keyed {
		name = value
	}
	if block, in := strings.CutPrefix(name, "In"); in || strings.EqualFold(key, "block") || key == "blk" {
		if r, known := blockNamed(strings.ReplaceAll(block, "_", "")); known {
			return runeSet{r}, true
		}
	}
	switch name = strings.TrimPrefix(name, "Is"); name {
	case "Alphabetic":
		return tableSet(unicode.L, unicode.Nl, unicode.Other_Alphabetic), true
	case "Uppercase":
		return tableSet(unicode.Lu, unicode.Other_Uppercase), true
	case "Lowercase":
		return tableSet(unicode.Ll, unicode.Other_Lowercase), true
	case "Digit":
		return tableSet(unicode.Nd), true
	}
	for _, table := range [...]*unicode.RangeTable{
		unicode.Categories[name], unicode.Categories[unicode.CategoryAliases[name]], unicode.Scripts[name], unicode.Properties[name],
	} {
		if table != nil {
			return tableSet(table), true
		}
	}
	return nil, false
}

// innerClass reads what follows a [ inside a class: a POSIX class such as [:alpha:], or Java's nested class.
func (t *translator) innerClass() (runeSet, error) {
	if name, _, closed := strings.Cut(t.rest[:min(len(t.rest), len(":xdigit:]"))], ":]"); closed && strings.HasPrefix(name, ":") {
		if set, known := posixClasses[name[1:]]; known {
			t.rest = t.rest[len(name)+len(":]"):]
			return t.inAnyCase(set), nil
		}
	}
	return t.class()
}

func (t *translator) inAnyCase(set runeSet) runeSet {
	var ranges []runeRange
	for _, r := range set {
		ranges = append(ranges, t.span(r.lo, r.hi)...)
	}
	return newRuneSet(ranges)
}

// needsBacktracking reports whether a text has a letter or digit outside ASCII, which the linear engine's \b
// would take for a space.
func (r *Regexp) needsBacktracking(s string) bool {
	return r.backtracking != nil && (r.linear == nil || strings.ContainsFunc(s, func(c rune) bool {
		return c > unicode.MaxASCII && unicode.In(c, unicode.L, unicode.Mn, unicode.Nd, unicode.Pc, unicode.Join_Control)
	}))
}
