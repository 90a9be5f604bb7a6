// Package mapped keeps immutable, checksummed files of byte sections, read through memory mappings.
//
// A file is its sections, each starting on an 8-byte boundary, then a footer:
//
//	(offset, length uint64) per section | section count uint32 | CRC-32C of all before | magic
//
// All numbers in these files are little-endian, as is every platform that the product builds for.
package mapped

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/onticdb/ontic/internal/durable"
)

const (
	magic       = "ontic\x00g1"
	trailerSize = 8 + len(magic)
)

// ErrCorrupt marks a file whose content is not what was written.
var ErrCorrupt = errors.New("corrupt file")

// A File is a finished file, or its equivalent in memory. When its last reference is released it
// is unmapped and, unless kept, deleted; nothing read from a section may be used after that.
type File struct {
	path     string // empty in memory
	data     []byte
	sections [][]byte
	refs     atomic.Int64
	kept     atomic.Bool
	synced   atomic.Bool
}

// Open maps a file and verifies its checksum. The caller owns one reference.
func Open(path string) (*File, error) {
	data, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	if err := checkIntact(path, data); err != nil {
		return nil, errors.Join(err, data.Unmap())
	}
	f := newFile(path, data)
	f.synced.Store(true)
	return f, nil
}

// Verify checks an open file's checksum.
func Verify(file *os.File) error {
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return fmt.Errorf("mapping %s: %w", file.Name(), err)
	}
	return errors.Join(checkIntact(file.Name(), data), data.Unmap())
}

func mapFile(path string) (mmap.MMap, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := mmap.Map(handle, mmap.RDONLY, 0)
	if err != nil {
		err = fmt.Errorf("mapping %s: %w", path, err)
	}
	return data, errors.Join(err, handle.Close())
}

func checkIntact(path string, data []byte) error {
	at := len(data) - len(magic) - 4
	if len(data) < trailerSize || string(data[at+4:]) != magic || Checksum(0, data[:at]) != binary.LittleEndian.Uint32(data[at:]) {
		return fmt.Errorf("%w: %s fails its checksum", ErrCorrupt, path)
	}
	return nil
}

// Checksum extends a CRC-32C.
func Checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

func newFile(path string, data []byte) *File {
	f := &File{path: path, data: data}
	end := len(data) - trailerSize
	count := int(binary.LittleEndian.Uint32(data[end:]))
	for bounds := View[uint64](data[end-16*count : end]); len(bounds) > 0; bounds = bounds[2:] {
		f.sections = append(f.sections, data[bounds[0]:bounds[0]+bounds[1]])
	}
	f.refs.Store(1)
	return f
}

// Name returns the file's name within its directory.
func (f *File) Name() string { return filepath.Base(f.path) }

// Size returns the file's length in bytes.
func (f *File) Size() int { return len(f.data) }

// Section returns the ith section.
func (f *File) Section(i int) []byte { return f.sections[i] }

// Sync makes the file's content durable, once.
func (f *File) Sync() error {
	if f.synced.Load() {
		return nil
	}
	err := durable.SyncFile(f.path)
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
