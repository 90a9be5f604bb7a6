package spill

import (
	"encoding/binary"
	"io"
	"slices"
)

// writeBytes is the least that is worth a call to the system.
const writeBytes = 64 << 10

// A run is sorted records, in memory or in a stretch of a file. Each has three uvarints: the bytes that its key
// shares with the key before, the bytes of the rest of its key, and those of its value. The rest and the value follow.
type run struct {
	data []byte // nil if it is in a file
	// from and to are its place in the file.
	from, to int64
	// longest is the size of the largest key and value.
	longest int
}

type runWriter struct {
	data    []byte
	longest int
}

func (w *runWriter) add(key []byte, shared int, value []byte) {
	data := binary.AppendUvarint(w.data, uint64(shared))
	data = binary.AppendUvarint(data, uint64(len(key)-shared))
	data = binary.AppendUvarint(data, uint64(len(value)))
	w.data, w.longest = append(append(data, key[shared:]...), value...), max(w.longest, len(key)+len(value))
}

// A runReader is at one record of a run.
type runReader struct {
	key, value []byte
	unread     []byte
	// The rest is for a run in a file.
	file     io.ReaderAt
	from, to int64
	buffer   []byte
}

// next moves to the next record, and returns how much of its key is as in the last, or -1 at the end.
func (r *runReader) next() (shared int, err error) {
	const mostHeaderBytes = 3 * binary.MaxVarintLen32
	if len(r.unread) < mostHeaderBytes {
		if err := r.fill(mostHeaderBytes); err != nil || len(r.unread) == 0 {
			return -1, err
		}
	}
	shared, rest, value := r.number(), r.number(), r.number()
	if len(r.unread) < rest+value {
		if err := r.fill(rest + value); err != nil {
			return -1, err
		}
	}
	r.key, r.value = append(r.key[:shared], r.unread[:rest]...), r.unread[rest:rest+value]
	r.unread = r.unread[rest+value:]
	return shared, nil
}

func (r *runReader) number() int {
	number, size := uint64(r.unread[0]), 1
	if number >= 0x80 {
		number, size = binary.Uvarint(r.unread)
	}
	r.unread = r.unread[size:]
	return int(number)
}

// fill reads on until so many bytes are unread, or the run has no more.
func (r *runReader) fill(size int) error {
	if r.from == r.to {
		return nil
	}
	buffer := slices.Grow(r.buffer[:0], size)
	kept := copy(buffer[:cap(buffer)], r.unread)
	buffer = buffer[:min(int64(cap(buffer)), int64(kept)+r.to-r.from)]
	n, err := r.file.ReadAt(buffer[kept:], r.from)
	r.buffer, r.unread, r.from = buffer, buffer, r.from+int64(n)
	return err
}
