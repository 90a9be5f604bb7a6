package graph

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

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
	_, w.err = w.out.Write(frame)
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

func (w *streamWriter) writeEnd(replaced []rdf.Term) {
	frame := w.start(endFrame)
	for _, name := range replaced {
		frame = sized.Append(frame, name.Key())
	}
	w.send(frame)
}

// ReadLoad rebuilds a closed load from the stream that it wrote.
func ReadLoad(stream io.Reader) (*Load, error) {
	l := &Load{table: newLoadTable(), closed: true}
	var frame bytes.Buffer
	for {
		if err := readFrame(stream, &frame); err != nil {
			return nil, fmt.Errorf("reading a staged load: %w", err)
		}
		kind, body := frame.Bytes()[0], frame.Bytes()[1:]
		if kind != endFrame {
			if err := l.table.readQuads(body, kind == removalsFrame); err != nil {
				return nil, err
			}
			continue
		}
		for len(body) > 0 {
			size := takeUvarint(&body)
			l.ReplaceGraph(rdf.Borrow(body[:size]))
			body = body[size:]
		}
		return l, nil
	}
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

func (t *loadTable) readQuads(body []byte, removes bool) error {
	body, err := t.terms.ReadIncrement(body, func(key string) { t.kinds = append(t.kinds, rdf.FromKey(key).Kind()) })
	if err != nil {
		return err
	}
	for range takeUvarint(&body) {
		t.inlines = append(t.inlines, ID(takeUvarint(&body)))
	}
	var rows []row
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
	t.addRows(rows, removes)
	return nil
}

func takeUvarint(data *[]byte) uint64 {
	value, width := binary.Uvarint(*data)
	*data = (*data)[width:]
	return value
}
