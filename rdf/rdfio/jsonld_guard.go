package rdfio

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/piprate/json-gold/ld"
)

// json-gold defines a term by recursion through the terms that it uses, and copies every term in
// scope at each context.
const (
	maxTermChain  = 32
	maxTermCopies = 20_000_000
)

// A jsonldGuard refuses the documents on which json-gold would overflow the stack or take far more
// time or memory than their size suggests.
type jsonldGuard struct{ copies int }

// check also gives @version the float64 that json-gold insists on.
func (g *jsonldGuard) check(value any, depth, termsInScope int) (err error) {
	children, _ := value.([]any)
	if object, ok := value.(map[string]any); ok {
		if version, ok := object["@version"].(json.Number); ok {
			object["@version"], _ = version.Float64() // out of range is an infinity, which is refused
		}
		if context, ok := object["@context"]; ok {
			if termsInScope, err = g.checkContexts(ld.Arrayify(context), termsInScope); err != nil {
				return err
			}
		}
		for _, child := range object {
			children = append(children, child)
		}
	}
	if len(children) > 0 && depth > MaxDepth {
		return position{}.tooDeep()
	}
	for _, child := range children {
		if err := g.check(child, depth+1, termsInScope); err != nil {
			return err
		}
	}
	return nil
}

func (g *jsonldGuard) checkContexts(contexts []any, termsInScope int) (int, error) {
	chains := termChains{uses: map[string][]string{}, lengths: map[string]int{}}
	for _, context := range contexts {
		definitions, _ := context.(map[string]any)
		termsInScope += len(definitions)
		if g.copies += termsInScope; g.copies > maxTermCopies {
			return 0, position{}.overLimit("the document has too many contexts for the number of their terms")
		}
		for term, definition := range definitions {
			if err := chains.define(term, definition); err != nil {
				return 0, err
			}
		}
	}
	for term := range chains.uses {
		if chains.length(term, 0) > maxTermChain {
			return 0, position{}.overLimit("a term is defined through more than %d others", maxTermChain)
		}
	}
	return termsInScope, nil
}

type termChains struct {
	uses    map[string][]string
	lengths map[string]int
}

func (c termChains) define(term string, definition any) error {
	expanded, _ := definition.(map[string]any)
	for _, reference := range []any{term, definition, expanded["@id"], expanded["@type"], expanded["@reverse"]} {
		text, _ := reference.(string)
		if len(text) > MaxNamespaceBytes {
			return position{}.overLimit(namespaceTooLong)
		}
		if prefix, _, _ := strings.Cut(text, ":"); text != "" {
			c.uses[term] = append(c.uses[term], text, prefix)
		}
	}
	return nil
}

// length leaves cycles for json-gold to report.
func (c termChains) length(term string, depth int) int {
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
