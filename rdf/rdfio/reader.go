package rdfio

import (
	"cmp"
	"errors"
	"io"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// Limits on every document, beside lex.MaxTokenBytes.
const (
	// MaxDepth bounds nested brackets, triple terms, XML elements and JSON values.
	MaxDepth = 512
	// MaxNamespaceBytes bounds a base IRI or a namespace, which every use copies.
	MaxNamespaceBytes = 16 << 10

	// A few bytes can repeat a long subject or namespace, so the terms of all quads together are
	// bounded by freeTermBytes plus maxTermExpansion times the document's size.
	freeTermBytes    = 256 << 20
	maxTermExpansion = 200
	tooManyTermBytes = "written out in full, the statements are more than %d times the size of the document"
)

// Options say how to read one document.
type Options struct {
	// Name stands for the document in errors.
	Name string
	// Base resolves relative IRIs. Without one they are errors.
	Base string
	// BlankScope begins every blank node's label, so that documents read in different scopes share
	// no blank nodes. It is made of letters and digits. Without one, labels stay as written.
	BlankScope string
	// Reuse makes quads borrow the reader's memory, valid only until the visitor returns. The
	// Turtle family is then read without allocating.
	Reuse bool
	// LocalContexts lets JSON-LD load contexts from file: IRIs. Never set it for others' documents.
	LocalContexts bool
	// Contexts, unless nil, has copies of the JSON-LD contexts that are named by URL.
	Contexts Contexts
	// MaxBytes, if positive, refuses a longer document. It counts decompressed bytes.
	MaxBytes int64
	// Errors, unless nil, makes the read go on after a syntax error, to list the others.
	Errors *ErrorList
}

// A Reader reads one document, once.
type Reader struct {
	source  io.Reader
	format  Format
	options Options
	closers []io.Closer
	// inPatch lets N-Quads have RDF Patch's other spellings: bare numbers and booleans, and <_:label>.
	inPatch bool

	counted   *countedSource
	termBytes int64

	prefixes     rdf.Prefixes
	declaredBase string
	blanks       blankLabels
	line         int
	locate       func() int // in place of line, where finding it is work
	visit        func(rdf.Quad) error
}

// NewReader returns a reader of source, which needs no buffering.
func NewReader(source io.Reader, format Format, options Options) *Reader {
	if options.Errors == nil {
		options.Errors = &ErrorList{Max: 1}
	}
	counted := &countedSource{name: options.Name, source: source, limit: options.MaxBytes}
	return &Reader{
		source: counted, counted: counted, format: format, options: options,
		blanks: blankLabels{scope: options.BlankScope},
	}
}

// Each calls visit with every quad, repeats included, up to the first error. An error from visit
// comes back as it is.
func (r *Reader) Each(visit func(rdf.Quad) error) error {
	if base := r.options.Base; base != "" && !rdf.IsValidIRI(base) {
		return fault.New(fault.InvalidArguments, "the base %q is not an absolute IRI", base)
	}
	r.visit = visit
	if !r.options.Reuse {
		r.visit = owning(visit)
	}
	err := r.parse()
	if failure, ok := asSyntaxError(err); ok {
		r.list(failure)
	} else if err != nil && !errors.Is(err, errListed) {
		return err
	}
	return r.options.Errors.err()
}

// errListed ends a parser whose errors are all in the list.
var errListed = errors.New("the syntax errors are listed")

func asSyntaxError(err error) (*rdf.SyntaxError, bool) {
	failure, ok := err.(*rdf.SyntaxError) //nolint:errorlint // only a parser's own error is bare
	return failure, ok
}

// list reports whether to look for more errors.
func (r *Reader) list(failure *rdf.SyntaxError) bool {
	failure.File = cmp.Or(failure.File, r.options.Name)
	return r.options.Errors.add(failure)
}

// deliver is how a parser gives a quad.
func (r *Reader) deliver(q rdf.Quad) error {
	r.termBytes += int64(len(q.S.Key()) + len(q.P.Key()) + len(q.O.Key()) + len(q.G.Key()))
	if r.outgrows(r.termBytes) {
		return position{r.Line(), 1}.overLimit(tooManyTermBytes, maxTermExpansion)
	}
	if len(r.options.Errors.found) > 0 {
		return nil
	}
	return r.visit(q)
}

func (r *Reader) outgrows(bytes int64) bool {
	return bytes > freeTermBytes+maxTermExpansion*r.counted.read
}

func (r *Reader) parse() error {
	if r.format == RDFXML && extensionOf(r.options.Name) == ".owl" {
		var refusal error
		if r.source, r.format, refusal = owlFormat(r.source); refusal != nil {
			return refusal
		}
	}
	switch r.format {
	case Turtle, TriG:
		return newTurtleParser(r).document()
	case NTriples, NQuads:
		return newTurtleParser(r).lines()
	case RDFXML:
		return readRDFXML(r)
	case JSONLD:
		return readJSONLD(r)
	default:
		return unknownFormat(r.format)
	}
}

// All returns the document's quads, repeats included.
func (r *Reader) All() ([]rdf.Quad, error) {
	var collector Collector
	r.options.Reuse = true
	if err := r.Each(collector.Add); err != nil {
		return nil, err
	}
	return collector.Quads(), nil
}

// Line returns, during a visit, the line on which the quad's object begins.
func (r *Reader) Line() int {
	if r.locate != nil {
		return r.locate()
	}
	return r.line
}

// Prefixes returns the document's prefixes. The table grows as they are read.
func (r *Reader) Prefixes() *rdf.Prefixes { return &r.prefixes }

// DeclaredBase returns the last base IRI that a Turtle or TriG document has declared, or "".
func (r *Reader) DeclaredBase() string { return r.declaredBase }

// Close releases what Open opened.
func (r *Reader) Close() error {
	var err error
	for _, closer := range r.closers {
		err = errors.Join(err, closer.Close())
	}
	r.closers = nil
	return err
}

// owning copies each quad for visit, sharing the terms that repeat those of the quad before.
func owning(visit func(rdf.Quad) error) func(rdf.Quad) error {
	var last rdf.Quad
	keep := func(kept *rdf.Term, borrowed rdf.Term) {
		if *kept != borrowed {
			*kept = borrowed.Clone()
		}
	}
	return func(q rdf.Quad) error {
		keep(&last.S, q.S)
		keep(&last.P, q.P)
		keep(&last.O, q.O)
		keep(&last.G, q.G)
		return visit(last)
	}
}

// borrow returns a string that is valid until text changes.
func borrow(text []byte) string { return rdf.Borrow(text).Key() }
