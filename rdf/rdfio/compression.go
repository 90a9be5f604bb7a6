package rdfio

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is what the zstd tool accepts by default, and bounds a decoder's memory.
const maxZstdWindow = 128 << 20

// compressionOf returns the extension that marks a name as compressed, in lower case, or "".
func compressionOf(name string) string {
	switch extension := strings.ToLower(filepath.Ext(name)); extension {
	case ".gz", ".bz2", ".zst":
		return extension
	default:
		return ""
	}
}

// Decompress undoes the compression that a file's name tells, if any. Closing the result does not
// close source.
func Decompress(name string, source io.Reader) (io.ReadCloser, error) {
	switch compressionOf(name) {
	case ".gz":
		content, err := gzip.NewReader(bufio.NewReaderSize(source, 64<<10))
		if err != nil {
			return nil, fmt.Errorf("%s is not a gzip file: %w", name, err)
		}
		return content, nil
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(source)), nil
	case ".zst":
		content, err := zstd.NewReader(source, zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return content.IOReadCloser(), nil
	default:
		return io.NopCloser(source), nil
	}
}
