package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/service"
	"github.com/onticdb/ontic/wire"
)

// commitIRIPrefix followed by a commit's ID names it in an RDF Patch.
const commitIRIPrefix = "urn:ontic:commit:"

type commitVisitor = func(wire.Commit, service.Changes) error

// A changeWriter streams changes as JSON or as RDF Patch. Its buffer keeps the first write error,
// which each document's final flush returns.
type changeWriter struct {
	out    *bufio.Writer
	patch  bool
	indent string // begins each line of a patch
}

func newChangeWriter(w io.Writer, format string) *changeWriter {
	return &changeWriter{out: bufio.NewWriter(w), patch: format == patchOffer.format}
}

func (w *changeWriter) printf(format string, args ...any) { _, _ = fmt.Fprintf(w.out, format, args...) }

// diff writes the net changes between two commits.
func (w *changeWriter) diff(from, to string, changes service.Changes) error {
	if w.patch {
		w.patchHeader(from, to)
		if err := w.transaction(changes); err != nil {
			return err
		}
		return w.out.Flush()
	}
	if err := writeObject(w, wire.DiffEnds{From: from, To: to}, changes); err != nil {
		return err
	}
	w.printf("\n")
	return w.out.Flush()
}

// page writes the commits after one, up to last.
func (w *changeWriter) page(after, last string, commits func(commitVisitor) error) error {
	separator := ""
	if w.patch {
		w.patchHeader(after, last)
	} else {
		w.printf(`{"next":%q,"commits":[`, last)
	}
	err := commits(func(commit wire.Commit, changes service.Changes) error {
		if !w.patch {
			w.printf("%s", separator)
			separator = ",\n"
		}
		return w.commit(commit, changes)
	})
	if err != nil {
		return err
	}
	if !w.patch {
		w.printf("]}\n")
	}
	return w.out.Flush()
}

// event writes a commit as a server-sent event.
func (w *changeWriter) event(commit wire.Commit, changes service.Changes) error {
	w.indent = "data: "
	w.printf("id: %s\n", commit.ID)
	if w.patch {
		w.patchHeader("", commit.ID)
	} else {
		w.printf("%s", w.indent)
	}
	if err := w.commit(commit, changes); err != nil {
		return err
	}
	if !w.patch {
		w.printf("\n")
	}
	w.printf("\n")
	return nil
}

func (w *changeWriter) commit(commit wire.Commit, changes service.Changes) error {
	if !w.patch {
		return writeObject(w, commit, changes)
	}
	w.printf("%s# commit %s at %s by %q", w.indent, commit.ID, commit.Time.UTC().Format(time.RFC3339Nano), commit.Actor)
	if commit.Request != "" {
		w.printf(" for %s", commit.Request)
	}
	w.printf("\n")
	return w.transaction(changes)
}

func (w *changeWriter) patchHeader(previous, id string) {
	w.printf("%sH id %s .\n", w.indent, rdf.IRI(commitIRIPrefix+id))
	if previous != "" && previous != id {
		w.printf("%sH prev %s .\n", w.indent, rdf.IRI(commitIRIPrefix+previous))
	}
}

func (w *changeWriter) transaction(changes service.Changes) error {
	w.printf("%sTX .\n", w.indent)
	err := changes(func(added bool, q rdf.Quad) error {
		op := "D "
		if added {
			op = "A "
		}
		line := append(append(w.out.AvailableBuffer(), w.indent...), op...)
		_, err := w.out.Write(append(q.Append(line), '\n'))
		return err
	})
	if err == nil {
		w.printf("%sTC .\n", w.indent)
	}
	return err
}

// writeObject writes, on one line, the fields of head and then "changes", which may be too many to
// hold.
func writeObject[T any](w *changeWriter, head T, changes service.Changes) error {
	fields, err := json.Marshal(head)
	if err != nil {
		return err
	}
	w.printf(`%s,"changes":[`, bytes.TrimSuffix(fields, []byte("}")))
	var encoded bytes.Buffer
	err = changes(func(added bool, q rdf.Quad) error {
		if err := encodeJSON(&encoded, wire.NewQuadChange(added, q)); err != nil {
			return err
		}
		_, err := w.out.Write(bytes.TrimSuffix(encoded.Bytes(), []byte("\n")))
		encoded.Reset()
		encoded.WriteByte(',')
		return err
	})
	if err == nil {
		w.printf("]}")
	}
	return err
}
