package federation

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/sparql/results"
)

const (
	acceptResults = "application/sparql-results+json, application/sparql-results+xml;q=0.9, text/tab-separated-values;q=0.5"
	acceptRDF     = "text/turtle, application/n-triples, application/trig, application/n-quads, " +
		"application/rdf+xml;q=0.9, application/ld+json;q=0.5, */*;q=0.1"

	// A query this short goes in a GET, which every endpoint takes and any redirect preserves.
	maxGetBytes = 2000
)

func parseTarget(iri string) (*url.URL, error) {
	target, err := url.Parse(iri)
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "%q is not an address that can be reached", iri)
	}
	return target, nil
}

// Select sends a SELECT query to an endpoint by the SPARQL Protocol.
func (c *Client) Select(ctx context.Context, endpoint, query string) (*results.Document, error) {
	target, err := parseTarget(endpoint)
	if err != nil {
		return nil, err
	}
	r, form := request{target: target, accept: acceptResults, query: query}, "query="+url.QueryEscape(query)
	switch {
	case len(form) > maxGetBytes:
		r.form = form
	case target.RawQuery == "":
		target.RawQuery = form
	default:
		target.RawQuery += "&" + form
	}
	var answer *results.Document
	err = c.exchange(ctx, r, func(response *http.Response, body io.Reader) (err error) {
		answer, err = readResults(response.Header, body)
		return err
	})
	return answer, err
}

func readResults(header http.Header, body io.Reader) (*results.Document, error) {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	format, known := results.ForMediaType(mediaType)
	if !known || format == results.CSV || format == results.Table {
		return nil, fault.New(fault.InvalidArguments, "the answer has type %q, which is not SPARQL results in JSON, XML or TSV", mediaType)
	}
	answer, err := results.Read(body, format)
	if err != nil {
		return nil, fault.New(fault.InvalidArguments, "the answer is malformed: %w", err)
	}
	if answer.Boolean != nil {
		return nil, fault.New(fault.InvalidArguments, "the answer is a boolean, not rows")
	}
	return answer, nil
}

// Load fetches an RDF document and calls visit with each of its quads, which are borrowed. The format
// is the one that the media type names, or else the one that the file name does.
func (c *Client) Load(ctx context.Context, iri string, visit func(rdf.Quad) error) error {
	target, err := parseTarget(iri)
	if err != nil {
		return err
	}
	return c.exchange(ctx, request{target: target, accept: acceptRDF}, func(response *http.Response, body io.Reader) error {
		final, contentType := response.Request.URL, response.Header.Get("Content-Type")
		format, err := formatOf(contentType, final.Path)
		if err != nil {
			return fault.New(fault.InvalidArguments, "the document has type %q, which is not an RDF format", contentType)
		}
		plain, err := rdfio.Decompress(compressedName(response), body)
		if err != nil {
			return err
		}
		defer plain.Close()
		options := rdfio.Options{Name: path.Base(final.Path), Base: final.String(), Reuse: true, MaxBytes: c.maxBytes}
		return rdfio.NewReader(plain, format, options).Each(visit)
	})
}

// formatOf prefers the file's name to text/plain, which servers give to any file they do not know.
func formatOf(contentType, name string) (rdfio.Format, error) {
	named, err := rdfio.FormatOfFile(name)
	if format, known := rdfio.FormatOfMediaType(contentType); known && (err != nil || !strings.HasPrefix(contentType, "text/plain")) {
		return format, nil
	}
	return named, err
}

// compressedName returns the name that tells how the body is compressed, unless HTTP has undone that.
func compressedName(response *http.Response) string {
	if response.Uncompressed {
		return ""
	}
	return response.Request.URL.Path
}
