package mapped

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/onticdb/ontic/internal/damage"
)

const bufferSize = 256 << 10

// A Writer takes a file's sections in order. A failed write is reported by Create.
type Writer struct {
	disk   *bufio.Writer // nil in memory
	memory Buffer
	size   uint64
	start  uint64
	sum    uint32
	bounds []uint64
}

// Create makes a file with a new name in dir, or in memory if dir is nil, from the sections that fill
// writes, and reads it back. The file is not yet durable, and the caller owns one reference.
func Create(dir *Dir, extension string, fill func(*Writer) error) (*File, error) {
	if dir == nil {
		var w Writer
		if err := fill(&w); err != nil {
			return nil, err
		}
		w.writeFooter()
		f := new(File)
		f.readFooter(w.memory.Bytes(), nil)
		return f, nil
	}
	path := filepath.Join(dir.path, strings.ToLower(rand.Text()[:16])+extension)
	handle, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	w := Writer{disk: bufio.NewWriterSize(handle, bufferSize)}
	if err = damage.Catch(func() error { return fill(&w) }); err == nil {
		w.writeFooter()
		err = dir.hook.Do(damage.Write, path, w.disk.Flush)
	}
	if err = errors.Join(err, handle.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	f, err := dir.open(path)
	if err != nil {
		// Nothing uses the file yet, so this is a failed write and not damage.
		return nil, errors.Join(fmt.Errorf("a new file does not read back: %s", err.Error()), os.Remove(path))
	}
	return f, nil
}

// Append adds bytes to the current section.
func (w *Writer) Append(data []byte) {
	w.size += uint64(len(data))
	if w.disk == nil {
		w.memory.Append(data)
		return
	}
	w.sum = Checksum(w.sum, data)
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

func (w *Writer) writeFooter() {
	w.Append(Bytes(w.bounds))
	w.Append(binary.LittleEndian.AppendUint32(nil, uint32(len(w.bounds)/2)))
	w.Append(append(binary.LittleEndian.AppendUint32(nil, w.sum), magic...))
}
