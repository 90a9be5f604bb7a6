package lex

import (
	"strings"

	"github.com/onticdb/ontic/rdf"
)

// Kind is the sort of a token.
type Kind uint8

// The kinds of token. The comments say what Token.Text holds.
const (
	EOF     Kind = iota
	Invalid      // nothing; Lexer.Unexpected gives the error

	IRI          // the reference, unescaped and not resolved
	PrefixedName // the local name, unescaped; the prefix is in Token.Prefix
	Blank        // the label
	Variable     // the name, without ? or $
	String       // the content, unescaped
	LangTag      // what follows @, so also the "prefix" of @prefix
	Integer      // as written, with any sign
	Decimal      // as written, with any sign
	Double       // as written, with any sign
	Word         // as written: a keyword, a function's name, a, true or false

	Dot             // .
	Comma           // ,
	Semicolon       // ;
	OpenParen       // (
	CloseParen      // )
	OpenBracket     // [
	CloseBracket    // ]
	OpenBrace       // {
	CloseBrace      // }
	OpenReified     // <<
	CloseReified    // >>
	OpenTriple      // <<(
	CloseTriple     // )>>
	OpenAnnotation  // {|
	CloseAnnotation // |}
	Tilde           // ~
	DoubleCaret     // ^^
	Caret           // ^
	Pipe            // |
	Slash           // /
	Star            // *
	Plus            // +
	Minus           // -
	Question        // ?
	Bang            // !
	Equal           // =
	NotEqual        // !=
	Less            // <
	LessEqual       // <=
	Greater         // >
	GreaterEqual    // >=
	And             // &&
	Or              // ||
)

var spellings = [...]string{
	EOF: "the end of the input", Invalid: "an invalid token",
	IRI: "an IRI", PrefixedName: "a prefixed name", Blank: "a blank node", Variable: "a variable",
	String: "a string", LangTag: "a language tag", Integer: "an integer", Decimal: "a decimal",
	Double: "a double", Word: "a keyword",
	Dot: ".", Comma: ",", Semicolon: ";", OpenParen: "(", CloseParen: ")", OpenBracket: "[",
	CloseBracket: "]", OpenBrace: "{", CloseBrace: "}", OpenReified: "<<", CloseReified: ">>",
	OpenTriple: "<<(", CloseTriple: ")>>", OpenAnnotation: "{|", CloseAnnotation: "|}", Tilde: "~",
	DoubleCaret: "^^", Caret: "^", Pipe: "|", Slash: "/", Star: "*", Plus: "+", Minus: "-",
	Question: "?", Bang: "!", Equal: "=", NotEqual: "!=", Less: "<", LessEqual: "<=", Greater: ">",
	GreaterEqual: ">=", And: "&&", Or: "||",
}

// String describes the kind as an error message would.
func (k Kind) String() string {
	if k >= Dot {
		return "'" + spellings[k] + "'"
	}
	return spellings[k]
}

// A Token is one terminal of the grammar. Its Text and Prefix mean nothing for kinds that have none.
type Token struct {
	Kind   Kind
	Quote  byte // a String's delimiter
	Long   bool // whether that delimiter is tripled
	Text   string
	Prefix string // a PrefixedName's prefix, without the colon
	Line   int    // from 1

	Offset, End int // in bytes from the start of the input
}

// IsWord reports whether the token is this keyword, in any case.
func (t *Token) IsWord(keyword string) bool {
	return t.Kind == Word && len(t.Text) == len(keyword) && strings.EqualFold(t.Text, keyword)
}

// Language splits a LangTag. It fails for an ill-formed tag or an unknown direction.
func (t *Token) Language() (tag string, direction rdf.Direction, ok bool) {
	tag, suffix, _ := strings.Cut(t.Text, "--")
	direction = rdf.Direction(suffix)
	return tag, direction, direction.IsValid() && rdf.IsValidLanguage(tag)
}
