package api

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
	"github.com/onticdb/ontic/service"
)

// uploadBuffer stands under the multipart reader, which reads only 4 KiB at a time.
const uploadBuffer = 256 << 10

// An upload is the RDF in a request: the body itself, or each part of a multipart/form-data body.
type upload struct {
	content     io.Reader
	contentType string
	name        string // of a body that is one document, if it has any
	base        string
	expansion   *expansion
	prefixes    rdf.Prefixes // of the parts read so far
	errors      rdfio.ErrorList
	contexts    rdfio.Contexts
	// unparsed is the memory for what was read since the last quad, which a parser may be holding: a long
	// literal, or a whole JSON-LD document.
	unparsed int64
	claim    func(bytes int64) error
	// place, if set, moves a quad to its graph or refuses it.
	place func(rdf.Quad) (rdf.Quad, error)
	// newGraph, if set, takes the parts whose format has no graphs.
	newGraph *newGraph
	// replacing refuses a part without a statement, which is more likely a failed export than a wish.
	replacing bool
}

// A newGraph is the graph that triples make when they are posted to the store itself.
type newGraph struct {
	target
	base string
	used bool
}

func (g *newGraph) place(q rdf.Quad) (rdf.Quad, error) {
	g.used = true
	return g.target.place(q)
}

// withUpload calls read with the request's RDF, whose default base IRI is base.
func withUpload(c *call, limit service.Size, base string, read func(*upload) error) error {
	base, err := c.base(base)
	if err != nil {
		return err
	}
	header := c.Request().Header
	return c.withBody(limit, func(content io.Reader) error {
		return read(&upload{
			content: content, contentType: header.Get("Content-Type"), name: nameIn(header.Get("Content-Disposition")), base: base, contexts: c.installedContext,
			expansion: newExpansion(c), claim: c.caller.ClaimParsing, errors: rdfio.ErrorList{Max: rdfio.DefaultMaxErrors},
		})
	})
}

// A part is one document of an upload.
type part struct {
	content           io.Reader
	name, contentType string
	base              string // empty: the upload's
}

// parts stops after an error.
func (u *upload) parts() iter.Seq2[part, error] {
	return func(yield func(part, error) bool) {
		mediaType, parameters, _ := mime.ParseMediaType(u.contentType) // a bad type is refused as a format
		if mediaType != multipartType {
			yield(part{content: u.content, name: u.name, contentType: u.contentType}, nil)
			return
		}
		// The multipart reader takes an EOF among a part's headers for a proper end, so it gets none.
		endless := io.MultiReader(u.content, strings.NewReader("\r\n"), readerFunc(cutShort))
		parts := multipart.NewReader(bufio.NewReaderSize(endless, uploadBuffer), parameters["boundary"])
		for count := 0; ; count++ {
			next, err := parts.NextPart()
			if errors.Is(err, io.EOF) && count > 0 {
				// Only its end shows that a body is whole, and holds a compressed one's checksum.
				if _, err = io.Copy(io.Discard, u.content); err == nil {
					return
				}
			}
			if err != nil {
				yield(part{}, u.expansion.body.explain(fault.New(fault.InvalidArguments, "the multipart body is incomplete or malformed: %w", err)))
				return
			}
			name := nameIn(next.Header.Get("Content-Disposition"))
			if !yield(part{next, name, next.Header.Get("Content-Type"), next.Header.Get("Content-Location")}, nil) {
				return
			}
		}
	}
}

// nameIn keeps the folders of a file's name, which tell a user's files apart in messages.
func nameIn(disposition string) string {
	_, parameters, _ := mime.ParseMediaType(disposition)
	return cmp.Or(parameters["filename"], parameters["name"])
}

func cutShort([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// format goes by the Content-Type, or by the name where a form has sent a type that says nothing.
func (p part) format() (rdfio.Format, error) {
	mediaType, err := mediaTypeOf(p.contentType)
	if err != nil {
		return "", err
	}
	byType, typed := rdfio.FormatOfMediaType(mediaType)
	if byName, err := rdfio.FormatOfFile(p.name); err == nil && (!typed || mediaType == "text/plain") {
		return byName, nil
	}
	if !typed {
		return "", badRequest(http.StatusUnsupportedMediaType, "the Content-Type of %s is %q; it must be one of %s",
			cmp.Or(p.name, "the body"), p.contentType, mediaTypes(graphOffers))
	}
	return byType, nil
}

// parse calls read with a reader of one part, whose quads are borrowed. It never reads local files.
func (u *upload) parse(p part, blankScope string, read func(*rdfio.Reader) error) error {
	format, err := p.format()
	if err != nil {
		return err
	}
	return u.expansion.decompress(p.name, p.content, func(content io.Reader) error {
		options := rdfio.Options{Name: p.name, Base: cmp.Or(p.base, u.base), BlankScope: blankScope, Reuse: true, Errors: &u.errors, Contexts: u.contexts}
		reader := rdfio.NewReader(u.claimFor(content, format), format, options)
		err := read(reader)
		u.prefixes.Merge(reader.Prefixes())
		return u.expansion.body.explain(err)
	})
}

const (
	// unparsedWeight is the memory that a byte in a parser's hands takes, with the copies made of it.
	unparsedWeight = 8
	// mostForTokens covers the longest token. A longer stretch without a quad has been skipped.
	mostForTokens = (128 << 20) * unparsedWeight
)

// memoryFor estimates what a parser needs to hold some text.
func memoryFor(text []byte, format rdfio.Format) int {
	switch format {
	case rdfio.JSONLD: // The text is not copied as often, but each value becomes a node.
		return len(text)*unparsedWeight/2 + bytes.Count(text, []byte(","))*jsonValueBytes
	case rdfio.RDFXML: // So does each attribute of a tag.
		return len(text)*unparsedWeight + bytes.Count(text, []byte("="))*jsonValueBytes
	default:
		return len(text) * unparsedWeight
	}
}

func (u *upload) claimFor(content io.Reader, format rdfio.Format) io.Reader {
	u.unparsed = 0
	return readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		u.unparsed += int64(memoryFor(p[:n], format))
		if format != rdfio.JSONLD && format != rdfio.RDFXML {
			u.unparsed = min(u.unparsed, mostForTokens)
		}
		if refusal := u.claim(u.unparsed); refusal != nil {
			u.expansion.body.end = refusal
			return 0, refusal
		}
		return n, err
	})
}

// documents gives the upload to a load, which stops at the first document that fails. Syntax
// errors are therefore held back until those of every part are listed.
func (u *upload) documents(yield func(service.Document) bool) {
	var listed error
	for p, err := range u.parts() {
		more := yield(func(add func(rdf.Quad) error) error {
			if err == nil {
				err = u.readInto(p, add)
			}
			if u.errors.Continues(err) {
				listed = err
				return nil
			}
			return err
		})
		if !more {
			return
		}
	}
	if listed != nil {
		yield(func(func(rdf.Quad) error) error { return listed })
	}
}

func (u *upload) readInto(p part, add func(rdf.Quad) error) error {
	format, err := p.format()
	if err != nil {
		return err
	}
	place := u.place
	if u.newGraph != nil && !format.HoldsGraphs() {
		place, p.base = u.newGraph.place, cmp.Or(p.base, u.newGraph.base)
	}
	var refusal error // the store's own, which is no fault of the document
	empty := true
	err = u.parse(p, "", func(r *rdfio.Reader) error {
		return r.Each(func(q rdf.Quad) (err error) {
			u.unparsed, empty = 0, false
			if place != nil {
				if q, err = place(q); err != nil {
					return err
				}
			}
			refusal = add(q)
			return refusal
		})
	})
	if err == nil && empty && u.replacing {
		return fault.New(fault.InvalidArguments, "%s has no statements, so it names no graph to replace; to empty a graph, use the update CLEAR",
			cmp.Or(p.name, "the body"))
	}
	return cmp.Or(refusal, err)
}
