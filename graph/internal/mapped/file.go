// Package mapped keeps immutable, checksummed files of byte sections, read through memory mappings.
//
// A file is its sections, each starting on an 8-byte boundary, then a footer:
//
//	(offset, length uint64) per section | section count uint32 | CRC-32C of all before | magic
//
// Opening a file verifies that checksum, and keeps one for each block. Readers check the bytes that they
// are about to use against those, since a mapping shows whatever later happens to the file.
//
// All numbers in these files are little-endian, as is every platform that the product builds for.
package mapped

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
)

const (
	magic       = "ontic\x00g1"
	trailerSize = 8 + len(magic)
)

// A File is a finished file, or its equivalent in memory. When its last reference is released it
// is unmapped and, unless kept, deleted; nothing read from a section may be used after that.
type File struct {
	dir      *Dir   // nil in memory
	path     string // empty in memory
	data     []byte
	sections []Section
	sums     []uint32        // see readSums
	epochs   []atomic.Uint32 // in which each block was last verified
	refs     atomic.Int64
	kept     atomic.Bool
	synced   atomic.Bool
}

// Open maps a durable file and verifies its checksum. The caller owns one reference.
func (d *Dir) Open(name string) (*File, error) {
	f, err := d.open(filepath.Join(d.path, name))
	if err == nil {
		f.synced.Store(true)
	}
	return f, err
}

func (d *Dir) open(path string) (*File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, damage.Unreadable(path, err)
	}
	defer handle.Close()
	info, err := handle.Stat()
	if err != nil {
		return nil, damage.Unreadable(path, err)
	}
	f := &File{dir: d, path: path}
	if f.sums, err = readSums(handle, int(info.Size())); err != nil {
		return nil, err
	}
	f.epochs = make([]atomic.Uint32, len(f.sums))
	data, err := mmap.MapRegion(handle, int(info.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	err = damage.Catch(func() error {
		f.readFooter(data, f)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, data.Unmap())
	}
	return f, nil
}

// readFooter finds the sections, whose reads are checked against a file unless that is nil.
func (f *File) readFooter(data []byte, checked *File) {
	f.data = data
	whole, end := Section{Data: data, file: checked}, len(data)-trailerSize
	count := int(binary.LittleEndian.Uint32(whole.Copy(end, end+4)))
	for bounds := View[uint64](whole.Copy(end-16*count, end)); len(bounds) > 0; bounds = bounds[2:] {
		f.sections = append(f.sections, Section{data[bounds[0] : bounds[0]+bounds[1]], checked, int(bounds[0])})
	}
	f.refs.Store(1)
}

// Dir returns the file's folder, or nil in memory.
func (f *File) Dir() *Dir { return f.dir }

// Name returns the file's name within its directory.
func (f *File) Name() string { return filepath.Base(f.path) }

// Size returns the file's length in bytes.
func (f *File) Size() int { return len(f.data) }

// Section returns the ith section.
func (f *File) Section(i int) Section { return f.sections[i] }

// Sections returns the number of sections.
func (f *File) Sections() int { return len(f.sections) }

// Sync makes the file's content durable, once.
func (f *File) Sync() error {
	if f.synced.Load() {
		return nil
	}
	err := f.dir.hook.Do(damage.Sync, f.path, func() error { return durable.SyncFile(f.path) })
	f.synced.Store(err == nil)
	return err
}

// Keep leaves the file on disk after its last reference is released.
func (f *File) Keep() { f.kept.Store(true) }

// Retain adds a reference.
func (f *File) Retain() { f.refs.Add(1) }

// Release drops a reference.
func (f *File) Release() {
	if f.refs.Add(-1) > 0 || f.path == "" {
		return
	}
	mapping := mmap.MMap(f.data)
	err := mapping.Unmap()
	if err == nil && !f.kept.Load() {
		err = os.Remove(f.path)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		slog.Warn("an unused file stays until the next start", "path", f.path, "error", err)
	}
}

// View reads aligned bytes as values of a type without pointers, without copying.
func View[T any](data []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(value)))
}

// Bytes is the inverse of View.
func Bytes[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}
