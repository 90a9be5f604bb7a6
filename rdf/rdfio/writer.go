package rdfio

import (
	"io"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

const (
	firstBufferBytes = 1 << 10
	flushBytes       = 64 << 10
)

// An encoder appends one format's text to a buffer.
type encoder interface {
	begin(dst []byte, prefixes *rdf.Prefixes) []byte
	quad(dst []byte, q rdf.Quad, shared sharing) []byte
	end(dst []byte) []byte
}

// sharing says how much of a quad repeats the one before it.
type sharing uint8

const (
	firstQuad sharing = iota
	newGraph
	newSubject
	newPredicate
	newObject
)

// A Writer writes quads as they come, in constant memory. Runs of quads with the same graph,
// subject and predicate are grouped. After an error it writes nothing more, so the document is
// left unfinished.
type Writer struct {
	sink     io.Writer
	format   Format
	prefixes *rdf.Prefixes
	encoder  encoder
	buffer   []byte
	err      error

	started                   bool
	graph, subject, predicate []byte // the last quad's keys
}

// NewWriter returns a writer to sink, which needs no buffering. It declares the prefixes, which may
// be nil, as they are when the first quad comes.
func NewWriter(sink io.Writer, format Format, prefixes *rdf.Prefixes) *Writer {
	w := &Writer{sink: sink, format: format, prefixes: prefixes, buffer: make([]byte, 0, firstBufferBytes)}
	switch format {
	case Turtle, TriG:
		w.encoder = new(turtleEncoder)
	case NTriples, NQuads:
		w.encoder = lineEncoder{}
	case RDFXML:
		w.encoder = new(xmlEncoder)
	case JSONLD:
		w.encoder = new(jsonldEncoder)
	default:
		w.err = unknownFormat(format)
	}
	return w
}

// Write writes a quad, which may be borrowed. A quad that the format cannot hold is an error.
func (w *Writer) Write(q rdf.Quad) error {
	if w.err == nil {
		w.err = w.format.Check(q)
	}
	if w.err != nil {
		return w.err
	}
	shared := w.compare(q)
	w.start()
	if w.buffer = w.encoder.quad(w.buffer, q, shared); len(w.buffer) >= flushBytes {
		w.flush()
	}
	return w.err
}

// Close finishes the document and flushes it. It does not close the sink.
func (w *Writer) Close() error {
	if w.err == nil {
		w.start()
		w.buffer = w.encoder.end(w.buffer)
		w.flush()
	}
	return w.err
}

func (w *Writer) start() {
	if !w.started {
		w.started, w.buffer = true, w.encoder.begin(w.buffer, usablePrefixes(w.prefixes))
	}
}

func (w *Writer) flush() {
	_, w.err = w.sink.Write(w.buffer)
	w.buffer = w.buffer[:0]
}

func (w *Writer) compare(q rdf.Quad) sharing {
	shared := newObject
	if remember(&w.predicate, q.P) {
		shared = newPredicate
	}
	if remember(&w.subject, q.S) {
		shared = newSubject
	}
	if remember(&w.graph, q.G) {
		shared = newGraph
	}
	if !w.started {
		return firstQuad
	}
	return shared
}

func remember(key *[]byte, term rdf.Term) (changed bool) {
	if string(*key) == term.Key() {
		return false
	}
	*key = append((*key)[:0], term.Key()...)
	return true
}

// usablePrefixes copies the bindings that a document can declare.
func usablePrefixes(prefixes *rdf.Prefixes) *rdf.Prefixes {
	usable := new(rdf.Prefixes)
	for name, namespace := range prefixes.All() {
		if rdf.IsValidIRI(namespace) {
			usable.Set(name, namespace)
		}
	}
	return usable
}

// Check returns an error if the format cannot hold the quad.
func (f Format) Check(q rdf.Quad) error {
	var problem string
	switch {
	case !q.S.IsResource() || !q.P.IsIRI() || q.O.IsZero() || !q.G.IsZero() && !q.G.IsResource():
		problem = "it is not an RDF statement"
	case !q.G.IsZero() && !f.HoldsGraphs():
		problem = "it is in a named graph; use trig, nquads or jsonld"
	case f == JSONLD && q.O.IsTriple():
		problem = "it has a triple term; use trig or nquads"
	case f == RDFXML:
		problem = xmlProblem(q.S, q.P, q.O)
	}
	if problem == "" {
		return nil
	}
	return fault.New(fault.InvalidArguments, "%s cannot hold the statement %s %s: %s",
		f, rdf.Excerpt(q.S.String()), rdf.Excerpt(q.P.String()), problem)
}

type lineEncoder struct{}

func (lineEncoder) begin(dst []byte, _ *rdf.Prefixes) []byte { return dst }

func (lineEncoder) quad(dst []byte, q rdf.Quad, _ sharing) []byte { return append(q.Append(dst), '\n') }

func (lineEncoder) end(dst []byte) []byte { return dst }
