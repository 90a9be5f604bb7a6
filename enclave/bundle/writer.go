package bundle

import (
	"archive/tar"
	"bufio"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/crypto/blake2b"

	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/internal/fault"
)

const bufferBytes = 1 << 20

// A Writer adds parts to an archive.
type Writer struct {
	archive *tar.Writer
	file    *os.File
	seen    paths
	parts   []Part
}

// Create writes an archive and its signature. fill adds the parts and may complete the manifest.
// If it fails, files that were at those paths stay as they were.
func Create(path string, key PrivateKey, m *Manifest, fill func(*Writer) error) error {
	var signature []byte
	err := durable.ReplaceWith(path, func(file *os.File) error {
		whole, err := blake2b.New512(nil)
		if err != nil {
			return err
		}
		buffered := bufio.NewWriterSize(io.MultiWriter(file, whole), bufferBytes)
		w := &Writer{archive: tar.NewWriter(buffered), file: file, seen: newPaths()}
		if err := fill(w); err != nil {
			return err
		}
		if err := errors.Join(w.finish(m), buffered.Flush()); err != nil {
			return err
		}
		signature, err = key.Sign(nil, whole.Sum(nil), crypto.BLAKE2b_512)
		return err
	})
	if err != nil {
		return err
	}
	return durable.Replace(path+SignatureSuffix, signature)
}

func (w *Writer) finish(m *Manifest) error {
	m.Format, m.Parts = format, w.parts
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if err := w.begin(manifestPath, int64(len(text))); err != nil {
		return err
	}
	if _, err := w.archive.Write(text); err != nil {
		return err
	}
	return w.archive.Close()
}

func (w *Writer) begin(path string, size int64) error {
	return w.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: path, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0)})
}

// Owns reports whether a file is the archive that is being written.
func (w *Writer) Owns(file os.FileInfo) bool {
	own, err := w.file.Stat()
	return err == nil && os.SameFile(own, file)
}

// Add adds a part whose size is known.
func (w *Writer) Add(path string, size int64, content io.Reader) error {
	if err := w.seen.admit(path); err != nil {
		return fault.New(fault.InvalidArguments, "%v", err)
	}
	if err := w.begin(path, size); err != nil {
		return err
	}
	d := newDigest()
	_, err := io.Copy(io.MultiWriter(w.archive, d), content)
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && d.size != size {
		return fmt.Errorf("%s changed while it was read", path)
	}
	w.parts = append(w.parts, d.part(path))
	return err
}

// AddStream adds a part of unknown size, by way of a temporary file beside the archive.
func (w *Writer) AddStream(path string, content io.Reader) error {
	file, err := os.CreateTemp(filepath.Dir(w.file.Name()), ".ontic-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.Copy(file, content)
	if err != nil {
		return err
	}
	return w.Add(path, size, io.NewSectionReader(file, 0, size))
}
