// Package jsonld processes the contexts of JSON-LD 1.1, by sections 4.1, 4.2 and 5.2 of its API
// specification. The reason of each error begins with that specification's code for it.
package jsonld

import (
	"strings"

	"github.com/tidwall/btree"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/chars"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

// A Context is an active context. It does not change once it is made.
type Context struct {
	// Language and Direction are those of strings whose terms say nothing of them.
	Language  string
	Direction rdf.Direction
	// Previous, unless nil, is the context to go back to in a nested node.
	Previous *Context

	terms       *btree.Map[string, *Term] // shares its nodes with the context that it came from
	protected   int                       // the number of terms that are
	base, vocab string
	hasVocab    bool
}

// termTreeDegree is small because a context copies a node of the tree at each level to define a term.
const termTreeDegree = 8

// NewContext returns the context that a document begins with.
func NewContext(base string) *Context {
	return &Context{base: base, terms: btree.NewMap[string, *Term](termTreeDegree)}
}

func (c *Context) clone() *Context {
	clone := *c
	clone.terms = c.terms.Copy()
	return &clone
}

// Term returns the definition of a term, or nil.
func (c *Context) Term(name string) *Term {
	term, _ := c.terms.Get(name)
	return term
}

// set removes the definition if term is nil.
func (c *Context) set(name string, term *Term) {
	if previous, ok := c.terms.Delete(name); ok && previous.protected {
		c.protected--
	}
	if term == nil {
		return
	}
	c.terms.Set(name, term)
	if term.protected {
		c.protected++
	}
}

// RelativeTo says what a string that is not an absolute or a compact IRI is expanded by.
type RelativeTo uint8

// Vocabulary, which is the terms and then @vocab, is tried before Base.
const (
	Vocabulary RelativeTo = 1 << iota
	Base
)

// Expand returns the keyword, IRI or blank node identifier that a string stands for, or the string
// if nothing applies to it. It returns "" for one that is defined as null or only looks like a keyword.
func (c *Context) Expand(text string, relative RelativeTo) string {
	if looksLikeKeyword(text) {
		if IsKeyword(text) {
			return text
		}
		return ""
	}
	if relative&Vocabulary != 0 {
		if term := c.Term(text); term != nil {
			return term.iri
		}
	}
	if prefix, suffix, ok := splitCompact(text); ok {
		if term := c.Term(prefix); term != nil && term.prefix && term.iri != "" {
			return term.iri + suffix
		}
	}
	switch {
	case isIdentifier(text):
	case relative&Vocabulary != 0 && c.hasVocab:
		return c.vocab + text
	case relative&Base != 0:
		text, _ = rdf.ResolveIRI(c.base, text)
	}
	return text
}

func splitCompact(text string) (prefix, suffix string, ok bool) {
	prefix, suffix, ok = strings.Cut(text, ":")
	return prefix, suffix, ok && prefix != "" && prefix != "_" && !strings.HasPrefix(suffix, "//")
}

func isIdentifier(text string) bool { return rdf.IsAbsoluteIRI(text) || strings.HasPrefix(text, "_:") }

// IsKeyword reports whether text is one of the keywords of JSON-LD 1.1.
func IsKeyword(text string) bool {
	switch text {
	case "@base", "@container", "@context", "@direction", "@graph", "@id", "@import", "@included", "@index",
		"@json", "@language", "@list", "@nest", "@none", "@prefix", "@propagate", "@protected", "@reverse",
		"@set", "@type", "@value", "@version", "@vocab":
		return true
	default:
		return false
	}
}

func looksLikeKeyword(text string) bool {
	return len(text) > 1 && text[0] == '@' && strings.TrimLeftFunc(text[1:], chars.IsLetter) == ""
}

// ParseDirection reads the value of @direction, where null is no direction.
func ParseDirection(value jsontree.Value) (rdf.Direction, *rdf.SyntaxError) {
	if value.Kind() == jsontree.Null {
		return rdf.NoDirection, nil
	}
	if direction := rdf.Direction(value.Text()); direction == rdf.LeftToRight || direction == rdf.RightToLeft {
		return direction, nil
	}
	return rdf.NoDirection, value.Errorf(`invalid base direction: it must be "ltr" or "rtl"`)
}

// parseLanguage reads the value of @language in a context, where null is no language.
func parseLanguage(value jsontree.Value, code string) (string, *rdf.SyntaxError) {
	switch value.Kind() {
	case jsontree.Null:
		return "", nil
	case jsontree.String:
		return value.Text(), nil
	default:
		return "", value.Errorf("%s: it must be a string or null", code)
	}
}

// parseFlag reads the boolean under a keyword, if the object has it.
func parseFlag(value jsontree.Value, otherwise bool) (bool, *rdf.SyntaxError) {
	switch value.Kind() {
	case jsontree.Absent:
		return otherwise, nil
	case jsontree.Boolean:
		return value.Source() == "true", nil
	default:
		return false, value.Errorf("invalid %s value: it must be true or false", value.Name().Text())
	}
}
