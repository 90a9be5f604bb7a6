package rdfio

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/piprate/json-gold/ld"
)

// json-gold defines a term by recursion through the terms that it uses, and copies every term in
// scope at each context, and at each use of a term that has a context of its own. It holds every
// IRI in full.
const (
	maxTermChain     = 32
	maxTermCopies    = 20_000_000
	definitionCopies = 16 // the copies that take as long as one definition
	// Of the bytes that contexts could add to each string, those past freePrefixBytes count
	// against freeTermBytes.
	freePrefixBytes = 1 << 10
)

// A jsonldGuard refuses the documents on which json-gold would overflow the stack or take far more
// time or memory than their size suggests.
type jsonldGuard struct {
	copies, addedBytes int
	// scoped has the size of the largest context that any definition gives a term.
	scoped map[string]int
}

// A jsonldScope is an upper bound on the context of a value.
type jsonldScope struct {
	depth, terms, prefixBytes int
	// property is the key that the value stands under.
	property string
}

func checkJSONLD(document any) error {
	guard := jsonldGuard{scoped: map[string]int{}}
	return guard.check(document, jsonldScope{})
}

func (g *jsonldGuard) check(value any, scope jsonldScope) error {
	switch value.(type) {
	case []any, map[string]any:
		if scope.depth++; scope.depth > MaxDepth {
			return position{}.tooDeep()
		}
	}
	g.use(scope.property, scope)
	switch value := value.(type) {
	case string:
		g.use(value, scope)
	case []any:
		for _, item := range value {
			if err := g.check(item, scope); err != nil {
				return err
			}
		}
	case map[string]any:
		if err := g.checkObject(value, scope); err != nil {
			return err
		}
	}
	return g.verdict()
}

// use counts the work of expanding a key or a string.
func (g *jsonldGuard) use(text string, scope jsonldScope) {
	g.addedBytes += max(scope.prefixBytes-freePrefixBytes, 0)
	if size, ok := g.scoped[text]; ok {
		g.copies += scope.terms + definitionCopies*size
	}
}

func (g *jsonldGuard) verdict() error {
	switch {
	case g.copies > maxTermCopies:
		return position{}.overLimit("the document has or uses too many contexts for the number of their terms")
	case g.addedBytes > freeTermBytes:
		return position{}.overLimit("the document's contexts make its IRIs too long for their number")
	default:
		return nil
	}
}

// checkObject also gives @version the float64 that json-gold insists on.
func (g *jsonldGuard) checkObject(object map[string]any, scope jsonldScope) (err error) {
	if version, ok := object["@version"].(json.Number); ok {
		object["@version"], _ = version.Float64() // out of range is an infinity, which is refused
	}
	if context, ok := object["@context"]; ok {
		if scope, err = g.checkContexts(ld.Arrayify(context), scope); err != nil {
			return err
		}
		// It comes first, since the contexts inside it define terms too.
		if err := g.check(context, scope); err != nil {
			return err
		}
	}
	for key, child := range object {
		if scope.property = key; key == "@context" {
			continue
		}
		if err := g.check(child, scope); err != nil {
			return err
		}
	}
	return nil
}

func (g *jsonldGuard) checkContexts(contexts []any, scope jsonldScope) (jsonldScope, error) {
	chains := termChains{uses: map[string][]string{}, lengths: map[string]int{}}
	for _, context := range contexts {
		definitions, _ := context.(map[string]any)
		scope.terms += len(definitions)
		g.copies += scope.terms
		for term, definition := range definitions {
			if err := chains.define(term, definition); err != nil {
				return scope, err
			}
			if expanded, _ := definition.(map[string]any); expanded["@context"] != nil {
				values, longest := measure(expanded["@context"])
				g.scoped[term], chains.longestText = max(g.scoped[term], values), max(chains.longestText, longest)
			}
		}
	}
	longestChain := 0
	for term := range chains.uses {
		longestChain = max(longestChain, chains.length(term, 0))
	}
	if longestChain > maxTermChain {
		return scope, position{}.overLimit("a term is defined through more than %d others", maxTermChain)
	}
	scope.prefixBytes += chains.longestText * longestChain
	return scope, g.verdict()
}

// measure returns the number of values in a JSON value, and the length of the longest string.
func measure(value any) (values, longest int) {
	text, _ := value.(string)
	children, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		children = slices.Collect(maps.Values(object))
	}
	values, longest = 1, len(text)
	for _, child := range children {
		more, length := measure(child)
		values, longest = values+more, max(longest, length)
	}
	return values, longest
}

type termChains struct {
	longestText int
	uses        map[string][]string
	lengths     map[string]int
}

func (c *termChains) define(term string, definition any) error {
	expanded, _ := definition.(map[string]any)
	for _, reference := range []any{term, definition, expanded["@id"], expanded["@type"], expanded["@reverse"]} {
		text, _ := reference.(string)
		if len(text) > MaxNamespaceBytes {
			return position{}.overLimit(namespaceTooLong)
		}
		c.longestText = max(c.longestText, len(text))
		if prefix, _, _ := strings.Cut(text, ":"); text != "" {
			c.uses[term] = append(c.uses[term], text, prefix)
		}
	}
	return nil
}

// length leaves cycles for json-gold to report.
func (c *termChains) length(term string, depth int) int {
	if length, seen := c.lengths[term]; seen || depth > maxTermChain {
		return length
	}
	c.lengths[term] = 0
	longest := 0
	for _, used := range c.uses[term] {
		longest = max(longest, 1+c.length(used, depth+1))
	}
	c.lengths[term] = longest
	return longest
}

// json-gold resolves relative IRIs with net/url, which percent-encodes what is not ASCII and drops
// an empty fragment. Which strings are IRIs is known only after expansion, so protect marks every
// string in a way that lets restore undo both changes.
const emptyFragment = "%00"

func protect(text string) string {
	text = strings.ReplaceAll(text, "%", "%25")
	if strings.HasSuffix(text, "#") && !strings.Contains(text, ":") {
		return text + emptyFragment
	}
	return text
}

func restore(text string) string {
	if restored, err := url.PathUnescape(strings.ReplaceAll(text, emptyFragment, "")); err == nil {
		return restored
	}
	return text
}

// mapStrings changes every string and key of a JSON value. It copies, since json-gold may use one
// part in several places.
func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = mapStrings(item, change)
		}
		return changed
	case map[string]any:
		changed := make(map[string]any, len(value))
		for key, item := range value {
			changed[change(key)] = mapStrings(item, change)
		}
		return changed
	default:
		return value
	}
}
