// Package xmltoken splits XML 1.0 into tokens, as a stream and without allocating. Unlike
// encoding/xml it normalises attribute values, expands a DOCTYPE's entities within bounds, and counts
// columns in characters. Its caller checks names, and that tags nest.
package xmltoken

import (
	"io"
	"strings"
)

// Kind is the sort of a token.
type Kind uint8

// The kinds of token. An empty element gives a StartTag and an EndTag, and a DOCTYPE gives nothing.
const (
	EOF Kind = iota
	StartTag
	EndTag
	Text
	Comment
	Instruction
)

// A Token is valid, with its strings, until the next one is asked for.
type Token struct {
	Kind         Kind
	Name         string // of a tag, or the target of an instruction
	Text         string
	Attributes   []Attribute
	Line, Column int
}

// An Attribute has its name as it is written, and its value with references expanded.
type Attribute struct{ Name, Value string }

// A Tokenizer reads one document.
type Tokenizer struct {
	window
	entities
	defaults map[string][]Attribute // from the DOCTYPE, by element
	token    Token
	scratch  []byte // the token's strings that are not as they are written
	closing  bool   // the token is an empty element's
	started  bool   // a DOCTYPE can no longer come
}

// New returns a tokenizer of source, which needs no buffering.
func New(source io.Reader) *Tokenizer {
	t := &Tokenizer{window: window{line: 1, column: 1}}
	t.source, t.err = decode(source)
	return t
}

// Next returns the next token. Its error is the source's or a *rdf.SyntaxError, and comes again on
// every later call.
func (t *Tokenizer) Next() (*Token, error) {
	if t.closing {
		t.token.Kind, t.closing = EndTag, false
		return &t.token, nil
	}
	t.token, t.scratch = Token{Attributes: t.token.Attributes[:0]}, t.scratch[:0]
	for t.err == nil && t.token.Kind == EOF {
		t.token.Line, t.token.Column = t.line, t.column
		if t.text == "" && !t.extend() {
			break
		}
		if length := t.scan(); t.err == nil {
			t.consume(length)
		}
	}
	return &t.token, t.err
}

// scan sets the token from the start of the window, and returns its length there.
func (t *Tokenizer) scan() int {
	switch {
	case t.text[0] != '<':
		return t.characterData()
	case t.hasAt(1, "/"):
		return t.endTag()
	case t.hasAt(1, "?"):
		return t.instruction()
	case !t.hasAt(1, "!"):
		return t.startTag()
	case t.hasAt(2, "--"):
		return t.comment()
	case t.hasAt(2, "[CDATA["):
		return t.enclosed(Text, "<![CDATA[", "]]>")
	case t.hasAt(2, "DOCTYPE"):
		return t.doctype()
	default:
		return t.illFormed(0, "<! must begin a comment, CDATA or the DOCTYPE")
	}
}

func (t *Tokenizer) illFormed(offset int, reason string) int {
	t.fail(offset, t.text[offset:], "ill-formed XML: "+reason)
	return 0
}

func (t *Tokenizer) characterData() int {
	end, _ := t.find(0, "<")
	if i := strings.Index(t.text[:end], "]]>"); i >= 0 {
		return t.illFormed(i, "text cannot hold ]]>")
	}
	t.token.Kind, t.token.Text = Text, t.decoded(0, end, false)
	return end
}

func (t *Tokenizer) enclosed(kind Kind, opening, closing string) int {
	end, found := t.find(len(opening), closing)
	if !found {
		return t.illFormed(0, opening+" has no "+closing)
	}
	t.token.Kind, t.token.Text = kind, t.text[len(opening):end]
	return end + len(closing)
}

func (t *Tokenizer) comment() int {
	length := t.enclosed(Comment, "<!--", "-->")
	if length == 0 {
		return 0
	}
	if i := strings.Index(t.text[len("<!--"):length-len("->")], "--"); i >= 0 {
		return t.illFormed(len("<!--")+i, "a comment cannot hold --")
	}
	return length
}

func (t *Tokenizer) instruction() int {
	length := t.enclosed(Instruction, "<?", "?>")
	end := nameEnd(t.token.Text, 0)
	if end == 0 {
		return t.illFormed(0, "<? needs a name after it")
	}
	t.token.Name, t.token.Text = t.token.Text[:end], TrimSpace(t.token.Text[end:])
	return length
}

func (t *Tokenizer) endTag() int {
	length := t.enclosed(EndTag, "</", ">")
	content := t.token.Text
	end := nameEnd(content, 0)
	if end == 0 || TrimSpace(content[end:]) != "" {
		return t.illFormed(0, "an end tag holds a name and nothing else")
	}
	t.token.Name, t.token.Text = content[:end], ""
	return length
}

// startTag relies on a tag's holding no '<', even in a value, to know that it has all of it.
func (t *Tokenizer) startTag() int {
	limit, _ := t.find(1, "<")
	tag := t.text[:limit]
	i := nameEnd(tag, 1)
	if i == 1 {
		return t.illFormed(0, "< needs a name after it; in text, write &lt;")
	}
	t.token.Kind, t.token.Name, t.started = StartTag, tag[1:i], true
	for t.err == nil {
		switch i = spaceEnd(tag, i); {
		case strings.HasPrefix(tag[i:], ">"):
			t.addDefaults(i)
			return i + 1
		case strings.HasPrefix(tag[i:], "/>"):
			t.addDefaults(i)
			t.closing = t.err == nil
			return i + 2
		default:
			i = t.attribute(tag, i)
		}
	}
	return 0
}

// attribute returns where the one at start ends.
func (t *Tokenizer) attribute(tag string, start int) int {
	end := nameEnd(tag, start)
	if end == start {
		return t.illFormed(start, "the tag needs an attribute or its >")
	}
	equals := spaceEnd(tag, end)
	quote := spaceEnd(tag, min(equals+1, len(tag)))
	if quote == len(tag) || tag[equals] != '=' || tag[quote] != '"' && tag[quote] != '\'' {
		return t.illFormed(start, "an attribute needs = and a value in quotes")
	}
	length := strings.IndexByte(tag[quote+1:], tag[quote])
	if length < 0 {
		return t.illFormed(quote, "the value has no closing quote, or holds a < that should be &lt;")
	}
	t.token.Attributes = append(t.token.Attributes, Attribute{tag[start:end], t.decoded(quote+1, quote+1+length, true)})
	return quote + length + 2
}

var endsName = [256]bool{
	' ': true, '\n': true, '\t': true, '<': true, '>': true, '/': true, '=': true, '"': true, '\'': true, '&': true, ';': true,
}

func nameEnd(text string, i int) int {
	for i < len(text) && !endsName[text[i]] {
		i++
	}
	return i
}

func spaceEnd(text string, i int) int { return len(text) - len(TrimSpace(text[i:])) }
