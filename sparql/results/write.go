package results

import (
	"io"
	"iter"
	"strconv"
	"sync"

	"github.com/onticdb/ontic/rdf"
)

const (
	flushBytes  = 64 << 10
	bufferBytes = flushBytes + 16<<10
)

var buffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// An encoder appends the parts of one document to a buffer.
type encoder interface {
	head(dst []byte, variables []string) []byte
	row(dst []byte, row []rdf.Term) ([]byte, error)
	tail(dst []byte) []byte
}

// WriteRows streams the answer of a SELECT. A row has one term for each variable, zero if unbound,
// and need only be valid until the next. Only Table uses prefixes, which may be nil.
//
// Output goes to w in pieces of about 64 KiB, so an early error has written nothing. After any
// error, from rows or from w, the document is left unfinished.
func WriteRows(w io.Writer, f Format, variables []string, rows iter.Seq2[[]rdf.Term, error], prefixes *rdf.Prefixes) error {
	enc := newEncoder(f, prefixes)
	if enc == nil {
		return f.unknown()
	}
	buffer := buffers.Get().(*[bufferBytes]byte)
	defer buffers.Put(buffer)
	out := enc.head(buffer[:0], variables)
	for row, err := range rows {
		if err != nil {
			return err
		}
		if out, err = enc.row(out, row); err != nil {
			return err
		}
		if len(out) >= flushBytes {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err := w.Write(enc.tail(out))
	return err
}

func newEncoder(f Format, prefixes *rdf.Prefixes) encoder {
	switch f {
	case JSON:
		return new(jsonEncoder)
	case XML:
		return new(xmlEncoder)
	case CSV:
		return csvEncoder{guarded: true}
	case ExactCSV:
		return csvEncoder{}
	case TSV:
		return tsvEncoder{}
	case Table:
		return &tableEncoder{prefixes: prefixes}
	default:
		return nil
	}
}

// WriteBoolean writes the answer of an ASK. CSV and TSV define no form for it, and get the bare word.
func WriteBoolean(w io.Writer, f Format, value bool) error {
	text := strconv.FormatBool(value)
	switch f {
	case JSON:
		text = `{"head":{},"boolean":` + text + "}\n"
	case XML:
		text = xmlOpening + "<head/>\n<boolean>" + text + "</boolean>\n</sparql>\n"
	case CSV, ExactCSV:
		text += "\r\n"
	case TSV, Table:
		text += "\n"
	default:
		return f.unknown()
	}
	_, err := io.WriteString(w, text)
	return err
}

// labels holds what opens each column's binding, rendered once for the whole document.
type labels struct {
	text []byte
	ends []int
}

func renderLabels(variables []string, render func(dst []byte, name string) []byte) labels {
	l := labels{make([]byte, 0, 32*len(variables)), make([]int, len(variables)+1)}
	for i, name := range variables {
		l.text = render(l.text, name)
		l.ends[i+1] = len(l.text)
	}
	return l
}

func (l *labels) at(column int) []byte { return l.text[l.ends[column]:l.ends[column+1]] }
