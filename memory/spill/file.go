package spill

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// A File is written at its end, by one goroutine at a time, and read at any place by any number. It has
// no buffer, so writes should be large.
type File struct {
	space *Space
	file  *os.File
	size  atomic.Int64
}

// Size returns the bytes that have been written.
func (f *File) Size() int64 { return f.size.Load() }

// Write adds bytes at the end. Its error is a [fault.Error], with [ErrNoRoom] in it if room has run out.
func (f *File) Write(data []byte) (int, error) {
	if err := f.space.take(int64(len(data))); err != nil {
		return 0, err
	}
	n, err := f.file.Write(data)
	f.size.Add(int64(n))
	f.space.written.Add(int64(n))
	if err != nil {
		f.space.used.Add(int64(n - len(data)))
		return n, diskError(err)
	}
	return n, nil
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(data []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, diskError(err)
	}
	return n, err
}

// Close deletes the file and gives its bytes back to the quota. A second call does nothing.
func (f *File) Close() error {
	f.space.used.Add(-f.size.Swap(0))
	if err := f.file.Close(); err != nil && !errors.Is(err, os.ErrClosed) {
		return diskError(err)
	}
	return nil
}
