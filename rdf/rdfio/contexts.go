package rdfio

import (
	"maps"
	"slices"
	"strings"
)

// Contexts finds the local copy of the JSON-LD context at a URL. It returns "" if there is none.
type Contexts func(url string) (document string, err error)

// ContextsOf returns the Contexts that has some documents, by URL. Failing the very URL, it takes one that differs
// only in http or https and in a final slash, as data names schema.org's context in all four ways.
func ContextsOf(documents map[string]string) Contexts {
	bare := func(url string) string {
		return strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(url, "http://"), "https://"), "/")
	}
	return func(url string) (string, error) {
		if document, found := documents[url]; found {
			return document, nil
		}
		for _, known := range slices.Sorted(maps.Keys(documents)) {
			if bare(known) == bare(url) {
				return documents[known], nil
			}
		}
		return "", nil
	}
}

// Or returns the Contexts that asks others for what c lacks. Either may be nil.
func (c Contexts) Or(others Contexts) Contexts {
	return func(url string) (document string, err error) {
		for _, find := range [...]Contexts{c, others} {
			if find != nil && document == "" && err == nil {
				document, err = find(url)
			}
		}
		return document, err
	}
}
