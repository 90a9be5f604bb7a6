package graph

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/onticdb/ontic/graph/internal/dict"
	"github.com/onticdb/ontic/graph/internal/mapped"
	"github.com/onticdb/ontic/internal/sized"
	"github.com/onticdb/ontic/rdf"
)

// A load's stream is a series of frames: length uint32, CRC-32C uint32, then a kind and a body.
// All numbers in a body are uvarints.
const (
	// The body is the dictionary's increment, the count and values of the new inline IDs, and rows. A row
	// is a byte that marks which of its references differ from the row before, then those.
	quadsFrame = 'Q'
	// The body is as in a quadsFrame, and its rows are to be removed.
	removalsFrame = 'R'
	// The body is the numbers of quads and of terms, and the bytes of terms, in the part that this frame
	// ends. References start afresh after it. In a stream that has such a frame, every part ends in one.
	partFrame = 'P'
	// The body is the length and key of each replaced graph. This frame is the last.
	endFrame = 'E'

	frameHeaderSize = 8
)

type streamWriter struct {
	out     io.Writer
	frame   []byte
	inlines int // how many have been sent, after DefaultGraph
	err     error
}

func (w *streamWriter) start(kind byte) []byte {
	return append(append(w.frame[:0], make([]byte, frameHeaderSize)...), kind)
}

func (w *streamWriter) send(frame []byte) {
	binary.LittleEndian.PutUint32(frame, uint32(len(frame)-frameHeaderSize))
	binary.LittleEndian.PutUint32(frame[4:], mapped.Checksum(0, frame[frameHeaderSize:]))
	w.frame = frame
	if w.err == nil {
		_, w.err = w.out.Write(frame)
	}
}

func (w *streamWriter) writeQuads(t *loadTable, rows []row, removes bool) {
	kind := byte(quadsFrame)
	if removes {
		kind = removalsFrame
	}
	frame := t.terms.AppendIncrement(w.start(kind))
	inlines := t.inlines[1+w.inlines:]
	w.inlines += len(inlines)
	frame = binary.AppendUvarint(frame, uint64(len(inlines)))
	for _, id := range inlines {
		frame = binary.AppendUvarint(frame, uint64(id))
	}
	if t.terms.HasIncrement() && len(rows) > 0 { // A row must not come before its terms.
		w.send(frame)
		w.writeQuads(t, rows, removes)
		return
	}
	var last row
	for _, r := range rows {
		flagsAt := len(frame)
		frame = append(frame, 0)
		for i, ref := range r {
			if ref != last[i] {
				frame[flagsAt] |= 1 << i
				frame = binary.AppendUvarint(frame, uint64(ref))
			}
		}
		last = r
	}
	w.send(frame)
}

// writeTable writes a table of which nothing has been sent.
func (w *streamWriter) writeTable(t *loadTable) {
	for side, batches := range [sideCount][][]row{added: t.rows, removed: t.removals} {
		for _, rows := range batches {
			w.writeQuads(t, rows, side == removed)
		}
	}
}

func (w *streamWriter) writePartEnd(part partTotals) {
	frame := w.start(partFrame)
	for _, n := range [...]int64{part.quads, part.terms, part.termBytes} {
		frame = binary.AppendUvarint(frame, uint64(n))
	}
	w.send(frame)
	w.inlines = 0
}

func (w *streamWriter) writeEnd(replaced []rdf.Term) {
	frame := w.start(endFrame)
	for _, name := range replaced {
		frame = sized.Append(frame, name.Key())
	}
	w.send(frame)
}

// ReadLoad rebuilds a closed load from the stream that it wrote. If that has parts, they are read again
// whenever the load is used.
func ReadLoad(stream Rereader) (*Load, error) {
	reader := dict.NewIncrementReader()
	l := &Load{options: LoadOptions{Reread: stream}, table: newLoadTable(reader.Builder()), closed: true}
	addTerm := func(e dict.Entry) {
		l.table.terms.AddEntry(e)
		l.table.kinds = append(l.table.kinds, rdf.FromKey(e.Key).Kind())
	}
	err := readFrames(stream, func(kind byte, body []byte) (err error) {
		switch {
		case kind == endFrame:
			for len(body) > 0 {
				var name []byte
				name, body = sized.Cut(body)
				l.ReplaceGraph(rdf.Borrow(name))
			}
		case kind == partFrame:
			l.parts.add(partTotals{count: 1, quads: int64(takeUvarint(&body)), terms: int64(takeUvarint(&body)), termBytes: int64(takeUvarint(&body))})
			l.table = loadTable{}
		case l.parts.count == 0:
			if body, err = reader.Read(body, addTerm); err == nil {
				l.table.readRows(body, kind == removalsFrame)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// readFrames visits the frames of a stream, up to and with the last.
func readFrames(stream Rereader, visit func(kind byte, body []byte) error) error {
	return stream(func(r io.Reader) error {
		var frame bytes.Buffer
		for {
			if err := readFrame(r, &frame); err != nil {
				return fmt.Errorf("reading a staged load: %w", err)
			}
			kind := frame.Bytes()[0]
			if err := visit(kind, frame.Bytes()[1:]); err != nil || kind == endFrame {
				return err
			}
		}
	})
}

func readFrame(stream io.Reader, frame *bytes.Buffer) error {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return err
	}
	frame.Reset()
	if _, err := io.CopyN(frame, stream, int64(binary.LittleEndian.Uint32(header[:]))); err != nil {
		return err
	}
	if frame.Len() == 0 || mapped.Checksum(0, frame.Bytes()) != binary.LittleEndian.Uint32(header[4:]) {
		return errors.New("a frame fails its checksum")
	}
	return nil
}

// readRows takes what follows the increment in a frame of quads.
func (t *loadTable) readRows(body []byte, removes bool) {
	for range takeUvarint(&body) {
		t.inlines = append(t.inlines, ID(takeUvarint(&body)))
	}
	rows := t.spareRows[:0]
	var current row
	for len(body) > 0 {
		flags := body[0]
		body = body[1:]
		for i := range current {
			if flags&(1<<i) != 0 {
				current[i] = uint32(takeUvarint(&body))
			}
		}
		rows = append(rows, current)
	}
	t.spareRows = rows
	t.addRows(slices.Clone(rows), removes)
}

func takeUvarint(data *[]byte) uint64 {
	value, width := binary.Uvarint(*data)
	*data = (*data)[width:]
	return value
}
