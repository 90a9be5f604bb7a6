package lex

import "strings"

// Resume advances past an ill-formed token, so that later errors can be found. It reports false if
// the input cannot be read any further.
func (l *Lexer) Resume() bool {
	if !l.flawed {
		return false
	}
	l.flawed, l.err = false, nil
	for l.err == nil {
		l.starved = false
		end := l.flawedEnd(l.pos)
		if !l.starved || l.complete {
			l.line += countLines(l.text[l.pos:end])
			l.pos = end
			break
		}
		l.extend()
	}
	l.Next()
	return true
}

// flawedEnd guesses where the ill-formed token at start was meant to end: at its closing delimiter,
// or else before the '.' that ends its line.
func (l *Lexer) flawedEnd(start int) int {
	closing := l.closingFor(start)
	endsLine := func(i int) bool { return len(closing) == 1 && (l.at(i) == '\n' || l.at(i) == '\r') }
	i := start + len(closing)
	for ; i < len(l.text) && !endsLine(i); i++ {
		if l.hasAt(i, closing) {
			return i + len(closing)
		}
		if l.text[i] == '\\' && !endsLine(i+1) {
			i++
		}
	}
	l.starved = l.starved || i >= len(l.text)
	rest := strings.TrimRight(l.text[start+1:min(i, len(l.text))], " \t")
	return start + 1 + len(strings.TrimSuffix(rest, "."))
}

func (l *Lexer) closingFor(start int) string {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
		if l.hasAt(start, quote) {
			return quote
		}
	}
	if l.text[start] == '<' {
		return ">"
	}
	return " "
}
