// Package lex is the lexer of Turtle, TriG, N-Triples, N-Quads and SPARQL 1.2.
//
// It takes the longest match, as the grammars require: "-1" is one token, and "<a&&b>" is an IRI.
// The terminals NIL and ANON come as two tokens each.
package lex

import (
	"io"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

// MaxTokenBytes is the size of the longest token in a stream.
const MaxTokenBytes = 64 << 20

// A Lexer splits its input into tokens. After an Invalid token or EOF it yields only that
// again, unless it is resumed.
type Lexer struct {
	// Token is the current token; call Next for the first.
	Token Token
	// File names the input in errors.
	File string

	window
	pos       int  // where the next token's search begins
	line      int  // the line of pos
	operators bool // whether '<' can be an operator
	wordsEnd  int  // no prefixed name begins between the last Word and this input offset
	scratch   []byte
	flaw      scanFailure
	flawed    bool // err is about one token, and the input after it can be read
	err       error
}

// NewSPARQL returns a lexer for a query or an update. Its tokens stay valid, and a copy of the
// Lexer is a place to come back to.
func NewSPARQL(text string) *Lexer {
	l := &Lexer{line: 1, operators: true}
	l.show(text, true)
	l.pos = l.skipByteOrderMark()
	return l
}

// NewTurtle returns a lexer for a stream in the Turtle family. A token's strings are valid only
// until the next call of Next.
func NewTurtle(source io.Reader) *Lexer { return &Lexer{line: 1, window: window{source: source}} }

// Next advances to the next token.
func (l *Lexer) Next() {
	for l.err == nil {
		l.starved = false
		start := l.skipSpace()
		end := l.scan(start)
		if l.starved && !l.complete {
			l.extend()
			continue
		}
		l.Token.Line, l.Token.Offset, l.Token.End = l.line, l.base+start, l.base+end
		if l.Token.Kind == Invalid {
			l.err, l.flawed = l.scanError(start), true
			return
		}
		if l.Token.Kind == String && l.Token.Long {
			l.line += countLines(l.text[start:end])
		}
		l.pos = end
		return
	}
	l.Token.Kind = Invalid
}

// skipSpace moves pos to the next token and returns it. If the window ends first, it returns the
// window's end, and leaves pos before any comment or CR whose end has not been seen.
func (l *Lexer) skipSpace() int {
	text, i := l.text, l.pos
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case c > '#':
			l.pos = i
			return i
		case c == ' ' || c == '\t':
		case c == '\n':
			l.line++
		case c == '\r' || c == '#':
			end := l.skipToLineEnd(i)
			if l.starved && !l.complete {
				l.pos = i
				return len(text)
			}
			i = end - 1
		default:
			l.pos = i
			return i
		}
	}
	l.pos = i
	return i
}

// skipToLineEnd passes a CR or a comment.
func (l *Lexer) skipToLineEnd(i int) int {
	if l.text[i] == '\r' {
		if l.at(i+1) != '\n' && (!l.starved || l.complete) {
			l.line++
		}
		return i + 1
	}
	for l.at(i) != '\n' && i < len(l.text) && l.text[i] != '\r' {
		i++
	}
	return i
}

// scan sets the kind and text of the token at i and returns its end.
func (l *Lexer) scan(i int) int {
	if i == len(l.text) {
		l.starved = true
		return l.emit(EOF, "", i)
	}
	c := l.text[i]
	if c == '<' {
		return l.scanAngle(i)
	}
	if classes[c]&letter != 0 {
		return l.scanName(i)
	}
	switch c {
	case '.':
		if classes[l.at(i+1)]&digit == 0 {
			return l.emit(Dot, "", i+1)
		}
		return l.scanNumber(i)
	case ';':
		return l.emit(Semicolon, "", i+1)
	case '"', '\'':
		return l.scanString(i)
	case ':':
		return l.scanLocalName(i, i)
	case '_':
		return l.scanBlank(i)
	case '@':
		return l.scanLangTag(i)
	case '?', '$':
		return l.scanVariable(i)
	case '+', '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return l.scanNumber(i)
	}
	if r, _ := l.runeAt(i); chars.IsBase(r) {
		return l.scanName(i)
	}
	return l.scanPunctuation(i)
}

func (l *Lexer) emit(kind Kind, text string, end int) int {
	l.Token.Kind, l.Token.Text = kind, text
	return end
}

// punctuation lists the kinds that begin with each byte, longest first.
var punctuation = [128][]Kind{
	'.': {Dot}, ',': {Comma}, '(': {OpenParen}, ')': {CloseTriple, CloseParen},
	'[': {OpenBracket}, ']': {CloseBracket}, '{': {OpenAnnotation, OpenBrace}, '}': {CloseBrace},
	'<': {OpenTriple, OpenReified, LessEqual, Less}, '>': {CloseReified, GreaterEqual, Greater},
	'|': {CloseAnnotation, Or, Pipe}, '^': {DoubleCaret, Caret}, '!': {NotEqual, Bang},
	'~': {Tilde}, '/': {Slash}, '*': {Star}, '+': {Plus}, '-': {Minus}, '?': {Question},
	'=': {Equal}, '&': {And},
}

func (l *Lexer) scanPunctuation(i int) int {
	if c := l.text[i]; int(c) < len(punctuation) {
		for _, kind := range punctuation[c] {
			if l.hasAt(i, spellings[kind]) {
				return l.emit(kind, "", i+len(spellings[kind]))
			}
		}
	}
	return l.reject(i, "unexpected character")
}

func (l *Lexer) scanNumber(start int) int {
	i := start
	if c := l.text[i]; c == '+' || c == '-' {
		i++
	}
	kind, end := Integer, l.skip(i, digit)
	if l.at(end) == '.' {
		if fraction := l.skip(end+1, digit); fraction > end+1 || end > i && l.exponentEnd(fraction) > fraction {
			kind, end = Decimal, fraction
		}
	}
	if end == i {
		return l.scanPunctuation(start)
	}
	if exponent := l.exponentEnd(end); exponent > end {
		kind, end = Double, exponent
	}
	return l.emit(kind, l.text[start:end], end)
}

// exponentEnd returns i if no exponent begins there.
func (l *Lexer) exponentEnd(i int) int {
	if c := l.at(i); c != 'e' && c != 'E' {
		return i
	}
	digits := i + 1
	if c := l.at(digits); c == '+' || c == '-' {
		digits++
	}
	if end := l.skip(digits, digit); end > digits {
		return end
	}
	return i
}
