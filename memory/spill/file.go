package spill

import (
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
)

// A File is written at its end, by one goroutine at a time, and read at any place by any number. It has
// no buffer, so writes should be large.
type File struct {
	space *Space
	file  *os.File
	size  atomic.Int64
	owner *Files // or nil
	view  mmap.MMap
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
		f.space.giveBack(int64(len(data) - n))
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

// View returns what has been written, through a read-only mapping that lasts until Close, or the next View that succeeds.
func (f *File) View() ([]byte, error) {
	if f.Size() == 0 {
		return nil, nil
	}
	view, err := mmap.MapRegion(f.file, int(f.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, diskError(err)
	}
	_ = f.unmapView() // It fails only for what is not a mapping.
	f.view = view
	return view, nil
}

// Allocate fills an empty file with so many zeros, and returns them through a writable mapping that lasts until Close.
// Writing them first is what makes a full disk an error here, and not a fault at some later store.
func (f *File) Allocate(size int) ([]byte, error) {
	zeros := make([]byte, min(size, 1<<20))
	for rest := size; rest > 0; rest -= len(zeros) {
		if _, err := f.Write(zeros[:min(rest, len(zeros))]); err != nil {
			return nil, err
		}
	}
	view, err := mmap.MapRegion(f.file, size, mmap.RDWR, 0, 0)
	if err != nil {
		return nil, diskError(err)
	}
	f.view = view
	return view, nil
}

func (f *File) unmapView() error {
	if f.view == nil {
		return nil
	}
	return f.view.Unmap()
}

// Close deletes the file and gives its bytes back to the quota. A second call does nothing.
func (f *File) Close() error {
	if f.owner != nil {
		f.owner.forget(f)
	}
	f.space.giveBack(f.size.Swap(0))
	if err := errors.Join(f.unmapView(), f.file.Close()); err != nil && !errors.Is(err, os.ErrClosed) {
		return diskError(err)
	}
	return nil
}

// Discard is Close for a file that may be nil. It has no error, since nothing that is still wanted can be lost.
func (f *File) Discard() {
	if f != nil {
		_ = f.Close()
	}
}
