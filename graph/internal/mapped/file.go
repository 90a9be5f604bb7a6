// Package mapped keeps immutable, checksummed files of byte sections, read through memory mappings.
//
// A file is a body, its checksums and a trailer. Each section starts on an 8-byte boundary:
//
//	body:      sections | (offset, length uint64) per section | section count uint64
//	checksums: the running CRC-32C of the body before each of its blocks, and after the last
//	trailer:   length of the body uint64 | magic
//
// Readers check the blocks that they are about to use, since a mapping shows whatever later happens to the
// file. So opening a large file reads next to nothing of it.
//
// A file of format 1 ends in its section count as a uint32, one CRC-32C and its own magic. Opening it
// reads all of it, to find the checksums of its blocks.
//
// All numbers in these files are little-endian, as is every platform that the product builds for.
package mapped

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	magic, format1Magic = "ontic\x00g2", "ontic\x00g1"
	trailerSize         = 8 + len(magic)
	// maxSmallFile is the size up to which a file is verified when it is opened, as that takes a few milliseconds.
	maxSmallFile = 16 << 20
)

// A File is a finished file, or its equivalent in memory. When its last reference is released it
// is unmapped and, unless kept, deleted; nothing read from a section may be used after that.
type File struct {
	dir       *Dir   // nil in memory
	path      string // empty in memory
	temporary *spill.File
	data      []byte
	body      []byte // the start of data
	sections  []Section
	sums      []uint32
	epochs    []atomic.Uint32 // in which each block was last verified
	refs      atomic.Int64
	kept      atomic.Bool
	synced    atomic.Bool
}

// Open maps a durable file. The caller owns one reference.
func (d *Dir) Open(name string) (*File, error) {
	f, err := d.open(filepath.Join(d.path, name), maxSmallFile)
	if err == nil {
		f.synced.Store(true)
	}
	return f, err
}

// open verifies the whole of a file that is no larger than verifyUpTo.
func (d *Dir) open(path string, verifyUpTo int) (*File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, damage.Unreadable(path, err)
	}
	defer handle.Close()
	info, err := handle.Stat()
	if err != nil {
		return nil, damage.Unreadable(path, err)
	}
	if info.Size() < int64(trailerSize) {
		return nil, damage.New(path, "it fails its checksum")
	}
	f := &File{dir: d, path: path}
	if f.data, err = mmap.MapRegion(handle, int(info.Size()), mmap.RDONLY, 0, 0); err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	err = damage.Catch(func() (err error) {
		if string(f.data[len(f.data)-len(magic):]) == format1Magic {
			if f.sums, err = readSums(handle, len(f.data)); err != nil {
				return err
			}
			f.body = f.data
			return f.findSections(len(f.data) - trailerSize)
		}
		if err := f.findSums(); err != nil {
			return err
		}
		if len(f.data) <= verifyUpTo {
			if err := f.Verify(io.Discard); err != nil {
				return err
			}
		}
		return f.findSections(len(f.body) - 8)
	})
	if err != nil {
		return nil, errors.Join(err, f.unmap())
	}
	return f, nil
}

// bodySize returns what a file's trailer says, or -1 if that does not go with the file's length.
func bodySize(data []byte) int {
	trailer := data[len(data)-trailerSize:]
	size := binary.LittleEndian.Uint64(trailer)
	sums := (size+blockSize-1)>>blockShift + 1
	if string(trailer[8:]) != magic || size < 8 || size > uint64(len(data)) || size+sums*crc32.Size != uint64(len(data)-trailerSize) {
		return -1
	}
	return int(size)
}

func (f *File) findSums() error {
	size := bodySize(f.data)
	if size < 0 {
		return damage.New(f.path, "it fails its checksum")
	}
	f.body, f.sums = f.data[:size], spill.Words[uint32](f.data[size:len(f.data)-trailerSize])
	return nil
}

// findSections takes the place of the section count.
func (f *File) findSections(countAt int) error {
	whole := Section{Data: f.body}
	if f.dir != nil {
		if err := f.makeEpochs(); err != nil {
			return err
		}
		whole.file = f
	}
	count := int(binary.LittleEndian.Uint32(whole.Copy(countAt, countAt+4)))
	for bounds := spill.Words[uint64](whole.Copy(countAt-16*count, countAt)); len(bounds) > 0; bounds = bounds[2:] {
		f.sections = append(f.sections, Section{f.body[bounds[0] : bounds[0]+bounds[1]], whole.file, int(bounds[0])})
	}
	f.refs.Store(1)
	return nil
}

// makeEpochs keeps those of a large file outside the heap, where only the parts that are used take memory.
func (f *File) makeEpochs() error {
	if len(f.data) <= maxSmallFile {
		f.epochs = make([]atomic.Uint32, len(f.sums))
		return nil
	}
	zeros, err := mmap.MapRegion(nil, 4*len(f.sums), mmap.COPY, mmap.ANON, 0)
	f.epochs = spill.Words[atomic.Uint32](zeros)
	return err
}

func (f *File) unmap() error {
	data, epochs := mmap.MMap(f.data), mmap.MMap(spill.Bytes(f.epochs))
	unmapData := data.Unmap
	if f.temporary != nil {
		unmapData = f.temporary.Close
	}
	err := unmapData()
	if len(f.data) > maxSmallFile && len(epochs) > 0 {
		err = errors.Join(err, epochs.Unmap())
	}
	return err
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
	if f.refs.Add(-1) > 0 || f.dir == nil {
		return
	}
	err := f.unmap()
	if err == nil && !f.kept.Load() && f.temporary == nil {
		err = os.Remove(f.path)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		slog.Warn("an unused file stays until the next start", "path", f.path, "error", err)
	}
}
