package rdfio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/internal/jsonld"
	"github.com/onticdb/ontic/rdf/internal/jsontree"
	"github.com/onticdb/ontic/rdf/vocab"
)

const trixNamespace = "http://www.w3.org/2004/03/trix/trix-1/"

// isMeantAs reports whether a file of JSON or XML is meant as RDF, whether or not it is valid.
func isMeantAs(format Format, files fs.FS, name string) (bool, error) {
	file, err := files.Open(name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	content, err := Decompress(name, file)
	if err != nil {
		return false, err
	}
	defer content.Close()
	detect := isLinkedXML
	if format == JSONLD {
		detect = isLinkedJSON
	}
	meant, err := detect(content)
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	}
	return meant, nil
}

// isLinkedJSON looks only at the keys of the outermost objects, because JSON-LD drops all that is
// under a key with no meaning.
func isLinkedJSON(source io.Reader) (bool, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxJSONLDBytes))
	if err != nil {
		return false, err
	}
	document, broken := jsontree.Parse("", bytes.TrimPrefix(data, []byte("\uFEFF")), MaxDepth)
	if broken != nil {
		return mentions(data, "@context", `"@id"`, `"@graph"`, `"@type"`, `"@value"`), nil
	}
	for object := range document.Items() {
		for key := range object.Members() {
			// A colon alone does not make an IRI of a key such as "build:docs".
			isIRI := rdf.IsValidIRI(key) && (strings.Contains(key, "://") || strings.HasPrefix(key, "urn:"))
			if isIRI || jsonld.IsKeyword(key) {
				return true, nil
			}
		}
	}
	return false, nil
}

// isLinkedXML looks at the root and its first children. Declaring RDF's namespace is not enough, as
// drawings and style sheets do that too.
func isLinkedXML(source io.Reader) (bool, error) {
	const openingBytes, mostTokens = 64 << 10, 1000
	buffered := bufio.NewReaderSize(source, openingBytes)
	opening, err := buffered.Peek(openingBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	mentionsRDF := mentions(opening, vocab.RDF, "<rdf:")
	scanner := newXMLScanner(NewReader(buffered, RDFXML, Options{}))
	for range mostTokens {
		token, element := scanner.next()
		switch {
		case scanner.err != nil:
			return mentionsRDF, nil
		case element != nil && marksRDF(element):
			return true, nil
		case token == nil && scanner.depth == 0:
			return false, nil
		}
	}
	return false, nil
}

// marksRDF admits OWL/XML and TriX, which the reader refuses with advice.
func marksRDF(e *xmlElement) bool {
	if e.depth == 0 && (e.local == "RDF" || slices.Contains([]string{vocab.RDF, vocab.OWL, trixNamespace}, e.namespace)) {
		return true
	}
	return e.depth <= 1 && slices.ContainsFunc(e.attributes, func(a xmlAttribute) bool { return a.namespace == vocab.RDF })
}

// mentions searches text that could not be parsed. Dropping zero bytes finds the words in UTF-16 too.
func mentions(text []byte, words ...string) bool {
	text = bytes.ReplaceAll(text, []byte{0}, nil)
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

// isRDFJSON recognises the W3C note RDF/JSON, which is valid JSON-LD with a different meaning.
func isRDFJSON(document jsontree.Value) bool {
	for subject, description := range document.Members() {
		if jsonld.IsKeyword(subject) || document.Get("@context").Exists() {
			return false
		}
		for _, objects := range description.Members() {
			for object := range objects.Items() {
				return object.Get("value").Exists() && slices.Contains([]string{"uri", "literal", "bnode"}, object.Get("type").Text())
			}
		}
		break
	}
	return false
}
