package traverse

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
)

var (
	numberPattern = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?`)
	stringPattern = regexp.MustCompile(`^("([^"\\\n]|\\.)*"|'([^'\\\n]|\\.)*')`)
	// jsonQuoting rewrites the inside of a string in either quotes as JSON wants it.
	jsonQuoting = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`, "\t", `\t`)
)

// A scanner holds what the two languages share. Its first error sticks and moves it to the end of
// the text, so parsers unwind without checking.
type scanner struct {
	text     string
	pos      int            // always at a token
	space    *regexp.Regexp // what lies between tokens
	depth    int
	prefixes *rdf.Prefixes
	base     string
	expanded int // the bytes of terms made so far
	err      *rdf.SyntaxError
}

func newScanner(text string, space *regexp.Regexp, options Options) *scanner {
	s := &scanner{text: strings.TrimPrefix(text, "\uFEFF"), space: space, prefixes: new(rdf.Prefixes), base: options.Base}
	s.prefixes.Merge(options.Prefixes)
	s.prefixes.Merge(vocab.Prefixes())
	if len(text) > MaxQueryBytes {
		s.overLimit(0, "the query is longer than 1 MiB")
	} else if !utf8.ValidString(text) {
		s.refuse(0, "the query is not UTF-8")
	}
	s.advance(0)
	return s
}

func (s *scanner) rest() string { return s.text[s.pos:] }

func (s *scanner) done() bool { return s.pos == len(s.text) }

// advance returns the next n bytes, and moves to the token after them.
func (s *scanner) advance(n int) string {
	token := s.rest()[:n]
	s.pos += n
	s.pos += len(s.space.FindString(s.rest()))
	return token
}

// match takes what an anchored pattern matches, which may be nothing.
func (s *scanner) match(pattern *regexp.Regexp) string {
	return s.advance(len(pattern.FindString(s.rest())))
}

func (s *scanner) at(token string) bool { return strings.HasPrefix(s.rest(), token) }

func (s *scanner) accept(token string) bool {
	found := s.at(token)
	if found {
		s.advance(len(token))
	}
	return found
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.unexpected("'" + token + "'")
	}
}

// within calls item for whatever lies between two brackets.
func (s *scanner) within(opening, closing string, item func()) {
	if s.depth++; s.depth > maxDepth {
		s.overLimit(s.pos, fmt.Sprintf("nested more than %d levels deep", maxDepth))
	}
	s.expect(opening)
	for !s.done() && !s.at(closing) {
		item()
	}
	s.expect(closing)
	s.depth--
}

// quoted takes a string, if one is next.
func (s *scanner) quoted() (text string, ok bool) {
	if !s.at(`"`) && !s.at("'") {
		return "", false
	}
	at := s.pos
	token := s.match(stringPattern)
	if token == "" {
		s.refuse(at, "the string has no closing quote")
	} else if json.Unmarshal([]byte(`"`+jsonQuoting.Replace(token[1:len(token)-1])+`"`), &text) != nil {
		s.refuse(at, "invalid escape in a string")
	}
	return text, true
}

func (s *scanner) unexpected(expected string) { s.fail(s.pos, rdf.SyntaxError{Expected: expected}) }

func (s *scanner) refuse(at int, format string, args ...any) {
	s.fail(at, rdf.SyntaxError{Reason: fmt.Sprintf(format, args...)})
}

func (s *scanner) overLimit(at int, reason string) {
	s.fail(at, rdf.SyntaxError{Reason: reason, OverLimit: true})
}

func (s *scanner) fail(at int, failure rdf.SyntaxError) {
	if s.err != nil {
		return
	}
	before := s.text[:at]
	failure.Line = strings.Count(before, "\n") + 1
	failure.Column = utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	failure.Text = rdf.Excerpt(s.text[at:])
	s.err, s.pos = &failure, len(s.text)
}
