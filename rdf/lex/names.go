package lex

import (
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

type byteClass uint8

const (
	letter byteClass = 1 << iota
	digit
	underscore
	hyphen
	colon
	inIRI

	wordByte = letter | digit | underscore
	nameByte = wordByte | hyphen
)

var classes = func() (table [256]byteClass) {
	table['_'], table['-'], table[':'] = underscore, hyphen, colon
	for c := range table {
		if chars.IsLetter(rune(c)) {
			table[c] = letter
		} else if chars.IsDigit(rune(c)) {
			table[c] = digit
		}
		if chars.InIRI(byte(c)) {
			table[c] |= inIRI
		}
	}
	return table
}()

// nameEnd passes (PN_CHARS | '.')* and gives back the dots at the end.
func (l *Lexer) nameEnd(i int) int {
	for {
		i = l.skip(i, nameByte)
		if c := l.at(i); c != '.' && c < utf8.RuneSelf {
			return i
		}
		next := l.skipDots(i)
		r, width := l.runeAt(next)
		if !chars.IsName(r) {
			return i
		}
		i = next + width
	}
}

func (l *Lexer) skipDots(i int) int {
	for l.at(i) == '.' {
		i++
	}
	return i
}

// scanName scans a prefixed name or a word.
func (l *Lexer) scanName(start int) int {
	if l.base+start >= l.wordsEnd {
		end := l.nameEnd(start)
		if l.at(end) == ':' {
			return l.scanLocalName(start, end)
		}
		if !l.starved || l.complete {
			l.wordsEnd = l.base + end
		}
	}
	end := l.skip(start, wordByte)
	if end == start {
		return l.reject(start, "unexpected character")
	}
	return l.emit(Word, l.text[start:end], end)
}

func (l *Lexer) scanLocalName(start, colonAt int) int {
	l.Token.Prefix = l.text[start:colonAt]
	first := colonAt + 1
	if c := l.at(first); c == '-' || c == '.' {
		return l.emit(PrefixedName, "", first)
	}
	end, escaped := first, false
	for {
		end = l.skip(end, nameByte|colon)
		if c := l.at(end); c <= ' ' {
			break
		}
		next := l.skipDots(end)
		width := l.localNameUnit(next, next == first)
		if width == 0 {
			break
		}
		escaped = escaped || l.text[next] == '\\'
		end = next + width
	}
	if escaped {
		return l.emit(PrefixedName, l.withoutBackslashes(l.text[first:end]), end)
	}
	return l.emit(PrefixedName, l.text[first:end], end)
}

// localNameUnit returns the width of the character or escape at i, or 0 if the name cannot go on.
func (l *Lexer) localNameUnit(i int, first bool) int {
	switch r, width := l.runeAt(i); {
	case r == '%' && chars.IsHex(rune(l.at(i+1))) && chars.IsHex(rune(l.at(i+2))):
		return 3
	case r == '\\' && strings.IndexByte("_~.-!$&'()*+,;=/?#@%", l.at(i+1)) >= 0:
		return 2
	case r == ':' || chars.IsLabelStart(r) || !first && chars.IsName(r):
		return width
	default:
		return 0
	}
}

func (l *Lexer) withoutBackslashes(name string) string {
	l.scratch = l.scratch[:0]
	for part := range strings.SplitSeq(name, `\`) {
		l.scratch = append(l.scratch, part...)
	}
	return l.scratchText()
}

func (l *Lexer) scratchText() string {
	if l.source == nil {
		return string(l.scratch)
	}
	return borrow(l.scratch)
}

func (l *Lexer) scanBlank(start int) int {
	if l.at(start+1) != ':' {
		return l.reject(start, "a name cannot begin with '_'")
	}
	if r, _ := l.runeAt(start + 2); !chars.IsLabelStart(r) {
		return l.reject(start, "a blank node label must begin with a letter, a digit or '_'")
	}
	end := l.nameEnd(start + 2)
	return l.emit(Blank, l.text[start+2:end], end)
}

func (l *Lexer) scanVariable(start int) int {
	if r, _ := l.runeAt(start + 1); !chars.IsLabelStart(r) {
		return l.scanPunctuation(start)
	}
	for end := start + 1; ; {
		end = l.skip(end, wordByte)
		r, width := l.runeAt(end)
		if r < utf8.RuneSelf || !chars.IsName(r) {
			return l.emit(Variable, l.text[start+1:end], end)
		}
		end += width
	}
}

func (l *Lexer) scanLangTag(start int) int {
	end := l.skip(start+1, letter)
	if end == start+1 {
		return l.reject(start, "a language tag or a directive must follow '@'")
	}
	for l.at(end) == '-' && classes[l.at(end+1)]&(letter|digit) != 0 {
		end = l.skip(end+1, letter|digit)
	}
	if l.hasAt(end, "--") && classes[l.at(end+2)]&letter != 0 {
		end = l.skip(end+2, letter)
	}
	return l.emit(LangTag, l.text[start+1:end], end)
}
