package mapped

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/memory/scratch"
	"github.com/onticdb/ontic/memory/spill"
)

const (
	bufferSize = 256 << 10
	// heldBytes is how much of each table that follows a file's bulk waits in memory.
	heldBytes = 2 << 20
)

// A Writer takes a file's sections in order. A failed write is reported by Create.
type Writer struct {
	disk   *bufio.Writer // nil in memory
	memory scratch.Buffer
	pool   *scratch.Pool // nil in memory
	size   uint64
	start  uint64
	bounds []uint64
}

// Create makes a file with a new name in dir, or in memory if dir is nil, from the sections that fill
// writes, and reads it back. The file is not yet durable, and the caller owns one reference.
func Create(dir *Dir, extension string, fill func(*Writer) error) (*File, error) {
	switch {
	case dir == nil:
		return createInMemory(fill)
	case dir.path == "":
		return dir.createTemporary(fill)
	}
	path := filepath.Join(dir.path, strings.ToLower(rand.Text()[:16])+extension)
	handle, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err = errors.Join(dir.write(&reserveKeeper{out: handle, reserve: dir.space.Reserve}, path, fill), handle.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	f, err := dir.open(path, math.MaxInt)
	if err != nil {
		// Nothing uses the file yet, so this is a failed write and not damage.
		return nil, errors.Join(fmt.Errorf("a new file does not read back: %s", err.Error()), os.Remove(path))
	}
	return f, nil
}

func createInMemory(fill func(*Writer) error) (*File, error) {
	var w Writer
	if err := fill(&w); err != nil {
		return nil, err
	}
	w.endBody()
	f := &File{data: w.memory.Bytes()}
	f.body = f.data
	return f, f.findSections(len(f.body) - 8)
}

func (d *Dir) createTemporary(fill func(*Writer) error) (*File, error) {
	handle, err := d.space.Create()
	if err != nil {
		return nil, err
	}
	f := &File{dir: d, path: "a temporary file", temporary: handle}
	if err = d.write(handle, f.path, fill); err == nil {
		f.data, err = handle.View()
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	if err = f.findSums(); err == nil {
		err = damage.Catch(func() error { return f.findSections(len(f.body) - 8) })
	}
	if err != nil {
		return nil, errors.Join(err, f.unmap())
	}
	return f, nil
}

func (d *Dir) write(out io.Writer, path string, fill func(*Writer) error) error {
	w := Writer{pool: scratch.NewPool(d.space)}
	defer w.pool.Close()
	sums := &summer{out: out, sums: w.Buffer()}
	w.disk = bufio.NewWriterSize(sums, bufferSize)
	if err := damage.Catch(func() error { return fill(&w) }); err != nil {
		return cmp.Or(w.pool.Err(), err)
	}
	w.endBody()
	return d.hook.Do(damage.Write, path, func() error {
		if err := w.disk.Flush(); err != nil {
			return err
		}
		w.disk.Reset(out)
		sums.sums.Each(w.Append)
		w.Append(binary.LittleEndian.AppendUint32(nil, sums.sum))
		w.Append(append(binary.LittleEndian.AppendUint64(nil, sums.size), magic...))
		return cmp.Or(w.disk.Flush(), w.pool.Err())
	})
}

// Pool returns a pool that lasts until the file is written, and whose failure is the file's.
func (w *Writer) Pool() *scratch.Pool { return w.pool }

// Buffer returns a buffer of that pool, for a section that must wait for its turn.
func (w *Writer) Buffer() *scratch.Buffer { return w.pool.Buffer(heldBytes) }

// Append adds bytes to the current section.
func (w *Writer) Append(data []byte) {
	w.size += uint64(len(data))
	if w.disk == nil {
		w.memory.Append(data)
		return
	}
	_, _ = w.disk.Write(data) // bufio keeps the error for Flush
}

// EndSection closes the current section, which may be empty, and starts the next.
func (w *Writer) EndSection() {
	w.bounds = append(w.bounds, w.start, w.size-w.start)
	w.Append(make([]byte, -w.size&7))
	w.start = w.size
}

// Section writes a whole section.
func (w *Writer) Section(data []byte) {
	w.Append(data)
	w.EndSection()
}

func (w *Writer) endBody() { w.Append(spill.Bytes(append(w.bounds, uint64(len(w.bounds)/2)))) }

// A summer notes the running checksum at the start of each block that passes through it.
type summer struct {
	out  io.Writer
	sums *scratch.Buffer
	sum  uint32
	size uint64
}

func (s *summer) Write(data []byte) (int, error) {
	var encoded [4]byte
	for rest := data; len(rest) > 0; {
		if s.size%blockSize == 0 {
			s.sums.Append(binary.LittleEndian.AppendUint32(encoded[:0], s.sum))
		}
		n := min(len(rest), int(blockSize-s.size%blockSize))
		s.sum, s.size, rest = Checksum(s.sum, rest[:n]), s.size+uint64(n), rest[n:]
	}
	return s.out.Write(data)
}

// A reserveKeeper stops a large file before it fills the disk. A small one may use the reserve, since a
// checkpoint is what lets the log shrink.
type reserveKeeper struct {
	out     io.Writer
	reserve func(bytes int64) error // may be nil
	size    int
}

func (k *reserveKeeper) Write(data []byte) (int, error) {
	k.size += len(data)
	if k.size > maxSmallFile && k.reserve != nil {
		if err := k.reserve(int64(len(data))); err != nil {
			return 0, err
		}
	}
	return k.out.Write(data)
}
