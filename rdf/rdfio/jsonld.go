package rdfio

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/piprate/json-gold/ld"

	"github.com/onticdb/ontic/rdf"
)

// MaxJSONLDBytes bounds a JSON-LD document or context, which is held whole in memory.
const MaxJSONLDBytes = 128 << 20

// maxJSONValues bounds its memory, since expanding a value of two bytes takes about a thousand.
const maxJSONValues = 4_000_000

// readJSONLD has json-gold expand the document, and makes the quads itself: json-gold's own
// conversion silently drops IRIs that are not URLs, rounds large integers, and takes quadratic time
// in the values of a property.
func readJSONLD(r *Reader) error {
	document, err := decodeJSON(r.source)
	if err != nil {
		return err
	}
	collectPrefixes(document, &r.prefixes)
	expanded, err := expandJSONLD(document, r.options)
	if err != nil {
		return err
	}
	return jsonldGraph{Reader: r}.nodes(expanded)
}

func decodeJSON(source io.Reader) (document any, err error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxJSONLDBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxJSONLDBytes {
		return nil, position{}.overLimit("JSON-LD is read only up to %d MiB", MaxJSONLDBytes>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !utf8.Valid(data) {
		return nil, jsonError(data, firstInvalidByte(data), "the text is not UTF-8")
	}
	// Unmarshal, unlike a Decoder, refuses trailing text and gives exact offsets.
	if failure, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, jsonError(data, max(int(failure.Offset)-1, 0), failure.Error())
	}
	if countJSONValues(data) > maxJSONValues {
		return nil, position{}.overLimit("JSON-LD is read only up to %d million values; split the document, or use Turtle or N-Quads", maxJSONValues/1_000_000)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	switch document.(type) {
	case map[string]any, []any:
		return document, checkJSONLD(document)
	default: // json-gold would take a string for the address of a document
		return nil, jsonError(data, 0, "a JSON-LD document is an object or an array")
	}
}

// countJSONValues counts the members and items of well-formed JSON, an empty container as one.
func countJSONValues(data []byte) (values int) {
	for i, inString := 0, false; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == ',' || c == '[' || c == '{'):
			values++
		}
	}
	return values
}

func firstInvalidByte(data []byte) int {
	offset := 0
	for {
		r, width := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && width <= 1 {
			return offset
		}
		offset += width
	}
}

func jsonError(data []byte, offset int, reason string) error {
	before := data[:offset]
	at := position{bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1}
	return at.errorf(string(data[offset:min(offset+256, len(data))]), "%s", reason)
}

// collectPrefixes takes the terms of the outermost context that look like namespaces.
func collectPrefixes(document any, prefixes *rdf.Prefixes) {
	root, _ := document.(map[string]any)
	for _, context := range ld.Arrayify(root["@context"]) {
		terms, _ := context.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(terms)) {
			if iri, _ := terms[name].(string); rdf.IsValidIRI(iri) && strings.ContainsAny(iri[len(iri)-1:], "/#:") {
				prefixes.Set(name, iri)
			}
		}
	}
}

func expandJSONLD(document any, options Options) (_ any, err error) {
	defer func() {
		// json-gold asserts the types of some values without checking them.
		if cause := recover(); cause != nil {
			err = &rdf.SyntaxError{Reason: "invalid JSON-LD: a keyword has a value of the wrong type"}
		}
	}()
	loader := &contextLoader{allowFiles: options.LocalContexts, loaded: map[string]any{}}
	settings := ld.NewJsonLdOptions(protect(options.Base))
	settings.DocumentLoader = loader
	expanded, err := ld.NewJsonLdProcessor().Expand(mapStrings(document, protect), settings)
	switch {
	case loader.err != nil:
		return nil, &rdf.SyntaxError{Reason: loader.err.Error()}
	case err != nil:
		return nil, &rdf.SyntaxError{Reason: "invalid JSON-LD", Text: rdf.Excerpt(err.Error())}
	default:
		return mapStrings(expanded, restore), nil
	}
}

// A contextLoader is json-gold's only way out of the document. It never uses the network.
type contextLoader struct {
	allowFiles bool
	loaded     map[string]any
	err        error
}

func (l *contextLoader) LoadDocument(iri string) (*ld.RemoteDocument, error) {
	if _, ok := l.loaded[iri]; !ok {
		document, err := l.read(restore(iri))
		if err != nil {
			l.err = fmt.Errorf("cannot load the context %q: %w", restore(iri), err)
			return nil, l.err
		}
		l.loaded[iri] = mapStrings(document, protect)
	}
	return &ld.RemoteDocument{DocumentURL: iri, Document: l.loaded[iri]}, nil
}

func (l *contextLoader) read(iri string) (any, error) {
	if !l.allowFiles {
		return nil, errors.New("contexts are not fetched here; put it in the document")
	}
	location, err := url.Parse(iri)
	if err != nil || location.Scheme != "file" || location.Host != "" || strings.HasPrefix(location.Path, "//") {
		return nil, errors.New("contexts are never fetched from the network; save it beside the document and name that file")
	}
	path := filepath.FromSlash(location.Path)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return decodeJSON(file)
}
