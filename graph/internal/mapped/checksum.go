package mapped

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/onticdb/ontic/internal/damage"
)

const (
	blockShift = 10
	blockSize  = 1 << blockShift
	// epochPerBlock is how much longer an epoch lasts for each block that is verified in it. Verifying
	// one takes about a fiftieth of that, which bounds what readers pay.
	epochPerBlock = 20 * time.Microsecond
)

// A Dir is the folder of some files. A block of theirs is verified at its first read in each epoch.
type Dir struct {
	path   string
	hook   damage.Hook
	report func(error) error
	opened time.Time

	epoch    atomic.Uint32
	began    atomic.Int64 // the epoch, measured from opened
	verified atomic.Int64 // blocks, in this epoch
}

// NewDir returns a folder. Unless report is nil, it is told of any damage that a read meets, and
// returns the error with which that read panics.
func NewDir(path string, hook damage.Hook, report func(error) error) *Dir {
	if report == nil {
		report = func(err error) error { return err }
	}
	d := &Dir{path: path, hook: hook, report: report, opened: time.Now()}
	d.epoch.Store(1)
	return d
}

// Path returns the folder's path.
func (d *Dir) Path() string { return d.path }

// NewEpoch has every block verified again at its next read.
func (d *Dir) NewEpoch() {
	d.verified.Store(0)
	d.began.Store(int64(time.Since(d.opened)))
	d.epoch.Add(1)
}

// NewEpochIfDue is NewEpoch, unless readers would then spend too much of their time verifying.
func (d *Dir) NewEpochIfDue() {
	if blocks := d.verified.Load(); blocks > 0 && int64(time.Since(d.opened))-d.began.Load() >= blocks*int64(epochPerBlock) {
		d.NewEpoch()
	}
}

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
	aligned := Bytes(make([]uint64, (to-from+7)/8))[:to-from]
	s.Check(from, to)
	copy(aligned, s.Data[from:to])
	return aligned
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
		intact = Checksum(f.sums[block], f.data[from:min(from+blockSize, len(f.data))]) == f.sums[block+1]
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
	block := 0
	return readChunks(handle, len(f.data), func(chunk []byte) error {
		for data := range slices.Chunk(chunk, blockSize) {
			if Checksum(f.sums[block], data) != f.sums[block+1] {
				return errBlock(f.path, block)
			}
			block++
		}
		_, err := w.Write(chunk)
		return err
	})
}

// readSums verifies the checksum in a file's footer, and returns its running value before each block and
// after the last. So the blocks have checksums of their own, and the file need not store them.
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
	at := len(tail) - len(magic) - crc32.Size
	if size < trailerSize || string(tail[at+crc32.Size:]) != magic || Checksum(sums[tailBlock], tail[:at]) != binary.LittleEndian.Uint32(tail[at:]) {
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
