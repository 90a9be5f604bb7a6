// Package rdfio reads and writes Turtle, TriG, N-Triples, N-Quads, RDF/XML and JSON-LD.
//
// [Open] and [NewReader] return a [Reader], which hands each quad of a document to a visitor. A
// [Writer] streams quads in any [Format]. Terms pass through exactly as written. Bad input, and data
// that a format cannot hold, give a *fault.Error; for bad input it wraps an *rdf.SyntaxError.
package rdfio

import (
	"mime"
	"slices"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
)

// Format is an RDF syntax, by the name that the command line uses.
type Format string

// The formats.
const (
	Turtle   Format = "turtle"
	TriG     Format = "trig"
	NTriples Format = "ntriples"
	NQuads   Format = "nquads"
	RDFXML   Format = "rdfxml"
	JSONLD   Format = "jsonld"
)

// The first media type and the first extension are the registered ones.
var formatNames = map[Format]struct{ mediaTypes, extensions []string }{
	Turtle:   {[]string{"text/turtle", "application/x-turtle", "application/turtle", "text/n3"}, []string{".ttl", ".turtle", ".shacl", ".n3"}},
	TriG:     {[]string{"application/trig", "application/x-trig"}, []string{".trig"}},
	NTriples: {[]string{"application/n-triples", "text/plain"}, []string{".nt"}},
	NQuads:   {[]string{"application/n-quads", "text/x-nquads"}, []string{".nq"}},
	RDFXML:   {[]string{"application/rdf+xml", "application/xml", "text/xml"}, []string{".rdf", ".owl", ".rdfs", ".xml"}},
	JSONLD:   {[]string{"application/ld+json", "application/json"}, []string{".jsonld", ".json"}},
}

const formatList = "turtle, trig, ntriples, nquads, rdfxml and jsonld"

// Formats lists every format.
func Formats() []Format { return []Format{Turtle, TriG, NTriples, NQuads, RDFXML, JSONLD} }

// ParseFormat returns the format with this name or file extension, in any case.
func ParseFormat(name string) (Format, error) {
	lower := strings.ToLower(name)
	for format, names := range formatNames {
		if lower == string(format) || slices.Contains(names.extensions, "."+lower) {
			return format, nil
		}
	}
	return "", unknownFormat(Format(name))
}

func unknownFormat(f Format) error {
	return fault.New(fault.InvalidArguments, "unknown RDF format %q: the formats are %s", f, formatList)
}

// FormatOfMediaType returns the format for a Content-Type, which may have parameters.
func FormatOfMediaType(contentType string) (Format, bool) {
	mediaType, _, _ := mime.ParseMediaType(contentType) // empty unless only a parameter is malformed
	for format, names := range formatNames {
		if slices.Contains(names.mediaTypes, mediaType) {
			return format, true
		}
	}
	return "", false
}

// FormatOfFile returns the format that a file's extension names, under any .gz, .bz2 or .zst.
func FormatOfFile(name string) (Format, error) {
	extension := extensionOf(name)
	for format, names := range formatNames {
		if slices.Contains(names.extensions, extension) {
			return format, nil
		}
	}
	return "", fault.New(fault.InvalidArguments,
		"%s: the name does not tell the RDF format: use .ttl, .trig, .nt, .nq, .rdf or .jsonld, or name the format", name)
}

// MediaTypes returns the registered media type, then its aliases.
func (f Format) MediaTypes() []string { return slices.Clone(formatNames[f].mediaTypes) }

// MediaType returns the registered media type.
func (f Format) MediaType() string { return first(formatNames[f].mediaTypes) }

// HoldsGraphs reports whether the format can hold named graphs.
func (f Format) HoldsGraphs() bool { return f == TriG || f == NQuads || f == JSONLD }

func first(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}
