// Package compact writes RDF as compacted JSON-LD, in the terms of a context.
package compact

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"strings"

	"github.com/piprate/json-gold/ld"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// Context is the context to compact with.
type Context struct {
	// URL, unless empty, is how the output names the context. Otherwise the output holds that of Document.
	URL string
	// Document is JSON with a @context.
	Document string
	// Copies, which may be nil, has the contexts that are named by URL. None is ever fetched.
	Copies rdfio.Contexts
}

// Write writes quads as one JSON-LD document, which it holds in memory. It writes nothing unless that
// document reads back as exactly those quads, but for the labels of the cells of lists.
func Write(w io.Writer, quads []rdf.Quad, context Context) error {
	var text bytes.Buffer
	if err := rdfio.WriteAll(&text, rdfio.JSONLD, quads, nil); err != nil {
		return err
	}
	given := setOf(quads)
	document, err := context.compact(&text, findLists(given))
	if err != nil {
		return fault.New(fault.InvalidArguments, "the data cannot be compacted with this context: %w", err)
	}
	text.Reset()
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	read, err := rdfio.NewReader(bytes.NewReader(text.Bytes()), rdfio.JSONLD, rdfio.Options{Contexts: context.Copies, Name: "the compacted document"}).All()
	if err != nil {
		return err
	}
	if got := setOf(read); len(got) != len(given) || !maps.Equal(withListsNamedByContent(got), withListsNamedByContent(given)) {
		return fault.New(fault.InvalidArguments, "compacting with this context would change the data; write JSON-LD without it")
	}
	_, err = text.WriteTo(w)
	return err
}

func (c Context) compact(expandedText io.Reader, lists []list) (map[string]any, error) {
	expanded, err := ld.DocumentFromReader(expandedText)
	if err != nil {
		return nil, err
	}
	var local any = c.URL
	if c.URL == "" {
		var file struct {
			Context any `json:"@context"`
		}
		if err := json.Unmarshal([]byte(c.Document), &file); err != nil || file.Context == nil {
			return nil, fault.New(fault.InvalidArguments, "it must be a JSON object with @context")
		}
		local = file.Context
	}
	options := ld.NewJsonLdOptions("")
	options.DocumentLoader = loader{c.Copies.Or(nil)}
	active, err := ld.NewContext(nil, options).Parse(local)
	if err != nil {
		return nil, err
	}
	typeStrings(expanded, active)
	document, err := ld.NewJsonLdProcessor().Compact(foldLists(expanded, lists), map[string]any{"@context": local}, options)
	if err == nil {
		document["@context"] = local
	}
	return document, err
}

// typeStrings spells out the datatype of a plain string wherever the context has a term for just that, as SPDX's does.
// To RDF the two are the same, but compaction would not choose the term.
func typeStrings(expanded any, active *ld.Context) {
	eachValue(expanded, func(property string, value map[string]any) {
		if len(value) == 1 && value["@value"] != nil && hasStringTerm(active, property) {
			value["@type"] = ld.XSDString
		}
	})
}

// eachValue visits the values of every property in an expanded document whose nodes are not nested.
func eachValue(expanded any, visit func(property string, value map[string]any)) {
	nodes, _ := expanded.([]any)
	for _, item := range nodes {
		node, _ := item.(map[string]any)
		for key, items := range node {
			if key == "@graph" {
				eachValue(items, visit)
				continue
			}
			values, _ := items.([]any)
			for _, value := range values {
				if object, ok := value.(map[string]any); ok {
					visit(key, object)
				}
			}
		}
	}
}

func hasStringTerm(active *ld.Context, property string) bool {
	byContainer, _ := active.GetInverse()[property].(map[string]any)
	for _, terms := range byContainer {
		byKind, _ := terms.(map[string]any)
		if byType, _ := byKind["@type"].(map[string]any); byType[ld.XSDString] != nil {
			return true
		}
	}
	return false
}

// A loader takes the place of the library's own, which would use the network.
type loader struct{ copies rdfio.Contexts }

// LoadDocument implements ld.DocumentLoader.
func (l loader) LoadDocument(url string) (*ld.RemoteDocument, error) {
	text, err := l.copies(url)
	if err != nil {
		return nil, err
	} else if text == "" {
		return nil, fault.New(fault.InvalidArguments, "there is no local copy of %s", url)
	}
	document, err := ld.DocumentFromReader(strings.NewReader(text))
	return &ld.RemoteDocument{DocumentURL: url, Document: document}, err
}

func setOf(quads []rdf.Quad) map[rdf.Quad]bool {
	set := make(map[rdf.Quad]bool, len(quads))
	for _, q := range quads {
		set[q] = true
	}
	return set
}
