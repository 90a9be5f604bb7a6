package mapped

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	blockShift = 10
	blockSize  = 1 << blockShift
	// maxCopiedTable is the largest table that [Section.Table] copies: the index of a run of 16 million rows.
	maxCopiedTable = 4 << 20
)

// A Section is a part of a file. Its bytes may be relied on only after Check.
type Section struct {
	Data  []byte
	file  *File // nil in memory
	start int
}

// InMemory returns a section that belongs to no file.
func InMemory(data []byte) Section { return Section{Data: data} }

// Check verifies a range of the section, and panics with a [damage.Error] if that fails.
func (s *Section) Check(from, to int) {
	if s.file != nil {
		s.file.check(s.start+from, s.start+to)
	}
}

// MaxShortRange is the longest range that a [Checker] takes.
const MaxShortRange = blockSize

// A Checker tells, for the many short ranges of one batch, that most need no [Section.Check].
type Checker struct {
	epochs []atomic.Uint32 // nil in memory
	epoch  uint32
	start  int
}

// Checker returns a checker for the present epoch.
func (s *Section) Checker() Checker {
	if s.file == nil {
		return Checker{}
	}
	return Checker{s.file.epochs, s.Epoch(), s.start}
}

// IsChecked reports whether a range, which is short and not empty, has been verified.
func (c *Checker) IsChecked(from, to int) bool {
	return c.epochs == nil || (c.epochs[(c.start+from)>>blockShift].Load()^c.epoch)|(c.epochs[(c.start+to-1)>>blockShift].Load()^c.epoch) == 0
}

// IsWordChecked is IsChecked for up to eight bytes that are aligned, and so lie in one block.
func (c *Checker) IsWordChecked(at int) bool {
	return c.epochs == nil || c.epochs[(c.start+at)>>blockShift].Load() == c.epoch
}

// Epoch returns a number that changes when what has been checked must be checked again.
func (s *Section) Epoch() uint32 {
	if s.file == nil {
		return 0
	}
	return s.file.dir.epoch.Load()
}

// Copy returns a range of the section that needs no more checks. It is for the small tables that every
// lookup searches.
func (s *Section) Copy(from, to int) []byte {
	if s.file == nil {
		return s.Data[from:to]
	}
	aligned := spill.Bytes(make([]uint64, (to-from+7)/8))[:to-from]
	s.Check(from, to)
	copy(aligned, s.Data[from:to])
	return aligned
}

// Table returns a range of the section that lookups search. A small one is copied, so that it needs no
// more checks. A large one stays in the file, so that opening takes neither time nor memory.
func (s *Section) Table(from, to int) Section {
	if to-from <= maxCopiedTable {
		return InMemory(s.Copy(from, to))
	}
	return Section{s.Data[from:to], s.file, s.start + from}
}

// CopyAll is Copy for the whole section.
func (s Section) CopyAll() []byte { return s.Copy(0, len(s.Data)) }

func (f *File) check(from, to int) {
	epoch := f.dir.epoch.Load()
	for block := from >> blockShift; block<<blockShift < to; block++ {
		if f.epochs[block].Load() != epoch {
			f.verifyBlock(block, epoch)
		}
	}
}

func (f *File) verifyBlock(block int, epoch uint32) {
	from, intact := block<<blockShift, false
	err := damage.Catch(func() error {
		intact = Checksum(f.sums[block], f.body[from:min(from+blockSize, len(f.body))]) == f.sums[block+1]
		return nil
	})
	if err != nil {
		panic(f.dir.report(damage.New(f.path, "it cannot be read at byte %d", from)))
	}
	if !intact {
		panic(f.dir.report(errBlock(f.path, block)))
	}
	f.epochs[block].Store(epoch)
	f.dir.verified.Add(1)
}

func errBlock(path string, block int) error {
	return damage.New(path, "the block at byte %d fails its checksum", block<<blockShift)
}

// Verify reads the whole file afresh, and holds it against the checksums of its blocks. What it has
// read goes to w, whose error ends it. It returns a [damage.Error] for any fault of the file's own.
func (f *File) Verify(w io.Writer) error {
	handle, err := os.Open(f.path)
	if err != nil {
		return damage.Unreadable(f.path, err)
	}
	defer handle.Close()
	if info, err := handle.Stat(); err == nil && info.Size() != int64(len(f.data)) {
		return damage.New(f.path, "it has %d bytes, and was written with %d", info.Size(), len(f.data))
	}
	at := 0
	return readChunks(handle, len(f.data), func(chunk []byte) error {
		if err := f.verifyChunk(chunk, at); err != nil {
			return err
		}
		at += len(chunk)
		_, err := w.Write(chunk)
		return err
	})
}

// verifyChunk takes bytes from the start of a block on. The checksums after the body have been held
// against its blocks by then.
func (f *File) verifyChunk(chunk []byte, at int) error {
	body := chunk[:min(len(chunk), max(len(f.body)-at, 0))]
	err := damage.Catch(func() error {
		for from := 0; from < len(body); from += blockSize {
			block := (at + from) >> blockShift
			if Checksum(f.sums[block], body[from:min(from+blockSize, len(body))]) != f.sums[block+1] {
				return errBlock(f.path, block)
			}
		}
		isLast := at+len(chunk) == len(f.data) && len(f.body) < len(f.data)
		if !bytes.Equal(chunk[len(body):], f.data[at+len(body):at+len(chunk)]) || isLast && bodySize(f.data) != len(f.body) {
			return damage.New(f.path, "it fails its checksum")
		}
		return nil
	})
	if err != nil && !damage.In(err) {
		return damage.New(f.path, "it cannot be read at byte %d", at)
	}
	return err
}

// readSums verifies the one checksum of a file of format 1, and returns its running value before each block
// and after the last.
func readSums(handle *os.File, size int) ([]uint32, error) {
	sums := append(make([]uint32, 0, size>>blockShift+2), 0)
	var tail []byte // the last two blocks, which hold the trailer
	tailBlock := max((size-1)>>blockShift-1, 0)
	err := readChunks(handle, size, func(chunk []byte) error {
		for data := range slices.Chunk(chunk, blockSize) {
			if len(sums) > tailBlock {
				tail = append(tail, data...)
			}
			sums = append(sums, Checksum(sums[len(sums)-1], data))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	at := len(tail) - len(format1Magic) - crc32.Size
	if size < trailerSize || string(tail[at+crc32.Size:]) != format1Magic || Checksum(sums[tailBlock], tail[:at]) != binary.LittleEndian.Uint32(tail[at:]) {
		return nil, damage.New(handle.Name(), "it fails its checksum")
	}
	return sums, nil
}

// readChunks does not use the mapping, so that a failed read is an error and the file does not become
// resident.
func readChunks(handle *os.File, size int, visit func([]byte) error) error {
	buffer := make([]byte, min(size, bufferSize))
	for at := 0; at < size; at += bufferSize {
		chunk := buffer[:min(bufferSize, size-at)]
		if _, err := handle.ReadAt(chunk, int64(at)); err != nil {
			return damage.Unreadable(handle.Name(), err)
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Checksum extends a CRC-32C.
func Checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}
